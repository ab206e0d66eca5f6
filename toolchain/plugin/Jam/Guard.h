// The run-time check that running lanes together cannot change which store a load sees.
//
// It runs each time the loop starts, and costs from a few dozen to a few hundred instructions. What a lane does early
// must not touch what an earlier lane has yet to write or read.
//
// With row pointers, rows that are written must overlap no other row in use, and no store may hit the table. That takes
// time in proportion to the rows, or to their square if an inner loop walks the rows that are written. A matrix that is
// too tall and narrow for that to pay fails at once. A table that is not read in every iteration may be shorter than
// the loop, so the check cannot read it.
#pragma once

#include "Analysis/Bounds.h"
#include "Core/Outcome.h"
#include "Jam/Nest.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"

namespace ccwrap {

// What the check proves, for the optimiser's sake.
struct Proof {
  SmallVector<std::pair<const SCEV *, const SCEV *>> Separate;
  SmallSetVector<const SCEV *, 4> OwnedByLanes; // objects in which lanes that run together share no element
  DenseMap<Instruction *, const SCEV *> ObjectOf;
};

class Guard {
public:
  Proof Proved;

  Guard(const Nest &N, Bounds &Code, unsigned Lanes);

  // Adds its conditions to Code.Required.
  Refusal build();

  // In elements, from one lane's address to the next one's; 0 unless that is constant and short.
  int stride(Instruction *I);

private:
  static constexpr Refusal Unbounded = "an access's range is not known when the loop starts";
  static constexpr Refusal Unlisted = "a row's pointer is not read from a plain table in every iteration";
  static constexpr Refusal Depends = "an iteration uses memory that another one writes";
  static constexpr unsigned MaxStripePairs = 12, MaxPairwise = 4; // beyond these, a cheaper and coarser test
  using Group = SmallVector<Instruction *>;

  const Nest &N;
  Bounds &Code;
  IRBuilderBase &B;
  unsigned Lanes;
  Value *Reach; // the most iterations that lie between two lanes
  MapVector<const SCEV *, Group> Objects;
  DenseMap<Instruction *, Form> Forms; // of the address, or for a row of the offset in it
  DenseMap<Instruction *, Instruction *> Leaders;
  DenseMap<Instruction *, Interval> Starts; // of each leader's accesses
  DenseSet<std::pair<Instruction *, Instruction *>> ClustersCompared;
  SmallPtrSet<Instruction *, 4> Tables; // loads of row pointers that the check can make ahead of the loop

  // Accesses at short constant distances from one another are a cluster, and share the first one's bounds.
  void describe(Instruction *I);
  bool isExact(Instruction *I) { return Forms.count(I) && Forms[I].exact(); }
  static bool eitherStores(Instruction *X, Instruction *Y) { return isa<StoreInst>(X) || isa<StoreInst>(Y); }

  bool mayOverlap(Instruction *X, Instruction *Y) { return eitherStores(X, Y) && N.mayAlias(N.AA, X, Y); }

  bool mayConflict(Instruction *X, Instruction *Y);
  bool isTable(LoadInst *Row);

  const Loop *tableLoop(LoadInst *Row) { return Row ? Forms[Row].Steps.front().first : nullptr; }

  Refusal checkBounded(ArrayRef<Instruction *> Members);
  Form bytes(Instruction *I);

  // The bytes that the accesses touch.
  Interval extent(ArrayRef<Instruction *> Members);
  Refusal between(const Group &One, const Group &Other);
  Refusal within(const Group &Members);
  void requireClustersApart(Instruction *X, Instruction *Y, const Group &Members);

  // Compares each row of one group with each of the other; a group without rows counts as one row.
  // Two rows that both belong to lanes can meet only if those lanes run together.
  Value *rowsApart(const Group &One, const Group &Other);

  // Whether the only way to pass the check for this pair is that no two lanes touch the same element.
  bool isOwnedByLanes(Instruction *X, Instruction *Y, const Group &Members);
  Value *staysBehind(Instruction *Later, Instruction *Earlier);

  // A lane that is D lanes later has made only the trips that lie at least D before the earlier lane's.
  Value *missesInWavefront(Instruction *Later, Instruction *Earlier);

  // What a later lane does early lies wholly above, or wholly below, what an earlier lane has yet to do.
  Value *keepsClear(Instruction *Later, Instruction *Earlier);

  // The longest step, which in a matrix is the distance between rows. Null if all are plainly short.
  Value *period(Instruction *X, Instruction *Y, const Loop *Except = nullptr);

  // The bytes of an access, with the steps that are as long as the period left out.
  Form withinPeriod(Instruction *I, Value *Period);

  // The accesses keep to different columns of one matrix, as two blocks of it side by side do.
  Value *stripesApart(Instruction *X, Instruction *Y);

  // The lanes walk down neighbouring columns.
  Value *ownColumns(Instruction *X, Instruction *Y);

  // All lanes update the same elements, each element in one iteration of the inner loops only.
  // Scalar lanes run a block in turn, so each element keeps its order.
  Value *updatedInTurn(Instruction *X, Instruction *Y);
};

} // namespace ccwrap
