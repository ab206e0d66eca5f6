// Lets LLVM reorder the additions of each loop's running sums, and no others.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

Verdict analyseSums(const Task &T);

} // namespace ccwrap
