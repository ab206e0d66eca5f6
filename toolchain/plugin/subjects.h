// The functions that Python may plan, between the end of clang's own passes and the code generator.
//
// Clang finishes every function as it always does. A plan is carried out on a copy from before that, which then takes
// the function's place or stands beside it. So a function that ends with no plan is clang's own.
#pragma once

#include "build.h"
#include "conditions.h"
#include "costs.h"
#include "pad.h"
#include "remarks.h"

namespace ccwrap {

class Subjects {
public:
  Subjects(Module &M, Workshop Shop) : M(M), Shop(Shop), FAM(Shop.FAM) {}

  // Runs clang's last passes on the module, if that is still to do, after copying the functions of these numbers.
  void hold(const json::Array &Numbers = {}, bool WithRemarks = false) {
    if (std::exchange(IsFinished, true)) return;
    Ears.TakesNotes = WithRemarks;
    SmallVector<Function *> Real;
    for (Function &F : M)
      if (!F.isDeclaration()) Real.push_back(&F);
    for (auto &Number : Numbers) {
      Subject &S = All[*Number.getAsInteger()];
      S.Real = Real[*Number.getAsInteger()];
      if (S.Real->hasAvailableExternallyLinkage())
        S.Source.Refusal = "its real definition is in another file";
      else if (!LabelTables(*S.Real).ArePrivate)
        S.Source.Refusal = "other code uses the addresses of its labels";
      else
        S.Before = Copy(*S.Real, FAM);
    }
    std::optional<Listener::Turn> Listening;
    if (WithRemarks) Listening.emplace(Ears, M.getContext());
    for (Function *F : Real) Shop.Passes.run(*F, FAM);
  }

  // Why each jam that is asked about cannot be made, or nothing; and the loops that no plan may touch.
  json::Object survey(const json::Object &Order) {
    Listener::Turn Quiet(Ears, M.getContext());
    Subject &S = settled(subject(Order));
    json::Array Answers, Kept;
    for (auto &Each : list(Order, "jams")) {
      int Name = number(*Each.getAsObject(), "loop");
      StringRef Why = obstacle(S, Name);
      if (Refusal Own = Why.empty() ? Shop.survey(S.Source, Name, flag(*Each.getAsObject(), "vector")) : nullptr)
        Why = Own;
      Answers.push_back(Why);
    }
    for (auto [Name, Why] : S.Source.Kept) Kept.push_back(json::Array{Name, Why});
    json::Object Found{{"jams", std::move(Answers)}, {"kept", std::move(Kept)}, {"refusal", S.Source.Refusal}};
    Found["clone"] = wideObstacle(S);
    return Found;
  }

  json::Object price(const json::Object &Order) { return Costs::of(*subject(Order).Real, FAM); }

  // The costs of a wide copy, or why there can be none.
  json::Object widen(const json::Object &Order) {
    Listener::Turn Quiet(Ears, M.getContext());
    Subject &S = settled(subject(Order));
    if (StringRef Why = wideObstacle(S); !Why.empty()) return json::Object{{"refusal", Why}};
    Plan None;
    Declined Left;
    S.Wide = Shop.build(S.Source, None, true, true, Left);
    return S.Wide ? Costs::of(*S.Wide, FAM) : json::Object{{"refusal", Rounds}};
  }

  // Answers with what was declined of each plan.
  json::Object apply(const json::Object &Order) {
    {
      Listener::Turn Quiet(Ears, M.getContext());
      for (auto &Each : list(Order, "plans")) {
        Plan P(*Each.getAsObject());
        admit(subject(*Each.getAsObject()), P);
      }
      padArrays(list(Order, "sharers"));
      for (auto &[Number, S] : All) build(S);
    }
    json::Object Found;
    SmallVector<Pair> Pairs;
    for (auto &[Number, S] : All) S.Before = {}, S.Source.Code = {};
    for (auto &[Number, S] : All) {
      install(S, Pairs);
      if (!S.Left.empty()) Found[utostr(Number)] = json::Array(std::move(S.Left));
    }
    linkCopies(Pairs);
    if (flag(Order, "pipeline_only_where_asked"))
      for (Function &F : M)
        if (!F.isDeclaration()) pipelineOnlyWhereAsked(F);
    return json::Object{{"declined", std::move(Found)}, {"remarks", Ears.notes()}};
  }

private:
  struct Subject {
    Function *Real;
    Copy Before, Wide, Narrow;
    Settled Source;
    Plan P;
    Declined Left;
    bool IsPadded = false;
  };

  Module &M;
  Workshop Shop;
  FunctionAnalysisManager &FAM;
  Listener Ears;
  std::map<unsigned, Subject> All; // by their places among the module's definitions
  std::optional<Processor> CPU;
  bool IsFinished = false;

  Subject &subject(const json::Object &Order) {
    auto Found = All.find(number(Order, "function"));
    if (Found == All.end()) giveUp("an order is for a function that is not held");
    return Found->second;
  }

  Subject &settled(Subject &S) {
    if (!S.Before) return S;
    S.Source = Rounding(*S.Real, std::move(S.Before), Shop.Passes, FAM).settle();
    if (S.Source.Code) keepConversions(*S.Source.Code, *S.Real);
    return S;
  }

