// Whether a function can have a copy for a wider instruction set, and what is different in that copy.
#pragma once

#include "Core/Plan.h"
#include "Core/Transformation.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Module.h"

namespace ccwrap {

// Is asked about the function as clang has finished it.
StringRef wideRefusal(Function &F, const TargetLibraryInfo &TLI);

// Whether the order of its operations is open. Then the base copy is made from the wide one, so that the two agree.
bool needsOneOrder(const Function &F, const Plan &P);

// For a copy of a function that `wideRefusal` has let through.
Verdict analyseWidening(const Task &T);

} // namespace ccwrap
