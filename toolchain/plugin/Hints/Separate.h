// Gives an innermost loop a copy in which its arrays are known not to overlap, behind a check that they do not.
// The copy keeps the loop's hints. Where they overlap, the loop runs as clang would have made it.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

Verdict analyseSeparation(const Task &T);

} // namespace ccwrap
