/* Advances Conway's Game of Life on a board that wraps around at its edges. */
#include "workload.h"
#include <string.h>

struct state {
    int width, height;
    uint8_t *seed, *board, *next;
};

static int wrap(int i, int n) { return i < 0 ? n - 1 : i >= n ? 0 : i; }

void life_step(int width, int height, const uint8_t *board, uint8_t *next) {
    for (int y = 0; y < height; y++) {
        for (int x = 0; x < width; x++) {
            int neighbours = 0;
            for (int dy = -1; dy <= 1; dy++)
                for (int dx = -1; dx <= 1; dx++)
                    if (dx != 0 || dy != 0)
                        neighbours += board[wrap(y + dy, height) * width + wrap(x + dx, width)];
            next[y * width + x] = neighbours == 3 || (neighbours == 2 && board[y * width + x]);
        }
    }
}

void *workload_setup(struct arena *arena, int size) {
    struct state *s = ARENA_NEW(arena, struct state, 1);
    s->width = size ? size : 480;
    s->height = size ? size : 270;
    int cells = s->width * s->height;
    s->seed = ARENA_NEW(arena, uint8_t, cells);
    s->board = ARENA_NEW(arena, uint8_t, cells);
    s->next = ARENA_NEW(arena, uint8_t, cells);
    for (int i = 0; i < cells; i++)
        s->seed[i] = arena->uniform(arena) < 0.35;
    return s;
}

void workload_run(void *state) {
    struct state *s = state;
    memcpy(s->board, s->seed, (size_t)s->width * s->height);
    for (int step = 0; step < 4; step++) {
        life_step(s->width, s->height, s->board, s->next);
        life_step(s->width, s->height, s->next, s->board);
    }
}
