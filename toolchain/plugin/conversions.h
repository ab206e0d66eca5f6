// x86 converts differently in scalars and in vectors, and where clang converts in scalars a copy gives the same values.
//
// A float that does not fit an integer type wraps in the one, and saturates in the other. C leaves that undefined, but
// programs rely on it. And when rounding down, vectors turn an unsigned 0 into -0.0.
#pragma once

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/TargetParser/Triple.h"
#include "loops.h"
#include <set>

namespace ccwrap {

inline constexpr StringRef PositiveZeros = "ccwrap.positive-zeros";

inline bool isFromUnsignedLanes(const Instruction &I) {
  return isa<UIToFPInst>(I) && I.getType()->isVectorTy() && !I.hasNonNeg() &&
         I.getOperand(0)->getType()->getScalarSizeInBits() == 32;
}

// After all passes, which would take this out again.
inline void keepZerosPositive(Function &F) {
  if (!F.hasFnAttribute(PositiveZeros)) return;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!isFromUnsignedLanes(I)) continue;
    IRBuilder<> B(&I);
    Value *Converted = B.CreateArithmeticFence(B.Insert(I.clone()), I.getType());
    I.replaceAllUsesWith(B.CreateUnaryIntrinsic(Intrinsic::fabs, Converted));
    I.eraseFromParent();
  }
}

// `Own` is the function as clang has finished it.
inline void keepConversions(Function &Copy, Function &Own) {
  if (Triple(Own.getParent()->getTargetTriple()).getArch() != Triple::x86_64) return;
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
