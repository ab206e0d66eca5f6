#include "Exact/Zeros.h"
#include "llvm/IR/InstIterator.h"

namespace ccwrap {

Zeros::Zeros(Function &F, bool MayFuse) : MayFuse(MayFuse) {
  SmallVector<Instruction *> Pending(make_pointer_range(instructions(F)));
  while (!Pending.empty())
    if (Instruction *I = Pending.pop_back_val();
        I->getType()->isFPOrFPVectorTy() && yields(*I) && Negative.insert(I).second)
      for (User *Each : I->users()) Pending.push_back(cast<Instruction>(Each));
}

bool Zeros::hasOneAnswer(CallBase &Call) const {
  if (Call.hasNoSignedZeros() || none_of(Call.args(), [&](Value *V) { return mayBeNegative(V); })) return true;
  return any_of(Call.args(), [](Value *V) { return isa<ConstantFP>(V) && !cast<ConstantFP>(V)->isZero(); });
}

bool Zeros::mayBeNegative(Value *V) const {
  if (auto *Literal = dyn_cast<ConstantFP>(V)) return Literal->getValueAPF().isNegZero();
  return !isa<Instruction>(V) || Negative.contains(V);
}

bool Zeros::yields(Instruction &I) const {
  auto May = [&](Value *V) { return mayBeNegative(V); };
  if (isa<PHINode, SelectInst>(I)) return any_of(drop_begin(I.operands(), isa<SelectInst>(I)), May);
  if (I.getOpcode() == Instruction::FAdd) return all_of(I.operands(), May);
  if (isa<FPExtInst>(I)) return May(I.getOperand(0));
  switch (auto *Call = dyn_cast<IntrinsicInst>(&I); Call ? Call->getIntrinsicID() : Intrinsic::not_intrinsic) {
  case Intrinsic::fmuladd:
    return MayFuse || May(I.getOperand(2));
  case Intrinsic::minnum:
  case Intrinsic::maxnum:
    return any_of(Call->args(), May);
  case Intrinsic::fabs:
    return false;
  default:
    return !isa<SIToFPInst, UIToFPInst>(I);
  }
}

} // namespace ccwrap
