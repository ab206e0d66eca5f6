// What keeps a profile from changing results. LLVM rounds what it folds in other ways than the processor would, and
// with a profile it would fold other things than plain clang does.
//
// So a function that computes in floating point is never inlined for a profile's sake. It is changed only if a trial
// shows that it ends with the same floating-point operations and constants as clang's own code.
#pragma once

#include "Core/Copy.h"
#include "Core/LatePasses.h"
#include <map>

namespace ccwrap::profile {

// Whether what it computes could depend on what the optimiser knows of its operands.
bool isDelicate(Function &F);

class Arithmetic {
public:
  Arithmetic(Function &F, Late &Passes, FunctionAnalysisManager &FAM);

  // Whether the function would compute as clang's code does after this change, which is tried on copies.
  bool outlasts(function_ref<void(Function &)> Change);

private:
  using Tally = std::map<std::vector<uintptr_t>, unsigned>;
  Function &F;
  Late &Passes;
  FunctionAnalysisManager &FAM;
  bool HasCalls; // that round differently when folded
  std::optional<Tally> Own;

  // Of a copy that clang's last passes have finished. With `Blocked`, none of those calls can be folded.
  Tally after(function_ref<void(Function &)> Change, bool Blocked);
};

} // namespace ccwrap::profile
