// The basic changes to a loop: its canonical form, and a copy that stands beside it.
#pragma once

#include "Analysis/Site.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace ccwrap {

// Gives the loop a preheader, one latch, exits of its own, and a phi there for each value that leaves it.
Site canonicalise(BasicBlock *Header, FunctionAnalysisManager &FAM);

BasicBlock *newBlock(Function &F, StringRef Name = "jam");

// The copy's header still names the original's preheader, and the exit's phis do not know of the copy.
SmallVector<BasicBlock *> copyLoop(const Site &S, ValueToValueMapTy &Map);

// Tells the exits' phis of a copy.
void joinExits(const Site &S, ValueToValueMapTy &Map);

Value *copyOf(Value *V, ValueToValueMapTy &Map);

} // namespace ccwrap
