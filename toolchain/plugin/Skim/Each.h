// Tries one kind of recipe on each innermost loop that writes nothing.
#pragma once

#include "Analysis/Site.h"
#include "Core/Transformation.h"
#include "Reshape/LoopCopy.h"

namespace ccwrap {

template <class Kind> struct SkimRecipe {
  SmallVector<BasicBlock *> Headers;
  FunctionAnalysisManager &FAM;

  // Each loop's change outdates what is known of the next.
  void emit() {
    for (BasicBlock *Header : Headers)
      if (Site S = canonicalise(Header, FAM); S.L.isLoopSimplifyForm())
        if (std::optional<Kind> Found = Kind::find(S)) Found->emit();
  }
};

template <class Kind> Verdict skimEach(const Task &T) {
  if (!T.MayVectorise || T.F.hasFnAttribute(Attribute::NoImplicitFloat)) return "your flags turn vectorising off";
  if (tripleOf(*T.F.getParent()).getArch() != Triple::x86_64 || T.F.getDataLayout().getPointerSizeInBits() != 64)
    return "the target is not x86-64";
  SmallVector<BasicBlock *> Headers;
  for (Loop *L : T.FAM.getResult<LoopAnalysis>(T.F).getLoopsInPreorder())
    if (L->isInnermost() && L->getLoopLatch() && T.isFree(*L) &&
        !anyInstruction(*L, std::mem_fn(&Instruction::mayHaveSideEffects)))
      Headers.push_back(L->getHeader());
  erase_if(Headers, [&](BasicBlock *Header) { return !Kind::find(Site::at(Header, T.FAM)); });
  if (Headers.empty()) return Kind::None;
  return SkimRecipe<Kind>{Headers, T.FAM};
}

} // namespace ccwrap
