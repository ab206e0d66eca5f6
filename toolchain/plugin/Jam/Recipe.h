// Whether a nest can run in lanes, under which run-time conditions, and all that emission needs to know. This changes
// nothing.
#pragma once

#include "Analysis/Formula.h"
#include "Core/Outcome.h"
#include "Jam/Guard.h"
#include "Jam/Nest.h"
#include "Jam/Records.h"
#include "llvm/IR/Instructions.h"

namespace ccwrap {

using LaneSteps = DenseMap<PHINode *, Value *>; // what an iteration adds to each of the header's counters

struct LaneRecipe {
  Nest N;
  SmallVector<unsigned> LaneCounts; // one loop for each, the widest first

  // The trip count and the nest's work are tested first, so that a short loop does not pay for the rest of the check.
  Formula Count;
  Value *Trips, *IsWorthIt;
  Formula Check;
  bool NeedsDefaultMode; // of floating point
  Proof Proved;

  LaneSteps Steps; // in `Check`
  DenseMap<Instruction *, int> Strides;
  DenseMap<Instruction *, Record> Records;
  // Sums and products that fit in 16 bits, and how to extend them.
  DenseMap<Instruction *, Instruction::CastOps> Short{};
};

Outcome<LaneRecipe> findLanes(const Nest &N, unsigned Lanes);

} // namespace ccwrap
