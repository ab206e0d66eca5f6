#include "Pipeline/Workshop.h"
#include "Core/Failure.h"
#include "Core/Loops.h"
#include "Exact/Choices.h"
#include "Exact/Conversions.h"
#include "Exact/Delicate.h"
#include "Exact/FastMath.h"
#include "Exact/IdleLanes.h"
#include "Exact/Modes.h"
#include "Exact/Numbers.h"
#include "Exact/Pins.h"
#include "Exact/Wraps.h"
#include "Hints/Hints.h"
#include "Wide/Trips.h"
#include "Wide/Wide.h"
#include "Worth/Unaided.h"
#include "Worth/Work.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/StructuralHash.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/raw_ostream.h"

namespace ccwrap {

Refusal Workshop::survey(Function &F, const Part &Asked) {
  return analyse(*transformationFor(Asked.Key), F, Asked, Plan()).refusal();
}

Copy Workshop::build(const Copy &Source, Plan &P, bool Wide, bool IsNeeded, Declined &Left) {
  for (bool Hides = false; IsNeeded || any_of(P, rewrites);) {
    Copy Code = Source.again();
    if (Hides) hideNumbers(*Code);
    Code.optimise([&] { transform(Code, P, Wide, IsNeeded, Left); });
    if (declineScalar(*Code, Source, P, Wide, Left)) continue;
    bool IsRewritten = any_of(P, rewrites);
    if (!IsNeeded && !IsRewritten) break;
    if (needsOneOrder(*Code, P) || !Numbers(*Source).areRoundedIn(*Code)) return Code;
    if (!std::exchange(Hides, true)) continue;
    auto Last = find_if(reverse(P), rewrites);
    if (Last == P.rend()) return Wide ? Copy() : std::move(Code); // a padded array's user must be replaced
    Left.add(*Last, WouldRound);
    P.erase(std::next(Last).base());
  }
  return {};
}

bool Workshop::declineScalar(Function &Built, const Copy &Source, Plan &P, bool Wide, Declined &Left) {
  FunctionStep *Step = Passes.find(Vectoriser);
  auto IsScalar = [&](const Part &Asked) { return !Asked.Loops.empty() && endsScalar(Built, Asked); };
  if (!Step || Built.hasFnAttribute(AnyWork) || none_of(P, IsScalar)) return false;
  Copy Unaided = Source.again();
  if (Wide) Unaided->addFnAttr(Built.getFnAttribute("target-features"));
  Unaided.optimise([&] { keepWrapsScalar(*Unaided), Late::run(*Step, *Unaided, FAM); });
  auto Loser = find_if(P, [&](const Part &Asked) { return IsScalar(Asked) && runsInVectors(*Unaided, Asked); });
  if (Loser == P.end()) return false;
  Left.add(*Loser, LosesVectors);
  P.erase(Loser);
  return true;
}

void Workshop::place(Function &F, Plan &P, Declined &Left) {
  FAM.clear(F, F.getName());
  run(Stage::Placing, F, nullptr, P, Left);
}

Verdict Workshop::analyse(const Transformation &How, Function &F, const Part &Asked, const Plan &P) {
  if (!all_of(Asked.Loops, [&](int Name) { return headerNamed(F, Name); })) return "the loop is gone";
  FAM.invalidate(F, PreservedAnalyses::none());
  [[maybe_unused]] auto Before = StructuralHash(F);
  Verdict Found = How.Analyse({F, Asked, P, FAM, Builder, Passes.vectorises(), Passes.find(Packer)});
  assert(StructuralHash(F) == Before && "an analysis changes nothing");
  return Found;
}

bool Workshop::run(Stage When, Function &Start, Copy *Owner, Plan &P, Declined &Left) {
  Function *F = &Start;
  bool IsChanged = false;
  for (const Transformation &How : transformations())
    for (auto Asked = P.begin(); How.When == When && Asked != P.end();) {
      if (Asked->Key != How.Key) {
        ++Asked;
        continue;
      }
      Verdict Found = analyse(How, *F, *Asked, P);
      if (Refusal Why = Found.refusal()) {
        Left.add(*Asked, Why);
        Asked = P.erase(Asked);
        continue;
      }
      if (Copy Later = Found.emit()) {
        assert(Owner && "only a copy can give way to a draft");
        F = &*Later;
        Owner->become(std::move(Later));
      }
      if (When == Stage::Reshaping && !Asked->Loops.empty()) claimNewLoops(*F, *Asked);
      assert((When < Stage::Reshaping || When > Stage::Packing || !verifyFunction(*F, &errs())) &&
             "emission cannot fail");
      FAM.invalidate(*F, PreservedAnalyses::none());
      IsChanged = true, ++Asked;
    }
  return IsChanged;
}

void Workshop::transform(Copy &Code, Plan &P, bool Wide, bool IsNeeded, Declined &Left) {
  auto Run = [&](Stage When) { return run(When, *Code, &Code, P, Left); };
  if (any_of(instructions(*Code), signals)) Code->addFnAttr(OwnLanes);
  if (Wide) Run(Stage::Widening);
  Run(Stage::Hinting);
  if (Run(Stage::Reshaping)) pinGuardedWork(*Code, P, FAM), simplify(*Code), unpin(*Code, FAM);
  Run(Stage::Loosening);
  if (!IsNeeded && none_of(P, rewrites)) return;
  runLastPasses(*Code, P, Left);
  Run(Stage::Finishing);
  Function &F = *Code;
  if (isLoose(F)) F.addFnAttr("reciprocal-estimates", "none"); // each maker's processors estimate differently
  keepZerosPositive(F);
  fillIdleLanes(F);
  if (any_of(P, rewrites)) keepChoicesData(F, P);
  reveal(F);
  FAM.clear(F, F.getName());
}

void Workshop::simplify(Function &F) {
  keepWrapsScalar(F);
  if (!Simplifies) return;
  withoutNewCalls(F, [&] {
    Builder.buildFunctionSimplificationPipeline(OptimizationLevel::O2, ThinOrFullLTOPhase::None).run(F, FAM);
  });
}

void Workshop::withoutNewCalls(Function &F, function_ref<void()> Run) {
  AttributeList Own = F.getAttributes();
  for (StringRef Name : {"memset", "memcpy", "memmove", "strlen", "wcslen"}) F.addFnAttr(("no-builtin-" + Name).str());
  FAM.clear(F, F.getName());
  Run();
  F.setAttributes(Own);
  FAM.clear(F, F.getName());
}

void Workshop::runLastPasses(Function &F, Plan &P, Declined &Left) {
  std::optional<json::Array> Named; // a copy, since packing may leave the plan
  if (const Part *Own = P.find("passes")) Named = list(Own->Values, "value");
  keepWrapsScalar(F);
  FAM.clear(F, F.getName());
  Mode Twins;
  bool HasVectorised = false, HasPacked = false;
  auto Before = [&](StringRef Next) {
    Twins.release();
    if (std::exchange(HasVectorised, Next == Vectoriser)) pairUpVectorTrips(F, FAM);
    if (Next == Vectoriser)
      unpin(F, FAM), keepOrder(F, FAM), Twins.guard(F, FAM);
    else
      pinGuardedWork(F, P, FAM);
    if (Next == Packer && !std::exchange(HasPacked, true)) run(Stage::Packing, F, nullptr, P, Left);
    return true;
  };
  if (!Named) return Passes.run(F, FAM, Before);
  for (auto &Each : *Named) {
    StringRef Name = *Each.getAsString();
    // The user's flags configure or remove these three, so they run only as the build's own pipeline has them.
    StringRef Own = Name == "loop-vectorize"   ? Vectoriser
                    : Name == "slp-vectorizer" ? Packer
                    : Name == "loop-unroll"    ? Unroller
                                               : "";
    FunctionPassManager Parsed;
    if (Own.empty()) {
      if (Error Failure = Builder.parsePassPipeline(Parsed, Name)) giveUp(toString(std::move(Failure)));
      Before(Name);
      withoutNewCalls(F, [&] { Parsed.run(F, FAM); });
    } else if (FunctionStep *Step = Passes.find(Own); Step && Before(Own)) {
      Late::run(*Step, F, FAM);
      Twins.release();
    }
  }
  pinGuardedWork(F, P, FAM);
}

} // namespace ccwrap
