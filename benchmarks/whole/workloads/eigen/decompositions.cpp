// Square, least-squares and definite systems, and a symmetric eigenproblem.
#include <Eigen/Dense>

#include "parts.h"

using namespace Eigen;

static void solve(int n, int rounds) {
    MatrixXd square = filled<MatrixXd>(n, n), tall = filled<MatrixXd>(2 * n, n);
    MatrixXd definite = square * square.transpose() + MatrixXd::Identity(n, n), solutions(n, 4);
    VectorXd right = filled<VectorXd>(2 * n, 1);
    while (rounds--) {
        solutions.col(0) = square.partialPivLu().solve(right.head(n));
        solutions.col(1) = tall.householderQr().solve(right);
        solutions.col(2) = definite.llt().solve(right.tail(n));
        solutions.col(3) = SelfAdjointEigenSolver<MatrixXd>(definite).eigenvectors().col(n - 1);
    }
    report("solutions", solutions);
}

void decompositions() {
    solve(30, 100);
    solve(200, 2);
}
