// fmin and fmax may return either of two zeros, and which one depends on how they are compiled. This finds the calls
// for which that cannot matter.
#pragma once

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

namespace ccwrap {
using namespace llvm;

class Zeros {
public:
  // A sum that starts from 0.0 is never -0.0, unless a fused product underflows.
  Zeros(Function &F, bool MayFuse);
  bool hasOneAnswer(CallBase &Call) const;

private:
  bool MayFuse;
  SmallPtrSet<Value *, 32> Negative; // the results that could be -0.0

  bool mayBeNegative(Value *V) const;
  bool yields(Instruction &I) const;
};

} // namespace ccwrap
