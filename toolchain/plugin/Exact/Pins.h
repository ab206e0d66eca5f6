// Floating-point work that a condition guards may trap if it runs without that condition. LLVM moves such work ahead
// of a loop once it is the same in every trip, or takes its branch away once it is cheap. A plan's passes may lead to
// either where clang's do not. An empty piece of assembly on one operand holds it in its place.
#pragma once

#include "Core/Plan.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

namespace ccwrap {

// In the loops that the plan hints or runs other passes on. A jam's own loops test the mode instead. Earlier pins go,
// since their condition may have.
void pinGuardedWork(Function &F, const Plan &P, FunctionAnalysisManager &FAM);

// For the vectoriser, whose loops `Mode` guards.
void unpin(Function &F, FunctionAnalysisManager &FAM);

} // namespace ccwrap
