// Has Polly reschedule and tile the chosen nests of one function. Only Polly can say whether it will, so the analysis
// runs it on a draft, and the result is the recipe.
//
// OpenMP's tiling pragmas are never used, since nothing checks that they are legal. Polly needs fixed sizes and base
// pointers, so they are read ahead as for a jam. It models a loop only under conditions on counters and sizes. It has
// no budget for strip-mining a nest that steps by more than 1, or that divides or masks a subscript.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

// `sizes` go outermost first, and `strip` is the width to which a parallel loop is strip-mined.
Verdict analyseTiling(const Task &T);

} // namespace ccwrap
