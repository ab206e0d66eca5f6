/* The native launcher. It hands links, queries and other commands that get no plan straight to the compiler, and
 * starts Python for the rest. `ccwrap doctor --fix` puts it in the place of the scripts in toolchain/bin.
 *
 * It reads no setting and looks for no compiler. Python does that once, and leaves the outcome in a *route*
 * (ccwrap/driver/routes.py), which holds for as long as the same variables are set and the same files are unchanged.
 * Whenever it is in doubt, it starts Python.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define ROUTES 256              /* kept at once */
#define COUNTERS_FOLD (1 << 20) /* bytes, from which Python sums them up */

/* By this ccwrap knows itself under any name, and `doctor` knows which source it was built from. */
__attribute__((used, section(".note.ccwrap"), aligned(4))) static const struct {
    uint32_t name_size, size, type;
    char name[16], source[44];
} mark = {16, 44, 1, "ccwrap launcher", SOURCE_DIGEST};

/* The lists are of words, with a space before and after each. */
struct route {
    const char *key, *launched, *always, *counters, *sources, *linked, *languages, *levels, *probes, *options;
    char *program[3];
};

static char *format(const char *pattern, const char *a, const char *b) {
    char *text;
    if (asprintf(&text, pattern, a, b) < 0) exit(1);
    return text;
}

static int starts(const char *text, const char *start) { return !strncmp(text, start, strlen(start)); }
static int same(const char *a, const char *b) { return !strcmp(a, b); }
static int lists(const char *list, const char *word) {
    return !strchr(word, ' ') && strstr(list, format(" %s%s", word, " "));
}

static const char *suffix_of(const char *path) {
    const char *name = basename(path), *dot = strrchr(name + strspn(name, "."), '.');
    return dot ? dot : "";
}

static int is_file(const char *path) {
    struct stat status;
    return !stat(path, &status) && S_ISREG(status.st_mode);
}

/* As `files.signature` writes it. */
static const char *signature(const char *path) {
    static char text[80];
    struct stat s;
    if (stat(path, &s)) return "missing";
    snprintf(text, sizeof text, "%lld:%lld:%lld", (long long)s.st_size,
             s.st_mtim.tv_sec * 1000000000LL + s.st_mtim.tv_nsec, s.st_ctim.tv_sec * 1000000000LL + s.st_ctim.tv_nsec);
    return text;
}

/* Finding the route */

static uint64_t key = 14695981039346656037u;

static void mix(const char *text) {
    do key = (key ^ (unsigned char)*text) * 1099511628211u;
    while (*text++);
}

/* Whether there is a project file in this folder or above it. */
static int mix_project_file(const char *start) {
    for (char *folder = strdup(start), *slash;; *slash = 0) {
        char *path = format("%s/%s", folder, "ccwrap.toml");
        if (is_file(path)) return mix(path), mix(signature(path)), 1;
        if (!(slash = strrchr(folder, '/'))) return 0;
    }
}

/* Returns the route's file, or NULL if there is no cache. The words before the first option may name a compiler. */
static char *place_of_route(const char *self, char **arguments) {
    static const char *const variables[] = {
        "CCWRAP_", "PATH=", "HOME=", "XDG_CONFIG_HOME=", "XDG_CACHE_HOME=", "CCACHE_DISABLE="};
    const char *own = getenv("CCWRAP_DIR"), *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    const char *cache = own && *own                ? own
                        : caches && *caches == '/' ? format("%s/%s", caches, "ccwrap")
                                                   : format("%s/%s", home && *home ? home : ".", ".cache/ccwrap");
    char *here = getcwd(NULL, 0), *path;
    struct utsname host;
    if (*cache != '/' || !here || uname(&host)) return NULL;
    mix(self), mix(mark.source);
    for (char **each = environ; *each; each++)
        for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
            if (starts(*each, variables[i])) mix(*each);
    for (char **word = arguments; *word && !strchr("-@", **word) && !lists(" .c .cc .cpp .o .a .so ", suffix_of(*word));
         word++)
        mix(*word);
    /* A build outside the tree finds the project's file above its source, which is one of the words with a slash. */
    if (!mix_project_file(here))
        for (char **word = arguments; *word; word++)
            if (**word != '-' && strchr(*word, '/') && !lists(" .o .a .so ", suffix_of(*word)))
                mix_project_file(**word == '/' ? *word : format("%s/%s", here, *word));
    return asprintf(&path, "%s/memos-%u-%s/route-%u", cache, geteuid(), host.nodename, (unsigned)(key >> 32) % ROUTES) <
                   0
               ? NULL
               : path;
}

