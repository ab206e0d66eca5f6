// Gives an innermost loop a plain copy, which runs when there are fewer trips than `least`. An unrolled or pipelined
// loop takes some trips to earn its start, and so does a check for overlap.
//
// The copy is the loop that clang runs on such counts, the one for what its own unrolling leaves over. Going straight
// there saves about as much as the test costs.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

Verdict analyseShortCounts(const Task &T);

} // namespace ccwrap
