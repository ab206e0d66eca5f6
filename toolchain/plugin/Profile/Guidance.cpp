#include "Profile/Guidance.h"
#include "Pipeline/Remarks.h"
#include "Profile/Arithmetic.h"
#include "Profile/Counts.h"
#include "Profile/Sites.h"
#include "Session/FrontEnd.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace ccwrap::profile {

static constexpr StringRef TotalKey = "ccwrap.total", EntriesKey = "ccwrap.entries", WeighedKey = "ccwrap.weighed",
                           UnguidedKey = "ccwrap.unguided";

static void setEntries(Function &F) {
  F.setEntryCount(std::max<uint64_t>(F.getFnAttributeAsParsedInteger(EntriesKey), 1));
}

namespace {

class Guide {
public:
  std::string Changed;

  Guide(Module &M, const json::Object &Order, PassBuilder &Builder, Late &Passes, FunctionAnalysisManager &FAM)
      : Order(Order), Builder(Builder), Passes(Passes), FAM(FAM) {
    read(M);
    for (auto &Each : Known) visit(*Each.first);
    for (Function *F : Inlined)
      if (F->removeDeadConstantUsers(); F->hasLocalLinkage() && !F->hasComdat() && F->use_empty())
        FAM.clear(*F, F->getName()), F->eraseFromParent();
  }

private:
  const json::Object &Order;
  PassBuilder &Builder;
  Late &Passes;
  FunctionAnalysisManager &FAM;
  MapVector<Function *, Counts> Known;
  SmallPtrSet<Function *, 32> Visited, Inlinable;
  SmallSetVector<Function *, 16> Inlined;

  uint64_t given(StringRef Key) const { return *Order.get(Key)->getAsUINT64(); }

  void read(Module &M) {
    StringMap<Function *> ByStem;
    for (Function &F : M)
      if (isCountable(F) && F.hasAddressTaken()) ByStem[stemOf(F)] = &F;
    for (Function &F : make_filter_range(M, isCountable)) {
      std::string Key = keyOf(F);
      const json::Array *Listed = Order.getObject("functions")->getArray(Key);
      std::optional<Counts> Own = Listed ? Counts::of(F, *Listed, ByStem) : std::nullopt;
      if (!Own && !Order.getString("idle")->contains(Key)) continue;
      F.addFnAttr(TotalKey, utostr(given("total")));
      F.addFnAttr(EntriesKey, utostr(Own ? Own->Entries : 0));
      if (Order.getString("unguided")->contains(Key)) F.addFnAttr(UnguidedKey);
      if (Own) Known.insert({&F, std::move(*Own)});
    }
  }

  // Callees go first, so that each brings its own odds along.
  void visit(Function &F) {
    auto Found = Known.find(&F);
    if (Found == Known.end() || !Visited.insert(&F).second) return;
    const Counts &Own = Found->second;
    for (const CallCount &Call : Own.Calls) visit(*Call.Callee);
    bool IsDelicate = isDelicate(F),
         IsGuided = !F.hasFnAttribute(UnguidedKey) && !hasLoopDemand(F); // whose warning could come or go
    std::vector<CallCount> Chosen = worthInlining(F, Own);
    auto Change = [&](Function &Code) { Own.weigh(Code, LLVMContext::MD_prof), takeIn(Code, Chosen); };
    if (IsGuided && IsDelicate) {
      Arithmetic Clangs(F, Passes, FAM);
      IsGuided = Clangs.outlasts(Change) || (!std::exchange(Chosen, {}).empty() && Clangs.outlasts(Change));
    }
    if (!IsGuided) return Own.weigh(F, F.getContext().getMDKindID(Withheld));
    if (!IsDelicate) setEntries(F), Inlinable.insert(&F);
    F.addFnAttr(WeighedKey);
    Change(F);
    for (const CallCount &Call : Chosen) Inlined.insert(Call.Callee);
    Changed += '\0' + F.getName().str();
  }

  static SmallVector<CallBase *> callsAt(Function &F, ArrayRef<CallCount> Calls) {
    auto All = to_vector(make_pointer_range(instructions(F)));
    return to_vector(map_range(Calls, [&](const CallCount &Each) { return cast<CallBase>(All[Each.Place]); }));
  }

  std::vector<CallCount> worthInlining(Function &F, const Counts &Own) {
    auto Assumptions = [&](Function &Of) -> AssumptionCache & { return FAM.getResult<AssumptionAnalysis>(Of); };
    auto Library = [&](Function &Of) -> const TargetLibraryInfo & { return FAM.getResult<TargetLibraryAnalysis>(Of); };
    std::vector<CallCount> Chosen;
    uint64_t Room = given("growth");
    for (auto [Each, Call] : zip(Own.Calls, callsAt(F, Own.Calls))) {
      Function &Callee = *Each.Callee;
      InlineParams Limits;
      Limits.DefaultThreshold = std::min(Each.Count / given("price"), given("most"));
      if (!Limits.DefaultThreshold || !Inlinable.contains(&Callee) || Callee.getInstructionCount() > Room ||
          Call->isMustTailCall() || Call->getCallingConv() != Callee.getCallingConv() ||
          Call->getFunctionType() != Callee.getFunctionType() || !isLegalToPromote(*Call, &Callee) ||
          !getInlineCost(*Call, &Callee, Limits, FAM.getResult<TargetIRAnalysis>(Callee), Assumptions, Library))
        continue;
      Room -= Callee.getInstructionCount();
      Chosen.push_back(Each);
    }
    return Chosen;
  }

  // At -O3 the simplifier would make a branch of each select whose condition does not change in its loop.
  void takeIn(Function &F, ArrayRef<CallCount> Chosen) {
    for (auto [Each, Call] : zip(Chosen, callsAt(F, Chosen))) {
      CallBase *Direct = Call;
      if (Call->isIndirectCall())
        Direct = &promoteCallWithIfThenElse(*Call, Each.Callee, weightsFrom(F.getContext(), {Each.Count, Each.Others}));
      InlineFunctionInfo Notes;
      InlineFunction(*Direct, Notes, true);
    }
    FAM.clear(F, F.getName());
    if (Chosen.empty()) return;
    Builder.buildFunctionSimplificationPipeline(OptimizationLevel::O2, ThinOrFullLTOPhase::None).run(F, FAM);
    FAM.clear(F, F.getName());
  }
};

} // namespace

std::string guide(Module &M, const json::Object &Order, PassBuilder &Builder, Late &Passes,
                  FunctionAnalysisManager &FAM) {
  if (M.getProfileSummary(false)) return ""; // the user's own profile has been applied
  Listener Ears;
  Listener::Turn Quiet(Ears, M.getContext());
  // A compile that resumes from IR would name new values, and so give a function another hash.
  bool Discards = M.getContext().shouldDiscardValueNames();
  M.getContext().setDiscardValueNames(true);
  std::string Changed = Guide(M, Order, Builder, Passes, FAM).Changed;
  M.getContext().setDiscardValueNames(Discards);
  return Changed;
}

void dropWithheld(Module &M) {
  for (Function &F : M)
    if (F.hasFnAttribute(TotalKey))
      for (BasicBlock &Block : F) Block.getTerminator()->setMetadata(Withheld, nullptr);
}

void noteEntries(Module &M) {
  for (Function &F : M)
    if (F.hasFnAttribute(WeighedKey) && !F.isDeclaration()) setEntries(F);
}

} // namespace ccwrap::profile
