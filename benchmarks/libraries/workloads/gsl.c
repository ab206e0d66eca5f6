/* Dense products and the three usual ways to solve a system, on gsl's own cblas. */
#include <gsl/gsl_blas.h>
#include <gsl/gsl_linalg.h>
#include <string.h>

#include "support.h"

static void copy(gsl_matrix *to, const gsl_matrix *from) {
    memcpy(to->data, from->data, from->size1 * from->size2 * sizeof(double));
}

static void run(int n, int rounds) {
    size_t cells = (size_t)n * n;
    gsl_matrix *a = gsl_matrix_alloc(n, n), *b = gsl_matrix_alloc(n, n), *c = gsl_matrix_calloc(n, n);
    gsl_matrix *definite = gsl_matrix_calloc(n, n), *factors = gsl_matrix_alloc(n, n);
    gsl_vector *right = gsl_vector_alloc(n), *x = gsl_vector_calloc(n), *tau = gsl_vector_alloc(n);
    gsl_permutation *pivots = gsl_permutation_alloc(n);
    fill_doubles(a->data, cells);
    fill_doubles(b->data, cells);
    fill_doubles(right->data, n);

    for (int left = rounds; left--;) {
        gsl_blas_dgemm(CblasNoTrans, CblasNoTrans, 1, a, b, 0, c);
        if (!left) report_doubles("dgemm-nn", n, c->data, cells);
        gsl_blas_dgemm(CblasTrans, CblasNoTrans, 1, a, b, 0, c);
        if (!left) report_doubles("dgemm-tn", n, c->data, cells);
        gsl_blas_dgemm(CblasNoTrans, CblasTrans, 1, a, a, 0, definite);
        if (!left) report_doubles("dgemm-nt", n, definite->data, cells);

        for (int i = 0; i < 20; i++) gsl_blas_dgemv(CblasNoTrans, 1, a, right, 0, x);
        for (int i = 0; i < 20; i++) gsl_blas_dgemv(CblasTrans, 0.25, b, right, 0.5, x);
        if (!left) report_doubles("dgemv", n, x->data, n);

        int sign;
        copy(factors, a);
        gsl_linalg_LU_decomp(factors, pivots, &sign);
        gsl_linalg_LU_solve(factors, pivots, right, x);
        if (!left) report_doubles("lu", n, x->data, n);

        copy(factors, b);
        gsl_linalg_QR_decomp(factors, tau);
        gsl_linalg_QR_solve(factors, tau, right, x);
        if (!left) report_doubles("qr", n, x->data, n);

        for (int i = 0; i < n; i++) definite->data[i * n + i] += 1;
        gsl_linalg_cholesky_decomp1(definite);
        gsl_linalg_cholesky_solve(definite, right, x);
        if (!left) report_doubles("cholesky", n, x->data, n);
    }

    gsl_permutation_free(pivots);
    gsl_vector_free(right), gsl_vector_free(x), gsl_vector_free(tau);
    gsl_matrix_free(a), gsl_matrix_free(b), gsl_matrix_free(c), gsl_matrix_free(definite), gsl_matrix_free(factors);
}

int main(int argc, char **argv) {
    static const int cases[2][3][2] = {{{30, 300}, {100, 14}, {250, 2}}, {{21, 600}, {128, 8}, {301, 1}}};
    int input = choose_input(argc, argv);
    for (int i = 0; i < 3; i++) run(cases[input][i][0], cases[input][i][1]);
    return 0;
}
