// Code that is the same but for some constants: numbers, the offsets of fields, variables and callees.
//
// Similar functions share one body, which takes those constants as further arguments. Each keeps its name and address,
// and passes its own. No branch is added. A constant stays one wherever the time that an instruction takes could come
// to depend on data: in a division, a product, a wide shift or a select.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Support/JSON.h"

namespace ccwrap {
using namespace llvm;

// A list for each kind. It has a row for each function: the name, and then a number for each constant in which any
// two of that kind differ. Equal constants have equal numbers.
json::Array similarFunctions(Module &M);

// Returns the shared body. The functions must be of one kind.
Function &shareBody(ArrayRef<Function *> Members, StringRef Name);

// Similar blocks that go on to the same place become one, which gets what differs from phis.
void shareBlocks(Function &F);

} // namespace ccwrap
