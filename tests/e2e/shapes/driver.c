/* Prints a checksum for each size and overlap, and to stderr whether lanes ran on large, separate operands. */
#include "view.h"
#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { CELLS = 12000, ROWS = 40 };
static double memory[CELLS];
static int whole[CELLS], lanes_ran;
void note_lanes(void) { lanes_ran = 1; }

static unsigned long long call(void (*kernel)(struct view *, struct view *, struct view *), int n, int m, int overlap) {
    int stride = overlap == 6 ? m / 2 : overlap == 5 ? 2 * m : n > m ? n : m;
    int near[] = {9000, 1000, 1001, 4999, 1000 + (n - 1) * stride + m - 1, 1000 + m, 9000, 9000};
    int start[] = {1000, 5000, near[overlap]};
    struct view views[3];
    double *tables[3][ROWS];
    for (int i = 0; i < CELLS; i++) memory[i] = (double)((whole[i] = i * 7 % 23) - 2) / 19;
    for (int k = 0; k < 3; k++) {
        views[k] = (struct view){n, m, stride, memory + start[k], tables[k], whole + start[k]};
        for (int i = 0; i < ROWS; i++) tables[k][i] = views[k].data + i * stride;
    }
    if (overlap == 7) tables[2][n / 2] = tables[2][n / 3] + 1, tables[0][n / 2] = tables[2][0], tables[1][m / 2] = tables[2][0];
    errno = 0;
    kernel(views, views + 1, views + 2);
    unsigned long long sum = (unsigned)errno, bits;
    for (int i = 0; i < CELLS; i++) {
        memcpy(&bits, memory + i, sizeof bits);
        sum = sum * 31 + (memory[i] == memory[i] ? bits + (bits >> 32) : 0) + (unsigned)whole[i];
    }
    return sum;
}

void driver(const char *name, void (*kernel)(struct view *, struct view *, struct view *)) {
    static const int sizes[] = {0, 1, 2, 3, 4, 5, 7, 8, 9, 16, 17};
    for (int n = 0; n < 11; n++)
        for (int m = n % 2; m < 11; m += 2)
            for (int overlap = 0; overlap < 8; overlap++)
                printf("%s %d %d %d %llx\n", name, sizes[n], sizes[m], overlap, call(kernel, sizes[n], sizes[m], overlap));
    lanes_ran = 0;
    printf("%s %llx\n", name, call(kernel, 37, 37, 0));
    if (lanes_ran) fprintf(stderr, "%s\n", name);
}
