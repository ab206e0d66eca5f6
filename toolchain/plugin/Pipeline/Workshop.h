// Carries out one function's plan on a copy, and finishes that copy with the safeguards of Exact/.
#pragma once

#include "Core/Copy.h"
#include "Core/LatePasses.h"
#include "Core/Outcome.h"
#include "Core/Plan.h"
#include "Core/Transformation.h"
#include "Pipeline/Order.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Passes/PassBuilder.h"

namespace ccwrap {

struct Workshop {
  PassBuilder &Builder;
  Late &Passes;
  FunctionAnalysisManager &FAM;
  bool Simplifies = true; // off, a test sees just what was emitted

  // Why this part could not be carried out, or null.
  Refusal survey(Function &F, const Part &Asked);

  // What is declined leaves `P`. The copy is empty if clang's own code will do, or if there can be no wide one.
  Copy build(const Copy &Source, Plan &P, bool Wide, bool IsNeeded, Declined &Left);

  // For a function that stands in the module.
  void place(Function &F, Plan &P, Declined &Left);

private:
  Verdict analyse(const Transformation &How, Function &F, const Part &Asked, const Plan &P);

  // `Owner` holds the function if it is a copy. Returns whether any part was carried out.
  bool run(Stage When, Function &Start, Copy *Owner, Plan &P, Declined &Left);

  // Takes one part out of the plan if it has cost `Built` the vectors that LLVM would have used, and says so.
  bool declineScalar(Function &Built, const Copy &Source, Plan &P, bool Wide, Declined &Left);
  void transform(Copy &Code, Plan &P, bool Wide, bool IsNeeded, Declined &Left);

  // Polly's output loses 12 to 19% of its speed unless the simplifier runs over it again, and a jam's needs it too.
  // At -O3 it would make a branch of each select whose condition our checks have shown not to change.
  void simplify(Function &F);

  // Passes may add no call of a function that clang's code does without.
  void withoutNewCalls(Function &F, function_ref<void()> Run);
  void runLastPasses(Function &F, Plan &P, Declined &Left);
};

} // namespace ccwrap
