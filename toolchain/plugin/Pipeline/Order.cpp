#include "Pipeline/Order.h"
#include "Align/Align.h"
#include "Conditions/Conditions.h"
#include "Core/Failure.h"
#include "Fixed/FixedPoint.h"
#include "Hints/Hints.h"
#include "Hints/Separate.h"
#include "Hints/Short.h"
#include "Jam/Jam.h"
#include "Reassociate/Balance.h"
#include "Reassociate/Sums.h"
#include "Convert/Convert.h"
#include "Pack/Pack.h"
#include "Skim/Extremes.h"
#include "Skim/Search.h"
#include "Small/Small.h"
#include "Tile/Tile.h"
#include "Wide/Wide.h"

namespace ccwrap {

static const Transformation InOrder[] = {
    {Stage::Widening, "clone", analyseWidening},       {Stage::Hinting, "loops", analyseHints},
    {Stage::Reshaping, "nests", analyseTiling},        {Stage::Reshaping, "jams", analyseJam},
    {Stage::Reshaping, "least", analyseShortCounts},   {Stage::Loosening, "fixed_point", analyseFixedPoint},
    {Stage::Reshaping, "separate", analyseSeparation}, {Stage::Reshaping, "counts", analyseSmallCounts},
    {Stage::Loosening, "convert", analyseConversions}, {Stage::Loosening, "search", analyseSearches},
    {Stage::Loosening, "extremes", analyseExtremes},   {Stage::Loosening, "reassociate", analyseSums},
    {Stage::Loosening, "pack", analyseUnrolled},       {Stage::Packing, "pack", analysePacking},
    {Stage::Finishing, "reassociate", analyseBalance}, {Stage::Placing, "conditions", analyseConditions},
    {Stage::Placing, "align", analyseEntryAlignment},  {Stage::Placing, "align_loops", analyseLoopAlignment},
};

ArrayRef<Transformation> transformations() { return InOrder; }

const Transformation *transformationFor(StringRef Key) {
  const Transformation *Found = find_if(InOrder, [&](const Transformation &Each) { return Each.Key == Key; });
  if (Found != std::end(InOrder)) return Found;
  if (Key != "pad" && Key != "passes") giveUp("there is no transformation " + Key);
  return nullptr;
}

bool isPlacing(const Part &Asked) {
  const Transformation *Own = transformationFor(Asked.Key);
  return Own && Own->When == Stage::Placing;
}

bool rewrites(const Part &Asked) { return !isPlacing(Asked) && Asked.Key != "pad" && Asked.Key != "clone"; }

} // namespace ccwrap
