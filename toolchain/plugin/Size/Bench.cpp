#include "Size/Bench.h"
#include "Core/Failure.h"
#include "Core/Plan.h"
#include "Session/FrontEnd.h"
#include "Size/Generator.h"
#include "Size/Merge.h"
#include "Size/Repeats.h"
#include "Size/Saves.h"
#include "Size/Scratch.h"
#include "Size/Similar.h"
#include "Size/Tables.h"
#include "Size/Traits.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"

namespace ccwrap {

namespace {

// Runs passes with analyses of its own, which it forgets after each run.
class Runner {
public:
  explicit Runner(TargetMachine &Machine) : Builder(&Machine) {
    Builder.registerModuleAnalyses(MAM), Builder.registerCGSCCAnalyses(CAM);
    Builder.registerFunctionAnalyses(FAM), Builder.registerLoopAnalyses(LAM);
    Builder.crossRegisterProxies(LAM, FAM, CAM, MAM);
  }

  void run(Function &F, StringRef Passes) {
    auto [Entry, IsNew] = Parsed.try_emplace(Passes);
    if (IsNew) check(Builder.parsePassPipeline(Entry->second, Passes));
    Entry->second.run(F, FAM);
    forget();
  }

  void run(Module &M, StringRef Passes) {
    ModulePassManager All;
    if (!Passes.empty()) check(Builder.parsePassPipeline(All, Passes));
    All.run(M, MAM);
    forget();
  }

  void forget() { LAM.clear(), FAM.clear(), CAM.clear(), MAM.clear(); }

  LoopAnalysisManager LAM;
  FunctionAnalysisManager FAM;
  CGSCCAnalysisManager CAM;
  ModuleAnalysisManager MAM;

private:
  PassBuilder Builder;
  StringMap<FunctionPassManager> Parsed;

  static void check(Error Failure) {
    if (Failure) giveUp(toString(std::move(Failure)));
  }
};

class Bench {
public:
  Bench(Module &M, TargetMachine &Own, Directions &Kept) : M(M), Kept(Kept), Code(Own), Passes(Code.machine()) {}

  std::string answer(const json::Object &Order) {
    std::string Verb = text(Order, "order");
    if (Verb == "whole") return whole(text(Order, "passes"));
    if (Verb == "try") return tryOut(list(Order, "changes"));
    if (Verb == "survey") return formatv("{0}", survey(Order)).str();
    if (Verb == "narrow") return std::to_string(narrowTables(M));
    if (Verb == "keep") return formatv("{0}", keep(list(Order, "changes"))).str();
    if (Verb == "merge") return formatv("{0}", merge()).str();
    if (Verb == "saves") return shareSaves(list(Order, "functions")), "";
    if (Verb == "repeats")
      return for_each(list(Order, "functions"), [&](auto &Name) { markForRepeats(named(Name)); }), "";
    if (Verb != "outline") giveUp("there is no order " + Verb);
    if (cl::Option *Own = cl::getRegisteredOptions().lookup("enable-machine-outliner"); !Own->getNumOccurrences())
      Own->addOccurrence(0, Own->ArgStr, "always");
    return "";
  }

private:
  Module &M;
  Directions &Kept;
  Generator Code;
  Runner Passes;

  Function &named(const json::Value &Name) {
    Function *Found = M.getFunction(*Name.getAsString());
    if (!Found || Found->isDeclaration()) giveUp("there is no function " + *Name.getAsString());
    return *Found;
  }

  // A plain copy would lose the order of each value's uses, on which the code depends.
  std::string whole(StringRef Rest) {
    LLVMContext Apart;
    std::string Bytes = bitcodeOf(M, true);
    std::unique_ptr<Module> Copy = cantFail(parseBitcodeFile(MemoryBufferRef(Bytes, M.getModuleIdentifier()), Apart));
    Passes.run(*Copy, Rest);
    return Code.generate(*Copy, Kept, true);
  }

  static SmallVector<CallBase *> callsIn(Function &F) {
    SmallVector<CallBase *> Found;
    for (Instruction &I : instructions(F))
      if (isa<CallBase>(I) && !isa<IntrinsicInst>(I)) Found.push_back(cast<CallBase>(&I));
    return Found;
  }

  // With -mno-outline, the user has said that no code may be moved into a function of the compiler's making.
  static bool mayOutline(Function &F) {
    return !F.hasFnAttribute("nooutline") &&
           !cl::getRegisteredOptions().lookup("enable-machine-outliner")->getNumOccurrences();
  }

