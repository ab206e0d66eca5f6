// Clang writes `x - a * b` as a multiply-add of `-a`. Without FMA its code generator makes a subtraction of that where
// it sees the minus, in the same block, and else multiplies by `-a`. Rounding up or down, the two differ.
//
// That matters only where no test of the mode can lead to clang's own code: after a call that may have set it.
#pragma once

#include "Core/Outcome.h"
#include "llvm/Analysis/TargetLibraryInfo.h"

namespace ccwrap {
using namespace llvm;

// Fixes each such minus where it is, in a copy from before the last passes, unless those have moved one in `Own`.
Refusal fixMinuses(Function &Copy, Function &Own, const TargetLibraryInfo &TLI);

} // namespace ccwrap
