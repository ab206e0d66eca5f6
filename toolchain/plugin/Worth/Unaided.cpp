#include "Worth/Unaided.h"
#include "Core/Loops.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PatternMatch.h"

namespace ccwrap {

static constexpr StringRef MadeFor = "ccwrap.made-for";

static bool hasVector(Instruction &I) {
  return I.getType()->isVectorTy() || any_of(I.operands(), [](Value *V) { return V->getType()->isVectorTy(); });
}

void claimNewLoops(Function &F, const Part &Asked) {
  Loops All(F);
  if (Loop *Own = named(All, Asked.Loops.front()); Own && Own->isInnermost()) return;
  for (Loop *L : All.getLoopsInPreorder())
    if (nameOf(*L) < 0 && !findOptionMDForLoop(L, MadeFor))
      change(*L, {property(F.getContext(), MadeFor, Asked.Loops.front())});
}

bool endsScalar(Function &F, const Part &Asked) {
  Loops All(F);
  auto Made = All.getLoopsInPreorder();
  erase_if(Made, [&](Loop *L) {
    return !L->isInnermost() || getOptionalIntLoopAttribute(L, MadeFor) != Asked.Loops.front();
  });
  return !Made.empty() && none_of(Made, [](Loop *L) { return anyInstruction(*L, hasVector); });
}

bool runsInVectors(Function &F, const Part &Asked) {
  // Lane 0 alone is how a scalar gets into all lanes, or a common value out of them.
  auto GoesByLanes = [](Instruction &I) {
    return isa<InsertElementInst, ExtractElementInst>(I) &&
           !PatternMatch::match(I.op_end()[-1].get(), PatternMatch::m_Zero());
  };
  Loops All(F);
  return any_of(Asked.Loops, [&](int Name) {
    Loop *Nest = named(All, Name);
    if (!Nest || Nest->isInnermost()) return false;
    unsigned Deepest = 0, Wanted = 0, Found = 0;
    for (Loop *L : Nest->getLoopsInPreorder()) Deepest = std::max(Deepest, L->getLoopDepth());
    for (Loop *L : Nest->getLoopsInPreorder()) {
      if (L->getLoopDepth() < Deepest) continue;
      if (!findOptionMDForLoop(L, "llvm.loop.isvectorized"))
        ++Wanted;
      else if (anyInstruction(*L, hasVector))
        ++(anyInstruction(*L, GoesByLanes) ? Wanted : Found);
    }
    return Found && !Wanted;
  });
}

} // namespace ccwrap
