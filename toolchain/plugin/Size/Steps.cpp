#include "Size/Steps.h"
#include "Compat.h"
#include "Size/Merge.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/MDBuilder.h"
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

class Steps : public PassGate {
public:
  using List = SmallVector<std::pair<StringRef, StringRef>, 0>;

  explicit Steps(PassBuilder &Builder) : Builder(Builder) {
    auto Read = MemoryBuffer::getFile(StepsFile);
    if (!Read) report_fatal_error("cannot read the steps", false);
    Text = std::move(*Read);
    for (StringRef Line : split(Text->getBuffer(), '\n')) {
      auto [Name, Rest] = Line.split('\t');
      for (StringRef Step : split(Rest, '\t')) ByName[Name].push_back(Step.split('='));
    }
  }

  const List &of(StringRef Name) const {
    auto Found = ByName.find(GlobalValue::dropLLVMManglingEscape(Name));
    return Found == ByName.end() ? None : Found->second;
  }

  // Says that a pass is about to work on this function, or on no single one. Returns whether it may.
  bool admits(StringRef Function, StringRef Pass) const {
    enter(of(Function));
    return !is_contained(*Current, std::pair(StringRef("skip"), Pass));
  }

  void run(Function &F, StringRef Kind, FunctionAnalysisManager &Analyses, PreservedAnalyses &Preserved) {
    for (auto [Key, Passes] : of(F.getName())) {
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

  // The code generator asks. It finishes one function before the next, and does not name a loop's function.
  bool mayRun(StringRef Pass, StringRef Unit) const override {
    if (Unit.consume_front("function ("))
      Generating = Unit.drop_back().str();
    else if (!Unit.starts_with("loop"))
      Generating.clear();
    return admits(Generating, Pass);
  }

private:
  void enter(const List &Next) const {
    if (Current == &Next) return;
    for (cl::Option *Option : Changed) Option->reset();
    Changed.clear();
    Current = &Next;
    for (auto [Key, Setting] : Next) {
      if (Key != "set") continue;
      auto [Name, Value] = Setting.split('=');
      cl::Option *Option = cl::getRegisteredOptions().lookup(Name);
      if (!Option || Option->getNumOccurrences()) continue; // this LLVM lacks it, or the command has set it
      if (Option->addOccurrence(0, Name, Value)) report_fatal_error("a step has a bad value", false);
      Changed.push_back(Option);
    }
  }

  PassBuilder &Builder;
  std::unique_ptr<MemoryBuffer> Text;
  StringMap<List> ByName;
  StringMap<FunctionPassManager> Parsed;
  const List None;
  mutable const List *Current = &None;
  mutable SmallVector<cl::Option *> Changed;
  mutable std::string Generating;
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
      if (G.hasLinkOnceLinkage() && is_contained(All.of(G.getName()), std::pair(StringRef("keep"), StringRef())))
        G.setLinkage(GlobalValue::getWeakLinkage(G.hasLinkOnceODRLinkage()));
    for (Function &F : M)
      for (auto [Key, Text] : All.of(F.getName())) {
        auto [Name, Value] = Text.split('=');
        if (Key == "add" && Value.empty()) F.addFnAttr(Attribute::getAttrKindFromName(Name));
        if (Key == "add" && !Value.empty() && !F.hasFnAttribute(Name)) F.addFnAttr("ccwrap-added", Name);
        if (Key == "add" && !Value.empty()) F.addFnAttr(Name, Value);
      }
    return PreservedAnalyses::none();
  }
};

struct LastSteps : PassInfoMixin<LastSteps> {
  Steps &All;
  explicit LastSteps(Steps &All) : All(All) {}
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    for (Function &F : M)
      for (auto [Key, Text] : All.of(F.getName())) {
        if (Key == "remove") F.removeFnAttr(Attribute::getAttrKindFromName(Text));
        if (unsigned Odds; Key == "odds" && !F.isDeclaration() && to_integer(Text, Odds)) weigh(F, Odds);
      }
    return PreservedAnalyses::none();
  }

  static void weigh(Function &F, unsigned Odds) {
    DominatorTree Tree(F);
    LoopInfo Loops(Tree);
    for (BasicBlock &Block : F) {
      auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
      if (!Branch || !Branch->isConditional()) continue;
      Loop *Around = Loops.getLoopFor(&Block);
      auto Weight = [&](unsigned Side) { return Around && !Around->contains(Branch->getSuccessor(Side)) ? Odds : 1; };
      Branch->setMetadata(LLVMContext::MD_prof, MDBuilder(F.getContext()).createBranchWeights(Weight(0), Weight(1)));
    }
  }
};

} // namespace

void addSizeSteps(PassBuilder &Builder) {
  if (StepsFile.empty()) return;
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
    Passes.addPass(CarefulMerge([&All](Function &F) {
      return is_contained(All.of(F.getName()), std::pair(StringRef("distinct"), StringRef()));
    }));
  });
}

} // namespace ccwrap
