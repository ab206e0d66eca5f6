/* Parses a comma-separated ledger of amounts and totals each column in cents. */
#include "workload.h"

struct state {
    size_t length, columns, rows;
    char *text;
    int64_t *totals;
};

static int is_digit(char c) { return c >= '0' && c <= '9'; }

/* Every amount has two decimal places, so the point can be skipped. Returns the row count. */
size_t total_columns(size_t length, size_t columns, const char *text, int64_t *totals) {
    size_t rows = 0, column = 0;
    int64_t cents = 0, sign = 1;
    for (size_t c = 0; c < columns; c++)
        totals[c] = 0;
    for (size_t i = 0; i < length; i++) {
        char c = text[i];
        if (is_digit(c)) {
            cents = cents * 10 + (c - '0');
        } else if (c == '-') {
            sign = -1;
        } else if (c == ',' || c == '\n') {
            if (column < columns)
                totals[column++] += sign * cents;
            cents = 0;
            sign = 1;
            if (c == '\n') {
                column = 0;
                rows++;
            }
        }
    }
    return rows;
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->columns = size ? size : 12;
    size_t fields = s->columns * (size ? size : 20000);
    s->text = ARENA_NEW(arena, char, 10 * fields);
    s->totals = ARENA_NEW(arena, int64_t, s->columns);
    for (size_t f = 1; f <= fields; f++) {
        if (arena->uniform(arena) < 0.2)
            s->text[s->length++] = '-';
        for (int left = 3 + (int)(arena->uniform(arena) * 5); left > 0; left--) {
            if (left == 2)
                s->text[s->length++] = '.';
            s->text[s->length++] = (char)('0' + (int)(arena->uniform(arena) * 10));
        }
        s->text[s->length++] = f % s->columns == 0 ? '\n' : ',';
    }
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    s->rows = total_columns(s->length, s->columns, s->text, s->totals);
}
