// After all passes: settles a function's small choices by branches or by selects.
//
// A branch wins where the processor predicts it, as with a clamp that seldom acts, and a select where it cannot.
// Only a measurement can tell which.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

// The value is "branch" or "select".
Verdict analyseConditions(const Task &T);

} // namespace ccwrap
