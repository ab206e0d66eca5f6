// Poisson's equation on a grid, solved directly and by conjugate gradients.
#include <Eigen/Sparse>
#include <vector>

#include "parts.h"

using namespace Eigen;

void sparse() {
    const int side = 120, cells = side * side;
    std::vector<Triplet<double>> entries;
    for (int cell = 0; cell < cells; cell++) {
        entries.emplace_back(cell, cell, 4);
        if (cell % side) entries.emplace_back(cell, cell - 1, -1), entries.emplace_back(cell - 1, cell, -1);
        if (cell >= side) entries.emplace_back(cell, cell - side, -1), entries.emplace_back(cell - side, cell, -1);
    }
    SparseMatrix<double> laplacian(cells, cells);
    laplacian.setFromTriplets(entries.begin(), entries.end());
    VectorXd charge = filled<VectorXd>(cells, 1);

    SimplicialLDLT<SparseMatrix<double>> direct(laplacian);
    VectorXd exact = direct.solve(charge);
    ConjugateGradient<SparseMatrix<double>, Lower | Upper> iterative(laplacian);
    VectorXd close = iterative.setTolerance(1e-10).solve(charge);
    require(direct.info() == Success && close.isApprox(exact, 1e-6), "both solvers agree");
    report("direct", exact);
    report("iterative", close);
}
