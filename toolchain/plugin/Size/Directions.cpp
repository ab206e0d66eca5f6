#include "Size/Directions.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Support/CommandLine.h"

namespace ccwrap {

static thread_local const Directions::List *Followed = nullptr;
static thread_local std::vector<cl::Option *> SetOptions;

void Directions::add(StringRef Function, StringRef Step) {
  auto [Kind, Text] = Step.split('=');
  ByName[GlobalValue::dropLLVMManglingEscape(Function)].emplace_back(Kind, Text);
}

const Directions::List &Directions::of(StringRef Function) const {
  static const List None;
  auto Found = ByName.find(GlobalValue::dropLLVMManglingEscape(Function));
  return Found == ByName.end() ? None : Found->second;
}

static bool hasStep(const Directions::List &Steps, StringRef Kind, StringRef Text) {
  return any_of(Steps, [&](auto &Each) { return Text == Each.second && Kind == Each.first; });
}

bool Directions::has(StringRef Function, StringRef Kind, StringRef Text) const {
  return hasStep(of(Function), Kind, Text);
}

void Directions::leave() {
  for (cl::Option *Option : SetOptions) Option->reset();
  SetOptions.clear();
  Followed = nullptr;
}

bool Directions::admits(StringRef Function, StringRef Pass) const {
  const List &Next = of(Function);
  if (Followed != &Next) {
    leave();
    Followed = &Next;
    for (auto &[Kind, Setting] : Next) {
      if (Kind != "set") continue;
      auto [Name, Value] = StringRef(Setting).split('=');
      cl::Option *Option = cl::getRegisteredOptions().lookup(Name);
      if (!Option || Option->getNumOccurrences()) continue; // this LLVM lacks it, or the command has set it
      if (Option->addOccurrence(0, Name, Value)) report_fatal_error("a step has a bad value", false);
      SetOptions.push_back(Option);
    }
  }
  return !hasStep(Next, "skip", Pass);
}

bool Directions::mayRun(StringRef Pass, StringRef Unit) const {
  if (Unit.consume_front("function ("))
    Generating = Unit.drop_back().str();
  else if (!Unit.starts_with("loop"))
    Generating.clear();
  return admits(Generating, Pass);
}

static void weighBranches(Function &F, unsigned Odds) {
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

void dress(Function &F, StringRef Kind, StringRef Text) {
  auto [Name, Value] = Text.split('=');
  if (Kind == "add" && Value.empty()) F.addFnAttr(Attribute::getAttrKindFromName(Name));
  if (Kind == "add" && !Value.empty() && !F.hasFnAttribute(Name)) F.addFnAttr("ccwrap-added", Name);
  if (Kind == "add" && !Value.empty()) F.addFnAttr(Name, Value);
  if (Kind == "remove") F.removeFnAttr(Attribute::getAttrKindFromName(Text));
  if (Kind == "feature")
    F.addFnAttr("target-features", (F.getFnAttribute("target-features").getValueAsString() + "," + Text).str());
  if (unsigned Odds; Kind == "odds" && !F.isDeclaration() && to_integer(Text, Odds)) weighBranches(F, Odds);
}

} // namespace ccwrap
