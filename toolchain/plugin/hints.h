// Unroll, interleave, width, II and alignment hints, as the loop properties that LLVM reads.
#pragma once

#include "llvm/ADT/SetVector.h"
#include "loops.h"
#include "plan.h"

namespace ccwrap {

// Never `vectorize.enable`: it also lifts the limit on run-time checks.
inline void attach(Loop &L, const Hint &H) {
  LLVMContext &Context = L.getHeader()->getContext();
  MDNode *Rolled = property(Context, "llvm.loop.unroll.disable");
  SmallVector<MDNode *> Added;
  if (H.Unroll) Added.push_back(H.Unroll == 1 ? Rolled : property(Context, "llvm.loop.unroll.count", H.Unroll));
  if (H.Interleave) Added.push_back(property(Context, "llvm.loop.interleave.count", H.Interleave));
  if (H.Width) Added.push_back(property(Context, "llvm.loop.vectorize.width", H.Width));
  if (H.Width) Added.push_back(property(Context, "ccwrap.width"));
  if (H.II) { // for the unrolled loop; on Hexagon, its remainder loop gets whatever suits that
    MDNode *Asked = *H.II ? property(Context, "llvm.loop.pipeline.initiationinterval", *H.II)
                          : property(Context, "llvm.loop.pipeline.disable", 1, 1);
    Added.append({Asked, property(Context, "llvm.loop.unroll.followup_unrolled", {Rolled, Asked}),
                  property(Context, "llvm.loop.unroll.followup_remainder", {Rolled})});
  }
  change(L, Added);
}

// The vectoriser takes a width as leave to reorder floating-point sums and counters. So, just before it runs, ours
// is withdrawn from each loop that has one.
inline void keepOrder(Function &F, FunctionAnalysisManager &FAM) {
  for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
    if (!findOptionMDForLoop(L, "ccwrap.width")) continue;
    SmallSetVector<Instruction *, 16> Carried;
    auto FeedsItself = [&](PHINode &Phi) {
      Carried.clear();
      Carried.insert(&Phi);
      bool Returns = false, IsStrict = false;
      for (unsigned Next = 0; Next < Carried.size(); ++Next)
        for (User *Each : Carried[Next]->users())
          if (auto *I = cast<Instruction>(Each); L->contains(I) && I->getType()->isFloatingPointTy()) {
            Returns |= I == &Phi;
            IsStrict |= isa<BinaryOperator, CallInst>(I) && !I->hasAllowReassoc();
            Carried.insert(I);
          }
      return Returns && IsStrict;
    };
    if (any_of(L->getHeader()->phis(), FeedsItself)) change(*L, {}, {"llvm.loop.vectorize.width"});
  }
}

// A larger alignment of the user's stays.
inline void align(Function &F, unsigned Entry, unsigned Tops) {
  if (Entry > F.getAlign().valueOrOne().value()) F.setAlignment(Align(Entry));
  if (!Tops) return;
  Loops All(F);
  for (Loop *L : All.getLoopsInPreorder())
    if (!findOptionMDForLoop(L, "llvm.loop.align")) change(*L, {property(F.getContext(), "llvm.loop.align", Tops)});
}

// For a target whose pipeliner is switched on only for our sake.
inline void pipelineOnlyWhereAsked(Function &F) {
  Loops All(F);
  for (Loop *L : All.getLoopsInPreorder())
    if (!findOptionMDForLoop(L, "llvm.loop.pipeline.initiationinterval"))
      change(*L, {property(F.getContext(), "llvm.loop.pipeline.disable", 1, 1)});
}

} // namespace ccwrap
