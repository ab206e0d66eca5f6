// Gives a stretch a second version, for when its arrays lie apart, in which all loads come before all stores.
#pragma once

#include "Pack/Stretch.h"
#include "llvm/IR/PassManager.h"

namespace ccwrap {

struct Versions {
  BasicBlock *Fast, *Slow;
  unsigned Checks; // that are made each time; the others are made once, ahead of a loop
  bool IsInLoop;
};

// The stretches are of one function, whose analyses this outdates.
SmallVector<Versions> addVersions(ArrayRef<Stretch> All, FunctionAnalysisManager &FAM);

} // namespace ccwrap
