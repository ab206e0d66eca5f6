// Finds a loop's greatest or least value, the trip that has it, or the last trip that passes a test, in vectors.
//
// Each lane notes the trip of its own best. Ties between lanes go by those, so the index and the sign of a zero are the
// scalar loop's. Nothing branches on the data. The loop itself makes the last trips, and so gives the results.
//
// Vectors start at 41 trips.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

Verdict analyseExtremes(const Task &T);

} // namespace ccwrap
