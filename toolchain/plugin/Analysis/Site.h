// A loop together with the analyses of its function.
#pragma once

#include "Compat.h"
#include "Core/Outcome.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace ccwrap {

// Making one outdates all earlier ones of its function.
struct Site {
  Function &F;
  LoopInfo &LI;
  DominatorTree &DT;
  ScalarEvolution &SE;
  AAResults &AA;
  TargetLibraryInfo &TLI;
  Loop &L;

  static Site at(BasicBlock *Header, FunctionAnalysisManager &FAM);
  SmallVector<BasicBlock *> blocks() const;
  SCEVExpander expander() const { return expanderFor(SE, F.getDataLayout()); }

  // What each iteration of the phi's loop adds to it, or null if it is no counter.
  const SCEV *step(PHINode &Phi) const;

  // The load inside the loop that an access's pointer comes from, as in `a[i][k]`, or null.
  LoadInst *rowOf(Instruction *I) const;

  // All that follows relies on this shape: each loop is tested at its end, and left only there.
  Refusal checkShape() const;
};

// The first block that every way from `Start` reaches, given a loop's blocks in reverse post-order; null for its latch.
// A post-dominator tree will not do: in a function that never returns, its root is an arbitrary block.
BasicBlock *joinOf(BasicBlock *Start, ArrayRef<BasicBlock *> Order);

} // namespace ccwrap
