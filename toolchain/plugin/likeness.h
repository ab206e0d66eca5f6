// Compares what two runs of the optimiser made of one function.
#pragma once

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include <set>

namespace ccwrap {
using namespace llvm;

// Equal for the same operations on the same constants. Attributes, metadata and alignments do not count, nor whether a
// multiply-add is spelled as fused.
inline std::vector<uintptr_t> fingerprint(Function &F) {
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

// The numbers that one run's code holds and the other's does not, each with whether it is the first's.
class Difference : public std::set<std::pair<Constant *, bool>> {
public:
  Difference(Function &First, Function &Second) {
    std::set<Constant *> Ones = numbers(First), Others = numbers(Second);
    for (Constant *Each : Ones)
      if (!Others.count(Each)) emplace(Each, true);
    for (Constant *Each : Others)
      if (!Ones.count(Each)) emplace(Each, false);
  }

private:
  static std::set<Constant *> numbers(Function &F) {
    std::set<Constant *> Found;
    for (Instruction &I : instructions(F))
      for (Value *Operand : I.operands()) {
        if (!isa<Constant>(Operand) || isa<GetElementPtrInst, InsertElementInst, ExtractElementInst>(I)) continue;
        auto *Lanes = dyn_cast<FixedVectorType>(Operand->getType());
        for (unsigned Lane = 0; Lane < (Lanes ? Lanes->getNumElements() : 1); ++Lane) {
          Constant *Each = Lanes ? cast<Constant>(Operand)->getAggregateElement(Lane) : cast<Constant>(Operand);
          if (isa_and_nonnull<ConstantFP, ConstantInt>(Each)) Found.insert(Each);
        }
      }
    return Found;
  }
};

} // namespace ccwrap
