// Under -ffast-math the optimiser chooses the order of operations, and would choose another for each instruction set.
// So such a function is optimised once, its operations are then fixed, and both of its copies are made from that.
//
// The same goes for a reassociated function. No planned function uses the processor's estimates of reciprocals.
#pragma once

#include "llvm/IR/Module.h"

namespace ccwrap {
using namespace llvm;

bool isLoose(const Function &F);

void tighten(Function &F);

} // namespace ccwrap
