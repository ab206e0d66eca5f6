// Expressions on whole arrays: diffusion on a grid, then scores and a softmax by column.
#include "parts.h"

using namespace Eigen;

void arrays() {
    const int n = 256, inner = n - 2;
    ArrayXXf heat = filled<ArrayXXf>(n, n), source = filled<ArrayXXf>(inner, inner), next = heat;
    for (int step = 0; step < 800; step++) {
        next.block(1, 1, inner, inner) = 0.25f * (heat.block(0, 1, inner, inner) + heat.block(2, 1, inner, inner) +
                                                  heat.block(1, 0, inner, inner) + heat.block(1, 2, inner, inner)) +
                                         0.01f * source;
        heat.swap(next);
    }
    report("heat", heat.cast<double>());

    ArrayXXd table = filled<ArrayXXd>(1000, 50);
    for (int step = 0; step < 100; step++) {
        ArrayXXd centred = table.rowwise() - table.colwise().mean();
        ArrayXXd scores = centred.rowwise() / centred.square().colwise().mean().sqrt();
        ArrayXXd weights = scores.min(3).max(-3).exp();
        table = (scores > 0).select(scores, 0.9 * scores) + weights.rowwise() / weights.colwise().sum();
    }
    report("table", table);
}
