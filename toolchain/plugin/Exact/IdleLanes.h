// A vector instruction works on all lanes of its register, even those whose results nobody wants. A division or a root
// could trap there, so those lanes repeat one that is wanted.
#pragma once

#include "llvm/IR/Module.h"

namespace ccwrap {
using namespace llvm;

// Floating-point arithmetic in a vector that does not fill its register, and that of which a shuffle drops lanes.
bool isPartlyEmpty(Instruction &I);
bool isPartlyDropped(Instruction &I);

// The same, but not simply every other lane, as in complex arithmetic at any width.
bool isUnevenlyDropped(Instruction &I);

// After all passes. The fences keep the code generator from taking the repeats out again.
void fillIdleLanes(Function &F);

} // namespace ccwrap
