// Computes the trip counts of a nest's inner loops, so that lanes can count their trips together.
#pragma once

#include "Analysis/Formula.h"
#include "Analysis/Site.h"
#include "Core/Outcome.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

namespace ccwrap {

struct Counts {
  DenseMap<const Loop *, Value *> Lasts; // each inner loop's trips less one, computed by the end of its preheader
  SmallVector<const Loop *> Evened;      // those whose count is right only if the requirements of its bounds hold
};

struct CountsRecipe {
  Formula Ahead;                            // of the nest
  Counts Early;                             // in that formula
  MapVector<Loop *, const SCEV *> Changing; // computed where their loops start

  static Outcome<CountsRecipe> find(const Site &S);
  Counts emit(const Site &S) const;
};

} // namespace ccwrap
