// What may be done to a function for size once clang's passes have finished it, and what a model is told of it.
#pragma once

#include "llvm/IR/Function.h"
#include "llvm/Support/JSON.h"

namespace ccwrap {
using namespace llvm;

// Why not even the code generator may get a step for it, if so.
StringRef whyFrozen(const Function &F);

// Why no pass may run on it, and it may neither be inlined nor take in another, if so.
StringRef whyPinned(const Function &F);

// Whether a jump may not stand in for it, since that may be a call with a frame of its own.
bool needsOwnBody(const Function &F);

// The places where it chooses, which may be by a secret.
struct Decisions {
  unsigned Branches = 0, Selects = 0;
  explicit Decisions(const Function &F);

  // Passes may make a select of a branch. They may make no branch, and no select of arithmetic: that may become one.
  bool within(const Decisions &Before) const {
    return Branches <= Before.Branches && Branches + Selects <= Before.Branches + Before.Selects;
  }
};

// Whether it holds a select, or something that the code generator may treat as one.
bool chooses(const Function &F);

// As `Shape` in ccwrap/size/bench.py names them.
json::Array shapeOf(Function &F);

} // namespace ccwrap
