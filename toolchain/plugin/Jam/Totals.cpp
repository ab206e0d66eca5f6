#include "Jam/Totals.h"
#include "llvm/IR/IntrinsicInst.h"

namespace ccwrap {

std::optional<Total> Total::find(PHINode &Phi, Loop &L) {
  Total Found(Phi, L);
  return Found.follow() ? std::optional(Found) : std::nullopt;
}

void Total::emit() const {
  // An extreme may start from the loop's first value again. A sum must not count it twice.
  bool Adds = Model->getOpcode() == Instruction::Add || Model->getOpcode() == Instruction::Xor;
  Value *Start = Adds ? Constant::getNullValue(Phi.getType()) : Phi.getIncomingValueForBlock(L.getLoopPreheader());
  for (Instruction *I : Chain)
    if (isa<BinaryOperator, CallInst>(I)) I->dropPoisonGeneratingAnnotations();
  Value *Carried = carried(*Model),
        *Fresh = Model->getOperand(isa<SelectInst>(Model) ? 1 : Model->getOperand(0) == Carried);
  Instruction *Combined = Model->clone(), *Test = nullptr;
  if (isa<SelectInst>(Model)) Combined->setOperand(0, Test = cast<Instruction>(Model->getOperand(0))->clone());
  for (Instruction *I : {Test, Combined})
    if (I)
      for (Use &Operand : I->operands())
        if (Operand == Carried || Operand == Fresh)
          Operand.set(Operand == Carried ? static_cast<Value *>(&Phi) : Final);
  Phi.replaceUsesWithIf(Start, [](Use &Each) { return cast<Instruction>(Each.getUser())->getParent(); });
  for (Instruction *I : {Test, Combined})
    if (I) I->insertInto(L.getLoopLatch(), L.getLoopLatch()->getTerminator()->getIterator());
  Final->replaceUsesWithIf(
      Combined, [&](Use &Each) { return Each.getUser() == &Phi || !L.contains(cast<Instruction>(Each.getUser())); });
}

Value *Total::carried(Instruction &I) const {
  if (auto *Select = dyn_cast<SelectInst>(&I)) { // `x > best ? x : best`, which keeps the first of equals
    auto *Test = dyn_cast<FCmpInst>(Select->getCondition());
    Value *Fresh = Select->getTrueValue(), *Best = Select->getFalseValue();
    if (!Test || !Test->hasOneUse() || inChain(Fresh) || !inChain(Best) || isa<Constant>(Fresh)) return nullptr;
    bool Strict = Test->getPredicate() == CmpInst::FCMP_OGT || Test->getPredicate() == CmpInst::FCMP_OLT;
    return Strict && is_contained(Test->operands(), Fresh) && is_contained(Test->operands(), Best) ? Best : nullptr;
  }
  static const unsigned Exact[] = {Instruction::Add, Instruction::And, Instruction::Or, Instruction::Xor};
  if (!isa<MinMaxIntrinsic>(I) && !is_contained(Exact, I.getOpcode())) return nullptr;
  return inChain(I.getOperand(0)) == inChain(I.getOperand(1)) ? nullptr : I.getOperand(inChain(I.getOperand(1)));
}

unsigned Total::kind(Instruction &I) {
  if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(&I)) return Extreme->getPredicate();
  auto *Test = isa<SelectInst>(I) ? cast<CmpInst>(I.getOperand(0)) : nullptr;
  return !Test ? 0 : Test->getOperand(0) == I.getOperand(1) ? Test->getPredicate() : Test->getSwappedPredicate();
}

bool Total::follow() {
  Chain.insert(&Phi);
  for (unsigned Index = 0; Index < Chain.size(); ++Index)
    for (User *Each : Chain[Index]->users()) {
      if (L.contains(cast<Instruction>(Each)))
        Chain.insert(cast<Instruction>(Each));
      else if (Chain[Index] != Final)
        return false;
    }
  bool InInnerLoop = false;
  for (Instruction *I : drop_begin(Chain)) {
    InInnerLoop |= any_of(L.getSubLoops(), [&](Loop *Inner) { return Inner->contains(I); });
    if (isa<PHINode>(I) || (isa<SelectInst>(I) && !inChain(I->getOperand(0)))) {
      if (isa<PHINode>(I) && I->getParent() == L.getHeader()) return false;
      if (!all_of(drop_begin(I->operands(), isa<SelectInst>(I)), [&](Value *V) { return inChain(V); })) return false;
    } else if (isa<FCmpInst>(I)) {
      if (!I->hasOneUse() || !isa<SelectInst>(I->user_back()) || I->user_back()->getOperand(0) != I) return false;
    } else if (!carried(*I) || (Model && (Model->getOpcode() != I->getOpcode() || kind(*Model) != kind(*I)))) {
      return false;
    } else {
      Model = I;
    }
  }
  return Model && InInnerLoop && inChain(Final) && Final != &Phi;
}

} // namespace ccwrap
