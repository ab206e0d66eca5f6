// Does the work of `lrint`, `lround` and their kin in place. For the sake of `errno` clang calls the library, and saves
// every floating-point register around the call. Here it is called only for a number that no `long` can hold.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

Verdict analyseConversions(const Task &T);

} // namespace ccwrap
