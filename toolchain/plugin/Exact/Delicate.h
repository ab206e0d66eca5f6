// The calls whose result depends on what the optimiser does to them, and how each is fixed to its result at run time.
#pragma once

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

namespace ccwrap {
using namespace llvm;

enum class Delicacy {
  None,
  MulAdd,     // `a * b + c`, which LLVM folds with one rounding, whatever the processor does
  Inexact,    // sin, pow and their kin, which it folds with other code than the C library's, or rewrites
  EitherZero, // fmin and fmax
};

SmallVector<std::pair<CallBase *, Delicacy>> delicateCalls(Function &F, const TargetLibraryInfo &TLI);

void fuse(CallBase &Call);

void unfuse(CallBase &Call);

// No pass knows the call until `reveal`.
void hide(CallBase &Call);

void reveal(Function &F);

// The zero that fmin or fmax is given as a literal. On x86 a tie goes to it, except in a vector that does not fill
// its register.
Constant *literalZero(CallBase &Call);

void compareWith(CallBase &Call, Constant *Zero);

} // namespace ccwrap
