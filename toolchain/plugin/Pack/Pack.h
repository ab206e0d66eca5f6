// Lets LLVM pack neighbouring stores, and the work behind them, into vectors where a possible overlap keeps it from
// that: complex numbers, the channels of a pixel, loops unrolled by hand. Only loads and stores move, so results stay
// the same.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

// Before the vectoriser of loops, which would shuffle the elements of a loop that is unrolled by hand.
Verdict analyseUnrolled(const Task &T);

// Just before the vectoriser of straight code.
Verdict analysePacking(const Task &T);

} // namespace ccwrap
