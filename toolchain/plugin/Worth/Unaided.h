// Compares a jam or a tiling with what LLVM makes of the nest by itself. Scalar code never takes the place of a loop
// that LLVM would run in whole vectors.
#pragma once

#include "Core/Plan.h"
#include "llvm/IR/Module.h"

namespace ccwrap {

inline constexpr StringRef LosesVectors = "it would make scalar code of a loop that LLVM vectorises";

// After a part for a nest has been emitted. The loops with no name yet are its own.
void claimNewLoops(Function &F, const Part &Asked);

// In the finished function: whether the part has left innermost loops, and no vector in any of them.
bool endsScalar(Function &F, const Part &Asked);

// In a function that only the vectoriser has seen: whether all the deepest loops of one of the part's nests load and
// store whole vectors.
bool runsInVectors(Function &F, const Part &Asked);

} // namespace ccwrap
