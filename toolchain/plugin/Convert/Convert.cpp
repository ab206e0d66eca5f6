#include "Convert/Convert.h"
#include "Compat.h"
#include "Target.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace ccwrap {

namespace {

struct ConvertRecipe {
  SmallVector<std::pair<CallInst *, bool>> Calls; // with whether it is `lround`

  void emit() {
    for (auto [Call, IsAway] : Calls) convert(*Call, IsAway);
  }

  // The processor answers with the least `long` for what does not fit.
  static Value *toLong(IRBuilder<> &B, Value *X, bool Truncates) {
    bool IsFloat = X->getType()->isFloatTy();
    Intrinsic::ID Which = IsFloat ? (Truncates ? Intrinsic::x86_sse_cvttss2si64 : Intrinsic::x86_sse_cvtss2si64)
                                  : (Truncates ? Intrinsic::x86_sse2_cvttsd2si64 : Intrinsic::x86_sse2_cvtsd2si64);
    Value *Lanes = PoisonValue::get(FixedVectorType::get(X->getType(), IsFloat ? 4 : 2));
    return B.CreateIntrinsic(B.getInt64Ty(), Which, {B.CreateInsertElement(Lanes, X, uint64_t(0))});
  }

  static void convert(CallInst &Call, bool IsAway) {
    IRBuilder<> B(&Call);
    Value *X = Call.getArgOperand(0), *Result = toLong(B, X, IsAway);
    Instruction *Unfit, *Fit;
    SplitBlockAndInsertIfThenElse(B.CreateICmpEQ(Result, B.getInt64(INT64_MIN)), &Call, &Unfit, &Fit,
                                  MDBuilder(B.getContext()).createUnlikelyBranchWeights());
    if (IsAway) { // each step is exact, so the rounding mode has no say
      B.SetInsertPoint(Fit);
      Value *Rest = B.CreateFSub(X, B.CreateSIToFP(Result, X->getType()));
      Result = B.CreateAdd(Result, toLong(B, B.CreateFAdd(Rest, Rest), true));
    }
    PHINode *Either = PHINode::Create(Call.getType(), 2, "", Call.getIterator());
    Call.replaceAllUsesWith(Either);
    Call.moveBefore(*Unfit->getParent(), Unfit->getIterator());
    Call.addFnAttr(Attribute::Cold);
    Either->addIncoming(&Call, Unfit->getParent()), Either->addIncoming(Result, Fit->getParent());
  }
};

} // namespace

Verdict analyseConversions(const Task &T) {
  if (tripleOf(*T.F.getParent()).getArch() != Triple::x86_64 || !hasFeature(T.F, "sse2"))
    return "the target is not x86-64";
  ConvertRecipe Found;
  for (Instruction &I : instructions(T.F)) {
    auto *Call = dyn_cast<CallInst>(&I);
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (!Callee || !Callee->isDeclaration() || Call->isNoBuiltin() || Call->isMustTailCall() || Call->arg_size() != 1 ||
        !I.getType()->isIntegerTy(64) || T.F.hasFnAttribute("no-builtins") ||
        T.F.hasFnAttribute(("no-builtin-" + Callee->getName()).str()))
      continue;
    Type *From = Call->getArgOperand(0)->getType();
    StringRef Name = Callee->getName();
    if (Name.consume_front("llvm."))
      Name = Name.split('.').first; // under -fno-math-errno, where `lround` is still a call
    else if (From->isFloatTy() && !Name.consume_back("f"))
      continue;
    bool IsAway = Name == "lround" || Name == "llround";
    if ((From->isFloatTy() || From->isDoubleTy()) &&
        (IsAway || (!Callee->isIntrinsic() && (Name == "lrint" || Name == "llrint"))))
      Found.Calls.emplace_back(Call, IsAway);
  }
  if (Found.Calls.empty()) return "it calls no lrint or lround";
  return Found;
}

} // namespace ccwrap
