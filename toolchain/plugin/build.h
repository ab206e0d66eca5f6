// Carries out one function's plan on a copy, in the one order that plans have, and finishes that copy.
#pragma once

#include "balance.h"
#include "conversions.h"
#include "hints.h"
#include "idle.h"
#include "llvm/IR/Verifier.h"
#include "rounding.h"
#include "separate.h"
#include "sums.h"
#include "tile.h"
#include "wide.h"
#include "wraps.h"

namespace ccwrap {

struct Workshop {
  PassBuilder &Builder;
  Late &Passes;
  FunctionAnalysisManager &FAM;

  static constexpr Refusal Gone = "the loop is gone";

  // Whether the loop could be jammed. It is tried on a copy.
  Refusal survey(const Settled &Source, int Name, bool Vector) {
    Copy Trial = Source.Code.again();
    return jamLoop(*Trial, Name, {2, Vector});
  }

  // What is declined leaves `P`, and the rest is carried out anew, so that no failed attempt leaves a trace.
  // The copy is empty if nothing is left that `Needed` or the plan asks one for.
  Copy build(const Settled &Source, Plan &P, bool Wide, bool Needed, Declined &Left) {
    bool Hides = false;
    while (Needed || Wide || P.rewrites()) {
      Copy Code = Source.Code.again();
      size_t Before = Left.size();
      if (Hides) hideNumbers(*Code);
      if (Wide) widen(*Code, P.Reassociate || isLoose(*Code));
      Code.optimise([&](Function &F) {
        transform(F, P, Left);
        if (Left.size() == Before) finish(F, P);
      });
      if (Left.size() > Before) continue;
      if (!(Wide || P.rewrites()) || P.Reassociate || isLoose(*Code) || !Numbers(*Source.Code).areRoundedIn(*Code))
        return Code;
      if (std::exchange(Hides, true) && !dropOnePart(P, Left)) break;
    }
    return {};
  }

private:
  static bool dropOnePart(Plan &P, Declined &Left) {
    auto Drop = [&](StringRef Key, auto &ByLoop) {
      Left.add(Key, Rounds, ByLoop.begin()->first);
      ByLoop.erase(ByLoop.begin());
      return true;
    };
    if (!P.Passes.empty()) return Left.add("passes", Rounds), P.Passes.clear(), true;
    if (!P.Hints.empty()) return Drop("loops", P.Hints);
    if (!P.Jams.empty()) return Drop("jams", P.Jams);
    if (!P.Nests.empty()) return Left.add("tile", Rounds), P.Nests.clear(), true;
    return false;
  }

  // The code generator may turn a choice into a branch, and would judge our loops otherwise than clang's.
  static void keepChoicesData(Function &F, const Plan &P) {
    Loops All(F);
    for (Instruction &I : instructions(F))
      if (Loop *L = isa<SelectInst>(I) && I.getType()->isIntOrPtrTy() ? All.getLoopFor(I.getParent()) : nullptr)
        if (nameOf(*L) < 0 || P.Hints.count(nameOf(*L)) || !P.Passes.empty())
          I.setMetadata(LLVMContext::MD_unpredictable, MDNode::get(F.getContext(), {}));
  }

  Loop *loop(Function &F, int Name) {
    FAM.invalidate(F, PreservedAnalyses::none());
    return named(FAM.getResult<LoopAnalysis>(F), Name);
  }

  Refusal jamLoop(Function &F, int Name, Jam How) {
    if (How.Vector && !Passes.vectorises()) return "your flags turn vectorising off";
    Loop *L = loop(F, Name);
    Refusal Why = L ? jam(L->getHeader(), How.Factor, How.Vector, FAM) : Gone;
    return !Why && verifyFunction(F) ? "the plugin made invalid code of it, which is a fault in ccwrap" : Why;
  }

