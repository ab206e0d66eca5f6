#include "Exact/FastMath.h"
#include "Core/Replace.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

namespace ccwrap {

static constexpr StringRef Licences[] = {"unsafe-fp-math", "approx-func-fp-math", "no-signed-zeros-fp-math",
                                         "no-nans-fp-math", "no-infs-fp-math"};

bool isLoose(const Function &F) {
  bool Licensed = any_of(Licences, [&](StringRef Key) { return F.getFnAttribute(Key).getValueAsBool(); });
  return any_of(instructions(F), [&](const Instruction &I) {
    return isa<FPMathOperator>(I) && (Licensed || I.hasAllowReassoc() || I.hasAllowReciprocal() || I.hasApproxFunc());
  });
}

// Null unless the call leaves its order, or its answer for zeros and NaNs, to the code generator.
static Value *spelledOut(IntrinsicInst &Call) {
  IRBuilder<> B(&Call);
  auto Halving = [&](unsigned Operation, RecurKind Kind) {
    Value *Lanes = Call.getArgOperand(Call.arg_size() - 1);
    unsigned Count = cast<FixedVectorType>(Lanes->getType())->getNumElements();
    if (isPowerOf2_32(Count))
      return getShuffleReduction(B, Lanes, Operation, TargetTransformInfo::ReductionShuffle::SplitHalf, Kind);
    return getOrderedReduction(B, B.CreateExtractElement(Lanes, Count - 1),
                               B.CreateShuffleVector(Lanes, createSequentialMask(0, Count - 1, 0)), Operation, Kind);
  };
  switch (Intrinsic::ID Kind = Call.getIntrinsicID()) {
  case Intrinsic::vector_reduce_fadd:
    return Call.hasAllowReassoc() ? B.CreateFAdd(Call.getArgOperand(0), Halving(Instruction::FAdd, RecurKind::None))
                                  : nullptr;
  case Intrinsic::vector_reduce_fmul:
    return Call.hasAllowReassoc() ? B.CreateFMul(Call.getArgOperand(0), Halving(Instruction::FMul, RecurKind::None))
                                  : nullptr;
  case Intrinsic::vector_reduce_fmin:
  case Intrinsic::vector_reduce_fmax:
    return Call.hasNoNaNs()
               ? Halving(Instruction::FCmp, Kind == Intrinsic::vector_reduce_fmin ? RecurKind::FMin : RecurKind::FMax)
               : nullptr;
  case Intrinsic::minnum:
  case Intrinsic::maxnum:
    return Call.hasNoNaNs() ? createMinMaxOp(B, Kind == Intrinsic::minnum ? RecurKind::FMin : RecurKind::FMax,
                                             Call.getArgOperand(0), Call.getArgOperand(1))
                            : nullptr;
  default:
    return nullptr;
  }
}

void tighten(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (Value *Fixed = isa<IntrinsicInst>(I) ? spelledOut(cast<IntrinsicInst>(I)) : nullptr)
      replace(I, Fixed);
    else if (isa<FPMathOperator>(I))
      I.copyFastMathFlags(FastMathFlags());
  }
  for (StringRef Key : Licences) F.removeFnAttr(Key);
  F.removeFnAttr("reciprocal-estimates");
}

} // namespace ccwrap
