/* Runs the program above ROUNDS times, and prints a hash of the state's SCALARS and of every array. */
static uint64_t generator = 1;

static double next_uniform(void) {
    generator = generator * 6364136223846793005u + 1442695040888963407u;
    return (double)(generator >> 11) * 0x1p-53;
}

static uint64_t hash_word(uint64_t hash, const void *bytes, size_t size) {
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return ((hash << 29 | hash >> 35) ^ word) * 0x9e3779b97f4a7c15u;
}

static uint64_t hash_array(uint64_t hash, struct array array) {
    size_t at = 0;
    for (; at + 8 <= array.size; at += 8) hash = hash_word(hash, array.bytes + at, 8);
    return hash_word(hash, array.bytes + at, array.size - at);
}

#pragma clang attribute pop

int main(void) {
    struct state state = {0};
    struct arena arena = {&state, next_uniform};
    uint64_t hash = 0;
    workload_setup(&arena, 0);
    for (int round = 0; round < ROUNDS; round++) {
        workload_run(&state);
#define SCALAR(name) hash = hash_word(hash, &state.name, sizeof state.name);
        SCALARS
        /* For all that a compiler knows, this reads and writes the arrays, so it cannot merge or drop rounds. */
        fflush(stdout);
    }
    for (struct array *array = arrays; array < arrays_end; array++) hash = hash_array(hash, *array);
    printf("%016" PRIx64 "\n", hash);
}
