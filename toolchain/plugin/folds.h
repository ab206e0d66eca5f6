// LLVM does arithmetic on constants rounded to nearest, where the processor follows the mode that the program has set.
// A plan changes what is constant, so neither it nor clang's last passes on its loops may round anything.
#pragma once

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "loose.h"

namespace ccwrap {

// The numbers that a function's code and its constant tables hold, without their signs.
class Numbers {
public:
  explicit Numbers(Function &F) : F(F) {}

  // Whether a later form of the function holds one that looks rounded: it is new, and has many digits.
  bool areRoundedIn(Function &Later) {
    return any_of(Later, [&](BasicBlock &Block) { return areRoundedIn(Block); });
  }

  bool areRoundedIn(BasicBlock &Block) {
    Set Found;
    for (Instruction &I : Block)
      for (Value *Operand : I.operands()) add(Operand, Found);
    if (!Found.empty() && !Known) read();
    return any_of(Found, [&](Constant *Each) { return !Known->contains(Each); });
  }

private:
  using Set = SmallPtrSet<Constant *, 16>;
  static constexpr unsigned ShortBits = 11; // a number with no more is taken to be exact
  Function &F;
  std::optional<Set> Known;

  void read() {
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

  // A float and the double of the same value are one number.
  static void add(Value *V, Set &Found) {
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
};

// No pass then knows the numbers that the function's arithmetic is given.
inline void hideNumbers(Function &F) {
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

inline constexpr StringRef Rounds = "it would round arithmetic on constants, which must follow the rounding mode";

} // namespace ccwrap
