/* Counts the insertions, deletions and substitutions between two versions of a text. */
#include "workload.h"

struct state {
    size_t old_length, new_length;
    char *old_text, *new_text;
    int *table;
    int distance;
};

static int min(int a, int b) { return a < b ? a : b; }

int edit_distance(size_t n, size_t m, const char *a, const char *b, int *table) {
    size_t width = m + 1;
    for (size_t j = 0; j <= m; j++)
        table[j] = (int)j;
    for (size_t i = 1; i <= n; i++) {
        table[i * width] = (int)i;
        for (size_t j = 1; j <= m; j++) {
            int substitution = table[(i - 1) * width + j - 1] + (a[i - 1] != b[j - 1]);
            int deletion = table[(i - 1) * width + j] + 1;
            int insertion = table[i * width + j - 1] + 1;
            table[i * width + j] = min(substitution, min(deletion, insertion));
        }
    }
    return table[n * width + m];
}

static char random_letter(struct arena *arena) { return (char)('a' + arena->uniform(arena) * 26); }

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->old_length = size ? size : 1500;
    s->new_length = size ? size : 1400;
    s->old_text = ARENA_NEW(arena, char, s->old_length);
    s->new_text = ARENA_NEW(arena, char, s->new_length);
    s->table = ARENA_NEW(arena, int, (s->old_length + 1) * (s->new_length + 1));
    for (size_t i = 0; i < s->old_length; i++)
        s->old_text[i] = random_letter(arena);
    for (size_t i = 0; i < s->new_length; i++)
        s->new_text[i] = arena->uniform(arena) < 0.8 ? s->old_text[i] : random_letter(arena);
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    s->distance = edit_distance(s->old_length, s->new_length, s->old_text, s->new_text, s->table);
}
