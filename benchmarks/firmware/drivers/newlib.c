// newlib as newlib-nano: formatted input and output with floats, malloc, time zones, sorting and regular expressions.
#include "board.h"
#include <errno.h>
#include <sys/types.h> // which regex.h needs
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

void *_sbrk_r(struct _reent *state, ptrdiff_t more) {
    extern char __heap_start[];
    static char *end = __heap_start;
    return (end += more) - more;
}

_ssize_t _write_r(struct _reent *state, int file, const void *bytes, size_t count) {
    return board_write(bytes, count), count;
}

_ssize_t _read_r(struct _reent *state, int file, void *bytes, size_t count) { return 0; }
_off_t _lseek_r(struct _reent *state, int file, _off_t offset, int whence) { return -1; }
int _close_r(struct _reent *state, int file) { return 0; }
int _fstat_r(struct _reent *state, int file, struct stat *status) { return status->st_mode = S_IFCHR, 0; }
int _isatty_r(struct _reent *state, int file) { return 1; }
void __assert_func(const char *file, int line, const char *function, const char *text) { fail(line); }

static int compare(const void *first, const void *second) { return strcasecmp(*(char **)first, *(char **)second); }

int main(void) {
    char text[80], word[16], *end;
    int number;
    double real;
    EXPECT(sscanf("0x1f boiler,-2.5e-3", "%i %15[a-z],%lf", &number, word, &real) == 3);
    printf("%-6d|%#o|%8s|%.4e|%g|%10.3f\n", number, number, word, real, strtod("0x1.8p70", &end), atof("1234.5678"));
    printf("%ld %lu", strtol("-zz", &end, 36), strtoul("99999999999", &end, 10));
    printf(" %d\n", errno == ERANGE);

    EXPECT(setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1) == 0);
    struct tm date = {0};
    EXPECT(strptime("2021-07-04 13:05", "%Y-%m-%d %H:%M", &date));
    date.tm_mday += 40, date.tm_isdst = -1;
    time_t moment = mktime(&date);
    strftime(text, sizeof text, "%A %e %B %G, week %V, %r %Z %z", localtime(&moment));
    printf("%s, %ld\n", text, (long)moment);

    char **words = NULL, *line = strdup("pump Valve boiler fan Alarm relay timer Gauge meter");
    size_t count = 0;
    for (char *each = strtok_r(line, " ", &end); each; each = strtok_r(NULL, " ", &end))
        words = realloc(words, (count + 1) * sizeof *words), words[count++] = each;
    qsort(words, count, sizeof *words, compare);
    regex_t pattern;
    regmatch_t groups[2];
    EXPECT(regcomp(&pattern, "^[[:alpha:]]{1,3}(l|m+|er)e?[^x]*$", REG_EXTENDED | REG_ICASE) == 0);
    for (size_t i = 0; i < count; i++)
        printf("%s %d\n", words[i], regexec(&pattern, words[i], 2, groups, 0) ? -1 : (int)groups[1].rm_so);
    regfree(&pattern);
    free(words), free(line);
    return fflush(stdout);
}
