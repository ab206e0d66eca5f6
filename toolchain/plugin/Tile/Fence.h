// Keeps code from Polly.
#pragma once

#include "llvm/IR/Instructions.h"

namespace ccwrap {
using namespace llvm;

// Polly cannot model this call, so it leaves alone any region that holds one. It is deleted as dead later.
void fence(Instruction *Before);

} // namespace ccwrap