  // How many calls of it there are, if it would be gone without them.
  static unsigned onlyCalls(Function &F) {
    F.removeDeadConstantUsers();
    return F.hasLocalLinkage() && !F.hasComdat() &&
                   all_of(F.uses(),
                          [](Use &Each) {
                            return isa<CallBase>(Each.getUser()) && cast<CallBase>(Each.getUser())->isCallee(&Each);
                          })
               ? F.getNumUses()
               : 0;
  }

  // LLVM's estimate of what inlining adds, in fifths of an instruction, if it is allowed.
  std::optional<int> inliningCost(CallBase &Call) {
    Function &Callee = *Call.getCalledFunction();
    // The dynamic linker may put another function in its place.
    if (&Callee == Call.getFunction() || !(Callee.isDSOLocal() || Callee.hasLinkOnceODRLinkage())) return {};
    FunctionAnalysisManager &FAM = Passes.FAM;
    auto &Target = FAM.getResult<TargetIRAnalysis>(Callee);
    auto Library = [&](Function &F) -> const TargetLibraryInfo & { return FAM.getResult<TargetLibraryAnalysis>(F); };
    auto Assumed = [&](Function &F) -> AssumptionCache & { return FAM.getResult<AssumptionAnalysis>(F); };
    if (getAttributeBasedInliningDecision(Call, &Callee, Target, Library) || !isInlineViable(Callee).isSuccess())
      return {};
    if (Callee.hasPersonalityFn() && Call.getFunction()->hasPersonalityFn() &&
        Callee.getPersonalityFn() != Call.getFunction()->getPersonalityFn())
      return {};
    return getInliningCostEstimate(Call, Target, Assumed);
  }

  // A call is listed if its callee has at most `small` instructions, or would be gone without at most `few` calls.
  json::Value survey(const json::Object &Order) {
    json::Object Functions;
    DenseMap<Function *, bool> IsWanted; // as a callee, for each function that is free
    for (Function &F : M) {
      if (F.isDeclarationForLinker() || !json::isUTF8(F.getName()) || F.getName().starts_with("\1")) continue;
      StringRef Frozen = whyFrozen(F), Pinned = whyPinned(F);
      unsigned Calls = onlyCalls(F);
      Functions[F.getName()] = json::Object{{"frozen", Frozen},
                                            {"pinned", Pinned},
                                            {"chooses", chooses(F)},
                                            {"smallest", F.hasMinSize()},
                                            {"unwinds", F.needsUnwindTableEntry()},
                                            {"may_share_saves", mayShareSaves(F)},
                                            {"may_share_repeats", mayShareRepeats(F)},
                                            {"is_final", F.isDSOLocal() && !F.isInterposable()},
                                            {"only_calls", Calls},
                                            {"may_outline", mayOutline(F)},
                                            {"shape", shapeOf(F)},
                                            {"calls", json::Array()}};
      if (Frozen.empty() && Pinned.empty())
        IsWanted[&F] = F.getInstructionCount() <= number(Order, "small") || (Calls && Calls <= number(Order, "few"));
    }
    for (Function &F : M) {
      if (!IsWanted.count(&F)) continue;
      json::Array &Own = *Functions.getObject(F.getName())->getArray("calls");
      for (auto [Number, Call] : enumerate(callsIn(F)))
        if (IsWanted.lookup(Call->getCalledFunction()))
          if (std::optional<int> Cost = inliningCost(*Call))
            Own.push_back(json::Array{Number, Call->getCalledFunction()->getName(), *Cost});
    }
    Passes.forget();
    return json::Object{{"functions", std::move(Functions)}, {"similar", similarFunctions(M)}};
  }

  // The frame is laid out from the first variable down.
  static void sortSlots(Function &F) {
    SmallVector<AllocaInst *> Slots;
    for (Instruction &I : F.getEntryBlock())
      if (auto *Slot = dyn_cast<AllocaInst>(&I); Slot && Slot->isStaticAlloca()) Slots.push_back(Slot);
    auto Size = [](AllocaInst *Slot) { return Slot->getAllocationSize(Slot->getDataLayout())->getKnownMinValue(); };
    stable_sort(Slots, [&](AllocaInst *A, AllocaInst *B) { return Size(A) < Size(B); });
    for (AllocaInst *Slot : Slots)
      if (Slot != &F.front().front()) Slot->moveBefore(F.front(), F.front().begin());
  }

