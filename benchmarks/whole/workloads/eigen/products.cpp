// A covariance with its first principal component, and the layers of a small network.
#include "parts.h"

using namespace Eigen;

void products() {
    MatrixXd samples = filled<MatrixXd>(1500, 250);
    MatrixXd centred = samples.rowwise() - samples.colwise().mean();
    MatrixXd covariance = centred.transpose() * centred / double(samples.rows() - 1);
    VectorXd component = VectorXd::Ones(covariance.rows());
    for (int step = 0; step < 1000; step++) component = (covariance * component).normalized();
    report("covariance", covariance);
    report("component", component);

    MatrixXf batch = filled<MatrixXf>(256, 64), weights = filled<MatrixXf>(256, 256) / 8;
    VectorXf bias = filled<VectorXf>(256, 1);
    for (int layer = 0; layer < 60; layer++) batch = ((weights * batch).colwise() + bias).cwiseMax(0);
    report("network", batch.cast<double>());
}
