// Restarts a running total or extreme in each iteration of the outer loop, where that changes no result.
// The inner loops then no longer need the previous iteration, and only the tail does.
#pragma once

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"

namespace ccwrap {
using namespace llvm;

class Total {
public:
  // Null unless the phi is such a total.
  static std::optional<Total> find(PHINode &Phi, Loop &L);
  void emit() const;

private:
  PHINode &Phi;
  Loop &L;
  Value *Final;
  SmallSetVector<Instruction *, 8> Chain; // all that is computed from the phi
  Instruction *Model = nullptr;           // one of the steps, which are all alike

  Total(PHINode &Phi, Loop &L) : Phi(Phi), L(L), Final(Phi.getIncomingValueForBlock(L.getLoopLatch())) {}

  bool inChain(Value *V) const { return isa<Instruction>(V) && Chain.contains(cast<Instruction>(V)); }

  // The total so far, if the instruction is a step of a kind whose grouping does not matter.
  Value *carried(Instruction &I) const;
  static unsigned kind(Instruction &I);
  bool follow();
};

} // namespace ccwrap