/* It names a program, so it must be the user's own. */
static int read_route(const char *path, const char *own_key, struct route *route) {
    static char text[1 << 16];
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) return 0;
    int is_own = !fstat(file, &status) && status.st_uid == geteuid() && !(status.st_mode & 022);
    ssize_t length = is_own ? read(file, text, sizeof text - 32) : 0;
    close(file);
    if (length < 17 || memcmp(text, own_key, 17)) return 0;
    uint64_t sum = 0;
    for (ssize_t i = 0; i < length - 8; i++) sum += (uint64_t)(i + 1) * (unsigned char)text[i];
    if (memcmp(&sum, text + length - 8, 8)) return 0;
    char *next = text, *fields[12];
    for (int i = 0; i < 12; i++) fields[i] = next, next += strlen(next) + 1;
    *route = (struct route){fields[0],
                            fields[1],
                            fields[2],
                            fields[3],
                            fields[4],
                            fields[5],
                            fields[6],
                            fields[7],
                            fields[8],
                            fields[9],
                            {fields[10], *fields[11] ? fields[11] : NULL}};
    for (char *known; next < text + length - 8; next = known + strlen(known) + 1)
        if (known = next + strlen(next) + 1, !same(signature(next), known)) return 0;
    return 1;
}

/* Classifying a command, as ccwrap/driver/options.py and command.py do */

/* The options are lines: a spelling, a space and its role. Sets `value` to the word's joined value, or to NULL if the
 * next word is its value. */
static const char *describe(const struct route *route, const char *word, const char **value) {
    const char *role = NULL;
    size_t best = 0;
    for (const char *line = route->options; line; line = strchr(line + 1, '\n')) {
        if (line[2] != word[1]) continue;
        size_t spelt = strcspn(line + 1, " ");
        char kind = strchr("*?:", line[spelt]) ? line[spelt] : 0;
        size_t length = spelt - !!kind;
        if (strncmp(line + 1, word, length) || (word[length] && kind != '*' && kind != '?')) continue;
        size_t rank = word[length] || kind == '*' ? length : kind ? SIZE_MAX - 1 : SIZE_MAX;
        if (rank > best) best = rank, role = line + spelt + 2, *value = rank == SIZE_MAX - 1 ? NULL : word + length;
    }
    if (role) return strndup(role, strcspn(role, "\n"));
    int is_negated = starts(word + 2, "no-") && word[5] &&
                     !same(describe(route, format("%.2s%s", word, word + 5), value), "unknown-option");
    return *value = "", is_negated ? "plain" : strchr("fg", word[1]) ? "uncached" : "unknown-option";
}

static int is_probe(const struct route *route, const char *source) {
    char *path = format("/%s%s", source, ""), *marks = strdup(route->probes);
    for (char *each = strtok(marks, " "); each; each = strtok(NULL, " "))
        if (strstr(path, each)) return 1;
    return 0;
}

