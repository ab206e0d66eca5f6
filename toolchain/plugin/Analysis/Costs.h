// What a finished function would cost to run, by LLVM's own prices for its target, split by the kind of work.
//
// A loop whose count is not known is taken to cover `Span` elements if it is innermost, and to go round `Rounds` times
// if not. So a vector loop, which takes longer steps, compares with the scalar loop that it was made from.
#pragma once

#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Support/JSON.h"

namespace ccwrap {
using namespace llvm;

// Beside the kinds: "size" in instructions, and "open", the cost of the scalar code that a vectoriser might still
// take.
json::Object costsOf(Function &F, FunctionAnalysisManager &FAM);

double priceOf(BasicBlock &Block, const TargetTransformInfo &TTI);

} // namespace ccwrap
