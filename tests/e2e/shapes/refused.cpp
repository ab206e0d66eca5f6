#include "view.h"
#include <atomic>
#include <vector>

#define FOR(i, n) for (int i = 0; i < (n); i++)
#define NEST(...) FOR(i, a->rows) { double t = 0; FOR(j, a->cols) { __VA_ARGS__; } c->data[i] = t; }
double elsewhere(double);
struct Cleanup { ~Cleanup(); };

JAM(volatile_size, 2, 4, scalar) { // "volatile or atomic"
    NEST(t += a->data[j * *(volatile int *)&a->stride + i])
}
JAM(atomic_counter, 2, 4, scalar) { // "volatile or atomic"
    NEST(t += a->data[i + j]; reinterpret_cast<std::atomic<int> *>(b->whole)->fetch_add(1, std::memory_order_relaxed))
}
JAM(call, 2, 4, scalar) { // "calls a function"
    NEST(t += elsewhere(a->data[i + j]))
}
JAM(call_with_a_cleanup, 2, 4, scalar) { // "throw"
    Cleanup cleanup;
    NEST(t += elsewhere(a->data[i + j]))
}
JAM(checked_subscript, 2, 4, scalar) { // "left early"
    NEST(t += reinterpret_cast<std::vector<double> *>(b)->at(a->whole[i + j]))
}
JAM(throws, 2, 4, scalar) { // "left early"
    NEST(if ((t += a->data[i + j]) > 9) throw 1)
}
JAM(search, 2, 4, scalar) { // "not known"
    NEST(if ((t += a->data[i + j]) > 9) break)
}
JAM(strict, 2, 4, scalar) { // "floating point is strict"
#pragma STDC FENV_ACCESS ON
    NEST(t += a->data[i + j])
}
JAM(rows_that_may_be_missing, 2, 4, scalar) { // "plain table"
    NEST(if (b->data[i] != 0) t += a->row[i][j])
}
JAM(stores_by_index, 2, 4, scalar) { // "range is not known"
    NEST(b->data[a->whole[j]] += a->data[i + j])
}
JAM(one_sum, 2, 4, scalar) { // "previous iteration's result"
    double t = 0;
    FOR(i, a->rows) FOR(j, a->cols) t += a->data[i + j];
    c->data[0] = t;
}
