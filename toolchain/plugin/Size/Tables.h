// A constant table of small numbers, such as LLVM makes of a switch, needs no wide elements.
#pragma once

#include "llvm/IR/Module.h"

namespace ccwrap {
using namespace llvm;

// Only where no other file can see it and its elements are only ever loaded. Returns the bytes saved.
uint64_t narrowTables(Module &M);

} // namespace ccwrap
