// What a loop does besides computing values: its loads and stores, and the calls that may set errno.
#pragma once

#include "Analysis/Site.h"
#include "Core/Outcome.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Instructions.h"

namespace ccwrap {

// Notes to the optimiser. They are not copied into the jammed loop.
bool isNote(const Instruction &I);

int64_t accessSize(Instruction *I);

struct Effects {
  SmallVector<Instruction *> Accesses, ErrnoCalls; // each in reverse post-order
  SmallPtrSet<Instruction *, 4> Roots;             // the calls of sqrt, which only ever stores EDOM
  bool DeclaresScopes = false;

  Refusal collect(const Site &S);

  // errno is an int of its own, and no field of a struct.
  bool mayTouchErrno(Instruction *I) const;

  // A `restrict` that is declared inside the loop speaks of one iteration only.
  AAMDNodes tags(Instruction *I) const;

  // In any two iterations. LLVM 19 pairs the arms of two phis as if one iteration chose both, so it is shown no phi.
  bool mayAlias(AAResults &AA, Instruction *X, Instruction *Y) const;

private:
  // The C function, if this is a call to one whose only effect may be to set errno.
  static StringRef mathFunction(const CallInst &Call, const TargetLibraryInfo &TLI);
};

// Whether the loop's shape and effects are such that its work can be rearranged at all.
Refusal checkMovable(const Site &S);

} // namespace ccwrap
