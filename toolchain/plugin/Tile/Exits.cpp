#include "Tile/Exits.h"
#include "Tile/Fence.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

namespace ccwrap {

namespace {

class Exits {
public:
  explicit Exits(Loop &Nest) : Nest(Nest) {}

  void settle() {
    for (Loop *L : Nest.getLoopsInPreorder()) {
      SmallVector<BasicBlock *> Ways;
      L->getExitingBlocks(Ways);
      Seen.clear();
      auto IsSound = [&](BasicBlock *Way) {
        auto *Branch = dyn_cast<BranchInst>(Way->getTerminator());
        return Branch && makeExact(Branch->getOperandUse(0));
      };
      if (!all_of(Ways, IsSound)) fence(L->getHeader()->getTerminator());
    }
  }

private:
  Loop &Nest;
  SmallPtrSet<Value *, 16> Seen;
  DenseMap<Value *, Value *> Hidden;

  // Whether it gives what it would with integers of any size. A counter of 64 bits never gets far enough to wrap.
  bool keepsValue(Instruction &I) const {
    if (auto *Arithmetic = dyn_cast<OverflowingBinaryOperator>(&I))
      return Arithmetic->hasNoSignedWrap() || (Nest.contains(&I) && I.getType()->isIntegerTy(64));
    if (auto *Cut = dyn_cast<TruncInst>(&I)) return Cut->hasNoSignedWrap();
    if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(&I)) return Extreme->isSigned();
    if (auto *Or = dyn_cast<PossiblyDisjointInst>(&I); Or && Or->isDisjoint()) return true;
    if (isa<ZExtInst>(I)) return I.hasNonNeg();
    if (isa<PHINode, ICmpInst>(I) || I.getType()->isIntegerTy(1)) return Nest.contains(&I);
    return isa<SExtInst, GetElementPtrInst, LoadInst, FreezeInst>(I) || I.getOpcode() == Instruction::SDiv;
  }

  bool isExact(Value *V, unsigned Depth = 0) const {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || isa<LoadInst, FreezeInst>(I)) return true;
    return Depth < 8 && keepsValue(*I) && all_of(I->operands(), [&](Value *Each) { return isExact(Each, Depth + 1); });
  }

  bool makeExact(Use &U) {
    auto *I = dyn_cast<Instruction>(U.get());
    if (!I || isa<LoadInst, FreezeInst>(I)) return true;
    if (Nest.contains(I))
      return !Seen.insert(I).second ||
             (keepsValue(*I) && all_of(I->operands(), [&](Use &Each) { return makeExact(Each); }));
    if (isExact(I)) return true;
    Value *&Number = Hidden[I];
    if (!Number) Number = new FreezeInst(I, "", Nest.getLoopPreheader()->getTerminator()->getIterator());
    U.set(Number);
    return true;
  }
};

} // namespace

void settleExits(Loop &Nest) { Exits(Nest).settle(); }

} // namespace ccwrap