  // Polly's output loses 12 to 19% of its speed unless the simplifier runs over it again, and a jam's needs it too.
  // At -O3 it would make a branch of each select whose condition our checks have shown not to change.
  void simplify(Function &F) {
    withoutNewCalls(F, [&] {
      Builder.buildFunctionSimplificationPipeline(OptimizationLevel::O2, ThinOrFullLTOPhase::None).run(F, FAM);
    });
  }

  // Passes may add no call of a function that clang's code does without.
  void withoutNewCalls(Function &F, function_ref<void()> Run) {
    AttributeList Own = F.getAttributes();
    for (StringRef Name : {"memset", "memcpy", "memmove", "strlen", "wcslen"})
      F.addFnAttr(("no-builtin-" + Name).str());
    FAM.clear(F, F.getName());
    Run();
    F.setAttributes(Own);
    FAM.clear(F, F.getName());
  }

  void transform(Function &F, Plan &P, Declined &Left) {
    size_t Before = Left.size();
    for (auto [Name, H] : std::map(P.Hints))
      if (Loop *L = loop(F, Name))
        attach(*L, H);
      else
        Left.add("loops", Gone, Name), P.Hints.erase(Name);
    if (!P.Nests.empty())
      if (Refusal Why = Tiler(F, P, FAM).run(Builder)) return Left.add("tile", Why), P.Nests.clear();
    for (auto [Name, How] : std::map(P.Jams))
      if (Refusal Why = jamLoop(F, Name, How)) return Left.add("jams", Why, Name), void(P.Jams.erase(Name));
    bool Separates = false;
    for (auto &[Name, H] : P.Hints) {
      Loop *L = H.Separate ? loop(F, Name) : nullptr;
      Separates |= H.Separate;
      if (Refusal Why = !H.Separate ? nullptr : L ? Separator::separate(Site::at(L->getHeader(), FAM), FAM) : Gone)
        return Left.add("separate", Why, Name), void(H.Separate = false);
    }
    if (Left.size() > Before) return;
    if (!P.Jams.empty()) keepWrapsScalar(F);
    if (Separates || !P.Nests.empty() || !P.Jams.empty()) simplify(F);
    if (!P.Reassociate) return;
    FAM.invalidate(F, PreservedAnalyses::none());
    if (StringRef Why = reassociate(F, FAM.getResult<LoopAnalysis>(F)); !Why.empty())
      Left.add("reassociate", Why), P.Reassociate = false;
  }

  void finish(Function &F, const Plan &P) {
    keepWrapsScalar(F);
    FAM.clear(F, F.getName());
    Mode Twins;
    auto Before = [&](StringRef Next) {
      Twins.release();
      if (Next == Vectoriser) keepOrder(F, FAM), Twins.guard(F, FAM);
      return true;
    };
    if (P.Passes.empty()) Passes.run(F, FAM, Before);
    for (const std::string &Name : P.Passes) {
      // The user's flags configure or remove these three, so they run only as the build's own pipeline has them.
      StringRef Own = Name == "loop-vectorize"   ? Vectoriser
                      : Name == "slp-vectorizer" ? Packer
                      : Name == "loop-unroll"    ? Unroller
                                                 : "";
      FunctionPassManager Parsed;
      if (Own.empty()) {
        if (Error Failure = Builder.parsePassPipeline(Parsed, Name)) giveUp(toString(std::move(Failure)));
        withoutNewCalls(F, [&] { Parsed.run(F, FAM); });
      } else if (FunctionStep *Step = Passes.find(Own); Step && Before(Own)) {
        Late::run(*Step, F, FAM);
        Twins.release();
      }
    }
    if (P.Reassociate) balance(F);
    if (isLoose(F)) F.addFnAttr("reciprocal-estimates", "none"); // each maker's processors estimate differently
    keepZerosPositive(F);
    if (!isLoose(F) && Mode::canRead(F)) fillIdleLanes(F);
    if (P.rewrites()) keepChoicesData(F, P);
    reveal(F);
    FAM.clear(F, F.getName());
  }
};

} // namespace ccwrap
