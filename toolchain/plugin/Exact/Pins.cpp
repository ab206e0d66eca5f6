#include "Exact/Pins.h"
#include "Core/Loops.h"
#include "Exact/FastMath.h"
#include "Exact/Modes.h"
#include "Pipeline/Order.h"
#include "Target.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

namespace ccwrap {

static constexpr StringRef PinMark = "ccwrap.pin";

static void pin(Use &Operand) {
  IRBuilder<> B(cast<Instruction>(Operand.getUser()));
  auto *Signature = FunctionType::get(Operand->getType(), {Operand->getType()}, false);
  StringRef InPlace = Target::of(*B.GetInsertBlock()->getParent()).Modes->InPlace;
  CallInst *Pin = B.CreateCall(InlineAsm::get(Signature, "", InPlace, true), Operand.get());
  Pin->setOnlyAccessesInaccessibleMemory();
  Pin->setDoesNotThrow();
  Pin->addFnAttr(Attribute::WillReturn);
  Pin->addFnAttr(Attribute::get(B.getContext(), PinMark));
  Operand.set(Pin);
}

static bool isAtRisk(Loop &L, const Plan &P) {
  for (Loop *Around = &L; Around; Around = Around->getParentLoop())
    if (findOptionMDForLoop(Around, TestsMode)) return false;
  return any_of(P, [&](const Part &Each) {
    return is_contained({"passes", "nests", "jams", "counts"}, Each.Key) || is_contained(Each.Loops, nameOf(L));
  });
}

void pinGuardedWork(Function &F, const Plan &P, FunctionAnalysisManager &FAM) {
  if (none_of(P, rewrites) || !Mode::canRead(F) || isLoose(F)) return;
  unpin(F, FAM);
  DominatorTree DT(F);
  LoopInfo All(DT);
  auto IsNumber = [](Use &U) { return !isa<Constant>(U) && (U->getType()->isFloatTy() || U->getType()->isDoubleTy()); };
  SmallVector<Use *> Operands;
  for (Instruction &I : instructions(F))
    if (Loop *L = isa<FCmpInst>(I) || !signals(I) ? nullptr : All.getLoopFor(I.getParent()); L && isGuarded(I, *L, DT))
      if (Use *Number = find_if(I.operands(), IsNumber); Number != I.op_end())
        if (isAtRisk(*L, P)) Operands.push_back(Number);
  for (Use *Operand : Operands) pin(*Operand);
  if (!Operands.empty()) FAM.invalidate(F, PreservedAnalyses::none());
}

void unpin(Function &F, FunctionAnalysisManager &FAM) {
  bool IsChanged = false;
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->hasFnAttr(PinMark)) {
      Call->replaceAllUsesWith(Call->getArgOperand(0));
      Call->eraseFromParent();
      IsChanged = true;
    }
  if (IsChanged) FAM.invalidate(F, PreservedAnalyses::none());
}

} // namespace ccwrap
