// What a finished function would cost to run, by LLVM's own prices for its target, split by the kind of work.
//
// A loop whose count is not known is taken to cover `Span` elements if it is innermost, and to go round `Rounds` times
// if not. So a vector loop, which takes longer steps, compares with the scalar loop that it was made from.
#pragma once

#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "loops.h"
#include "plan.h"

namespace ccwrap {

class Costs {
public:
  static json::Object of(Function &F, FunctionAnalysisManager &FAM) {
    Costs All(F, FAM);
    json::Object Found{{"size", All.Size}};
    for (auto [Kind, Cost] : All.ByKind) Found[Kind] = std::round(Cost * 100) / 100;
    FAM.invalidate(F, PreservedAnalyses::none());
    return Found;
  }

private:
  static constexpr double Span = 64, Rounds = 6, MostTrips = 1024, Call = 20;
  ScalarEvolution &SE;
  std::map<StringRef, double> ByKind;
  unsigned Size = 0;

  Costs(Function &F, FunctionAnalysisManager &FAM) : SE(FAM.getResult<ScalarEvolutionAnalysis>(F)) {
    auto &LI = FAM.getResult<LoopAnalysis>(F);
    auto &TTI = FAM.getResult<TargetIRAnalysis>(F);
    DenseMap<Loop *, double> Weights{{nullptr, 1}};
    for (Loop *L : LI.getLoopsInPreorder()) {
      double Own = Weights[L->getParentLoop()] * trips(*L);
      Weights[L] = Own;
    }
    for (BasicBlock &Block : F) {
      double Weight = isa<UnreachableInst>(Block.getTerminator()) || Block.isEHPad() ? 0 : Weights[LI.getLoopFor(&Block)];
      for (Instruction &I : Block) {
        if (isa<PHINode>(I) || I.isDebugOrPseudoInst()) continue;
        ++Size;
        if (!Weight) continue;
        StringRef Kind = kind(I);
        ByKind[Kind] += Weight * (Kind == "call" ? Call : Kind == "branch" ? 1 : price(TTI.getInstructionCost(&I, TargetTransformInfo::TCK_RecipThroughput)));
      }
    }
  }

  static double price(InstructionCost Cost) {
#if LLVM_VERSION_MAJOR >= 21
    return Cost.isValid() ? Cost.getValue() : 1;
#else
    return Cost.getValue().value_or(1);
#endif
  }

  double trips(Loop &L) {
    uint64_t Step = 1;
    bool StartsFresh = false;
    for (PHINode &Phi : L.getHeader()->phis())
      if (auto *Counter = Phi.getType()->isIntegerTy() ? dyn_cast<SCEVAddRecExpr>(SE.getSCEV(&Phi)) : nullptr)
        if (auto *By = dyn_cast<SCEVConstant>(Counter->getStepRecurrence(SE)); By && Counter->getStart()->isZero())
          Step = StartsFresh ? std::min(Step, By->getAPInt().abs().getLimitedValue(256)) : By->getAPInt().abs().getLimitedValue(256), StartsFresh = true;
    bool IsVectorised = getBooleanLoopAttribute(&L, "llvm.loop.isvectorized");
    if (IsVectorised && !(StartsFresh && Step > 1 && findOptionMDForLoop(&L, "llvm.loop.unroll.runtime.disable"))) return 0.5;
    if (unsigned Known = SE.getSmallConstantTripCount(&L)) return std::min<double>(Known, L.isInnermost() ? MostTrips / Step : Span);
    if (unsigned Most = SE.getSmallConstantMaxTripCount(&L); Most && Most <= 8) return Most / 2.0;
    return L.isInnermost() ? Span / std::max<uint64_t>(Step, 1) : Rounds;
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
      case Intrinsic::ctpop:
      case Intrinsic::ctlz:
      case Intrinsic::cttz:
      case Intrinsic::bswap:
      case Intrinsic::fshl:
        return T->isVectorTy() ? "vector" : "bits";
      default:
        break;
      }
    }
    if (I.isTerminator()) return "branch";
    if (isa<InsertElementInst, ExtractElementInst>(I)) return "lanes";
    if (isa<ShuffleVectorInst>(I)) return "shuffle";
    if (I.getOpcode() == Instruction::FDiv || I.isIntDivRem()) return "division";
    if (T->isVectorTy()) return isa<LoadInst, StoreInst>(I) ? "vector_memory" : T->isFPOrFPVectorTy() ? "vector_float" : "vector";
    if (isa<LoadInst, StoreInst>(I)) return "memory";
    if (I.isShift() && !isa<Constant>(I.getOperand(1))) return "bits";
    return T->isFloatingPointTy() ? "float" : "integer";
  }
};

} // namespace ccwrap
