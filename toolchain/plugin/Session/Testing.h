// Lets `opt` carry out a plan on every function, as a compile would, for the tests in test/:
//
//   -passes='ccwrap<jams loop=rows factor=4 vector; clone value=avx2>'
//
// A loop goes by its header's label. What is declined is printed as a comment. No other pass runs, unless the plan has
// the word `finish`. Then the vectorisers and the unroller stand in for clang's last passes.
#pragma once

#include "llvm/Passes/PassBuilder.h"

namespace ccwrap {
using namespace llvm;

void addTestPass(PassBuilder &Builder);

} // namespace ccwrap
