// Gives a loop a version for each small number of trips of the loop inside it, such as the 1 to 4 channels of a pixel.
// There the inner loop is unrolled away.
//
// One number must decide the count, and stay the same throughout the nest. The inner loop may have 48 instructions, and
// the nest 160. The versions for records are not vectorised as loops, to save code.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

Verdict analyseSmallCounts(const Task &T);

} // namespace ccwrap
