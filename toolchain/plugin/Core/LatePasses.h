// The function passes that clang runs after inlining, from vectorising on. They are taken out of its pipeline, so that
// the very same objects can finish the real functions and the copies.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

namespace ccwrap {
using namespace llvm;

using FunctionStep = detail::PassConcept<Function, FunctionAnalysisManager>;

// LLVM offers no way to look into a pipeline, and full LTO has no extension point between inlining and vectorising.
// The plugin is built with -fno-access-control for these two, and for `Late::vectorises`.
template <class Manager> auto &stepsOf(Manager &Passes) { return Passes.Passes; }

FunctionPassManager *passesOf(detail::PassConcept<Module, ModuleAnalysisManager> &Step);

inline constexpr StringRef Vectoriser = "LoopVectorizePass", Packer = "SLPVectorizerPass", Unroller = "LoopUnrollPass";

// A function's attribute: the vectoriser gives its loops one vector a trip. Wide/Trips.h says why.
inline constexpr StringRef OneVector = "ccwrap.one-vector";

// Another: no lane is passed through an operation as `x + -0.0` or `x * 1.0`, which is not `x` in every mode.
inline constexpr StringRef OwnLanes = "ccwrap.own-lanes";

class Late {
public:
  // Is called before each pass, with its name. False skips the pass.
  using Hook = function_ref<bool(StringRef)>;

  explicit Late(FunctionPassManager &&Own) : Passes(std::move(Own)) {}

  static FunctionStep *find(FunctionPassManager &Passes, StringRef Name);
  FunctionStep *find(StringRef Name) { return find(Passes, Name); }

  bool vectorises();
  static void run(FunctionStep &Step, Function &F, FunctionAnalysisManager &FAM);
  void run(Function &F, FunctionAnalysisManager &FAM, Hook Before = nullptr);

private:
  FunctionPassManager Passes;

  // LLVM takes those two attributes only as global options, and a linker has threads.
  static PreservedAnalyses runSteered(FunctionStep &Step, Function &F, FunctionAnalysisManager &FAM);
};

} // namespace ccwrap
