#include "cminpack.h"
#include "inputs.h"

enum { ROWS = 500, COLUMNS = 90, EQUATIONS = 240, WORK = 200000 };

static int residuals(void *unused, int m, int n, const double *x, double *f, int flag) {
    for (int i = 0; i < m; i++) {
        double a = x[i % n], b = x[(7 * i + i / n + 1) % n];
        f[i] = (3 - 0.5 * a) * a - 0.4 * b * b + 1 + 0.1 * (i % 5) - x[(i + 3) % n];
    }
    return 0;
}

static int system_of(void *unused, int n, const double *x, double *f, int flag) {
    for (int i = 0; i < n; i++) f[i] = (3 - 2 * x[i]) * x[i] - (i ? x[i - 1] : 0) - 2 * (i + 1 < n ? x[i + 1] : 0) + 1;
    return 0;
}

int main(void) {
    static double x[ROWS], f[ROWS], work[WORK];
    static int order[COLUMNS];
    for (int pass = 0; pass < 8; pass++) {
        for (int i = 0; i < ROWS; i++) x[i] = -1 + 0.1 * noise();
        lmdif1(residuals, 0, ROWS, COLUMNS, x, f, 1e-10, order, work, WORK), output(x, sizeof x);
        for (int i = 0; i < ROWS; i++) x[i] = -1 + 0.1 * noise();
        hybrd1(system_of, 0, EQUATIONS, x, f, 1e-10, work, WORK), output(x, sizeof x);
    }
}
