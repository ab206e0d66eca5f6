#include "Exact/Minus.h"
#include "Exact/Numbers.h"
#include "Exact/Strangers.h"
#include "Target.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace ccwrap {

static UnaryOperator *minusOf(Value *Factor) {
  Value *Splat = Factor->getType()->isVectorTy() ? getSplatValue(Factor) : nullptr;
  return dyn_cast<UnaryOperator>(Splat ? Splat : Factor);
}

static SmallVector<Use *> factorsAfterStrangers(Function &F, const TargetLibraryInfo &TLI) {
  auto After = blocksAfterStrangers(F, TLI);
  SmallVector<Use *> Found;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<IntrinsicInst>(&I); Call && Call->getIntrinsicID() == Intrinsic::fmuladd)
      if (After.contains(I.getParent()) && fusion(F, I.getType()) == Fusion::Never)
        Found.append({&I.getOperandUse(0), &I.getOperandUse(1)});
  return Found;
}

static bool isSeen(Use &Factor) {
  auto *Minus = dyn_cast<UnaryOperator>(Factor.get());
  return Minus && Minus->getParent() == cast<Instruction>(Factor.getUser())->getParent();
}

// Whether there are minuses that the code generator does not see, and ones that it does.
static std::array<bool, 2> kindsAmong(ArrayRef<Use *> Factors) {
  std::array<bool, 2> Kinds{};
  for (Use *Factor : Factors) Kinds[isSeen(*Factor)] |= minusOf(*Factor) != nullptr;
  return Kinds;
}

Refusal fixMinuses(Function &Copy, Function &Own, const TargetLibraryInfo &TLI) {
  auto Factors = factorsAfterStrangers(Copy, TLI);
  if (Factors.empty()) return nullptr;
  if (kindsAmong(Factors) != kindsAmong(factorsAfterStrangers(Own, TLI))) return AfterStranger;
  for (Use *Factor : Factors) {
    auto *Minus = dyn_cast<UnaryOperator>(Factor->get());
    if (Minus ? isSeen(*Factor) : !isNegativeNumber(*Factor)) continue;
    IRBuilder<> B(Minus ? Minus->getNextNode() : &*Copy.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Factor->set(B.CreateArithmeticFence(*Factor, Factor->get()->getType()));
  }
  return nullptr;
}

} // namespace ccwrap
