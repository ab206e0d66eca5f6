#include "Hints/Short.h"
#include "Reshape/Draft.h"
#include "Reshape/LoopCopy.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace ccwrap {

namespace {

struct ShortRecipe {
  Draft Work;
  Site S;
  const SCEV *Last; // the number of its last trip
  unsigned Least;

  Copy emit() {
    BasicBlock *Test = S.L.getLoopPreheader();
    Value *Count = S.expander().expandCodeFor(Last, Last->getType(), Test->getTerminator());
    BasicBlock *Long = SplitBlock(Test, Test->getTerminator(), &S.DT, &S.LI), *Short = newBlock(S.F, "short");
    ValueToValueMapTy Map;
    Map[Long] = Short;
    copyLoop(S, Map);
    joinExits(S, Map);
    BranchInst::Create(cast<BasicBlock>(Map[S.L.getHeader()]), Short);
    LLVMContext &Context = S.F.getContext();
    MDNode *ID = makePostTransformationMetadata(
        Context, S.L.getLoopID(),
        {"ccwrap.", "llvm.loop.unroll.", "llvm.loop.vectorize.", "llvm.loop.interleave.", "llvm.loop.pipeline."},
        property(Context, "llvm.loop.unroll.disable"));
    cast<BasicBlock>(Map[S.L.getLoopLatch()])->getTerminator()->setMetadata(LLVMContext::MD_loop, ID);
    IRBuilder<> B(Test->getTerminator());
    B.CreateCondBr(B.CreateICmpULT(B.CreateFreeze(Count), ConstantInt::get(Count->getType(), Least - 1)), Short, Long);
    Test->back().eraseFromParent();
    return std::move(Work.Code);
  }
};

} // namespace

Verdict analyseShortCounts(const Task &T) {
  Draft Work = Draft::of(T.header(), T.FAM);
  Site S = Work.site();
  if (!S.L.isLoopSimplifyForm() || !S.L.isSafeToClone()) return "the loop cannot be copied";
  const SCEV *Last = S.SE.getBackedgeTakenCount(&S.L);
  unsigned Least = number(T.Asked.Values, "value");
  if (isa<SCEVCouldNotCompute>(Last) || !isUIntN(S.SE.getTypeSizeInBits(Last->getType()), Least) ||
      !S.expander().isSafeToExpandAt(Last, S.L.getLoopPreheader()->getTerminator()))
    return "its trip count is not known when it starts";
  return ShortRecipe{std::move(Work), S, Last, Least};
}

} // namespace ccwrap
