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
  // gcc, which may have built LLVM, spells a template's arguments in its own way.
  if (!Inner.name().starts_with("PassManager<")) return nullptr;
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
  PreservedAnalyses Preserved = runSteered(Step, F, FAM);
  FAM.invalidate(F, Preserved);
  Watchers.runAfterPass<Function>(Step, F, Preserved);
}

void Late::run(Function &F, FunctionAnalysisManager &FAM, Hook Before) {
  for (auto &Step : stepsOf(Passes))
    if (!Before || Before(Step->name())) run(*Step, F, FAM);
  FAM.invalidate(F, PreservedAnalyses::none());
}

PreservedAnalyses Late::runSteered(FunctionStep &Step, Function &F, FunctionAnalysisManager &FAM) {
  struct Steering {
    StringRef Pass, Attribute, Option, Value;
  };
  static const Steering All[] = {{Vectoriser, OneVector, "force-target-max-vector-interleave", "1"},
                                 {Packer, OwnLanes, "slp-copyable-elements", "false"}};
  static std::shared_mutex Options;
  const Steering *Own = find_if(All, [&](const Steering &Each) { return Each.Pass == Step.name(); });
  if (Own == std::end(All)) return Step.run(F, FAM);
  cl::Option *Option = cl::getRegisteredOptions().lookup(Own->Option);
  if (!Option || !F.hasFnAttribute(Own->Attribute)) {
    std::shared_lock Unchanged(Options);
    return Step.run(F, FAM);
  }
  std::unique_lock Alone(Options);
  Option->addOccurrence(0, Own->Option, Own->Value);
  PreservedAnalyses Preserved = Step.run(F, FAM);
  Option->reset();
  return Preserved;
}

} // namespace ccwrap