/* The reason for a bypass, or NULL where there is none or only Python can tell. */
static const char *classify(const struct route *route, char **words) {
    const char *reason = NULL, *language = "none", *level = "0", *source = NULL;
    int links = 1, lto = 0, is_unsure = 0, has_dependencies = 0;
    for (const char *word; (word = *words++);) {
        const char *found = NULL, *value, *suffix = suffix_of(word);
        int by_suffix = same(language, "none");
        if (*word == '@') return NULL;
        if (*word != '-' || !word[1]) {
            if (by_suffix ? same(suffix, ".cl") : same(language, "cl")) return NULL;
            if (by_suffix ? lists(route->sources, suffix) : lists(route->languages, language)) {
                struct stat status;
                if (stat(word, &status) || !S_ISREG(status.st_mode))
                    found = "stream";
                else
                    is_unsure |= !reason && status.st_size > 1 << 20;
                for (char **later = words; *later; later++) is_unsure |= !reason && same(*later, word);
                source = source ? source : word;
            } else if (!by_suffix || !(lists(route->linked, suffix) || strstr(word, ".so.")))
                found = "language";
        } else {
            const char *role = describe(route, word, &value);
            if (!value && !(value = *words++)) return NULL;
            has_dependencies |= same(role, "dependencies");
            if (same(word, "-E") && getenv("CCACHE_DISABLE")) return NULL; /* see ccwrap/driver/rebuilds.py */
            if (same(role, "compile"))
                links = 0;
            else if (same(role, "source-language"))
                language = value;
            else if (same(role, "level"))
                level = value;
            else if (same(role, "preprocessor"))
                is_unsure |= !reason && (strchr(value, ',') || !(starts(value, "-D") || starts(value, "-U")));
            else if (same(role, "inspected"))
                is_unsure |= !reason;
            else if (!lists(" plain output dependencies uncached side-files ", role))
                found = role;
            else if (same(word, "-flto") || starts(word, "-flto=") || same(word, "-fno-lto"))
                lto = word[2] == 'l';
        }
        reason = reason ? reason : found;
    }
    if (is_unsure || reason) return is_unsure ? NULL : reason;
    if (!source) return lto && links ? NULL : "no-source";
    if (is_probe(route, source)) return "probe";
    if (lto && !links) return has_dependencies ? NULL : "lto";
    return lists(route->levels, level) ? NULL : "opt-level";
}

/* As ccwrap/driver/counters.py does. */
static int count(const char *counters, const char *reason) {
    char *line = format("\nbypassed.%s%s", reason, " 1 ;");
    int file = open(counters, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    int is_counted = file >= 0 && !flock(file, LOCK_EX) && lseek(file, 0, SEEK_END) <= COUNTERS_FOLD &&
                     write(file, line, strlen(line)) > 0;
    if (file >= 0) close(file);
    return is_counted;
}

static void run(char **first, char **rest) {
    size_t before = 0, after = 0;
    while (first[before]) before++;
    while (rest[after]) after++;
    char **argv = calloc(before + after + 1, sizeof *argv);
    if (!argv) return;
    memcpy(mempcpy(argv, first, before * sizeof *argv), rest, after * sizeof *argv);
    execv(argv[0], argv);
}

/* The installer wrote its own interpreter into the first line of ccwrap-main. See toolchain/bin/ccwrap. */
static int start_python(char *self, char *new_route, char **arguments) {
    char *folder = realpath(self, NULL), line[PATH_MAX] = "#!";
    if (!folder) return perror(self), 1;
    *strrchr(folder, '/') = 0;
    if (!is_file(format("%s/%s", folder, "ccwrap-main"))) folder = format("%s/%s", folder, "../../../bin"); /* a shim */
    char *script = format("%s/%s", folder, "ccwrap-main"), *python = line + 2, *option;
    FILE *file = fopen(script, "re");
    if (!file || !fgets(line, sizeof line, file)) return perror(script), 1;
    fclose(file);
    line[strcspn(line, "\n")] = 0;
    if (access(python, X_OK) && (option = strrchr(python, ' '))) *option = 0;
    if (same(python, "/bin/sh")) python = format("%s/%s", folder, "python");
    run((char *[]){python, "-I", "-S", script, self, new_route, NULL}, arguments);
    return perror(python), 1;
}

int main(int argc, char **argv) {
    char *self = (char *)getauxval(AT_EXECFN), **arguments = argv + (argc > 0), own_key[17];
    char *place = place_of_route(self, arguments);
    struct route route;
    snprintf(own_key, sizeof own_key, "%016llx", (unsigned long long)key);
    if (!place || !read_route(place, own_key, &route))
        return start_python(self, place ? format("%s%s", own_key, place) : "", arguments);
    char **words = arguments + atoi(route.launched);
    const char *reason = *route.always ? route.always : classify(&route, words);
    if (reason && (!*route.counters || count(route.counters, reason))) run(route.program, words);
    return start_python(self, "", arguments);
}
