// On RISC-V each register that a function saves costs two instructions. With the feature `save-restore`, LLVM calls
// routines of the compiler's library for that instead. The module gets its own, so that it needs no new symbol, and so
// that code which a linker script moves into RAM by its file's name takes them along.
#pragma once

#include "llvm/IR/Module.h"

namespace ccwrap {
using namespace llvm;

// Whether the routines would be right for this function. They have no unwind entry.
bool mayShareSaves(const Function &F);

// `Like` is one of the functions that use them.
void addSaveRoutines(Function &Like);

} // namespace ccwrap
