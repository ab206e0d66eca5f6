// Tells later passes what the guard proved, so that they can vectorise and keep values in registers.
#pragma once

#include "Jam/Guard.h"
#include "Jam/Nest.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"

namespace ccwrap {

class Scopes {
public:
  // Opens a scope for each object that the check separated from another.
  Scopes(const Nest &N, const Proof &Shown, IRBuilderBase &At);

  // These hold for one group of lanes only, so they are opened where each group starts.
  void openLanes(IRBuilderBase &At, unsigned Count);

  // A copy that touches more bytes than the original must not keep its type.
  void annotate(Instruction *Original, Instruction *Copy, unsigned Lane = 0, bool SameBytes = true);

private:
  const Nest &N;
  const Proof &Shown;
  DenseMap<const SCEV *, MDNode *> Objects;
  DenseMap<const SCEV *, SmallVector<MDNode *>> Lanes;

  static MDNode *open(IRBuilderBase &At, MDNode *Domain);
};

} // namespace ccwrap
