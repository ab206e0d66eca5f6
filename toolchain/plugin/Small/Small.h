// Gives a loop a version for each small number of trips of the loop inside it, such as the 1 to 4 channels of a pixel.
// There the inner loop is unrolled away.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

Verdict analyseSmallCounts(const Task &T);

} // namespace ccwrap
