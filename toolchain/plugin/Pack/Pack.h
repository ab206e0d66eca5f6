// Lets LLVM pack neighbouring stores, and the work behind them, into vectors where a possible overlap keeps it from
// that: complex numbers, the channels of a pixel, loops unrolled by hand. Only loads and stores move, so results stay
// the same.
//
// A packed version is kept if LLVM's prices, with the checks, say that it saves 15%. A check whose distance does not
// change in a loop is made once, ahead of it. A loop that fills 16 bytes or more in each trip is packed in place of
// being vectorised, which would shuffle its elements. Packing stops at a call, a branch, and an address that is loaded
// after a store. It makes at most 24 checks in one place.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

// Before the vectoriser of loops, which would shuffle the elements of a loop that is unrolled by hand.
Verdict analyseUnrolled(const Task &T);

// Just before the vectoriser of straight code.
Verdict analysePacking(const Task &T);

} // namespace ccwrap
