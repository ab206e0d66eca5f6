// Outlining for RISC-V, by the bytes that are left once the linker has relaxed each call.
//
// LLVM's outliner takes a call there to be eight bytes long, where it will be four or two. LLVM 19's also leaves every
// sequence that ends in a call or a return. This one runs in its place, on the functions that are marked for it:
//   a sequence that ends in a return is jumped to
//   one that ends in a call is called, and then jumps to that callee
//   any other is called through t0, where t0 is free
#pragma once

#include "llvm/IR/Function.h"

namespace ccwrap {
using namespace llvm;

// What it makes has no unwind entry.
bool mayShareRepeats(const Function &F);

void markForRepeats(Function &F);

} // namespace ccwrap
