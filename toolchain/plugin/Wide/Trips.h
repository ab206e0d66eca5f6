// A wide loop that took several vectors a trip would need several times as many elements as clang's before any vector
// code ran. So it is vectorised with one, and a small one is then unrolled by two. What is left over is then left over
// in clang's loop too. A narrower epilogue would be worse: it runs vectors, and their checks, at counts where clang's
// scalar loop is faster.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

namespace ccwrap {
using namespace llvm;

// The property of a loop that takes two vectors a trip.
inline constexpr StringRef Paired = "ccwrap.paired";

// Just after the vectoriser, in a function with the attribute `OneVector`.
void pairUpVectorTrips(Function &F, FunctionAnalysisManager &FAM);

} // namespace ccwrap
