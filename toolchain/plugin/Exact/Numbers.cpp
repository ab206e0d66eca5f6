#include "Exact/Numbers.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"

namespace ccwrap {

bool Numbers::areRoundedIn(Function &Later) {
  return any_of(Later, [&](BasicBlock &Block) { return areRoundedIn(Block); });
}

bool Numbers::areRoundedIn(BasicBlock &Block) {
  Set Found;
  for (Instruction &I : Block)
    for (Value *Operand : I.operands()) add(Operand, Found);
  if (!Found.empty() && !Known) read();
  return any_of(Found, [&](Constant *Each) { return !Known->contains(Each); });
}

void Numbers::read() {
  Known.emplace();
  SmallPtrSet<Value *, 8> Tables;
  for (Instruction &I : instructions(F))
    for (Value *Operand : I.operands()) {
      add(Operand, *Known);
      auto *Table = isa<Constant>(Operand) ? dyn_cast<GlobalVariable>(getUnderlyingObject(Operand)) : nullptr;
      if (Table && Table->isConstant() && Table->hasInitializer() && Tables.insert(Table).second)
        add(Table->getInitializer(), *Known);
    }
}

void Numbers::add(Value *V, Set &Found) {
  if (auto *Row = dyn_cast<ConstantDataSequential>(V); Row && Row->getElementType()->isFloatingPointTy())
    for (unsigned Index = 0; Index < Row->getNumElements(); ++Index) add(Row->getElementAsConstant(Index), Found);
  if (auto *Whole = dyn_cast<ConstantAggregate>(V))
    for (Value *Part : Whole->operands()) add(Part, Found);
  auto *Literal = dyn_cast<ConstantFP>(V);
  if (!Literal || !Literal->getValueAPF().isFiniteNonZero()) return;
  APFloat Size = abs(Literal->getValueAPF());
  bool Loses;
  Size.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &Loses);
  if (Size.bitcastToAPInt().countr_zero() < 53 - ShortBits) Found.insert(ConstantFP::get(V->getContext(), Size));
}

bool isNegativeNumber(Value *V) {
  if (auto *Literal = dyn_cast<ConstantFP>(V)) return Literal->isNegative();
  if (!isa<ConstantDataVector, ConstantVector>(V)) return false;
  return any_of(seq(cast<FixedVectorType>(V->getType())->getNumElements()),
                [&](unsigned Lane) { return isNegativeNumber(cast<Constant>(V)->getAggregateElement(Lane)); });
}

void hideNumbers(Function &F) {
  IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  DenseMap<Value *, Value *> Hidden;
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (!isa<BinaryOperator>(I) && !(Call && Call->getIntrinsicID() == Intrinsic::fma)) continue;
    for (Use &Operand : I.operands()) {
      if (!isa<ConstantFP>(Operand)) continue;
      Value *&Number = Hidden[Operand];
      if (!Number) Number = B.CreateArithmeticFence(Operand, Operand->getType());
      Operand.set(Number);
    }
  }
}

} // namespace ccwrap
