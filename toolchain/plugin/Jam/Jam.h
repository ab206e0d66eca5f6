// Order-preserving unroll-and-jam, behind a run-time check.
//
// A few changes that keep the loop's meaning bring it into the shape that lanes need. Each is found and then made, on a
// draft. The recipe is that draft, and the lanes that were found for it.
//
// From 8 lanes up, a narrower loop takes the iterations that are left over. The original loop runs the rest, and
// everything if a check fails. Scalar lanes may still be vectorised by LLVM along the inner loop.
// - Where all lanes update the same elements, each is loaded and stored once per group.
// - Under a condition, vector lanes use a mask, unless the branch holds a call or an integer division.
// - Where trip counts differ, the common trips run together, and each lane finishes in order.
// - Where a row is computed from the row above, each lane runs one trip behind the last.
// - An innermost loop without `vector` gets the checks alone, so that LLVM can keep values in registers.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

// `factor` iterations run together, as scalar copies or with `vector` as lanes.
Verdict analyseJam(const Task &T);

} // namespace ccwrap
