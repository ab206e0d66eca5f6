// The calls whose result depends on what the optimiser does to them, and how each is fixed to its result at run time.
#pragma once

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"
#include "zeros.h"

namespace ccwrap {

enum class Delicacy {
  None,
  MulAdd,     // `a * b + c`, which LLVM folds with one rounding, whatever the processor does
  Inexact,    // sin, pow and their kin, which it folds with other code than the C library's, or rewrites
  EitherZero, // fmin and fmax
};

inline bool hasFeature(const Function &F, StringRef Name) {
  return is_contained(split(F.getFnAttribute("target-features").getValueAsString(), ','), ("+" + Name).str());
}

enum class Fusion { Never, Always, Unknown };

// What the code generator makes of a multiply-add that is left.
inline Fusion fusion(const Function &F, Type *T) {
  Triple Target(F.getParent()->getTargetTriple());
  bool Usual = T->getScalarType()->isFloatTy() || T->getScalarType()->isDoubleTy();
  if (Target.isX86() && (T->isX86_FP80Ty() || T->isFP128Ty())) return Fusion::Never;
  if (Target.isX86() && Usual) return hasFeature(F, "fma") || hasFeature(F, "fma4") ? Fusion::Always : Fusion::Never;
  if (Target.isAArch64() && Usual && hasFeature(F, "fp-armv8")) return Fusion::Always;
  bool HasHVX = F.getFnAttribute("target-features").getValueAsString().contains("+hvx");
  return Target.getArch() == Triple::hexagon && T->isFloatTy() && !HasHVX ? Fusion::Always : Fusion::Unknown;
}

inline Delicacy delicacy(const Instruction &I, const TargetLibraryInfo &TLI) {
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

inline SmallVector<std::pair<CallBase *, Delicacy>> delicateCalls(Function &F, const TargetLibraryInfo &TLI) {
  SmallVector<std::pair<CallBase *, Delicacy>> Found;
  for (Instruction &I : instructions(F))
    if (Delicacy Kind = isa<CallBase>(I) ? delicacy(I, TLI) : Delicacy::None; Kind != Delicacy::None)
      Found.emplace_back(cast<CallBase>(&I), Kind);
  return Found;
}

inline void replace(Instruction &Old, Value *New) {
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

inline void fuse(CallBase &Call) {
  IRBuilder<> B(&Call);
  auto *Fused = B.CreateIntrinsic(Intrinsic::fma, {Call.getType()}, SmallVector<Value *>(Call.args()), &Call);
  Fused->setMetadata("ccwrap.fused", MDNode::get(Call.getContext(), {}));
  replace(Call, Fused);
}

inline void unfuse(CallBase &Call) {
  IRBuilder<> B(&Call);
  B.setFastMathFlags(Call.getFastMathFlags());
  replace(Call, B.CreateFAdd(B.CreateFMul(Call.getArgOperand(0), Call.getArgOperand(1)), Call.getArgOperand(2)));
}

inline constexpr StringRef HiddenPrefix = "ccwrap.hidden.";

// No pass knows the call until `reveal`.
inline void hide(CallBase &Call) {
  Function &Callee = *Call.getCalledFunction();
  if (!Callee.isIntrinsic()) {
    if (!Call.isNoBuiltin()) Call.addFnAttr(Attribute::get(Call.getContext(), "ccwrap.math"));
    return Call.addFnAttr(Attribute::NoBuiltin);
  }
  Call.setCalledFunction(Callee.getParent()->getOrInsertFunction((HiddenPrefix + Callee.getName()).str(),
                                                                 Callee.getFunctionType(), Callee.getAttributes()));
}

inline void reveal(Function &F) {
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallInst>(&I); Call && Call->getCalledFunction())
      if (StringRef Name = Call->getCalledFunction()->getName(); Name.consume_front(HiddenPrefix))
        Call->setCalledFunction(F.getParent()->getOrInsertFunction(Name, Call->getFunctionType()));
}

// The zero that fmin or fmax is given as a literal. On x86 a tie goes to it, except in a vector that does not fill
// its register.
inline Constant *literalZero(CallBase &Call) {
  auto *Literal = dyn_cast<ConstantFP>(Call.getArgOperand(1));
  bool Usual = Call.getType()->isFloatTy() || Call.getType()->isDoubleTy();
  return Literal && Usual && Triple(Call.getModule()->getTargetTriple()).isX86() ? Literal : nullptr;
}

inline void compareWith(CallBase &Call, Constant *Zero) {
  IRBuilder<> B(&Call);
  Value *X = Call.getArgOperand(0);
  bool Least = Call.getIntrinsicID() == Intrinsic::minnum;
  replace(Call, B.CreateSelect(Least ? B.CreateFCmpOLT(X, Zero) : B.CreateFCmpOGT(X, Zero), X, Zero));
}

} // namespace ccwrap
