// The one order in which a plan's parts are carried out. To add a transformation, give it a row.
//
// Arrays are padded before all this, since that changes several functions at once.
#pragma once

#include "Core/Plan.h"
#include "Core/Transformation.h"

namespace ccwrap {

enum class Stage {
  Widening, // only in the wide copy
  Hinting,
  Reshaping, // if any of these is carried out, LLVM's simplifier follows
  Loosening, // clang's last passes follow, or those that the part "passes" names
  Packing,   // among those, just before the vectoriser of straight code
  Finishing,
  Placing, // on whichever function stands in the end, which may be clang's own
};

struct Transformation {
  Stage When;
  StringRef Key; // of its parts
  Verdict (*Analyse)(const Task &);
};

ArrayRef<Transformation> transformations();

// The first with this key; null for "pad" and "passes".
const Transformation *transformationFor(StringRef Key);

// Whether it can do without a copy of the function.
bool isPlacing(const Part &Asked);

// Whether it changes what comes before the end of clang's last passes, so that their own result cannot serve.
bool rewrites(const Part &Asked);

} // namespace ccwrap
