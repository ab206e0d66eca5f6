#include "Exact/Delicate.h"
#include "Core/Replace.h"
#include "Target.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

namespace ccwrap {

static Delicacy delicacy(const Instruction &I, const TargetLibraryInfo &TLI) {
  static const StringRef Exact[] = {"sqrt",   "fabs",      "floor",    "ceil",    "trunc",   "round",   "roundeven",
                                    "rint",   "nearbyint", "copysign", "fmod",    "fma",     "ldexp",   "frexp",
                                    "atof",   "strtod",    "strtof",   "strtold", "minimum", "maximum", "masked",
                                    "vector", "x86",       "expect",   "nan"};
  auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Callee || !Callee->isDeclaration()) return Delicacy::None;
  Type *Result =
      I.getType()->isStructTy() && I.getType()->getNumContainedTypes() ? I.getType()->getContainedType(0) : I.getType();
  if (!Result->isFPOrFPVectorTy() || (isa<FPMathOperator>(I) && I.hasAllowReassoc())) return Delicacy::None;
  StringRef Name = Callee->getName();
  if (LibFunc Which; Name.consume_front("llvm."))
    Name = Name.split('.').first;
  else if (!TLI.getLibFunc(*Callee, Which) || !TLI.has(Which))
    return Delicacy::None;
  else if (Name.ends_with("f") || Name.ends_with("l"))
    Name = is_contained(Exact, Name) ? Name : Name.drop_back();
  if (Name == "fmuladd") return Delicacy::MulAdd;
  if (Name == "minnum" || Name == "maxnum") return Delicacy::EitherZero;
  return is_contained(Exact, Name) ? Delicacy::None : Delicacy::Inexact;
}

SmallVector<std::pair<CallBase *, Delicacy>> delicateCalls(Function &F, const TargetLibraryInfo &TLI) {
  SmallVector<std::pair<CallBase *, Delicacy>> Found;
  for (Instruction &I : instructions(F))
    if (Delicacy Kind = isa<CallBase>(I) ? delicacy(I, TLI) : Delicacy::None; Kind != Delicacy::None)
      Found.emplace_back(cast<CallBase>(&I), Kind);
  return Found;
}

void fuse(CallBase &Call) {
  IRBuilder<> B(&Call);
  auto *Fused = B.CreateIntrinsic(Intrinsic::fma, {Call.getType()}, SmallVector<Value *>(Call.args()), &Call);
  Fused->setMetadata("ccwrap.fused", MDNode::get(Call.getContext(), {}));
  replace(Call, Fused);
}

void unfuse(CallBase &Call) {
  IRBuilder<> B(&Call);
  B.setFastMathFlags(Call.getFastMathFlags());
  replace(Call, B.CreateFAdd(B.CreateFMul(Call.getArgOperand(0), Call.getArgOperand(1)), Call.getArgOperand(2)));
}

static constexpr StringRef HiddenPrefix = "ccwrap.hidden.";

void hide(CallBase &Call) {
  Function &Callee = *Call.getCalledFunction();
  if (!Callee.isIntrinsic()) {
    if (!Call.isNoBuiltin()) Call.addFnAttr(Attribute::get(Call.getContext(), "ccwrap.math"));
    return Call.addFnAttr(Attribute::NoBuiltin);
  }
  Call.setCalledFunction(Callee.getParent()->getOrInsertFunction((HiddenPrefix + Callee.getName()).str(),
                                                                 Callee.getFunctionType(), Callee.getAttributes()));
}

void reveal(Function &F) {
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->getCalledFunction())
      if (StringRef Name = Call->getCalledFunction()->getName(); Name.consume_front(HiddenPrefix))
        Call->setCalledFunction(F.getParent()->getOrInsertFunction(Name, Call->getFunctionType()));
}

Constant *literalZero(CallBase &Call) {
  auto *Literal = dyn_cast<ConstantFP>(Call.getArgOperand(1));
  bool Usual = Call.getType()->isFloatTy() || Call.getType()->isDoubleTy();
  return Literal && Usual && Target::of(*Call.getFunction()).GivesTiesToLiteral ? Literal : nullptr;
}

void compareWith(CallBase &Call, Constant *Zero) {
  IRBuilder<> B(&Call);
  Value *X = Call.getArgOperand(0);
  bool Least = Call.getIntrinsicID() == Intrinsic::minnum;
  replace(Call, B.CreateSelect(Least ? B.CreateFCmpOLT(X, Zero) : B.CreateFCmpOGT(X, Zero), X, Zero));
}

} // namespace ccwrap
