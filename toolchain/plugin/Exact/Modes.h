// A program may turn on floating-point traps. Vector code would then stop at what it computes in lanes that a condition
// or the loop's end leaves out. So a loop with such work runs in vectors only in the default mode.
//
// A jam instead gives those lanes harmless operands. LLVM 22 also passes a lane through a vector by adding -0.0 or
// multiplying by 1, which other modes can tell. That is turned off in planned floating-point code.
#pragma once

#include "Analysis/Site.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include "llvm/IR/ValueHandle.h"

namespace ccwrap {

// A loop's property: it does guarded work only while traps are off.
inline constexpr StringRef TestsMode = "ccwrap.tests-mode";

// Whether it can raise a floating-point exception.
bool signals(const Instruction &I);

// Whether some trips of the innermost loop around it may go without it.
bool isGuarded(const Instruction &I, const Loop &Around, const DominatorTree &DT);

class Mode {
public:
  static bool canRead(Function &F);
  static bool mattersTo(const Site &S);

  // The register is read ahead of as many loops as cannot change it.
  static Value *isDefault(const Site &S, bool Wholly);

  // Those that run only after a test has found the traps off.
  static SmallPtrSet<BasicBlock *, 16> defaultBlocks(Function &F, DominatorTree &DT);

  // With the rounding mode too.
  static Value *isWhollyDefault(IRBuilder<> &B);

  // For a function that starts only in the default mode. If it cannot leave that, its loops need not ask again.
  static void takeForDefault(Function &F);

  // Just before LLVM's vectoriser: gives each loop that needs one a scalar twin for the other modes.
  void guard(Function &F, FunctionAnalysisManager &FAM);

  // Just after it: a loop that computes no unwanted lane needs no twin.
  void release();

private:
  static constexpr StringRef Vectorised = "llvm.loop.isvectorized";
  struct Twinned {
    WeakVH Gate, Latch;
    bool HasGuardedWork; // if not, only a mask for the loop's end could leave lanes out
  };
  SmallVector<Twinned> Guarded;

  static bool isVectorised(Loop &L) { return findOptionMDForLoop(&L, Vectorised); }

  static bool keeps(Loop &L);
  static BranchInst *addTwin(const Site &S);
};

} // namespace ccwrap
