#include "inputs.h"
#include "lbfgs.h"

static double valley(void *unused, const double *x, double *slope, int n, double step) {
    double sum = 0;
    for (int i = 0; i < n; i += 2) {
        double a = 1 - x[i], b = (3 + i % 17) * (x[i + 1] - x[i] * x[i]);
        slope[i + 1] = 2 * (3 + i % 17) * b, slope[i] = -2 * (x[i] * slope[i + 1] + a), sum += a * a + b * b;
    }
    return sum;
}

int main(void) {
    for (int pass = 0; pass < 12; pass++) {
        int n = pass % 3 ? 3000 : 40;
        double *x = lbfgs_malloc(n), least;
        lbfgs_parameter_t parameters;
        lbfgs_parameter_init(&parameters), parameters.max_iterations = 500;
        if (pass % 2) parameters.orthantwise_c = 0.1, parameters.linesearch = LBFGS_LINESEARCH_BACKTRACKING;
        for (int i = 0; i < n; i++) x[i] = noise();
        lbfgs(n, x, &least, valley, 0, 0, &parameters), output(x, 320);
    }
}
