// How a whole function asks for a pass: by a string attribute, whose value the pass replaces with its answer.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

namespace ccwrap {
using namespace llvm;

inline SmallVector<Function *> requesters(Module &M, StringRef Key) {
  SmallVector<Function *> Found;
  for (Function &F : M)
    if (!F.isDeclaration() && F.hasFnAttribute(Key)) Found.push_back(&F);
  return Found;
}

// `Why` is the refusal in the source's terms, or empty.
inline void answer(Function &F, StringRef Key, StringRef Why) { F.addFnAttr(Key, Why.empty() ? "done" : Why); }

} // namespace ccwrap
