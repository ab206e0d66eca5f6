// Lets a loop that only looks for something pass over the trips that find nothing, a vector at a time.
//
// Copies of its body make the first trips and those at the end of a page, and the loop itself makes the last. So these
// still give all the results. The vectors read past the find, but in no page that the loop has not.
//
// Vectors start after four plain trips. Where the bound leaves no room for one, the original loop runs.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

Verdict analyseSearches(const Task &T);

} // namespace ccwrap
