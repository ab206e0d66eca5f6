// What Python reads of a module: its functions as LLVM prints them, and of the rest only what their hashes,
// features and counts depend on. Initialisers and debug information, which can be far larger, are left out.
#pragma once

#include "llvm/IR/Module.h"

namespace ccwrap {
using namespace llvm;

std::string outlineOf(const Module &M);

} // namespace ccwrap
