// Fixed-point arithmetic in Hexagon's own instructions, which saturate and round in one step.
//
// Portable C spells those out with comparisons, shifts and selects, and LLVM emits them as they stand: a saturating
// sum takes five packets in place of one.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

Verdict analyseFixedPoint(const Task &T);

} // namespace ccwrap
