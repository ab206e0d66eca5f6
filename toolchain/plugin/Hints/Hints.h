// Unroll, interleave, width and II hints, as the loop properties that LLVM reads.
#pragma once

#include "Core/Transformation.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

namespace ccwrap {

// A factor that is not given is left to LLVM. Never `vectorize.enable`: it also lifts the limit on run-time checks.
Verdict analyseHints(const Task &T);

// The vectoriser takes a width as leave to reorder floating-point sums and counters. So, just before it runs, ours
// is withdrawn from each loop that has one.
void keepOrder(Function &F, FunctionAnalysisManager &FAM);

// For a target whose pipeliner is switched on only for our sake.
void pipelineOnlyWhereAsked(Function &F);

} // namespace ccwrap
