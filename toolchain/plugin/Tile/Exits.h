// Makes the tests that end a nest's loops mean to Polly what they mean to the processor.
//
// Polly reads `x & 0xffff` as `x`, and `hi - lo` as if it could not wrap, and checks that at run time. But it drops the
// check for the values with which, so read, a loop would never end. So such a bound is hidden from it, as a plain
// number.
#pragma once

#include "llvm/Analysis/LoopInfo.h"

namespace ccwrap {
using namespace llvm;

// A loop whose bound cannot be hidden, because the nest computes it, is kept from Polly.
void settleExits(Loop &Nest);

} // namespace ccwrap
