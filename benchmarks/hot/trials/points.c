/* Points of three doubles are moved and summed, and then their moments are. */
#include "trial.h"

KERNEL void track(double moments[3][3], double (*seen)[3], double (*body)[3], double pose[4][4], int n) {
#ifdef REWRITTEN
    /* A point fills three of four lanes. */
    __m256d columns[4], centre = {0}, sums[3] = {0};
    memcpy(columns, pose, sizeof columns);
    for (int i = 0; i < n; i++) {
        __m256d moved = columns[0] * body[i][0] + columns[1] * body[i][1] + columns[2] * body[i][2] + columns[3];
        memcpy(seen[i], &moved, 24), centre += moved;
    }
    centre /= (double)n;
    for (int i = 0; i < n; i++)
        for (int k = 0; k < 3; k++) sums[k] += ((__m256d){seen[i][0], seen[i][1], seen[i][2]} - centre) * body[i][k];
    for (int k = 0; k < 3; k++) memcpy(moments[k], sums + k, 24);
#else
    double columns[4][4], centre[3] = {0}, sums[3][3] = {0};
    memcpy(columns, pose, sizeof columns);
    for (int i = 0; i < n; i++) {
        double x = body[i][0], y = body[i][1], z = body[i][2];
        for (int c = 0; c < 3; c++)
            centre[c] += seen[i][c] = columns[0][c] * x + columns[1][c] * y + columns[2][c] * z + columns[3][c];
    }
    for (int i = 0; i < n; i++)
        for (int k = 0; k < 3; k++)
            for (int c = 0; c < 3; c++) sums[k][c] += (seen[i][c] - centre[c] / n) * body[i][k];
    memcpy(moments, sums, sizeof sums);
#endif
}

static struct state prepare(struct arena *arena) {
    return (struct state){doubles(arena, 600, -1, 1), ZEROS(double, 600), doubles(arena, 16, -1, 1), ZEROS(double, 9)};
}

static void run(struct state *s) { track(s->out, s->more, s->in, s->table, 200); }
