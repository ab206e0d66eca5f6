/* Times two builds of one workload against each other, in one process and on the same buffers.
 *
 * usage: timer BASELINE.so CANDIDATE.so SIZE PAIRS SAMPLE_NANOSECONDS
 * Prints "differ OFFSET" if the builds leave different bytes; otherwise "same DIGEST", and then for
 * each pair the nanoseconds that one run of the baseline and of the candidate took.
 */
#include "timing.h"

int main(int argc, char **argv) {
    if (argc != 6) fail("usage: timer BASELINE.so CANDIDATE.so SIZE PAIRS SAMPLE_NANOSECONDS");
    struct build builds[2] = {load(argv[1]), load(argv[2])};
    int size = atoi(argv[3]), pairs = atoi(argv[4]);
    map_arena();

    builds[0].run(set_up(builds[0], size));
    char *expected = snapshot();
    size_t extent = used;
    void *state = set_up(builds[1], size);
    char *initial = snapshot();
    builds[1].run(state);
    uint64_t digest = 14695981039346656037u;
    for (size_t i = 0; i < extent; i += 8) {
        uint64_t word;
        memcpy(&word, expected + i, 8);
        if (used != extent || memcmp(memory + i, &word, 8)) return printf("differ %zu\n", i) < 0;
        if (word - (uintptr_t)memory >= CAPACITY) digest = (digest ^ word ^ word >> 32) * 1099511628211u;
    }
    printf("same %016llx\n", (unsigned long long)digest);

    long runs = 1;
    while (pairs && sample(builds[0], state, runs) * (double)runs < atof(argv[5]) / 1.5) runs *= 2;
    for (int pair = 0; pair < pairs; pair++) {
        double time[2];
        for (int turn = 0; turn < 2; turn++) {
            int side = (pair + turn) % 2;
            memcpy(memory, initial, used);
            time[side] = sample(builds[side], state, runs);
        }
        printf("%.1f %.1f\n", time[0], time[1]);
    }
    return 0;
}
