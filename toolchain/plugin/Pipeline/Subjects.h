// The functions that Python may plan, between the end of clang's own passes and the code generator.
//
// Clang finishes every function as it always does. A plan is carried out on a copy from before that, which then takes
// the function's place or stands beside it. So a function that ends with no plan is clang's own.
#pragma once

#include "Analysis/Costs.h"
#include "Core/Copy.h"
#include "Core/Plan.h"
#include "Exact/Rounding.h"
#include "Pipeline/Remarks.h"
#include "Pipeline/Workshop.h"
#include "Wide/Pair.h"
#include "Wide/Processor.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Support/JSON.h"
#include <map>

namespace ccwrap {

class Subjects {
public:
  Subjects(Module &M, Workshop Shop) : M(M), Shop(Shop), FAM(Shop.FAM) {}

  // Runs clang's last passes on the module, if that is still to do, after copying the functions of these numbers.
  void hold(const json::Array &Numbers = {}, bool WithRemarks = false);

  // Why each part that is asked about cannot be carried out, or nothing; and the loops that no plan may touch.
  json::Object survey(const json::Object &Order);
  json::Object price(const json::Object &Order) { return costsOf(*subject(Order).Real, FAM); }

  // Carries the order's parts out on a copy. Answers with the keys that are left, and a wide copy's costs or refusal.
  json::Object attempt(const json::Object &Order);

  // Answers with what was declined of each plan.
  json::Object apply(const json::Object &Order);

private:
  struct Subject {
    Function *Real;
    Copy Before, Wide, Narrow;
    Copy Plain;                      // clang's code, where `Narrow` takes its place and a gate needs it
    SmallVector<std::string> InWide; // the keys that `attempt` has carried out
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

  Subject &subject(const json::Object &Order);
  Subject &settled(Subject &S);
  static StringRef obstacle(const Subject &S, int Loop);
  StringRef wideObstacle(Subject &S);
  void admit(Subject &S, Plan P);

  static unsigned paddingOf(const Subject &S) { return S.P.find("pad") ? number(S.P.find("pad")->Values, "value") : 0; }

  // Whether the plan's other parts are for the wide copy alone.
  static bool isWideAlone(const Plan &P);

  // Every function that uses a padded array is rewritten with it. Python names those, with its own objections.
  void padArrays(const json::Array &Named);
  void build(Subject &S);
  void declineAfterStrangers(Subject &S);
  bool computesAfterStranger(Subject &S);

  // To clang's code, for another floating-point mode and for little work.
  void addDetours(Subject &S);
  void installPlain(Subject &S);
  void install(Subject &S, SmallVectorImpl<Pair> &Pairs);
};

} // namespace ccwrap
