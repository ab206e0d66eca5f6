#include "Jam/Counts.h"
#include "Analysis/Bounds.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace ccwrap {

Outcome<CountsRecipe> CountsRecipe::find(const Site &S) {
  Refusal Unknown = "a trip count is not known when its loop starts";
  Bounds Code(S);
  Counts Early;
  MapVector<Loop *, const SCEV *> Changing;
  for (Loop *Each : S.L.getLoopsInPreorder()) {
    const SCEV *Count = S.SE.getBackedgeTakenCount(Each);
    if (isa<SCEVCouldNotCompute>(Count)) return Unknown;
    if (Each == &S.L) continue;
    Value *Last = Code.expand(Count);
    if (!Last && (Last = Code.evenLast(Each))) Early.Evened.push_back(Each);
    if (Last)
      Early.Lasts[Each] = Last;
    else if (S.expander().isSafeToExpandAt(Count, Each->getLoopPreheader()->getTerminator()))
      Changing[Each] = Count;
    else
      return Unknown;
  }
  return CountsRecipe{Code.finish(), Early, Changing};
}

Counts CountsRecipe::emit(const Site &S) const {
  Formula::Emitted Real = Ahead.emit(S, S.L.getLoopPreheader()->getTerminator());
  Counts Made = Early;
  for (auto &Each : Made.Lasts) Each.second = Real(Each.second);
  SCEVExpander Expander = S.expander();
  for (auto [Inner, Count] : Changing)
    Made.Lasts[Inner] = Expander.expandCodeFor(Count, Count->getType(), Inner->getLoopPreheader()->getTerminator());
  return Made;
}

} // namespace ccwrap
