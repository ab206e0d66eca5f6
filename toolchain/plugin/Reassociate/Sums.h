// Lets LLVM reorder the additions of each loop's running sums, and no others.
//
// A sum qualifies if the loop only adds to it or subtracts from it, under a condition or not, and at most writes it
// back to one place. After a jam, each of the jammed sums is vectorised.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

Verdict analyseSums(const Task &T);

} // namespace ccwrap
