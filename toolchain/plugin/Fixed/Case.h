// What a function's integers come to, given that some of them lie in certain ranges.
//
// All arithmetic wraps here, whatever its flags say, since a test for overflow is often made after the overflow.
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/Instructions.h"

namespace ccwrap {
using namespace llvm;

class Case {
public:
  // Before any question is asked.
  Case given(Value *V, const ConstantRange &Range) const;
  Case given(Value *V, int64_t Least, int64_t Most) const;
  Case givenSign(Value *V, bool IsNegative) const;

  bool isPossible();
  ConstantRange range(Value *V) { return known(V, Deepest).Range; }

  // What is left of it once its selects, minimums and maximums are decided.
  Value *chosen(Value *V) { return known(V, Deepest).Chosen; }

private:
  static constexpr unsigned Deepest = 10, BehindFacts = 4;
  struct Known {
    Value *Chosen;
    ConstantRange Range;
  };

  SmallVector<std::pair<Value *, ConstantRange>, 4> Facts;
  DenseMap<Value *, Known> Seen;

  Known known(Value *V, unsigned Depth);
  Known derived(Value *V, unsigned Depth);
};

} // namespace ccwrap
