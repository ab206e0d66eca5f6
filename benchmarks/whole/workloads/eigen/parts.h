// Five ordinary uses of Eigen, none of which outweighs the rest.
#pragma once

#include <Eigen/Core>

extern "C" {
#include "support.h"
}

void products();
void decompositions();
void geometry();
void arrays();
void sparse();

template <class Dense> Dense filled(Eigen::Index rows, Eigen::Index columns) {
    Dense values(rows, columns);
    for (Eigen::Index i = 0; i < values.size(); i++) values.data()[i] = random_signed();
    return values;
}

inline void report(const char *name, const Eigen::MatrixXd &values) {
    report_doubles(name, values.rows(), values.data(), values.size());
}
