// A wide copy whose arguments show that it has little to do jumps to clang's own code, before it has saved a register.
//
// F.base must be clang's code, the function must make no call, and its arguments alone must give every count. Under
// full LTO, loops that clang has vectorised before the link have no such count. The least work is `LeastWideWork`, or
// `LeastPlannedWork` with a plan for its loops or passes, or where it reads the traps.
#pragma once

#include "llvm/IR/Instructions.h"
#include "llvm/IR/PassManager.h"

namespace ccwrap {
using namespace llvm;

// `Wide` is finished, and was made from `Source`. Nothing is added if the function makes calls, whose work is unknown,
// or if a count does not follow from the arguments alone.
void addShortcut(Function &Wide, Function &Source, Function &Own, unsigned LeastWork, FunctionAnalysisManager &FAM);

} // namespace ccwrap
