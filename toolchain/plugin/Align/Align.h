// Aligns a function's entry and its loops. A larger alignment of the user's stays.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

Verdict analyseEntryAlignment(const Task &T);

Verdict analyseLoopAlignment(const Task &T);

} // namespace ccwrap
