// A test at the very top of a finished copy, which hands the call to another form of the same function.
#pragma once

#include "llvm/IR/Instructions.h"

namespace ccwrap {
using namespace llvm;

// Returns the branch, whose condition is for the caller to set. Where that holds, `To` runs.
BranchInst &addDetour(Function &From, Function &To);

bool isDetour(const User *U);

} // namespace ccwrap
