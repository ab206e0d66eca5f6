#include "view.h"
#include <stddef.h>
#include <vector>

template <class T> class Matrix {
public:
    Matrix(const view *from) : rows_(from->rows), cols_(from->rows), cells_(from->data, from->data + rows_ * cols_) {}
    T &operator()(size_t i, size_t j) { return cells_[i * cols_ + j]; }
    const T &operator()(size_t i, size_t j) const { return cells_[i * cols_ + j]; }
    size_t rows() const { return rows_; }
    size_t cols() const { return cols_; }
    void save(view *to) const { std::copy(cells_.begin(), cells_.end(), to->data); }

private:
    size_t rows_, cols_;
    std::vector<T> cells_;
};
using Rows = std::vector<std::vector<double>>;

#define FOR(i, n) for (size_t i = 0; i < (n); i++)
// The loops are in NAME_loops, whose operands are one object when the views are.
#define ON_MATRICES(name, T) \
    extern "C" [[gnu::noinline]] void name##_loops(const Matrix<T> &, const Matrix<T> &, Matrix<T> &); \
    KERNEL(name) { Matrix<T> x(a), y(b), z(c); name##_loops(a->data == c->data ? z : x, y, z); z.save(c); } \
    void name##_loops(const Matrix<T> &x, const Matrix<T> &y, Matrix<T> &z)
#define ON_ROWS(name) \
    extern "C" [[gnu::noinline]] void name##_loops(const Rows &, const Rows &, Rows &); \
    KERNEL(name) { Rows x = rows(a), y = rows(b), z = rows(c); name##_loops(a->data == c->data ? z : x, y, z); save(z, c); } \
    void name##_loops(const Rows &x, const Rows &y, Rows &z)

[[gnu::noinline]] static Rows rows(const view *from) {
    Rows made;
    for (int i = 0; i < from->rows; i++) made.emplace_back(from->row[i], from->row[i] + from->rows);
    return made;
}
[[gnu::noinline]] static void save(const Rows &from, view *to) {
    FOR(i, from.size()) std::copy(from[i].begin(), from[i].end(), to->row[i]);
}

// JAM(matrix_class, 2, 8, vector)
ON_MATRICES(matrix_class, double) {
    FOR(i, x.rows()) FOR(j, y.cols()) { double t = 0; FOR(k, x.cols()) t += x(i, k) * y(k, j); z(i, j) = t; }
}
// JAM(byte_matrix, 2, 8, vector)
ON_MATRICES(byte_matrix, signed char) {
    FOR(i, x.rows()) FOR(j, y.cols()) FOR(k, x.cols()) z(i, j) += x(i, k) * y(k, j);
}
// TILE(tiled_class)
ON_MATRICES(tiled_class, double) {
    FOR(i, x.rows()) FOR(j, y.cols()) FOR(k, x.cols()) z(i, j) += x(i, k) * y(k, j);
}
// JAM(nested_vectors, 2, 8, vector)
ON_ROWS(nested_vectors) {
    FOR(i, x.size()) FOR(j, y[0].size()) { double t = 0; FOR(k, y.size()) t += x[i][k] * y[k][j]; z[i][j] = t; }
}
// JAM(nested_vectors_by_row, 2, 4, scalar)
ON_ROWS(nested_vectors_by_row) {
    FOR(i, x.size()) { double t = 0; FOR(k, y.size()) t += x[i][k] * y[0][k]; z[0][i] = t; }
}
