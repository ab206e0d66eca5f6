#include "Session/Session.h"
#include "Core/Failure.h"
#include "Core/LatePasses.h"
#include "Core/Plan.h"
#include "Pipeline/Subjects.h"
#include "Pipeline/Workshop.h"
#include "Profile/Counting.h"
#include "Profile/Guidance.h"
#include "Profile/Sites.h"
#include "Session/Channel.h"
#include "Session/FrontEnd.h"
#include "Session/Outline.h"
#include "Size/Bench.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/Analysis/ProfileSummaryInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/raw_ostream.h"
#include <unistd.h>

namespace ccwrap {

namespace {

class Session {
public:
  Session(PassBuilder &Builder, const Directions *Given) : Builder(Builder), Given(Given) {}

  void start(Module &M) {
    hideOurOptions(M);
    if (Line.isLive()) errs() << StringRef("\0ccwrap\0", 8); // parts the front end's messages from the back end's
    Line.send(formatv("start {0} {1} {2:d} {3}", getpid(), digestOf(M), mayWarn(M), whyUncached(M)).str());
    for (std::string Verb; (Verb = text(Line.receive(), "order")) != "go";) {
      if ((IsSkipped = Verb == "skip")) return empty(M);
      Line.send(printed(M));
    }
  }

  void inlined(Module &M, Workshop Shop) {
    if (IsSkipped) return;
    Subjects Held(M, Shop);
    unsigned Functions = count_if(M, [](Function &F) { return !F.isDeclaration(); });
    unsigned ForSize = count_if(M, [](Function &F) { return !F.isDeclaration() && F.hasOptSize(); });
    Line.send(formatv("inlined {0} {1} {2:d} {3}", getpid(), Functions, any_of(M, isBusy), ForSize).str() + '\0' +
              M.getSourceFileName() + '\0' + M.getModuleIdentifier());
    json::Object Order;
    while (!is_contained({"go", "again"}, text(Order = Line.receive(), "order")))
      Line.send(answer(Order, M, Shop, Held));
    SpeaksAgain = text(Order, "order") == "again";
    profile::dropWithheld(M);
    Held.hold();
    profile::noteEntries(M);
  }

  // Returns whether it has spoken.
  bool finished(Module &M) {
    Directions::leave(); // a linker's thread goes from one module to the next
    if (!SpeaksAgain) return false;
    Triple Own = tripleOf(M);
    bool IsReadable = Own.isOSBinFormatELF() || Own.isOSBinFormatWasm();
    Line.send(formatv("finished {0} {1}", getpid(), IsReadable ? Own.getArchName() : "unknown").str());
    serveBench(M, Builder, Given, Line);
    return true;
  }

  PassBuilder &Builder;

private:
  const Directions *Given;
  Channel Line;
  bool IsSkipped = false, SpeaksAgain = false;

  // A module of a few straight lines, as a build's probes are, is not worth starting the planner for.
  static bool isBusy(Function &F) {
    SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
    if (!F.isDeclaration()) FindFunctionBackedges(F, BackEdges);
    return !BackEdges.empty() || F.getInstructionCount() >= 16;
  }

  static std::string printed(const Module &M) { return formatv("{0}", M).str(); }

  static std::string keysOf(Module &M) {
    std::string Keys;
    for (Function &F : make_filter_range(M, profile::isCountable)) Keys += profile::keyOf(F) + ' ';
    return Keys;
  }

  static std::string answer(const json::Object &Order, Module &M, Workshop &Shop, Subjects &Held) {
    std::string Verb = text(Order, "order");
    if (Verb == "outline") return outlineOf(M);
    if (Verb == "text") return printed(M);
    if (Verb == "bitcode") return bitcodeOf(M, true);
    if (Verb == "keys") return keysOf(M);
    if (Verb == "profile") return profile::guide(M, Order, Shop.Builder, Shop.Passes, Shop.FAM);
    if (Verb == "count")
      return formatv("{0}", json::Value(profile::addCounters(M, text(Order, "file"), Shop.FAM))).str();
    if (Verb == "hold")
      return profile::dropWithheld(M), Held.hold(list(Order, "functions"), flag(Order, "remarks")), "";
    if (Verb == "apply") return formatv("{0}", json::Value(Held.apply(Order))).str();
    if (Verb != "survey" && Verb != "price" && Verb != "attempt") giveUp("there is no order " + Verb);
    json::Array Answers;
    for (auto &Each : list(Order, "functions"))
      Answers.push_back((Held.*(Verb == "survey"  ? &Subjects::survey
                                : Verb == "price" ? &Subjects::price
                                                  : &Subjects::attempt))(*Each.getAsObject()));
    return formatv("{0}", json::Value(std::move(Answers))).str();
  }
};

struct StartPass : PassInfoMixin<StartPass> {
  std::shared_ptr<Session> Talk;
  explicit StartPass(std::shared_ptr<Session> Talk) : Talk(Talk) {}
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    size_t Before = M.size() + M.global_size();
    Talk->start(M);
    return M.size() + M.global_size() == Before ? PreservedAnalyses::all() : PreservedAnalyses::none();
  }
};

// Stands in the place of clang's last function passes, and runs them.
struct InlinedPass : PassInfoMixin<InlinedPass> {
  std::shared_ptr<Session> Talk;
  Late Passes;
  InlinedPass(std::shared_ptr<Session> Talk, Late Passes) : Talk(Talk), Passes(std::move(Passes)) {}
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    Talk->inlined(M, {Talk->Builder, Passes, MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager()});
    return PreservedAnalyses::none();
  }
};

struct FinishedPass : PassInfoMixin<FinishedPass> {
  std::shared_ptr<Session> Talk;
  explicit FinishedPass(std::shared_ptr<Session> Talk) : Talk(Talk) {}
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    return Talk->finished(M) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

} // namespace

void joinPipeline(PassBuilder &Builder, const Directions *Given) {
  if (!Channel::address()) return;
  auto Talk = std::make_shared<Session>(Builder, Given);
  bool Resumes = getenv("CCWRAP_RESUME");
  auto Whole = std::make_shared<ModulePassManager *>(); // to which the last part is still to be added
  auto TakeOver = [=](ModulePassManager &Pipeline, auto...) {
    auto &Steps = stepsOf(Pipeline);
    auto Own = find_if(Steps, [](auto &Step) { return passesOf(*Step) && Late::find(*passesOf(*Step), Vectoriser); });
    if (Own == Steps.end()) return;
    ModulePassManager Ours;
    Ours.addPass(InlinedPass(Talk, Late(std::move(*passesOf(**Own)))));
    *Own = std::move(stepsOf(Ours).front());
    if (!Resumes) return Pipeline.addPass(FinishedPass(Talk));
    stepsOf(**Whole).clear();
    ModulePassManager Analyses;
    Analyses.addPass(RequireAnalysisPass<ProfileSummaryAnalysis, Module>());
    Analyses.addPass(RequireAnalysisPass<GlobalsAA, Module>());
    for (auto &Step : make_range(Own, Steps.end())) stepsOf(Analyses).push_back(std::move(Step));
    Steps = std::move(stepsOf(Analyses));
  };
  Builder.registerOptimizerLastEPCallback(TakeOver);
  Builder.registerFullLinkTimeOptimizationLastEPCallback(TakeOver);
  Builder.registerPipelineStartEPCallback([=](ModulePassManager &Pipeline, auto...) {
    *Whole = &Pipeline;
    if (!Resumes) Pipeline.addPass(StartPass(Talk));
  });
}

} // namespace ccwrap
