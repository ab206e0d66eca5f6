#include "Hints/Hints.h"
#include "Core/Loops.h"
#include "Core/Plan.h"
#include "Exact/Strangers.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/JSON.h"

namespace ccwrap {

namespace {

struct HintRecipe {
  BasicBlock *Header;
  SmallVector<MDNode *> Properties;
  void emit() { change(*Loops(*Header->getParent()).getLoopFor(Header), Properties); }
};

} // namespace

Verdict analyseHints(const Task &T) {
  if (followsStranger(*Loops(T.F).getLoopFor(T.header()))) return AfterStranger;
  const json::Object &Asked = T.Asked.Values;
  unsigned Unroll = number(Asked, "unroll"), Interleave = number(Asked, "interleave"), Width = number(Asked, "width");
  std::optional<int64_t> II = Asked.getInteger("ii");
  LLVMContext &Context = T.F.getContext();
  MDNode *Rolled = property(Context, "llvm.loop.unroll.disable");
  SmallVector<MDNode *> Added;
  if (Unroll) Added.push_back(Unroll == 1 ? Rolled : property(Context, "llvm.loop.unroll.count", Unroll));
  if (Interleave) Added.push_back(property(Context, "llvm.loop.interleave.count", Interleave));
  if (Width) Added.push_back(property(Context, "llvm.loop.vectorize.width", Width));
  if (Width) Added.push_back(property(Context, "ccwrap.width"));
  if (II) { // for the unrolled loop; on Hexagon, its remainder loop gets whatever suits that
    MDNode *Interval = *II ? property(Context, "llvm.loop.pipeline.initiationinterval", *II)
                           : property(Context, "llvm.loop.pipeline.disable", 1, 1);
    Added.append({Interval, property(Context, "llvm.loop.unroll.followup_unrolled", {Rolled, Interval}),
                  property(Context, "llvm.loop.unroll.followup_remainder", {Rolled})});
  }
  return HintRecipe{T.header(), Added};
}

void keepOrder(Function &F, FunctionAnalysisManager &FAM) {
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

void pipelineOnlyWhereAsked(Function &F) {
  Loops All(F);
  for (Loop *L : All.getLoopsInPreorder())
    if (!findOptionMDForLoop(L, "llvm.loop.pipeline.initiationinterval"))
      change(*L, {property(F.getContext(), "llvm.loop.pipeline.disable", 1, 1)});
}

} // namespace ccwrap
