// Small changes to instructions.
#pragma once

#include "llvm/IR/Instructions.h"

namespace ccwrap {
using namespace llvm;

inline void replace(Instruction &Old, Value *New) {
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

} // namespace ccwrap
