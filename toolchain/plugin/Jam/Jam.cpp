#include "Jam/Jam.h"
#include "Analysis/Effects.h"
#include "Analysis/Site.h"
#include "Core/Copy.h"
#include "Core/Outcome.h"
#include "Core/Plan.h"
#include "Jam/Counts.h"
#include "Jam/Division.h"
#include "Jam/Emit/Loops.h"
#include "Jam/Interior.h"
#include "Jam/Nest.h"
#include "Jam/Recipe.h"
#include "Jam/Totals.h"
#include "Reshape/Counters.h"
#include "Reshape/Draft.h"
#include "Reshape/Fields.h"
#include "llvm/IR/Instructions.h"

namespace ccwrap {

namespace {

struct JamRecipe {
  Draft Work;
  std::optional<LaneRecipe> Lanes;

  Copy emit() {
    if (Lanes) emitLanes(*Lanes);
    return std::move(Work.Code);
  }
};

} // namespace

// Gives the loop a version for the usual case, in which sizes stay as they are and no edge is near.
// Returns whether there is one.
static bool specialise(Draft &Work) {
  Site Original = Work.site();
  bool HasFields = (hasSteadyGuards(Original) || hasFields(Original)) && readFieldsAhead(Work);
  Site S = Work.site();
  std::optional<Interior> Inside = Interior::find(S);
  if (Inside) Work.Header = Inside->emit(S);
  return HasFields || Inside;
}

static Outcome<Nest> shapeForLanes(const Site &S, bool Vector) {
  if (Refusal Why = S.checkShape()) return Why;
  closeInnerCounters(S);
  for (PHINode &Phi : S.L.getHeader()->phis())
    if (std::optional<Total> Running = S.step(Phi) ? std::nullopt : Total::find(Phi, S.L)) Running->emit();
  S.SE.forgetLoop(&S.L);
  Outcome<CountsRecipe> Counting = CountsRecipe::find(S);
  if (Counting.refusal()) return Counting.refusal();
  Counts Trips = Counting->emit(S);
  Division Parts(S, Vector);
  return Nest::of(S, Vector, Trips, Parts, Parts.emit(S));
}

Verdict analyseJam(const Task &T) {
  bool Vector = flag(T.Asked.Values, "vector");
  if (Vector && !T.MayVectorise) return "your flags turn vectorising off";
  Vector &= !T.F.hasFnAttribute(Attribute::NoImplicitFloat);
  Draft Work = Draft::of(T.header(), T.FAM);
  Site Original = Work.site();
  if (Refusal Why = checkMovable(Original)) return Why;
  bool IsLone = Original.L.isInnermost() && !Vector, IsSpecialised = specialise(Work);
  Outcome<Nest> Shaped = shapeForLanes(Work.site(), Vector);
  Outcome<LaneRecipe> Lanes =
      Shaped.refusal() ? Shaped.refusal() : findLanes(*Shaped, number(T.Asked.Values, "factor"));
  if (!Lanes.refusal()) return JamRecipe{std::move(Work), std::move(*Lanes)};
  if (IsLone && IsSpecialised) return JamRecipe{std::move(Work), std::nullopt}; // LLVM's own vectoriser may now take it
  return Lanes.refusal();
}

} // namespace ccwrap