  static StringRef obstacle(const Subject &S, int Loop) {
    auto Found = S.Source.Kept.find(Loop);
    return Found == S.Source.Kept.end() ? S.Source.Refusal : Found->second;
  }

  StringRef wideObstacle(Subject &S) {
    return S.Source.Code ? wideRefusal(*S.Real, FAM.getResult<TargetLibraryAnalysis>(*S.Real)) : S.Source.Refusal;
  }

  void admit(Subject &S, Plan &P) {
    if (P.rewrites() || P.Pad || !P.Clone.empty()) settled(S);
    auto Declines = [&](StringRef Key, StringRef Why, int Loop = -1) {
      if (!Why.empty()) S.Left.add(Key, Why, Loop);
      return !Why.empty();
    };
    erase_if(P.Nests, [&](int Name) { return Declines("nests", obstacle(S, Name), Name); });
    for (auto [Name, How] : std::map(P.Jams))
      if (Declines("jams", obstacle(S, Name), Name)) P.Jams.erase(Name);
    for (auto [Name, H] : std::map(P.Hints))
      if (Declines("loops", obstacle(S, Name), Name)) P.Hints.erase(Name);
    if (!P.Clone.empty() && Declines("clone", wideObstacle(S))) P.Clone.clear();
    if (P.Pad && Declines("pad", S.Source.Refusal)) P.Pad = 0;
    if (P.Reassociate && Declines("reassociate", S.Source.Refusal)) P.Reassociate = false;
    if (!P.Passes.empty() && Declines("passes", S.Source.Refusal)) P.Passes.clear();
    S.P = std::move(P);
  }

  // Every function that uses a padded array is rewritten with it. Python names those, with its own objections.
  void padArrays(const json::Array &Named) {
    Sharers Users;
    for (auto &Each : Named) {
      Subject &S = subject(*Each.getAsObject());
      StringRef Why = *Each.getAsObject()->getString("refusal");
      if (Why.empty()) Why = settled(S).Source.Refusal;
      Users[S.Real] = {S.Real->getName(), Why, Why.empty()};
      if (Why.empty()) Users[&*S.Source.Code] = {S.Real->getName(), Why};
    }
    SmallVector<Subject *> Asking;
    for (auto &[Number, S] : All)
      if (S.P.Pad) Asking.push_back(&S);
    stable_sort(Asking, [](Subject *A, Subject *B) { return A->P.Pad > B->P.Pad; }); // the largest padding wins
    DenseMap<Value *, unsigned> Padded;
    for (Subject *S : Asking)
      if (std::string Why = pad(*S->Source.Code, S->P.Pad, Users, Padded, FAM); !Why.empty()) S->Left.add("pad", Why);
    for (auto &[Number, S] : All) S.IsPadded = S.Source.Code && Users.lookup(&*S.Source.Code).IsRewritten;
  }

  void build(Subject &S) {
    Plan &P = S.P, None;
    if (P.Clone.empty() || P.rewrites() || S.IsPadded) S.Wide = {};
    if (!P.Clone.empty() && !S.Wide) S.Wide = Shop.build(S.Source, P, true, true, S.Left);
    if (!P.Clone.empty() && !S.Wide) {
      S.Left.add("clone", Rounds);
      if (std::exchange(P.Clone, "") == "avx2-alone") P = {};
    }
    if (S.Wide && (P.Reassociate || isLoose(*S.Source.Code))) {
      tighten(*S.Wide);
      S.Narrow = S.Wide.again();
      S.Narrow->addFnAttr("target-features", S.Real->getFnAttribute("target-features").getValueAsString());
    } else if (S.Source.Code) {
      S.Narrow = Shop.build(S.Source, P.Clone == "avx2-alone" ? None : P, false, S.IsPadded, S.Left);
    }
  }

  void polish(Function &F, const Plan &P) {
    FAM.clear(F, F.getName());
    if (P.Conditions == "branch") preferBranches(F);
    if (P.Conditions == "select") preferSelects(F, FAM.getResult<TargetIRAnalysis>(F));
    align(F, P.Align, P.AlignLoops);
  }

  void install(Subject &S, SmallVectorImpl<Pair> &Pairs) {
    // The size of a frame is for clang's own compile to warn about.
    bool IsChanged = S.Narrow || S.Wide;
    if (S.Narrow) S.Real = &S.Narrow.replace(*S.Real);
    if (IsChanged) S.Real->removeFnAttr("warn-stack-size");
    if (S.P.Clone != "avx2-alone") polish(*S.Real, S.P);
    if (!S.Wide) return;
    Function &Wide = S.Wide.again(true).release();
    Ears.inherit(*S.Wide, Wide);
    S.Wide = {};
    Wide.removeFnAttr("warn-stack-size");
    polish(Wide, S.P);
    if (!CPU) CPU.emplace(*S.Real);
    align(*Pairs.emplace_back(*S.Real, Wide, *CPU).Entry, S.P.Align, 0);
  }
};

} // namespace ccwrap
