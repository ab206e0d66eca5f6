#include "Pipeline/Subjects.h"
#include "Exact/Modes.h"
#include "Exact/Strangers.h"
#include "Core/Detour.h"
#include "Core/Failure.h"
#include "Core/Outcome.h"
#include "Exact/Conversions.h"
#include "Exact/FastMath.h"
#include "Exact/Gate.h"
#include "Exact/Numbers.h"
#include "Hints/Hints.h"
#include "Pad/Pad.h"
#include "Pipeline/Order.h"
#include "Wide/Wide.h"
#include "Worth/Shortcut.h"
#include "Worth/Work.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/TargetLibraryInfo.h"

namespace ccwrap {

void Subjects::hold(const json::Array &Numbers, bool WithRemarks) {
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

json::Object Subjects::survey(const json::Object &Order) {
  Listener::Turn Quiet(Ears, M.getContext());
  Subject &S = settled(subject(Order));
  json::Array Answers, Kept;
  for (const Part &Asked : Plan(list(Order, "parts"))) {
    StringRef Why = obstacle(S, Asked.Loops.front());
    if (Refusal Own = Why.empty() ? Shop.survey(*S.Source.Code, Asked) : nullptr) Why = Own;
    Answers.push_back(Why);
  }
  for (auto [Name, Why] : S.Source.Kept) Kept.push_back(json::Array{Name, Why});
  json::Object Found{{"parts", std::move(Answers)}, {"kept", std::move(Kept)}, {"refusal", S.Source.Refusal}};
  Found["clone"] = wideObstacle(S);
  return Found;
}

static SmallVector<std::string> keysOf(const Plan &P) {
  SmallVector<std::string> Keys;
  for (const Part &Each : P)
    if (rewrites(Each)) Keys.push_back(Each.Key);
  return Keys;
}

json::Object Subjects::attempt(const json::Object &Order) {
  Listener::Turn Quiet(Ears, M.getContext());
  Subject &S = settled(subject(Order));
  Plan Tried(list(Order, "parts"));
  StringRef Why = Tried.find("clone") ? wideObstacle(S) : "none was asked for";
  Declined Left;
  json::Object Costs;
  if (!S.Source.Code) {
    Tried.clear();
  } else if (!Why.empty()) {
    Tried.remove("clone");
    Shop.build(S.Source.Code, Tried, false, false, Left);
  } else if (!(S.Wide = Shop.build(S.Source.Code, Tried, true, true, Left))) {
    Why = WouldRound;
  } else if (Refusal Late = checkAfterStrangers(*S.Wide, *S.Real, FAM.getResult<TargetLibraryAnalysis>(*S.Real))) {
    Why = Late, S.Wide = {}, Tried.clear();
  } else {
    S.InWide = keysOf(Tried);
    Costs = costsOf(*S.Wide, FAM);
    if (gateFor(*S.Wide, *S.Real) == Gate::RoundingAndTraps)
      Costs["call"] = Costs.getNumber("call").value_or(0) + TrapGatePrice;
  }
  return json::Object{{"keys", json::Array(keysOf(Tried))}, {"costs", std::move(Costs)}, {"refusal", Why}};
}

json::Object Subjects::apply(const json::Object &Order) {
  {
    Listener::Turn Quiet(Ears, M.getContext());
    for (auto &Each : list(Order, "plans"))
      admit(subject(*Each.getAsObject()), Plan(list(*Each.getAsObject(), "parts")));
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

Subjects::Subject &Subjects::subject(const json::Object &Order) {
  auto Found = All.find(number(Order, "function"));
  if (Found == All.end()) giveUp("an order is for a function that is not held");
  return Found->second;
}

Subjects::Subject &Subjects::settled(Subject &S) {
  if (!S.Before) return S;
  if (Refusal Why = checkGateWorks(*S.Real)) {
    S.Source.Refusal = Why, S.Before = {};
    return S;
  }
  S.Source = settle(*S.Real, std::move(S.Before), Shop.Passes, FAM);
  if (!S.Source.Code) return S;
  keepConversions(*S.Source.Code, *S.Real);
  markLoopsAfterStrangers(*S.Source.Code, FAM.getResult<TargetLibraryAnalysis>(*S.Real));
  return S;
}

StringRef Subjects::obstacle(const Subject &S, int Loop) {
  auto Found = S.Source.Kept.find(Loop);
  return Found == S.Source.Kept.end() ? S.Source.Refusal : Found->second;
}

StringRef Subjects::wideObstacle(Subject &S) {
  return S.Source.Code ? wideRefusal(*S.Real, FAM.getResult<TargetLibraryAnalysis>(*S.Real)) : S.Source.Refusal;
}

void Subjects::admit(Subject &S, Plan P) {
  if (!all_of(P, isPlacing)) settled(S);
  auto Declines = [&](const Part &Asked, StringRef Why, int Loop = -1) {
    if (!Why.empty()) S.Left.add(Asked.Key, Why, Loop);
    return !Why.empty();
  };
  for (Part &Asked : P) {
    if (!Asked.Loops.empty()) {
      erase_if(Asked.Loops, [&](int Name) { return Declines(Asked, obstacle(S, Name), Name); });
      if (Asked.Loops.empty()) continue;
    } else if (!isPlacing(Asked) && Declines(Asked, Asked.Key == "clone" ? wideObstacle(S) : S.Source.Refusal)) {
      continue;
    } else if (Asked.Key == "passes" && Declines(Asked, computesAfterStranger(S) ? AfterStranger : "")) {
      continue;
    }
    S.P.push_back(std::move(Asked));
  }
}

bool Subjects::isWideAlone(const Plan &P) {
  return P.find("clone") && text(P.find("clone")->Values, "value") == "avx2-alone";
}

void Subjects::padArrays(const json::Array &Named) {
  Sharers Users;
  for (auto &Each : Named) {
    Subject &S = subject(*Each.getAsObject());
    StringRef Why = *Each.getAsObject()->getString("refusal");
    if (Why.empty()) Why = settled(S).Source.Refusal;
    if (Why.empty() && negatesProduct(*S.Source.Code)) Why = "it negates a product, which the rounding mode could tell";
    if (Why.empty() && computesAfterStranger(S)) Why = AfterStranger;
    Users[S.Real] = {S.Real->getName(), Why, Why.empty()};
    if (Why.empty()) Users[&*S.Source.Code] = {S.Real->getName(), Why};
  }
  SmallVector<Subject *> Asking;
  for (auto &[Number, S] : All)
    if (paddingOf(S)) Asking.push_back(&S);
  stable_sort(Asking, [](Subject *A, Subject *B) { return paddingOf(*A) > paddingOf(*B); }); // the largest padding wins
  DenseMap<Value *, unsigned> Padded;
  for (Subject *S : Asking)
    if (std::string Why = pad(*S->Source.Code, paddingOf(*S), Users, Padded, FAM); !Why.empty())
      S->Left.add("pad", Why);
  for (auto &[Number, S] : All) S.IsPadded = S.Source.Code && Users.lookup(&*S.Source.Code).IsRewritten;
}

void Subjects::build(Subject &S) {
  Plan &P = S.P, None;
  if (!P.find("clone") || keysOf(P) != S.InWide || S.IsPadded) S.Wide = {};
  if (P.find("clone") && !S.Wide && !(S.Wide = Shop.build(S.Source.Code, P, true, true, S.Left))) {
    S.Left.add("clone", WouldRound);
    P.remove("clone");
  }
  if (S.Wide && needsOneOrder(*S.Source.Code, P)) {
    tighten(*S.Wide);
    S.Narrow = S.Wide.again();
    S.Narrow->addFnAttr("target-features", S.Real->getFnAttribute("target-features").getValueAsString());
  } else if (S.Source.Code) {
    S.Narrow = Shop.build(S.Source.Code, isWideAlone(P) ? None : P, false, S.IsPadded, S.Left);
    declineAfterStrangers(S);
    if (!needsOneOrder(*S.Source.Code, P)) addDetours(S);
  }
}

void Subjects::declineAfterStrangers(Subject &S) {
  auto Fails = [&](Copy &Code) {
    return Code && checkAfterStrangers(*Code, *S.Real, FAM.getResult<TargetLibraryAnalysis>(*S.Real));
  };
  if (S.IsPadded || !(Fails(S.Wide) || Fails(S.Narrow))) return;
  S.Wide = {}, S.Narrow = {};
  for (const Part &Asked : S.P)
    if (!isPlacing(Asked)) S.Left.add(Asked, AfterStranger);
  erase_if(S.P, [](const Part &Asked) { return !isPlacing(Asked); });
}

bool Subjects::computesAfterStranger(Subject &S) {
  auto After = blocksAfterStrangers(*S.Source.Code, FAM.getResult<TargetLibraryAnalysis>(*S.Real));
  return any_of(After, [](BasicBlock *Block) { return any_of(*Block, signals); });
}

void Subjects::addDetours(Subject &S) {
  // Padding leaves no code of clang's to go to. Without the last passes, a rebuild at least has no vectors of ours.
  Plan Bare(json::Array{json::Object{{"key", "passes"}}});
  bool IsNarrowPlanned =
      S.Narrow && ((!isWideAlone(S.P) && any_of(S.P, rewrites)) || (S.IsPadded && signalsInVectors(*S.Narrow)));
  Gate OfWide = S.Wide ? gateFor(*S.Wide, *S.Real) : Gate::None;
  Gate OfNarrow = IsNarrowPlanned ? gateFor(*S.Narrow, *S.Real) : Gate::None;
  if ((IsNarrowPlanned || S.IsPadded) && (OfWide != Gate::None || OfNarrow != Gate::None))
    S.Plain = S.IsPadded ? Shop.build(S.Source.Code, Bare, false, true, S.Left) : Copy(*S.Real, FAM);
  Function &Own = S.Plain ? *S.Plain : *S.Real;
  if (S.Plain) addGate(OfNarrow, *S.Narrow, Own);
  if (!S.Wide) return;
  addGate(OfWide, *S.Wide, Own);
  bool StartsSlowly = any_of(S.P, rewrites) || OfWide == Gate::RoundingAndTraps;
  if (!S.Narrow) addShortcut(*S.Wide, *S.Source.Code, Own, StartsSlowly ? LeastPlannedWork : LeastWideWork, FAM);
}

void Subjects::installPlain(Subject &S) {
  Function &Plain = S.Plain.again(true).release();
  S.Plain->replaceUsesWithIf(&Plain, [](Use &U) { return isDetour(U.getUser()); });
  S.Plain = {};
  Plain.setName(S.Real->getName() + ".plain");
  Plain.setComdat(S.Real->getComdat());
  for (GlobalVariable *Table : LabelTables(Plain)) Table->setComdat(Plain.getComdat());
  Plain.setSectionPrefix("unlikely");
  Plain.eraseMetadata(LLVMContext::MD_type);
  for (StringRef Key : {"warn-stack-size", "dontcall-error", "dontcall-warn", "patchable-function-entry"})
    Plain.removeFnAttr(Key);
}

void Subjects::install(Subject &S, SmallVectorImpl<Pair> &Pairs) {
  if (S.Plain) installPlain(S);
  if (S.Narrow) S.Real = &S.Narrow.replace(*S.Real);
  if (!isWideAlone(S.P)) Shop.place(*S.Real, S.P, S.Left);
  if (!S.Wide) return;
  Function &Wide = S.Wide.again(true).release();
  Ears.inherit(*S.Wide, Wide);
  S.Wide = {};
  Shop.place(Wide, S.P, S.Left);
  if (!CPU) CPU.emplace(*S.Real);
  Function &Entry = *Pairs.emplace_back(*S.Real, Wide, *CPU).Entry;
  if (S.P.find("align")) Entry.setAlignment(Wide.getAlign());
}

} // namespace ccwrap
