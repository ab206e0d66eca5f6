// In an unrolled loop, `((s + a) + b) + c` becomes `s + ((a + b) + c)`.
//
// An iteration then waits for one addition of the last. This serves the reassociated sums that the vectoriser
// leaves scalar, such as dot products with a stride.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

Verdict analyseBalance(const Task &T);

} // namespace ccwrap
