// Puts jammed loops ahead of the original, which runs what they leave, or everything if the check fails.
#pragma once

#include "Jam/Recipe.h"

namespace ccwrap {

// Outdates the analyses.
void emitLanes(const LaneRecipe &R);

} // namespace ccwrap
