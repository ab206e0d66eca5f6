// x86 converts differently in scalars and in vectors, and where clang converts in scalars a copy gives the same values.
//
// A float that does not fit an integer type wraps in the one, and saturates in the other. C leaves that undefined, but
// programs rely on it. And when rounding down, vectors turn an unsigned 0 into -0.0.
#pragma once

#include "llvm/IR/Module.h"

namespace ccwrap {
using namespace llvm;

// After all passes, which would take this out again.
void keepZerosPositive(Function &F);

// `Own` is the function as clang has finished it.
void keepConversions(Function &Copy, Function &Own);

} // namespace ccwrap
