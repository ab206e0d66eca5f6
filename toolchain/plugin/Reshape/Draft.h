// A copy of a function for an analysis to reshape, where only LLVM's view of the new shape can tell whether a
// transformation is possible. The function itself stays as it is, and a refusal leaves no trace.
#pragma once

#include "Analysis/Site.h"
#include "Core/Copy.h"
#include "llvm/IR/PassManager.h"

namespace ccwrap {

struct Draft {
  Copy Code;
  BasicBlock *Header; // of the loop in question
  FunctionAnalysisManager *FAM;

  static Draft of(BasicBlock *Header, FunctionAnalysisManager &FAM);
  Draft again() const { return of(Header, *FAM); }

  // In canonical form, with fresh analyses.
  Site site();
};

} // namespace ccwrap
