// Aligns a function's entry and its loops. A larger alignment of the user's stays.
//
// Vectorised and unrolled loops inherit the alignment. LLVM does not pad a loop that it thinks cold, and the short
// remainder of an unrolled loop may keep the default.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

Verdict analyseEntryAlignment(const Task &T);

Verdict analyseLoopAlignment(const Task &T);

} // namespace ccwrap
