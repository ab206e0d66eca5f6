/* Times many builds of one function, which stand in one library, in turn and on the same buffers.
 *
 * usage: race LIBRARY.so SIZE ROUNDS SAMPLE_NANOSECONDS [OFFSET...]
 * The workload calls through the pointer `ccwrap_kernel`. Each OFFSET is a build's address in the library,
 * and the first four are baselines. Prints "BUILD NANOSECONDS" for each sample, in the order that they were
 * taken, or "differ BUILD" if one leaves other bytes than the first.
 * Without offsets it runs `kernel` once, and prints the `ccwrap_loops` numbers in `ccwrap_counts`.
 */
#include "timing.h"

#include <link.h>

#define BASELINES 4
#define BETWEEN_BASELINES 4

static struct build build;
static void **kernel;
static void *state;
static char *initial, *expected;
static long runs = 1;

static void *symbol(const char *name) {
    void *address = dlsym(build.library, name);
    if (!address) fail(dlerror());
    return address;
}

static void start(char *entry) {
    *kernel = entry;
    memcpy(memory, initial, used);
}

static void compare(int number) {
    if (memcmp(memory, expected, used)) exit(printf("differ %d\n", number) < 0);
}

/* A run that is long enough to be a sample is checked as well. A shorter one is checked apart, which warms it up. */
static void take(char *const *entries, int number, int checked) {
    start(entries[number]);
    if (checked && runs > 1) {
        build.run(state);
        compare(number);
        start(entries[number]);
    }
    double time = sample(build, state, runs);
    if (checked && runs == 1) compare(number);
    printf("%d %.1f\n", number, time);
}

static int count(void) {
    const uint64_t *counts = symbol("ccwrap_counts");
    *kernel = symbol("kernel");
    build.run(state);
    for (int loop = 0; loop < *(int *)symbol("ccwrap_loops"); loop++) printf("%llu\n", (unsigned long long)counts[loop]);
    return 0;
}

int main(int argc, char **argv) {
    if (argc < 5 || (argc > 5 && argc <= 5 + BASELINES)) fail("usage: race LIBRARY.so SIZE ROUNDS SAMPLE_NANOSECONDS [OFFSET...]");
    build = load(argv[1]);
    kernel = symbol("ccwrap_kernel");
    map_arena();
    state = set_up(build, atoi(argv[2]));
    if (argc == 5) return count();

    struct link_map *map;
    if (dlinfo(build.library, RTLD_DI_LINKMAP, &map)) fail(dlerror());
    int builds = argc - 5;
    char *entries[builds];
    for (int i = 0; i < builds; i++) entries[i] = (char *)map->l_addr + atol(argv[5 + i]);
    initial = snapshot();
    *kernel = entries[0];
    build.run(state);
    expected = snapshot();
    for (start(entries[0]); sample(build, state, runs) * (double)runs < atof(argv[4]) / 1.5; start(entries[0])) runs *= 2;

    int baselines = 0;
    for (int round = 0; round < atoi(argv[3]); round++)
        for (int turn = 0; turn < builds - BASELINES; turn++) {
            if (turn % BETWEEN_BASELINES == 0) take(entries, baselines % BASELINES, baselines < BASELINES), baselines++;
            take(entries, BASELINES + (turn + 3 * round) % (builds - BASELINES), round == 0);
        }
    take(entries, baselines % BASELINES, baselines < BASELINES);
    return 0;
}
