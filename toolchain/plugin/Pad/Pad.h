// Lengthens the rows of static and local arrays whose layout nothing can observe.
#pragma once

#include "Core/Outcome.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

namespace ccwrap {
using namespace llvm;

// A function that uses an array.
struct Sharer {
  StringRef Name, Refusal; // why it must not be rewritten, if so
  bool IsReplaced = false; // by a copy, which is rewritten in its stead
  bool IsRewritten = false;
};

using Sharers = MapVector<Function *, Sharer>;

// `Padded` has the arrays that are padded already. Returns why none of the function's is, or nothing.
std::string pad(Function &F, unsigned Elements, Sharers &Users, DenseMap<Value *, unsigned> &Padded,
                FunctionAnalysisManager &FAM);

} // namespace ccwrap
