#include "Analysis/Likeness.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"

namespace ccwrap {

std::vector<uintptr_t> fingerprint(Function &F) {
  DenseMap<const Value *, uintptr_t> Numbers;
  for (Argument &Each : F.args()) Numbers.try_emplace(&Each, Numbers.size());
  for (BasicBlock &Block : F) {
    Numbers.try_emplace(&Block, Numbers.size());
    for (Instruction &I : Block) Numbers.try_emplace(&I, Numbers.size());
  }
  auto Name = [&](Value *V) -> uintptr_t {
    if (!isa<Constant>(V)) return Numbers.lookup(V);
    if (auto *Callee = dyn_cast<Function>(V); Callee && Callee->getIntrinsicID() == Intrinsic::fma) return 0;
    if (auto *Callee = dyn_cast<Function>(V); Callee && Callee->getIntrinsicID() == Intrinsic::fmuladd) return 0;
    // Each run makes its own tables for switches and labels.
    auto *Table = dyn_cast<GlobalVariable>(V);
    if (Table && Table->hasPrivateLinkage() && Table->isConstant()) V = Table->getInitializer();
    return isa<BlockAddress>(V) ? 0 : reinterpret_cast<uintptr_t>(V);
  };
  std::vector<uintptr_t> Print;
  for (Instruction &I : instructions(F)) {
    Print.push_back(I.getOpcode());
    Print.push_back(reinterpret_cast<uintptr_t>(I.getType()));
    if (auto *Test = dyn_cast<CmpInst>(&I)) Print.push_back(Test->getPredicate());
    for (Value *Operand : I.operands()) Print.push_back(Name(Operand));
  }
  return Print;
}

Difference::Difference(Function &First, Function &Second) {
  count(First, 1), count(Second, -1);
  for (auto Each = begin(); Each != end();) Each = Each->second ? std::next(Each) : erase(Each);
}

void Difference::count(Function &F, int Amount) {
  for (Instruction &I : instructions(F)) {
    bool Leaves = isa<StoreInst, ReturnInst>(I) || (isa<CallBase>(I) && !isa<IntrinsicInst>(I));
    for (Value *Operand : I.operands()) {
      auto *Literal = dyn_cast<Constant>(Operand);
      auto *Lanes = dyn_cast<FixedVectorType>(Operand->getType());
      for (unsigned Lane = 0; Literal && Lane < (Lanes ? Lanes->getNumElements() : 1); ++Lane) {
        Constant *Each = Lanes ? Literal->getAggregateElement(Lane) : Literal;
        if (isa_and_nonnull<ConstantFP>(Each) || (Leaves && isa_and_nonnull<ConstantInt>(Each)))
          (*this)[Each] += Amount;
      }
    }
  }
}

} // namespace ccwrap
