/* Dense products and the three usual ways to solve a system. */
#include "support.h"

#include "matrix2.h"

static void run(int n, int rounds) {
    size_t cells = (size_t)n * n;
    MAT *a = m_get(n, n), *b = m_get(n, n), *c = m_get(n, n), *definite = m_get(n, n), *factors = m_get(n, n);
    VEC *right = v_get(n), *x = v_get(n), *diagonal = v_get(n);
    PERM *pivots = px_get(n);
    fill_doubles(a->base, cells);
    fill_doubles(b->base, cells);
    fill_doubles(right->ve, n);

    for (int left = rounds; left--;) {
        m_mlt(a, b, c);
        if (!left) report_doubles("m_mlt", n, c->base, cells);
        mtrm_mlt(a, b, c);
        if (!left) report_doubles("mtrm_mlt", n, c->base, cells);
        mmtr_mlt(a, a, definite);
        if (!left) report_doubles("mmtr_mlt", n, definite->base, cells);

        for (int i = 0; i < 20; i++) mv_mlt(a, right, x);
        if (!left) report_doubles("mv_mlt", n, x->ve, n);
        for (int i = 0; i < 20; i++) vm_mlt(b, right, x);
        if (!left) report_doubles("vm_mlt", n, x->ve, n);

        LUfactor(m_copy(a, factors), pivots);
        LUsolve(factors, pivots, right, x);
        if (!left) report_doubles("lu", n, x->ve, n);

        QRfactor(m_copy(b, factors), diagonal);
        QRsolve(factors, diagonal, right, x);
        if (!left) report_doubles("qr", n, x->ve, n);

        for (int i = 0; i < n; i++) definite->me[i][i] += 1;
        CHfactor(definite);
        CHsolve(definite, right, x);
        if (!left) report_doubles("cholesky", n, x->ve, n);
    }

    px_free(pivots);
    v_free(right), v_free(x), v_free(diagonal);
    m_free(a), m_free(b), m_free(c), m_free(definite), m_free(factors);
}

int main(int argc, char **argv) {
    static const int cases[2][3][2] = {{{30, 300}, {100, 14}, {250, 2}}, {{21, 600}, {128, 8}, {301, 1}}};
    int input = choose_input(argc, argv);
    for (int i = 0; i < 3; i++) run(cases[input][i][0], cases[input][i][1]);
    return 0;
}
