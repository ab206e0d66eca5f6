#include "Analysis/Costs.h"
#include "Compat.h"
#include "Wide/Trips.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include <map>

namespace ccwrap {

namespace {

class Costs {
public:
  static json::Object of(Function &F, FunctionAnalysisManager &FAM) {
    Costs All(F, FAM);
    json::Object Found{{"size", All.Size}};
    for (auto [Kind, Cost] : All.ByKind) Found[Kind] = std::round(Cost * 10) / 10;
    FAM.invalidate(F, PreservedAnalyses::none());
    return Found;
  }

  static double of(BasicBlock &Block, const TargetTransformInfo &TTI) {
    double Sum = 0;
    for (Instruction &I : Block.instructionsWithoutDebug()) Sum += price(I, kind(I), TTI);
    return Sum;
  }

private:
  static constexpr double Span = 64, Rounds = 4, MostElements = 256, CallPrice = 20, DivisionPrice = 8;
  static constexpr unsigned LeastStraight = 16; // operations in a block
  ScalarEvolution &SE;
  const TargetTransformInfo &TTI;
  std::map<StringRef, double> ByKind;
  unsigned Size = 0;

  Costs(Function &F, FunctionAnalysisManager &FAM)
      : SE(FAM.getResult<ScalarEvolutionAnalysis>(F)), TTI(FAM.getResult<TargetIRAnalysis>(F)) {
    auto &LI = FAM.getResult<LoopAnalysis>(F);
    DenseMap<Loop *, double> Weights{{nullptr, 1}};
    SmallPtrSet<Loop *, 8> Countable;
    for (Loop *L : LI.getLoopsInPreorder()) {
      double Own = Weights[L->getParentLoop()] * trips(*L);
      Weights[L] = Own;
      if (isCountable(*L)) Countable.insert(L);
    }
    for (BasicBlock &Block : F) {
      Loop *Around = LI.getLoopFor(&Block);
      double Weight = isa<UnreachableInst>(Block.getTerminator()) || Block.isEHPad() ? 0 : Weights[Around], Sum = 0;
      unsigned Operations = 0;
      for (Instruction &I : Block) {
        if (isa<PHINode>(I) || I.isDebugOrPseudoInst()) continue;
        ++Size, Operations += isa<BinaryOperator>(I);
        if (!Weight) continue;
        StringRef Kind = kind(I);
        double Cost = Weight * price(I, Kind, TTI);
        ByKind[Kind] += Cost, Sum += Cost;
      }
      if (Countable.contains(Around) || Operations >= LeastStraight) ByKind["open"] += Sum;
    }
  }

  bool isCountable(Loop &L) {
    auto Calls = [](BasicBlock *Block) {
      return any_of(*Block, [](Instruction &I) { return isa<CallBase>(I) && kind(I) == "call"; });
    };
    return L.isInnermost() && L.getExitingBlock() && SE.hasLoopInvariantBackedgeTakenCount(&L) &&
           none_of(L.blocks(), Calls);
  }

  // LLVM prices floating-point arithmetic by the first processors to have each instruction set. Both copies are
  // for the same one, so those prices would tell of a gain where there is none.
  static double price(Instruction &I, StringRef Kind, const TargetTransformInfo &TTI) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    Intrinsic::ID Which = Call ? Call->getIntrinsicID() : Intrinsic::not_intrinsic;
    if (Kind == "call") return CallPrice;
    if (Kind == "branch") return 1;
    if (I.getType()->isFPOrFPVectorTy() &&
        (isa<BinaryOperator>(I) || Which == Intrinsic::fmuladd || Which == Intrinsic::sqrt))
      return std::max(TTI.getNumberOfParts(I.getType()), 1u) * (Kind == "division" ? DivisionPrice : Call ? 2 : 1);
    return valueOf(TTI.getInstructionCost(&I, TargetTransformInfo::TCK_RecipThroughput)).value_or(1);
  }

  // The least step of a counter that starts from 0, as a vector loop's and an unrolled loop's do. 0 if there is none.
  // A paired loop also counts its vectors, so there it is the greatest.
  uint64_t step(Loop &L) {
    uint64_t Found = 0;
    bool IsPaired = findOptionMDForLoop(&L, Paired);
    for (PHINode &Phi : L.getHeader()->phis()) {
      auto *Counter = Phi.getType()->isIntegerTy() ? dyn_cast<SCEVAddRecExpr>(SE.getSCEV(&Phi)) : nullptr;
      auto *By =
          Counter && Counter->getStart()->isZero() ? dyn_cast<SCEVConstant>(Counter->getStepRecurrence(SE)) : nullptr;
      uint64_t Own = By ? By->getAPInt().abs().getLimitedValue(Span) : 0;
      if (Own && (!Found || (IsPaired ? Own > Found : Own < Found))) Found = Own;
    }
    return Found;
  }

  double trips(Loop &L) {
    uint64_t Step = std::max<uint64_t>(step(L), 1);
    bool IsMain =
        Step > 1 && (findOptionMDForLoop(&L, "llvm.loop.unroll.runtime.disable") || findOptionMDForLoop(&L, Paired));
    if (findOptionMDForLoop(&L, "llvm.loop.isvectorized") && !findOptionMDForLoop(&L, "ccwrap.scalar") && !IsMain)
      return 0.5; // it takes what a vector loop leaves
    if (unsigned Known = SE.getSmallConstantTripCount(&L))
      return std::min<double>(Known, L.isInnermost() ? MostElements / Step : Span);
    if (unsigned Most = SE.getSmallConstantMaxTripCount(&L); Most && Most <= 8) return Most / 2.0;
    return L.isInnermost() ? Span / Step : Rounds;
  }

  static StringRef kind(Instruction &I) {
    Type *T = isa<StoreInst, CmpInst>(I) ? I.getOperand(0)->getType() : I.getType();
    if (auto *Call = dyn_cast<CallBase>(&I)) {
      switch (Call->getIntrinsicID()) {
      case Intrinsic::not_intrinsic:
        return Call->isInlineAsm() ? "integer" : "call";
      case Intrinsic::memcpy:
      case Intrinsic::memmove:
      case Intrinsic::memset:
        return isa<Constant>(Call->getArgOperand(2)) ? "memory" : "call";
      case Intrinsic::masked_store:
        return "masked_store";
      case Intrinsic::masked_load:
        return "masked_load";
      case Intrinsic::sqrt:
        return "division";
      case Intrinsic::ctpop:
      case Intrinsic::ctlz:
      case Intrinsic::cttz:
        return T->isVectorTy() ? "vector" : "bits";
      default:
        break;
      }
    }
    if (I.isTerminator()) return "branch";
    if (isa<InsertElementInst, ExtractElementInst>(I)) return "lanes";
    if (isa<ShuffleVectorInst>(I)) return "shuffle";
    if (I.getOpcode() == Instruction::FDiv || I.isIntDivRem()) return "division";
    if (T->isVectorTy())
      return isa<LoadInst, StoreInst>(I) ? "vector_memory" : T->isFPOrFPVectorTy() ? "vector_float" : "vector";
    if (isa<LoadInst, StoreInst>(I)) return "memory";
    if (I.isShift() && !isa<Constant>(I.getOperand(1))) return "bits";
    return T->isFloatingPointTy() ? "float" : "integer";
  }
};

} // namespace

json::Object costsOf(Function &F, FunctionAnalysisManager &FAM) { return Costs::of(F, FAM); }

double priceOf(BasicBlock &Block, const TargetTransformInfo &TTI) { return Costs::of(Block, TTI); }

} // namespace ccwrap
