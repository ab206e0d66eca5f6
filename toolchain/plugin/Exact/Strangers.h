// A function of another file may set the floating-point mode, and the test at a function's start knows nothing of that.
// So the loops after such a call test the mode for themselves, or are left as they are.
//
// A jam or a tiling tests as its nest starts, and so does a vector loop that compares. A function gets no plan if it
// would hold vectors that could trap, with no test before them.
#pragma once

#include "Core/Outcome.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"

namespace ccwrap {
using namespace llvm;

inline constexpr Refusal AfterStranger =
    "it follows a call that may set the floating-point mode; give its loops a function of their own";

// The blocks that have, or may follow, a call of code that is neither in this file nor in the C or C++ library.
SmallPtrSet<BasicBlock *, 16> blocksAfterStrangers(Function &F, const TargetLibraryInfo &TLI);

// Marks the loops among those that compute in floating point.
void markLoopsAfterStrangers(Function &F, const TargetLibraryInfo &TLI);

bool followsStranger(const Loop &L);

} // namespace ccwrap
