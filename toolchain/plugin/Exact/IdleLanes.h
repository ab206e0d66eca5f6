// A vector instruction works on all lanes of its register, even those whose results nobody wants. A division or a root
// could trap there, so those lanes repeat one that is wanted.
#pragma once

#include "llvm/IR/Module.h"

namespace ccwrap {
using namespace llvm;

// Whether it is floating-point arithmetic that also runs on lanes which nobody wants.
bool hasIdleLanes(Instruction &I);

// After all passes. The fences keep the code generator from taking the repeats out again.
void fillIdleLanes(Function &F);

} // namespace ccwrap
