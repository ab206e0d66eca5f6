// The function passes that clang runs after inlining, from vectorising on. They are taken out of its pipeline, so that
// the very same objects can finish the real functions and the copies.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Vectorize/LoopVectorize.h"
#include <mutex>
#include <shared_mutex>

namespace ccwrap {
using namespace llvm;

using FunctionStep = detail::PassConcept<Function, FunctionAnalysisManager>;

// LLVM offers no way to look into a pipeline, and full LTO has no extension point between inlining and vectorising.
// The plugin is built with -fno-access-control for these two, and for `Late::vectorises`.
template <class Manager> auto &stepsOf(Manager &Passes) { return Passes.Passes; }

inline FunctionPassManager *passesOf(detail::PassConcept<Module, ModuleAnalysisManager> &Step) {
  if (Step.name() != ModuleToFunctionPassAdaptor::name()) return nullptr;
  using Adaptor = detail::PassModel<Module, ModuleToFunctionPassAdaptor, ModuleAnalysisManager>;
  FunctionStep &Inner = *static_cast<Adaptor &>(Step).Pass.Pass;
  if (Inner.name() != FunctionPassManager::name()) return nullptr;
  return &static_cast<detail::PassModel<Function, FunctionPassManager, FunctionAnalysisManager> &>(Inner).Pass;
}

inline constexpr StringRef Vectoriser = "LoopVectorizePass", Packer = "SLPVectorizerPass", Unroller = "LoopUnrollPass";

inline constexpr StringRef MostVectors = "ccwrap.most-vectors";

class Late {
public:
  // Is called before each pass, with its name. False skips the pass.
  using Hook = function_ref<bool(StringRef)>;

  explicit Late(FunctionPassManager &&Own) : Passes(std::move(Own)) {}

  static FunctionStep *find(FunctionPassManager &Passes, StringRef Name) {
    auto Found = find_if(stepsOf(Passes), [&](auto &Step) { return Step->name() == Name; });
    return Found == stepsOf(Passes).end() ? nullptr : Found->get();
  }
  FunctionStep *find(StringRef Name) { return find(Passes, Name); }

  bool vectorises() {
    using Model = detail::PassModel<Function, LoopVectorizePass, FunctionAnalysisManager>;
    return !static_cast<Model *>(find(Vectoriser))->Pass.VectorizeOnlyWhenForced;
  }

  static void run(FunctionStep &Step, Function &F, FunctionAnalysisManager &FAM) {
    PassInstrumentation Watchers = FAM.getResult<PassInstrumentationAnalysis>(F);
    if (!Watchers.runBeforePass<Function>(Step, F)) return;
    PreservedAnalyses Preserved = Step.name() == Vectoriser ? vectorise(Step, F, FAM) : Step.run(F, FAM);
    FAM.invalidate(F, Preserved);
    Watchers.runAfterPass<Function>(Step, F, Preserved);
  }

  void run(Function &F, FunctionAnalysisManager &FAM, Hook Before = nullptr) {
    for (auto &Step : stepsOf(Passes))
      if (!Before || Before(Step->name())) run(*Step, F, FAM);
    FAM.invalidate(F, PreservedAnalyses::none());
  }

private:
  FunctionPassManager Passes;

  // A function may limit how many vectors an iteration handles. LLVM takes that only as a global option, and a linker
  // has threads.
  static PreservedAnalyses vectorise(FunctionStep &Step, Function &F, FunctionAnalysisManager &FAM) {
    static std::shared_mutex Options;
    cl::Option *Limit = cl::getRegisteredOptions().lookup("force-target-max-vector-interleave");
    if (!Limit || !F.hasFnAttribute(MostVectors)) {
      std::shared_lock Unchanged(Options);
      return Step.run(F, FAM);
    }
    std::unique_lock Alone(Options);
    Limit->addOccurrence(0, Limit->ArgStr, F.getFnAttribute(MostVectors).getValueAsString());
    PreservedAnalyses Preserved = Step.run(F, FAM);
    Limit->reset();
    return Preserved;
  }
};

} // namespace ccwrap
