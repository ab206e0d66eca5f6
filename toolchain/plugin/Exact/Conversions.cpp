#include "Exact/Conversions.h"
#include "Core/Loops.h"
#include "Target.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include <set>

namespace ccwrap {

static constexpr StringRef PositiveZeros = "ccwrap.positive-zeros";

static bool isFromUnsignedLanes(const Instruction &I) {
  return isa<UIToFPInst>(I) && I.getType()->isVectorTy() && !I.hasNonNeg() &&
         I.getOperand(0)->getType()->getScalarSizeInBits() == 32;
}

void keepZerosPositive(Function &F) {
  if (!F.hasFnAttribute(PositiveZeros)) return;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!isFromUnsignedLanes(I)) continue;
    IRBuilder<> B(&I);
    Value *Converted = B.CreateArithmeticFence(B.Insert(I.clone()), I.getType());
    I.replaceAllUsesWith(B.CreateUnaryIntrinsic(Intrinsic::fabs, Converted));
    I.eraseFromParent();
  }
}

void keepConversions(Function &Copy, Function &Own) {
  if (!Target::of(Own).ConvertsInTwoWays) return;
  if (none_of(instructions(Own), isFromUnsignedLanes)) Copy.addFnAttr(PositiveZeros);
  // The bits of the signed conversion whose result the scalar code cuts down, or 0.
  auto Through = [](Instruction &I) {
    if (!isa<FPToSIInst, FPToUIInst>(I) || I.getType()->isVectorTy()) return 0;
    unsigned Bits = I.getType()->getIntegerBitWidth();
    return Bits < 32 ? 32 : Bits == 32 && isa<FPToUIInst>(I) ? 64 : 0;
  };
  if (none_of(instructions(Copy), Through)) return;
  auto Kind = [](Instruction &I) { return std::pair(I.getOperand(0)->getType(), I.getType()); };
  std::set<std::pair<Type *, Type *>> InScalars;
  Loops All(Own);
  for (Instruction &I : instructions(Own)) {
    if (!Through(I)) continue;
    auto IsInVectors = [&](Instruction &Other) {
      return Other.getOpcode() == I.getOpcode() && Other.getType()->isVectorTy();
    };
    Loop *Around = All.getLoopFor(I.getParent());
    bool IsLeftOver =
        Around && findOptionMDForLoop(Around, "llvm.loop.isvectorized") && any_of(instructions(Own), IsInVectors);
    if (!IsLeftOver) InScalars.insert(Kind(I));
  }
  for (Instruction &I : make_early_inc_range(instructions(Copy))) {
    if (!Through(I) || !InScalars.count(Kind(I))) continue;
    IRBuilder<> B(&I);
    I.replaceAllUsesWith(B.CreateTrunc(B.CreateFPToSI(I.getOperand(0), B.getIntNTy(Through(I))), I.getType()));
    I.eraseFromParent();
  }
}

} // namespace ccwrap
