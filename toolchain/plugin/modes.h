// A program may turn on floating-point traps. Vector code would then stop at what it computes in lanes that a condition
// leaves out. So a loop with such work runs in vectors only in the default mode.
#pragma once

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/TargetParser/Triple.h"
#include "loops.h"
#include "versions.h"

namespace ccwrap {

// Whether it can raise a floating-point exception.
inline bool signals(const Instruction &I) {
  auto IsFloat = [](const Value *V) { return V->getType()->isFPOrFPVectorTy(); };
  if (auto *Call = dyn_cast<IntrinsicInst>(&I))
    return any_of(Call->args(), IsFloat) &&
           !is_contained({Intrinsic::fabs, Intrinsic::copysign, Intrinsic::arithmetic_fence, Intrinsic::masked_load,
                          Intrinsic::masked_store},
                         Call->getIntrinsicID());
  return isa<BinaryOperator, FCmpInst, FPToSIInst, FPToUIInst, FPTruncInst>(I) && IsFloat(I.getOperand(0));
}

class Mode {
public:
  static bool canRead(Function &F) {
    return Triple(F.getParent()->getTargetTriple()).getArch() == Triple::x86_64 &&
           !F.hasFnAttribute(Attribute::NoImplicitFloat);
  }

  static bool mattersTo(const Site &S) {
    auto IsArm = [](const Use &U) { return isa<SelectInst>(U.getUser()) && U.getOperandNo(); };
    for (BasicBlock *Block : S.L.blocks()) {
      Loop *Around = S.LI.getLoopFor(Block);
      bool IsCertain = Around->getExitingBlock() && S.DT.dominates(Block, Around->getExitingBlock());
      for (Instruction &I : *Block) // the code generator may move a select's arm behind a branch
        if (signals(I) && (!IsCertain || all_of(I.uses(), IsArm))) return canRead(S.F);
    }
    return false;
  }

  // The register is read ahead of as many loops as cannot change it.
  static Value *isDefault(const Site &S) {
    Loop *Outer = &S.L;
    while (Outer->getParentLoop() && Outer->getParentLoop()->getLoopPreheader() && keeps(*Outer->getParentLoop()))
      Outer = Outer->getParentLoop();
    IRBuilder<> B(Outer->getLoopPreheader()->getTerminator());
    // The code generator gives the operand a slot on the stack. An `alloca` would also get a stack protector.
    auto *Signature = FunctionType::get(B.getInt32Ty(), {B.getInt32Ty()}, false);
    CallInst *Read = B.CreateCall(InlineAsm::get(Signature, "stmxcsr $1\n\tmovl $1, $0", "=r,m", false),
                                  PoisonValue::get(B.getInt32Ty()));
    Read->setOnlyReadsMemory();
    Read->setDoesNotThrow();
    Read->addFnAttr(Attribute::WillReturn);
    return B.CreateICmpEQ(B.CreateAnd(Read, Masks), B.getInt32(Masks));
  }

  // Just before LLVM's vectoriser: gives each loop that needs one a scalar twin for the other modes.
  void guard(Function &F, FunctionAnalysisManager &FAM) {
    SmallVector<BasicBlock *> Headers;
    {
      auto &LI = FAM.getResult<LoopAnalysis>(F);
      for (Loop *L : LI.getLoopsInPreorder())
        if (L->isInnermost() && L->isSafeToClone() && keeps(*L) && !isVectorised(*L) && has(*L, signals))
          Headers.push_back(L->getHeader());
    }
    for (BasicBlock *Header : Headers)
      if (Site S = Site::at(Header, FAM); S.L.isLoopSimplifyForm() && mattersTo(S))
        Guarded.emplace_back(addTwin(S), S.L.getLoopLatch());
    if (!Headers.empty()) FAM.invalidate(F, PreservedAnalyses::none());
  }

  // Just after it: a loop that stayed scalar needs no twin.
  void release() {
    for (auto &[Gate, Latch] : std::exchange(Guarded, {})) {
      if (!Gate || !Latch) continue;
      MDNode *ID = cast<BasicBlock>(Latch)->getTerminator()->getMetadata(LLVMContext::MD_loop);
      if (!hasProperty(ID, [](StringRef Name) { return Name == Vectorised; }))
        cast<BranchInst>(Gate)->setCondition(ConstantInt::getTrue(Gate->getContext()));
    }
  }

private:
  static constexpr unsigned Masks = 0x1F80; // of the traps, in x86's MXCSR
  static constexpr StringRef Vectorised = "llvm.loop.isvectorized";
  SmallVector<std::pair<WeakVH, WeakVH>> Guarded;

  static bool isVectorised(Loop &L) { return findOptionMDForLoop(&L, Vectorised); }

  static bool has(Loop &L, function_ref<bool(Instruction &)> Wanted) {
    return any_of(L.blocks(), [&](BasicBlock *Block) { return any_of(*Block, Wanted); });
  }

  static bool keeps(Loop &L) {
    return !has(L, [](Instruction &I) {
      auto *Call = dyn_cast<CallBase>(&I);
      if (!Call || Call->onlyReadsMemory() || Call->hasFnAttr("ccwrap.math")) return false;
      return !isa<IntrinsicInst>(Call) || Call->getCalledFunction()->isTargetIntrinsic();
    });
  }

  static BranchInst *addTwin(const Site &S) {
    Value *Usual = isDefault(S);
    BasicBlock *Preheader = S.L.getLoopPreheader();
    ValueToValueMapTy Map;
    BasicBlock *Twin = copyLoop(S, Map).front();
    SmallVector<BasicBlock *> Exits;
    S.L.getUniqueExitBlocks(Exits);
    for (BasicBlock *Exit : Exits)
      for (PHINode &Phi : Exit->phis())
        for (unsigned Index = 0, Count = Phi.getNumIncomingValues(); Index < Count; ++Index)
          Phi.addIncoming(copyOf(Phi.getIncomingValue(Index), Map), cast<BasicBlock>(Map[Phi.getIncomingBlock(Index)]));
    LLVMContext &Context = S.F.getContext();
    MDNode *Plain[] = {property(Context, Vectorised, 1), property(Context, "llvm.loop.unroll.disable")};
    cast<BasicBlock>(Map[S.L.getLoopLatch()])
        ->getTerminator()
        ->setMetadata(LLVMContext::MD_loop, makePostTransformationMetadata(Context, nullptr, {}, Plain));
    auto *Gate = BranchInst::Create(S.L.getHeader(), Twin, Usual);
    Gate->setMetadata(LLVMContext::MD_prof, MDBuilder(Context).createLikelyBranchWeights());
    ReplaceInstWithInst(Preheader->getTerminator(), Gate);
    return Gate;
  }
};

} // namespace ccwrap
