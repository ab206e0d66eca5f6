// A float that does not fit an integer type wraps in x86's scalar code, and saturates in its vector code. C leaves that
// undefined, but programs rely on it, so where clang converts in scalars a copy gives the same values.
#pragma once

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/TargetParser/Triple.h"
#include "loops.h"
#include <set>

namespace ccwrap {

// `Own` is the function as clang has finished it.
inline void keepConversions(Function &Copy, Function &Own) {
  if (Triple(Own.getParent()->getTargetTriple()).getArch() != Triple::x86_64) return;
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
    Loop *Around = All.getLoopFor(I.getParent());
    bool IsLeftOver = Around && findOptionMDForLoop(Around, "llvm.loop.isvectorized") &&
                      any_of(instructions(Own), [&](Instruction &Other) {
                        return Through(I) && Other.getOpcode() == I.getOpcode() && Other.getType()->isVectorTy();
                      });
    if (Through(I) && !IsLeftOver) InScalars.insert(Kind(I));
  }
  for (Instruction &I : make_early_inc_range(instructions(Copy))) {
    if (!Through(I) || !InScalars.count(Kind(I))) continue;
    IRBuilder<> B(&I);
    I.replaceAllUsesWith(B.CreateTrunc(B.CreateFPToSI(I.getOperand(0), B.getIntNTy(Through(I))), I.getType()));
    I.eraseFromParent();
  }
}

} // namespace ccwrap
