// Has Polly reschedule and tile the chosen nests of one function. Only Polly can say whether it will, so the analysis
// runs it on a draft, and the result is the recipe.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

// `sizes` go outermost first, and `strip` is the width to which a parallel loop is strip-mined.
Verdict analyseTiling(const Task &T);

} // namespace ccwrap
