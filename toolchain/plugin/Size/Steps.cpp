#include "Size/Steps.h"
#include "Size/Merge.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Transforms/IPO/ConstantMerge.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"

namespace ccwrap {

static cl::opt<std::string> StepsFile("ccwrap-steps", cl::Hidden);

static cl::opt<bool> Merge("ccwrap-merge", cl::Hidden);

namespace {

class Steps : public Directions {
public:
  explicit Steps(PassBuilder &Builder) : Builder(Builder) {
    auto Read = MemoryBuffer::getFile(StepsFile);
    if (!Read) report_fatal_error("cannot read the steps", false);
    for (StringRef Line : split((*Read)->getBuffer(), '\n')) {
      auto [Name, Rest] = Line.split('\t');
      for (StringRef Step : split(Rest, '\t')) add(Name, Step);
    }
  }

  void run(Function &F, StringRef Kind, FunctionAnalysisManager &Analyses, PreservedAnalyses &Preserved) {
    for (auto &[Key, Passes] : of(F.getName())) {
      if (Key != Kind) continue;
      auto [Entry, IsNew] = Parsed.try_emplace(Passes);
      if (IsNew)
        if (Error Failure = Builder.parsePassPipeline(Entry->second, Passes)) report_fatal_error(std::move(Failure));
      Added = true;
      Preserved.intersect(Entry->second.run(F, Analyses));
      Added = false;
    }
  }

  bool Added = false; // passes of the file's own are running, which `skip` does not mean

private:
  PassBuilder &Builder;
  StringMap<FunctionPassManager> Parsed;
};

struct AddedPasses : PassInfoMixin<AddedPasses> {
  Steps &All;
  StringRef Kind;
  AddedPasses(Steps &All, StringRef Kind) : All(All), Kind(Kind) {}
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &Analyses) {
    PreservedAnalyses Preserved = PreservedAnalyses::all();
    All.run(F, Kind, Analyses, Preserved);
    return Preserved;
  }
};

struct FirstSteps : PassInfoMixin<FirstSteps> {
  Steps &All;
  explicit FirstSteps(Steps &All) : All(All) {}
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    M.getContext().setOptPassGate(All);
    for (GlobalValue &G : M.global_values())
      if (G.hasLinkOnceLinkage() && All.has(G.getName(), "keep"))
        G.setLinkage(GlobalValue::getWeakLinkage(G.hasLinkOnceODRLinkage()));
    for (Function &F : M)
      for (auto &[Key, Text] : All.of(F.getName()))
        if (Key == "add") dress(F, Key, Text);
    return PreservedAnalyses::none();
  }
};

struct LastSteps : PassInfoMixin<LastSteps> {
  Steps &All;
  explicit LastSteps(Steps &All) : All(All) {}
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    for (Function &F : M)
      for (auto &[Key, Text] : All.of(F.getName()))
        if (Key != "add") dress(F, Key, Text);
    return PreservedAnalyses::none();
  }
};

} // namespace

const Directions *addSizeSteps(PassBuilder &Builder) {
  if (StepsFile.empty()) return nullptr;
  Steps &All = *new Steps(Builder); // the code generator uses it after the builder has gone
  Builder.getPassInstrumentationCallbacks()->registerShouldRunOptionalPassCallback([&All](StringRef Pass, Any Unit) {
    StringRef Name;
    if (auto *F = any_cast<const Function *>(&Unit)) Name = (*F)->getName();
    if (auto *L = any_cast<const Loop *>(&Unit)) Name = (*L)->getHeader()->getParent()->getName();
    return All.admits(Name, Pass) || All.Added;
  });
  Builder.registerPipelineStartEPCallback([&All](ModulePassManager &Passes, auto...) {
    Passes.addPass(FirstSteps(All));
    Passes.addPass(createModuleToFunctionPassAdaptor(AddedPasses(All, "before")));
  });
  Builder.registerScalarOptimizerLateEPCallback(
      [&All](FunctionPassManager &Passes, auto...) { Passes.addPass(AddedPasses(All, "within")); });
  Builder.registerOptimizerLastEPCallback([&All](ModulePassManager &Passes, auto...) {
    Passes.addPass(createModuleToFunctionPassAdaptor(AddedPasses(All, "after")));
    Passes.addPass(LastSteps(All));
    if (!Merge) return;
    Passes.addPass(GlobalDCEPass());
    Passes.addPass(ConstantMergePass());
    Passes.addPass(CarefulMerge([&All](Function &F) { return All.has(F.getName(), "distinct"); }));
  });
  return &All;
}

} // namespace ccwrap
