// The shape that a loop must have for its iterations to run in lockstep, as "lanes".
//
// The loop's body is a lockstep part, which holds the inner loops and takes the same branches in
// every lane, and then a tail, which each lane runs in turn and which may branch freely.
#pragma once

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/LoopIterator.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace ccwrap {
using namespace llvm;

// Why a loop is left alone, in the source's terms; null when there is no objection.
using Refusal = const char *;

// Notes to the optimiser. They are not copied into the jammed loop.
inline bool isNote(const Instruction &I) { return isa<AssumeInst, NoAliasScopeDeclInst, DbgInfoIntrinsic>(I); }

struct Nest {
  Loop &L;
  LoopInfo &LI;
  ScalarEvolution &SE;
  SmallVector<BasicBlock *> Lockstep, Tail; // each in reverse post-order
  SmallVector<Instruction *> Accesses;
  DenseMap<PHINode *, const SCEV *> Steps; // the header's inductions; its other phis are recurrences
  SmallPtrSet<const Value *, 32> Varying;  // what differs between lanes
  bool DeclaresScopes = false;

  Nest(Loop &L, LoopInfo &LI, ScalarEvolution &SE) : L(L), LI(LI), SE(SE) {}

  bool inTail(const Instruction *I) const { return is_contained(Tail, I->getParent()); }
  const SCEV *address(Instruction *I) const { return SE.getSCEV(getLoadStorePointerOperand(I)); }
  const SCEV *object(Instruction *I) const { return SE.getPointerBase(address(I)); }

  Refusal analyse(DominatorTree &DT, const TargetLibraryInfo &TLI) {
    if (L.isInnermost()) return "it has no inner loop";
    if (!L.isLoopSimplifyForm() || L.getExitingBlock() != L.getLoopLatch()) return "it can be left early";
    for (Loop *Each : L.getLoopsInPreorder()) {
      if (Each->getLoopDepth() > L.getLoopDepth() + 3) return "its loops are nested too deeply";
      const SCEV *Count = SE.getBackedgeTakenCount(Each);
      if (isa<SCEVCouldNotCompute>(Count)) return "a trip count is not known when its loop starts";
      if (!SE.isLoopInvariant(Count, &L)) return "an inner loop's trip count varies";
    }
    divide(DT);
    if (Refusal Why = checkInstructions(TLI)) return Why;
    if (Refusal Why = checkHeader()) return Why;
    findVarying();
    for (BasicBlock *Block : Lockstep)
      if (Varying.contains(Block->getTerminator())) return "a condition in or around the inner loop varies";
    return nullptr;
  }

private:
  void divide(DominatorTree &DT) {
    BasicBlock *Start = L.getLoopLatch();
    for (;;) {
      BasicBlock *Above = DT.getNode(Start)->getIDom()->getBlock();
      if (any_of(L.getSubLoops(), [&](Loop *Inner) { return DT.dominates(Above, Inner->getHeader()); }) ||
          LI.getLoopFor(Above) != &L)
        break;
      Start = Above;
    }
    Start = SplitBlock(Start, Start->getFirstNonPHIIt(), &DT, &LI);
    SE.forgetLoop(&L);
    LoopBlocksRPO Order(&L);
    Order.perform(&LI);
    for (BasicBlock *Block : Order) (DT.dominates(Start, Block) ? Tail : Lockstep).push_back(Block);
  }

  // The C function, if this is a call to one whose only effect may be to set errno.
  static StringRef mathFunction(const CallInst &Call, const TargetLibraryInfo &TLI) {
    static const StringRef Known[] = {"sqrt", "exp", "exp2", "log", "log2", "log10", "pow", "sin", "cos", "tanh"};
    LibFunc Which;
    if (!TLI.getLibFunc(Call, Which) || !TLI.has(Which)) return "";
    StringRef Name = Call.getCalledFunction()->getName();
    Name.consume_back("f");
    return is_contained(Known, Name) ? Name : "";
  }

  Refusal checkInstructions(const TargetLibraryInfo &TLI) {
    bool Early = false, InInnerLoop = false, OnlyRoots = true;
    unsigned ErrnoCalls = 0;
    for (BasicBlock *Block : concat<BasicBlock *>(Lockstep, Tail))
      for (Instruction &I : *Block) {
        DeclaresScopes |= isa<NoAliasScopeDeclInst>(I);
        if (isNote(I)) continue;
        if (I.isVolatile() || I.isAtomic()) return "it has a volatile or atomic access";
        if (isa<LoadInst, StoreInst>(I)) {
          if (getLoadStoreType(&I)->isScalableTy() || getLoadStoreAddressSpace(&I)) return "it has an unusual access";
          Accesses.push_back(&I);
        } else if (auto *Call = dyn_cast<CallInst>(&I)) {
          if (Call->isInlineAsm() || Call->isConvergent() || Call->cannotDuplicate() || Call->isStrictFP())
            return "it makes a call that cannot be moved";
          if (!Call->mayHaveSideEffects() && !Call->mayReadFromMemory()) continue;
          StringRef Name = mathFunction(*Call, TLI);
          if (Name.empty()) return "it calls a function that may read or write memory";
          ++ErrnoCalls;
          Early |= !inTail(&I);
          InInnerLoop |= LI.getLoopFor(Block) != &L;
          OnlyRoots &= Name == "sqrt"; // which only ever stores EDOM, so that order does not matter
        } else if (I.mayReadOrWriteMemory() || I.isEHPad() || isa<AllocaInst>(I) ||
                   (I.isTerminator() && !isa<BranchInst, SwitchInst>(I))) {
          return "it has an operation that cannot be moved";
        }
      }
    auto MayBeErrno = [&](Instruction *I) { return getLoadStoreType(I)->isIntegerTy(32) && (Early || !inTail(I)); };
    bool OutOfOrder = InInnerLoop || (Early && ErrnoCalls > 1);
    if ((OutOfOrder && !OnlyRoots) || (ErrnoCalls && any_of(Accesses, MayBeErrno)))
      return "a call may set errno; try -fno-math-errno";
    return nullptr;
  }

  Refusal checkHeader() {
    for (PHINode &Phi : L.getHeader()->phis()) {
      auto *Rec = SE.isSCEVable(Phi.getType()) ? dyn_cast<SCEVAddRecExpr>(SE.getSCEV(&Phi)) : nullptr;
      if (Rec && Rec->getLoop() == &L && Rec->isAffine()) {
        Steps[&Phi] = Rec->getStepRecurrence(SE);
        continue;
      }
      for (User *Each : Phi.users()) {
        auto *I = cast<Instruction>(Each);
        bool Carried = isa<PHINode>(I) && I->getParent() == L.getHeader();
        if (L.contains(I) && !inTail(I) && !Carried) return "its inner loop needs the previous iteration's result";
      }
    }
    return nullptr;
  }

  void findVarying() {
    SmallPtrSet<const SCEV *, 8> Written;
    for (Instruction *I : Accesses)
      if (isa<StoreInst>(I)) Written.insert(object(I));
    SmallVector<Instruction *> Pending;
    for (PHINode &Phi : L.getHeader()->phis()) Pending.push_back(&Phi);
    for (Instruction *I : Accesses)
      if (Written.contains(object(I))) Pending.push_back(I);
    while (!Pending.empty()) {
      Instruction *I = Pending.pop_back_val();
      if (L.contains(I) && Varying.insert(I).second)
        for (User *Each : I->users()) Pending.push_back(cast<Instruction>(Each));
    }
  }
};

} // namespace ccwrap
