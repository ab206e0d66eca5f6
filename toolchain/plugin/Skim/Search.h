// Lets a loop that only looks for something pass over the trips that find nothing, a vector at a time.
//
// The loop itself stays, and makes the first trips, those at the end of a page and the last one. So it still gives all
// the results, and a short search meets no vector. The vectors read past the find, but in no page that the loop has
// not.
#pragma once

#include "Core/Transformation.h"

namespace ccwrap {

Verdict analyseSearches(const Task &T);

} // namespace ccwrap
