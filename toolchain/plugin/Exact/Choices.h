// A select takes the same time whichever way it goes, and a program may rely on that to keep a secret.
#pragma once

#include "Core/Plan.h"
#include "llvm/IR/Module.h"

namespace ccwrap {

// The code generator may turn a select into a branch, and would judge our loops otherwise than clang's.
void keepChoicesData(Function &F, const Plan &P);

} // namespace ccwrap
