#include "Core/LatePasses.h"
#include "llvm/IR/PassInstrumentation.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Transforms/Vectorize/LoopVectorize.h"
#include <mutex>
#include <shared_mutex>

namespace ccwrap {

FunctionPassManager *passesOf(detail::PassConcept<Module, ModuleAnalysisManager> &Step) {
  if (Step.name() != ModuleToFunctionPassAdaptor::name()) return nullptr;
  using Adaptor = detail::PassModel<Module, ModuleToFunctionPassAdaptor, ModuleAnalysisManager>;
  FunctionStep &Inner = *static_cast<Adaptor &>(Step).Pass.Pass;
  if (Inner.name() != FunctionPassManager::name()) return nullptr;
  return &static_cast<detail::PassModel<Function, FunctionPassManager, FunctionAnalysisManager> &>(Inner).Pass;
}

FunctionStep *Late::find(FunctionPassManager &Passes, StringRef Name) {
  auto Found = find_if(stepsOf(Passes), [&](auto &Step) { return Step->name() == Name; });
  return Found == stepsOf(Passes).end() ? nullptr : Found->get();
}

bool Late::vectorises() {
  using Model = detail::PassModel<Function, LoopVectorizePass, FunctionAnalysisManager>;
  FunctionStep *Step = find(Vectoriser);
  return !Step || !static_cast<Model *>(Step)->Pass.VectorizeOnlyWhenForced;
}

void Late::run(FunctionStep &Step, Function &F, FunctionAnalysisManager &FAM) {
  PassInstrumentation Watchers = FAM.getResult<PassInstrumentationAnalysis>(F);
  if (!Watchers.runBeforePass<Function>(Step, F)) return;
  PreservedAnalyses Preserved = Step.name() == Vectoriser ? vectorise(Step, F, FAM) : Step.run(F, FAM);
  FAM.invalidate(F, Preserved);
  Watchers.runAfterPass<Function>(Step, F, Preserved);
}

void Late::run(Function &F, FunctionAnalysisManager &FAM, Hook Before) {
  for (auto &Step : stepsOf(Passes))
    if (!Before || Before(Step->name())) run(*Step, F, FAM);
  FAM.invalidate(F, PreservedAnalyses::none());
}

PreservedAnalyses Late::vectorise(FunctionStep &Step, Function &F, FunctionAnalysisManager &FAM) {
  static std::shared_mutex Options;
  cl::Option *Limit = cl::getRegisteredOptions().lookup("force-target-max-vector-interleave");
  if (!Limit || !F.hasFnAttribute(OneVector)) {
    std::shared_lock Unchanged(Options);
    return Step.run(F, FAM);
  }
  std::unique_lock Alone(Options);
  Limit->addOccurrence(0, Limit->ArgStr, "1");
  PreservedAnalyses Preserved = Step.run(F, FAM);
  Limit->reset();
  return Preserved;
}

} // namespace ccwrap
