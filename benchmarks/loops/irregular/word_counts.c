/* Counts the words of a text in an open-addressing table keyed by their 64-bit hashes. */
#include "workload.h"
#include <string.h>

struct state {
    size_t length, slots, distinct;
    char *text;
    uint64_t *keys;
    uint32_t *counts;
};

/* `slots` is a power of two, larger than the number of distinct words. */
size_t count_words(size_t length, size_t slots, const char *text, uint64_t *keys,
                   uint32_t *counts) {
    size_t distinct = 0;
    memset(counts, 0, slots * sizeof *counts);
    for (size_t i = 0; i < length; i++) {
        if (text[i] == ' ')
            continue;
        uint64_t hash = 0;
        for (; i < length && text[i] != ' '; i++)
            hash = (hash + (unsigned char)text[i]) * 0x9e3779b97f4a7c15u;
        size_t slot = (hash >> 40) & (slots - 1);
        while (counts[slot] != 0 && keys[slot] != hash)
            slot = (slot + 1) & (slots - 1);
        if (counts[slot]++ == 0) {
            keys[slot] = hash;
            distinct++;
        }
    }
    return distinct;
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    size_t words = size ? size : 250000;
    s->slots = size ? 256 : 65536;
    s->text = ARENA_NEW(arena, char, 16 * words);
    s->keys = ARENA_NEW(arena, uint64_t, s->slots);
    s->counts = ARENA_NEW(arena, uint32_t, s->slots);
    for (size_t w = 0; w < words; w++) {
        /* Spells out a rank in the vocabulary. Common words are the short ones. */
        double u = arena->uniform(arena);
        size_t rank = 1 + (size_t)(u * u * u * (double)(s->slots / 2));
        for (; rank > 0; rank /= 5)
            s->text[s->length++] = "etaon"[rank % 5];
        s->text[s->length++] = ' ';
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    s->distinct = count_words(s->length, s->slots, s->text, s->keys, s->counts);
}
