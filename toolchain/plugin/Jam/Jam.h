// Order-preserving unroll-and-jam, behind a run-time check.
//
// A few changes that keep the loop's meaning bring it into the shape that lanes need. Each is found and then made, on a
// draft. The recipe is that draft, and the lanes that were found for it.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

// `factor` iterations run together, as scalar copies or with `vector` as lanes.
Verdict analyseJam(const Task &T);

} // namespace ccwrap
