#include "Analysis/Site.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopIterator.h"

namespace ccwrap {

Site Site::at(BasicBlock *Header, FunctionAnalysisManager &FAM) {
  Function &F = *Header->getParent();
  FAM.invalidate(F, PreservedAnalyses::none());
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  assert(LI.isLoopHeader(Header) && "a site is a loop");
  return {F,
          LI,
          FAM.getResult<DominatorTreeAnalysis>(F),
          FAM.getResult<ScalarEvolutionAnalysis>(F),
          FAM.getResult<AAManager>(F),
          FAM.getResult<TargetLibraryAnalysis>(F),
          *LI.getLoopFor(Header)};
}

SmallVector<BasicBlock *> Site::blocks() const { // in reverse post-order
  LoopBlocksRPO Order(&L);
  Order.perform(&LI);
  return {Order.begin(), Order.end()};
}

const SCEV *Site::step(PHINode &Phi) const {
  auto *Rec = SE.isSCEVable(Phi.getType()) ? dyn_cast<SCEVAddRecExpr>(SE.getSCEV(&Phi)) : nullptr;
  return Rec && Rec->getLoop()->getHeader() == Phi.getParent() && Rec->isAffine() ? Rec->getStepRecurrence(SE)
                                                                                  : nullptr;
}

LoadInst *Site::rowOf(Instruction *I) const {
  auto *Base = dyn_cast<SCEVUnknown>(SE.getPointerBase(SE.getSCEV(getLoadStorePointerOperand(I))));
  auto *Row = Base ? dyn_cast<LoadInst>(Base->getValue()) : nullptr;
  return Row && L.contains(Row) ? Row : nullptr;
}

Refusal Site::checkShape() const {
  if (!L.isLoopSimplifyForm() || L.getExitingBlock() != L.getLoopLatch()) return "it can be left early";
  for (Loop *Each : L.getLoopsInPreorder()) {
    if (Each->getLoopDepth() > L.getLoopDepth() + 3) return "its loops are nested too deeply";
    if (!Each->isLoopSimplifyForm() || Each->getExitingBlock() != Each->getLoopLatch() ||
        !isa<BranchInst>(Each->getLoopLatch()->getTerminator()))
      return "an inner loop can be left early, so its trip count is not known";
  }
  LoopBlocksRPO Order(&L);
  Order.perform(&LI);
  return containsIrreducibleCFG<const BasicBlock *>(Order, LI) ? "it jumps into the middle of a loop" : nullptr;
}

BasicBlock *joinOf(BasicBlock *Start, ArrayRef<BasicBlock *> Order) {
  SmallPtrSet<BasicBlock *, 16> Passed, Open;
  for (BasicBlock *Block : Order) {
    Passed.insert(Block);
    if (Block != Start && !Open.erase(Block)) continue;
    if (Block != Start && Open.empty()) return Block;
    for (BasicBlock *Next : successors(Block))
      if (!Passed.contains(Next)) Open.insert(Next);
  }
  return nullptr;
}

} // namespace ccwrap
