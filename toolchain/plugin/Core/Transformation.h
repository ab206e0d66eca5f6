// What every transformation has:
//
//   an analysis   which changes nothing in the function, and answers with a recipe or a reason
//   a recipe      plain data, with any run-time conditions as formulas
//   an emission   the recipe's `emit`, which cannot fail
//
// Pipeline/Order.cpp lists them all.
#pragma once

#include "Core/Copy.h"
#include "Core/LatePasses.h"
#include "Core/Loops.h"
#include "Core/Outcome.h"
#include "Core/Plan.h"
#include "llvm/ADT/FunctionExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Passes/PassBuilder.h"

namespace ccwrap {

// What an analysis is given.
struct Task {
  Function &F;
  const Part &Asked;
  const Plan &Whole;
  FunctionAnalysisManager &FAM;
  PassBuilder &Builder;
  bool MayVectorise;    // the user's flags let LLVM do that
  FunctionStep *Packer; // LLVM's vectoriser of straight code, unless they turn it off

  // For a part that names no loop: whether no pragma, other part or unknown floating-point mode has a say in this one.
  bool isFree(const Loop &L) const;

  // Of the loop that the part is for.
  BasicBlock *header() const {
    assert(Asked.Loops.size() == 1 && "the part is for one loop");
    return headerNamed(F, Asked.Loops.front());
  }
};

// A reason, or a recipe of any type. Its `emit` changes the function, or returns a draft that is to take its place.
class Verdict {
public:
  Verdict(Refusal Why) : Why(Why) { assert(Why && "a refusal needs a reason"); }

  template <class Recipe, class Result = decltype(std::declval<Recipe>().emit())>
  Verdict(Recipe Found)
      : Emit([Found = std::move(Found)]() mutable -> Copy {
          if constexpr (std::is_void_v<Result>)
            return Found.emit(), Copy();
          else
            return Found.emit();
        }) {}

  Refusal refusal() const { return Why; }
  Copy emit() { return assert(!Why && "the analysis has refused"), Emit(); }

private:
  Refusal Why = nullptr;
  unique_function<Copy()> Emit;
};

} // namespace ccwrap
