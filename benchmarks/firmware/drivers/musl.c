// The parts of musl that need no kernel: mathematics, regular expressions, patterns, searching and password hashes.
#include "board.h"
#include "pthread_impl.h"
#include <crypt.h>
#include <fnmatch.h>
#include <math.h>
#include <regex.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct __locale_struct locale;
struct pthread only_thread = {.locale = &locale};
struct __libc __libc;

const char *__lctrans(const char *message, const struct __locale_map *map) { return message; }
int __lockfile(FILE *file) { return 0; }
void __unlockfile(FILE *file) {}
void __stdio_exit_needed(void) {}

static int compare(const void *first, const void *second) { return strverscmp(first, second); }

static void visit(const void *node, VISIT order, int depth) {
    if (order == postorder || order == leaf) say_number(*(char *const *)node, depth);
}

int main(void) {
    static double (*const doubles[])(double) = {sin, tan, atan, log1p, expm1, cbrt, tanh};
    static float (*const floats[])(float) = {cosf, asinf, expf, logf, erff, sqrtf, roundf};
    char text[128];
    for (size_t i = 0; i < COUNT(doubles); i++) {
        snprintf(text, sizeof text, "%.17g %a %.5f %e", doubles[i](0.3 + i), doubles[i](1e10),
                 floats[i](0.125f * (i + 1)), powf(1.5f, fmodf(100.5f, i + 2)));
        say(text);
    }

    static char names[][12] = {"v1.10.bin", "v1.9.bin", "boot.img", "v1.09.hex", "V2.bin", "notes"};
    qsort(names, COUNT(names), sizeof *names, compare);
    regex_t pattern;
    regmatch_t groups[4];
    EXPECT(regcomp(&pattern, "^v([0-9]+)(\\.[[:digit:]]{1,2})?\\.(bin|hex)$", REG_EXTENDED | REG_ICASE) == 0);
    void *tree = NULL;
    for (size_t i = 0; i < COUNT(names); i++) {
        int end = regexec(&pattern, names[i], 4, groups, 0) ? -1 : groups[3].rm_so;
        snprintf(text, sizeof text, "%-10s %+d %d %d", names[i], end, fnmatch("[a-v]*.?i*", names[i], 0),
                 !strstr(names[i], "9.bin"));
        say(text);
        tsearch(names[i], &tree, compare);
    }
    regfree(&pattern);
    tdelete("notes", &tree, compare);
    twalk(tree, visit);

    say(__crypt_sha256("secret", "$5$rounds=1000$salt", text));
    say(__crypt_md5("secret", "$1$salt", text));
    return 0;
}
