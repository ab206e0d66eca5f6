#include "Exact/Wraps.h"
#include "Compat.h"
#include "Core/Loops.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

namespace ccwrap {

namespace {

class Subscripts {
public:
  explicit Subscripts(const Loop &L) : L(L) {
    for (BasicBlock *Block : L.blocks())
      for (Instruction &I : *Block)
        if (Value *Address = getLoadStorePointerOperand(&I)) {
          Addresses.insert(Address);
          if (isa<StoreInst>(I) && L.isLoopInvariant(Address)) Variables[Address].push_back(I.getOperand(0));
        }
  }

  bool mayWrap() const {
    Values Narrowed = withSources(Addresses);
    Narrowed.remove_if([&](Value *V) { return !narrows(V); });
    return any_of(withSources(Narrowed), [&](Value *V) {
      auto *Phi = dyn_cast<PHINode>(V);
      return Phi ? Phi->getParent() == L.getHeader() : isa<LoadInst>(V) && Variables.count(getPointerOperand(V));
    });
  }

private:
  using Values = SmallSetVector<Value *, 16>;

  const Loop &L;
  Values Addresses;
  DenseMap<Value *, SmallVector<Value *, 2>> Variables; // in memory, with what is stored; they may become counters

  bool narrows(Value *V) const {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !L.contains(I)) return false;
    if (isa<ZExtInst, SExtInst>(I)) return I->getOperand(0)->getType()->getScalarSizeInBits() < 32;
    if (isa<AShrOperator, LShrOperator>(I)) return I->isExact();
    bool Masks = I->getOpcode() == Instruction::And || I->getOpcode() == Instruction::URem;
    auto *Limit = Masks ? dyn_cast<ConstantInt>(I->getOperand(1)) : nullptr;
    return Limit && Limit->getValue().isIntN(31);
  }

  // Adds what the loop computes them from.
  Values withSources(Values Found) const {
    for (unsigned Index = 0; Index < Found.size(); ++Index) {
      auto *I = dyn_cast<Instruction>(Found[Index]);
      if (!I || !L.contains(I)) continue;
      if (!isa<LoadInst>(I))
        Found.insert(I->op_begin(), I->op_end());
      else
        for (Value *Stored : Variables.lookup(I->getOperand(0))) Found.insert(Stored);
    }
    return Found;
  }
};

} // namespace

void keepWrapsScalar(Function &F) {
  if (!VectorisesPastWraps) return;
  DominatorTree DT(F);
  LoopInfo LI(DT);
  for (Loop *L : LI.getLoopsInPreorder())
    if (Subscripts(*L).mayWrap()) keepFromVectoriser(*L);
}

} // namespace ccwrap
