// The shape that a loop must have for its iterations to run in lockstep, as "lanes".
//
// The loop's body is a lockstep part, which holds the inner loops, and then a tail, which each lane
// runs in turn. Where the lanes part ways in the lockstep part, each goes alone until they meet again.
#pragma once

#include "Analysis/Effects.h"
#include "Analysis/Site.h"
#include "Core/Outcome.h"
#include "Jam/Counts.h"
#include "Jam/Division.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

namespace ccwrap {

// The blocks between a branch on which lanes may disagree and the block where they meet again.
struct Fork {
  SmallVector<BasicBlock *> Blocks; // in reverse post-order
  BasicBlock *Join;
  enum { InTurn, TogetherIfAgreed, Masked } How;
};

struct Nest : Site, Effects {
  bool Vector;
  SmallVector<BasicBlock *> Lockstep, Tail; // each in reverse post-order
  MapVector<PHINode *, const SCEV *> Steps; // the header's inductions; its other phis are recurrences
  SmallPtrSet<const Value *, 32> Varying;   // what differs between lanes
  DenseMap<BasicBlock *, Fork> Forks;
  Counts Trips;
  Loop *Trailing = nullptr; // an inner loop whose leftovers each lane runs with its tail
  bool Staggered = false;   // in that loop each lane keeps one trip behind the one before it, as a wavefront
  Division Parts;

  // The loop's counts are computed, and its tail starts at a block of its own.
  static Outcome<Nest> of(const Site &S, bool Vector, Counts Trips, Division Parts, BasicBlock *TailStart);

  // Without an inner loop, scalar lanes would be the same iterations in the same order. One lane does.
  bool isLone() const { return L.isInnermost() && !Vector; }
  bool inTail(const Instruction *I) const { return is_contained(Tail, I->getParent()); }
  const SCEV *address(Instruction *I) const { return SE.getSCEV(getLoadStorePointerOperand(I)); }
  // Whether the lanes make different numbers of trips.
  bool isRagged(const Loop *Inner) const { return Varying.contains(Trips.Lasts.lookup(Inner)); }

  // Whether lanes may have left the loop with different counters by the time that they reach `At`, or anywhere.
  bool endsApart(const Loop *Inner, const Instruction *At = nullptr) const;

  // Whether an address uses what a ragged loop computed in its last trip. Scalar evolution looks through the exit's
  // phi, to a value that the lanes share only while they are in that loop together.
  bool usesLastValue(Instruction *Access) const;
  bool isMasked(BasicBlock *Block) const;

  // Whether a lane that a mask leaves out may not have the value that scalar evolution gives. A phi under a mask is
  // arbitrary there, and an `or` may be a sum only because of the condition, as `i | 2` is under `!(i & 2)`.
  bool needsActiveLane(Value *V) const;

  // In bytes, if it is constant.
  std::optional<int64_t> distance(Instruction *From, Instruction *To) const;

  // Loads of a row pointer from one place stand for one object.
  const SCEV *object(Instruction *I) const;
  bool isUniform(const SCEV *S) const;

  // Whether a lane may make the access `Later` before an earlier lane has made the access `Earlier`.
  bool overtakes(Instruction *Later, Instruction *Earlier) const;

private:
  static constexpr int64_t LeastRow = 64; // bytes; a shorter constant distance is taken to be within a row

  Nest(const Site &S, bool Vector, Counts Trips, Division Parts);
  Refusal analyse();

  // Whether a lone inner loop updates a row in place from another row that moves along with it.
  bool needsRowAbove() const;
  Refusal checkErrno() const;
  Refusal checkRecurrences() const;
  static bool canMask(BasicBlock *Block);
  Fork forkAt(BasicBlock *Start) const;
  void findVarying();
};

} // namespace ccwrap
