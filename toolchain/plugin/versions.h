// Copies of a loop that stand beside it, and the analyses that each such change outdates.
#pragma once

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace ccwrap {
using namespace llvm;

// Why a loop is left alone, in the source's terms; null when there is no objection.
using Refusal = const char *;

// A loop in canonical form, with fresh analyses. Making one outdates all earlier ones.
struct Site {
  Function &F;
  LoopInfo &LI;
  DominatorTree &DT;
  ScalarEvolution &SE;
  AAResults &AA;
  TargetLibraryInfo &TLI;
  Loop &L;

  static Site at(BasicBlock *Header, FunctionAnalysisManager &FAM) {
    Function &F = *Header->getParent();
    FAM.invalidate(F, PreservedAnalyses::none());
    auto &LI = FAM.getResult<LoopAnalysis>(F);
    auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
    auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
    Loop &L = *LI.getLoopFor(Header);
    simplifyLoop(&L, &DT, &LI, &SE, &FAM.getResult<AssumptionAnalysis>(F), nullptr, false);
    formLCSSARecursively(L, DT, &LI, &SE);
    return {F, LI, DT, SE, FAM.getResult<AAManager>(F), FAM.getResult<TargetLibraryAnalysis>(F), L};
  }

  SmallVector<BasicBlock *> blocks() const { // in reverse post-order
    LoopBlocksRPO Order(&L);
    Order.perform(&LI);
    return {Order.begin(), Order.end()};
  }

  SCEVExpander expander() const {
#if LLVM_VERSION_MAJOR >= 22
    return SCEVExpander(SE, "jam");
#else
    return SCEVExpander(SE, F.getDataLayout(), "jam");
#endif
  }

  // What each iteration of the phi's loop adds to it, or null if it is no counter.
  const SCEV *step(PHINode &Phi) const {
    auto *Rec = SE.isSCEVable(Phi.getType()) ? dyn_cast<SCEVAddRecExpr>(SE.getSCEV(&Phi)) : nullptr;
    return Rec && Rec->getLoop()->getHeader() == Phi.getParent() && Rec->isAffine() ? Rec->getStepRecurrence(SE)
                                                                                    : nullptr;
  }

  // The load inside the loop that an access's pointer comes from, as in `a[i][k]`, or null.
  LoadInst *rowOf(Instruction *I) const {
    auto *Base = dyn_cast<SCEVUnknown>(SE.getPointerBase(SE.getSCEV(getLoadStorePointerOperand(I))));
    auto *Row = Base ? dyn_cast<LoadInst>(Base->getValue()) : nullptr;
    return Row && L.contains(Row) ? Row : nullptr;
  }

  // All that follows relies on this shape: each loop is tested at its end, and left only there.
  Refusal checkShape() const {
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

  // Spells out the value in which an inner loop leaves a counter or pointer, so that `*p++` in the
  // inner loop makes `p` a counter of the outer one too.
  void closeInnerCounters() const {
    auto Loops = L.getLoopsInPreorder(); // `reverse` would not keep a temporary alive
    for (Loop *Inner : reverse(Loops)) {
      if (Inner == &L || all_of(Inner->getParentLoop()->getHeader()->phis(), [&](PHINode &Phi) { return step(Phi); }))
        continue;
      SCEVExpander Expander = expander();
      Instruction *At = &*Inner->getExitBlock()->getFirstInsertionPt();
      for (PHINode &Phi : Inner->getExitBlock()->phis()) {
        if (!SE.isSCEVable(Phi.getType())) continue;
        const SCEV *Final = SE.getSCEVAtScope(Phi.getIncomingValue(0), Inner->getParentLoop());
        if (!SE.isLoopInvariant(Final, Inner) || !Expander.isSafeToExpandAt(Final, At)) continue;
        Value *Spelled = Expander.expandCodeFor(Final, Phi.getType(), At);
        if (auto *I = dyn_cast<Instruction>(Spelled); !I || !is_contained(I->operands(), &Phi))
          if (Spelled != &Phi) Phi.replaceAllUsesWith(Spelled);
      }
      SE.forgetAllLoops();
    }
  }
};

// The first block that every way from `Start` reaches, given a loop's blocks in reverse post-order; null for its latch.
// A post-dominator tree will not do: in a function that never returns, its root is an arbitrary block.
inline BasicBlock *joinOf(BasicBlock *Start, ArrayRef<BasicBlock *> Order) {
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

inline BasicBlock *newBlock(Function &F, StringRef Name = "jam") {
  return BasicBlock::Create(F.getContext(), Name, &F);
}

// The copy's header still names the original's preheader, and the exit's phis do not know of the copy.
inline SmallVector<BasicBlock *> copyLoop(const Site &S, ValueToValueMapTy &Map) {
  SmallVector<BasicBlock *> Copies;
  for (BasicBlock *Block : S.blocks()) Map[Block] = Copies.emplace_back(CloneBasicBlock(Block, Map, "", &S.F));
  remapInstructionsInBlocks(Copies, Map);
  SmallVector<MDNode *> Scopes;
  identifyNoAliasScopesToClone(Copies, Scopes);
  cloneAndAdaptNoAliasScopes(Scopes, Copies, S.F.getContext(), "jam");
  return Copies;
}

inline Value *copyOf(Value *V, ValueToValueMapTy &Map) {
  Value *Copy = Map.lookup(V);
  return Copy ? Copy : V;
}

// The branches that lead to specialised loops. Closing them leaves only the original to run.
struct Gates : SmallVector<WeakVH> {
  void close() {
    for (Value *Gate : *this)
      if (Gate) cast<BranchInst>(Gate)->setCondition(ConstantInt::getFalse(Gate->getContext()));
  }
};

} // namespace ccwrap