  // Returns whether it makes no choice that it did not. A callee is taken from the function's own module.
  bool alter(Function &F, const json::Object &Change, Directions &Steps) {
    SmallVector<CallBase *> Calls = callsIn(F);
    for (auto &Number : list(Change, "inline")) {
      InlineFunctionInfo Info;
      if (!InlineFunction(*Calls[*Number.getAsInteger()], Info, true).isSuccess()) return false;
    }
    // What a constant argument does away with must not hide what other passes add.
    if (!list(Change, "inline").empty())
      Passes.run(F, "sroa<preserve-cfg>,sccp,instsimplify"), removeUnreachableBlocks(F);
    Decisions Before(F);
    for (auto &Step : list(Change, "steps")) {
      auto [Kind, Text] = Step.getAsString()->split('=');
      if (Kind == "after") Passes.run(F, Text);
      if (Kind == "blocks") shareBlocks(F);
      if (Kind == "slots") sortSlots(F);
      if (Kind == "skip" || Kind == "set") Steps.add(F.getName(), *Step.getAsString());
      dress(F, Kind, Text);
    }
    if (verifyFunction(F, &errs())) giveUp("a change has broken " + F.getName());
    return Decisions(F).within(Before);
  }

  std::string tryOut(const json::Array &Changes) {
    Scratch Trials(M);
    Directions Steps(Kept);
    for (auto [Number, Each] : enumerate(Changes)) {
      const json::Object &Change = *Each.getAsObject();
      std::string Name = "ccwrap." + std::to_string(Number);
      SmallVector<Function *> Copies;
      for (auto &Own : list(Change, "functions")) {
        Copies.push_back(&Trials.copy(named(Own), Name + "." + std::to_string(Copies.size())));
        Steps.copy(named(Own).getName(), Copies.back()->getName());
      }
      SmallVector<CallBase *> Calls = callsIn(named(list(Change, "functions").front()));
      for (auto &At : list(Change, "inline")) Trials.lend(*Calls[*At.getAsInteger()]->getCalledFunction());
      Function &Changed = Copies.size() > 1 ? shareBody(Copies, Name) : *Copies.front();
      if (!alter(Changed, Change, Steps)) Changed.deleteBody();
    }
    return Code.generate(Trials.finish(), Steps, false);
  }

  // An inline function that clang's object defines stays defined, even if no call of it is left.
  void holdDefinitions() {
    Passes.run(M, "globaldce");
    for (GlobalValue &G : M.global_values())
      if (G.hasLinkOnceLinkage()) G.setLinkage(GlobalValue::getWeakLinkage(G.hasLinkOnceODRLinkage()));
  }

  json::Value keep(const json::Array &Changes) {
    json::Array Unfit;
    holdDefinitions();
    M.getContext().setOptPassGate(Kept);
    for (auto &Each : Changes) {
      const json::Object &Change = *Each.getAsObject();
      auto Own = to_vector(map_range(list(Change, "functions"), [&](auto &Name) { return &named(Name); }));
      Function &Changed = Own.size() > 1 ? shareBody(Own, text(Change, "shared")) : *Own.front();
      if (!alter(Changed, Change, Kept)) Unfit.push_back(Changed.getName().str());
    }
    Passes.run(M, "globaldce");
    return Unfit;
  }

  json::Value merge() {
    holdDefinitions();
    Passes.run(M, "constmerge");
    std::vector<std::pair<std::string, WeakVH>> Bodies;
    for (Function &F : M)
      if (!F.isDeclaration() && json::isUTF8(F.getName())) Bodies.emplace_back(F.getName(), &F.getEntryBlock());
    CarefulMerge(needsOwnBody).run(M, Passes.MAM);
    Passes.forget();
    json::Array Changed;
    for (auto &[Name, Entry] : Bodies)
      if (!Entry || cast<BasicBlock>(Entry)->getParent()->getName() != Name) Changed.push_back(Name);
    return Changed;
  }

  void shareSaves(const json::Array &Names) {
    addSaveRoutines(named(Names.front()));
    for (auto &Name : Names) dress(named(Name), "feature", "+save-restore");
  }
};

} // namespace

void serveBench(Module &M, PassBuilder &Builder, const Directions *Given, Channel &Line) {
  auto &Kept = *(Given ? new Directions(*Given) : new Directions); // the code generator uses it later
  Bench Own(M, *Builder.TM, Kept);
  for (json::Object Order; text(Order = Line.receive(), "order") != "go";) Line.send(Own.answer(Order));
}

} // namespace ccwrap
