#include "Exact/IdleLanes.h"
#include "Exact/FastMath.h"
#include "Exact/Modes.h"
#include "Target.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"

namespace ccwrap {

static APInt wantedLanes(Instruction &I, unsigned Count) {
  APInt Wanted(Count, 0);
  for (Use &U : I.uses()) {
    auto *Shuffle = dyn_cast<ShuffleVectorInst>(U.getUser());
    if (!Shuffle) return APInt::getAllOnes(Count);
    for (int Lane : Shuffle->getShuffleMask())
      if (Lane >= 0 && Lane / Count == U.getOperandNo()) Wanted.setBit(Lane % Count);
  }
  return Wanted;
}

static unsigned lanesInRegister(FixedVectorType &T) {
  return std::max<unsigned>(PowerOf2Ceil(T.getNumElements()), 128 / T.getScalarSizeInBits());
}

static FixedVectorType *vectorComputedBy(Instruction &I) {
  return I.getType()->isFPOrFPVectorTy() && signals(I) ? dyn_cast<FixedVectorType>(I.getType()) : nullptr;
}

bool isPartlyEmpty(Instruction &I) {
  FixedVectorType *T = vectorComputedBy(I);
  return T && T->getNumElements() < lanesInRegister(*T);
}

bool isPartlyDropped(Instruction &I) {
  FixedVectorType *T = vectorComputedBy(I);
  return T && !wantedLanes(I, T->getNumElements()).isAllOnes();
}

bool isUnevenlyDropped(Instruction &I) {
  if (!isPartlyDropped(I)) return false;
  APInt Wanted = wantedLanes(I, vectorComputedBy(I)->getNumElements());
  return Wanted.getBitWidth() % 2 || !Wanted.isSplat(2);
}

void fillIdleLanes(Function &F) {
  if (!Target::of(F).Modes || isLoose(F)) return;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    auto *T = dyn_cast<FixedVectorType>(I.getType());
    if (!T || !(Call ? Call->getIntrinsicID() == Intrinsic::sqrt : I.getOpcode() == Instruction::FDiv)) continue;
    unsigned Count = T->getNumElements(), Full = lanesInRegister(*T);
    APInt Wanted = wantedLanes(I, Count).zext(Full);
    if (Wanted.isAllOnes() || Wanted.isZero()) continue;
    SmallVector<int> Lanes;
    for (unsigned Lane = 0; Lane < Full; ++Lane) Lanes.push_back(Wanted[Lane] ? Lane : Wanted.countr_zero());
    IRBuilder<> B(&I);
    auto Filled = [&](unsigned Operand) {
      Value *Repeated = B.CreateShuffleVector(I.getOperand(Operand), Lanes);
      return B.CreateArithmeticFence(Repeated, Repeated->getType());
    };
    Value *First = Filled(0);
    Value *Whole = Call ? B.CreateUnaryIntrinsic(Intrinsic::sqrt, First) : B.CreateFDiv(First, Filled(1));
    I.replaceAllUsesWith(B.CreateShuffleVector(Whole, createSequentialMask(0, Count, 0)));
    I.eraseFromParent();
  }
}

} // namespace ccwrap
