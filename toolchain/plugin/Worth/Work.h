// How many instructions a loop or a function will run, as far as its trip counts tell before it starts.
//
// It is an estimate, and decides only which of two equivalent forms runs. So it may overflow, or be far too high for a
// loop that is skipped.
#pragma once

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"

namespace ccwrap {
using namespace llvm;

// With less, clang's own code is over before a wide copy has set up its vectors; before a nest has made its checks;
// and before a function with such a nest has saved its registers too.
inline constexpr unsigned LeastWideWork = 160, LeastNestWork = 320, LeastPlannedWork = 640;

// The trips that pay for an innermost loop's checks, and for checks that read through an array of indices.
inline constexpr unsigned LeastTrips = 4, LeastScannedTrips = 16;

// An attribute with which tests and the fuzzer run a function's planned code, whatever it is worth.
inline constexpr StringRef AnyWork = "ccwrap.any-work";

// In 64 bits, counting only innermost loops. Null if a count is not known when `Nest` starts, or under `AnyWork`.
const SCEV *workOf(const Loop &Nest, ScalarEvolution &SE);

} // namespace ccwrap
