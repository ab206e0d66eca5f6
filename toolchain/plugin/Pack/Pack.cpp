#include "Pack/Pack.h"
#include "Exact/Gate.h"
#include "Exact/Modes.h"
#include "Exact/Strangers.h"
#include "Analysis/Costs.h"
#include "Core/LatePasses.h"
#include "Pack/Versions.h"
#include "Worth/Work.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/InstIterator.h"

namespace ccwrap {

using StretchTest = function_ref<bool(const Stretch &, Loop *, ScalarEvolution &)>;

static constexpr Refusal NothingToPack = "no check for overlap would let LLVM pack enough of its stores into vectors";

static bool isAny(const Stretch &, Loop *, ScalarEvolution &) { return true; }

static SmallVector<Stretch, 0> stretchesOf(Function &F, const Task &T, StretchTest Wanted) {
  auto &SE = T.FAM.getResult<ScalarEvolutionAnalysis>(F);
  auto After = blocksAfterStrangers(F, T.FAM.getResult<TargetLibraryAnalysis>(F));
  SmallVector<Stretch, 0> All;
  for (BasicBlock &Block : F) {
    if (After.contains(&Block) && any_of(Block, signals)) continue;
    Loop *Around = T.FAM.getResult<LoopAnalysis>(F).getLoopFor(&Block);
    bool IsLeftOver = Around && findOptionMDForLoop(Around, "llvm.loop.isvectorized") &&
                      !findOptionMDForLoop(Around, "ccwrap.scalar");
    if (IsLeftOver || !T.FAM.getResult<DominatorTreeAnalysis>(F).isReachableFromEntry(&Block)) continue;
    for (Stretch &Each : Stretch::findAll(Block, SE, T.FAM.getResult<AAManager>(F)))
      if (Wanted(Each, Around, SE)) All.push_back(std::move(Each));
  }
  return All;
}

static bool packsWell(const Versions &Made, const TargetTransformInfo &TTI, bool IsAnyGainEnough) {
  constexpr double CheckPrice = 2.5, MostShare = 0.85, LeastSaving = 24, Trips = 8;
  auto StoresVector = [](Instruction &I) { return isa<StoreInst>(I) && I.getOperand(0)->getType()->isVectorTy(); };
  if (none_of(*Made.Fast, StoresVector)) return false;
  double Fast = priceOf(*Made.Fast, TTI) + 1 + CheckPrice * Made.Checks, Slow = priceOf(*Made.Slow, TTI);
  return IsAnyGainEnough || (Fast < MostShare * Slow && (Slow - Fast) * (Made.IsInLoop ? Trips : 1) >= LeastSaving);
}

// Only LLVM can say what it will pack, so that is tried on a draft.
static SmallVector<Stretch, 0> worthPacking(const Task &T, StretchTest Wanted) {
  SmallVector<Stretch, 0> All = stretchesOf(T.F, T, Wanted), Kept;
  if (All.empty()) return All;
  Copy Code(T.F, T.FAM);
  DenseMap<Value *, Value *> InDraft;
  for (auto [Own, Other] : zip(instructions(T.F), instructions(*Code))) InDraft[&Own] = &Other;
  auto Translate = [&](auto *&V) {
    if (Value *Other = InDraft.lookup(V)) V = cast<Instruction>(Other);
  };
  SmallVector<Stretch, 0> Tried = All;
  for (Stretch &Each : Tried) {
    for (Instruction *&I : Each.Code) Translate(I);
    for (Stretch::Access &Access : Each.Accesses) Translate(Access.I);
    for (Stretch::Group &Group : Each.Groups) {
      Translate(Group.Address);
      if (auto *Given = dyn_cast<Argument>(Group.Address)) Group.Address = Code->getArg(Given->getArgNo());
    }
  }
  SmallVector<Versions> Made = addVersions(Tried, T.FAM);
  Code.optimise([&] { Late::run(*T.Packer, *Code, T.FAM); });
  for (auto [Each, Own] : zip(All, Made))
    if (packsWell(Own, T.FAM.getResult<TargetIRAnalysis>(*Code), T.F.hasFnAttribute(AnyWork)))
      Kept.push_back(std::move(Each));
  return Kept;
}

// Whether each trip fills the next whole piece of each array that it writes, of at least a vector's length.
static bool isUnrolledByHand(const Stretch &S, Loop *L, ScalarEvolution &SE) {
  constexpr int64_t VectorBytes = 16;
  if (!L || L->getNumBlocks() != 1 ||
      size_t(count_if(*L->getHeader(), std::mem_fn(&Instruction::mayReadOrWriteMemory))) != S.Accesses.size())
    return false;
  return all_of(S.Groups, [&](const Stretch::Group &Each) {
    if (Each.Turn < 0) return true;
    auto *Rec = dyn_cast<SCEVAddRecExpr>(SE.getSCEV(Each.Address));
    if (!Rec || Rec->getLoop() != L) return false;
    auto *Step = dyn_cast<SCEVConstant>(Rec->getStepRecurrence(SE));
    return Step && Step->getAPInt().abs() == Each.High - Each.Low && Each.High - Each.Low >= VectorBytes;
  });
}

namespace {

struct UnrolledRecipe {
  Function &F;
  SmallVector<BasicBlock *> Headers;

  void emit() {
    Loops All(F);
    for (BasicBlock *Header : Headers) keepFromVectoriser(*All.getLoopFor(Header));
  }
};

struct PackRecipe {
  SmallVector<Stretch, 0> Chosen;
  FunctionAnalysisManager &FAM;

  void emit() { addVersions(Chosen, FAM).front().Fast->getParent()->addFnAttr(HasPacks); }
};

} // namespace

Verdict analyseUnrolled(const Task &T) {
  if (!T.Packer || T.F.hasFnAttribute(Attribute::NoImplicitFloat)) return "your flags turn vectorising off";
  if (stretchesOf(T.F, T, isAny).empty()) return NothingToPack;
  auto Wanted = [&](const Stretch &S, Loop *L, ScalarEvolution &SE) {
    return isUnrolledByHand(S, L, SE) && T.isFree(*L);
  };
  UnrolledRecipe Found{T.F, {}};
  for (Stretch &Each : worthPacking(T, Wanted)) Found.Headers.push_back(Each.Code.front()->getParent());
  return Found;
}

Verdict analysePacking(const Task &T) {
  auto Chosen = worthPacking(T, isAny);
  if (Chosen.empty()) return NothingToPack;
  return PackRecipe{std::move(Chosen), T.FAM};
}

} // namespace ccwrap
