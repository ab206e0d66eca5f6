// Spells out the value in which an inner loop leaves a counter or pointer, so that `*p++` in the inner loop makes `p` a
// counter of the outer one too.
#pragma once

#include "Analysis/Site.h"

namespace ccwrap {

void closeInnerCounters(const Site &S);

} // namespace ccwrap
