// Lets `opt` carry out a plan on every function, as a compile would, for the tests in test/:
//
//   -passes='ccwrap<jams loop=rows factor=4 vector; clone value=avx2>'
//
// A loop goes by its header's label, and a part for a loop is for the functions that have that label. `in=NAME` keeps a
// part to one function, and `+` separates the items of a list. What is declined is printed as a comment. A function
// with `optnone` is not planned. Two words may stand in the place of a part:
//
//   finish                      the vectorisers and the unroller stand in for clang's last passes; else no pass runs
//   pipeline_only_where_asked   as in the order `apply`
#pragma once

#include "llvm/Passes/PassBuilder.h"

namespace ccwrap {
using namespace llvm;

void addTestPass(PassBuilder &Builder);

} // namespace ccwrap
