#include "Wide/Wide.h"
#include "Core/LatePasses.h"
#include "Core/Replace.h"
#include "Exact/FastMath.h"
#include "Target.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

namespace ccwrap {

// AVX changes the registers in which a wide vector travels, and those that unusual conventions preserve.
static bool dependsOnAVX(Type *T) {
  if (T->isVectorTy()) return T->getPrimitiveSizeInBits() != 128 && T->getPrimitiveSizeInBits() != 64;
  return any_of(T->subtypes(), dependsOnAVX);
}

static bool isOrdinary(CallingConv::ID Convention) {
  return Convention == CallingConv::C || Convention == CallingConv::Fast;
}

// A label or a directive may be meant to stand once in the file, and SSE code is slow among AVX code.
static bool canStandTwice(const CallBase &Call) {
  StringRef Text = cast<InlineAsm>(Call.getCalledOperand())->getAsmString();
  auto IsPlain = [](StringRef Line) {
    Line = Line.trim();
    return Line.starts_with(".p2align") ? !Line.contains(';')
                                        : Line.find_first_of(".=") == Line.npos && !Line.contains("mm") &&
                                              (!Line.contains(':') || (Line.count(':') == 1 && isDigit(Line.front())));
  };
  auto IsVector = [](Type *T) { return T->isVectorTy() || T->isFloatingPointTy() || T->isStructTy(); };
  bool UsesVectors = any_of(Call.getFunctionType()->params(), IsVector) || Call.getType()->isVectorTy() ||
                     Call.getType()->isFloatingPointTy();
  return Text.empty() || (!UsesVectors && all_of(split(Text, '\n'), IsPlain));
}

static StringRef callRefusal(const CallBase &Call) {
  if (Call.isInlineAsm()) return canStandTwice(Call) ? "" : "its inline assembly has labels, directives or vectors";
  if (Call.getIntrinsicID() == Intrinsic::localescape) return "other functions use its stack frame";
  if (Call.getIntrinsicID() != Intrinsic::not_intrinsic) return "";
  if (!isOrdinary(Call.getCallingConv())) return "it calls a function with an unusual calling convention";
  if (dependsOnAVX(Call.getType()) || any_of(Call.args(), [](Value *V) { return dependsOnAVX(V->getType()); }))
    return "it passes a vector that AVX would put in other registers";
  return "";
}

StringRef wideRefusal(Function &F, const TargetLibraryInfo &TLI) {
  if (Target::of(F).WideFeatures.empty()) return "the target has no wider instruction set";
  if (auto Model = F.getParent()->getCodeModel(); Model == CodeModel::Kernel || Model == CodeModel::Large)
    return "its code model is kernel or large";
  // Only its name keeps LLVM from turning the body of `sqrtf` or `memset` into a call to itself.
  if (LibFunc Which; TLI.getLibFunc(F, Which) && TLI.has(Which)) return "it stands in for a library function";
  if (!isOrdinary(F.getCallingConv()) || F.hasFnAttribute("no_caller_saved_registers") ||
      F.hasFnAttribute("no_callee_saved_registers") || F.hasFnAttribute("split-stack"))
    return "it has an unusual calling convention";
  if (dependsOnAVX(F.getFunctionType())) return "it takes or returns a vector that AVX would put in other registers";
  if (F.hasPrefixData() || F.hasPrologueData() || F.hasFnAttribute("patchable-function-entry"))
    return "its entry is meant to be patched";
  for (const char *Suffix : {".base", ".avx2"})
    if (F.getParent()->getNamedValue((F.getName() + Suffix).str())) return "the name for its clone is taken";
  bool Fuses = fusion(F, Type::getFloatTy(F.getContext())) != Fusion::Never;
  for (Instruction &I : instructions(F)) {
    if (Fuses && isa<FPMathOperator>(I) && I.hasAllowContract()) return "your flags leave fusing to the code generator";
    if (StringRef Why = isa<CallBase>(I) ? callRefusal(cast<CallBase>(I)) : ""; !Why.empty()) return Why;
  }
  return "";
}

// With SSE4.1 LLVM makes `round` of an addition that follows the rounding mode. Each of these steps is exact.
static void roundExactly(IntrinsicInst &Call) {
  IRBuilder<> B(&Call);
  auto Number = [&](double Value) { return ConstantFP::get(Call.getType(), Value); };
  Value *X = Call.getArgOperand(0), *Size = B.CreateUnaryIntrinsic(Intrinsic::fabs, X);
  Value *Finite = B.CreateSelect(B.CreateFCmpUNE(Size, ConstantFP::getInfinity(X->getType())), Size, Number(0));
  Value *Rest = B.CreateFSub(Finite, B.CreateUnaryIntrinsic(Intrinsic::trunc, Finite));
  Value *Carry = B.CreateUnaryIntrinsic(Intrinsic::trunc, B.CreateFAdd(Rest, Rest));
  replace(Call, B.CreateCopySign(B.CreateFAdd(B.CreateUnaryIntrinsic(Intrinsic::trunc, Size), Carry), X));
}

namespace {

struct WideRecipe {
  Function &F;
  SmallVector<IntrinsicInst *> Roundings;

  void emit() {
    for (IntrinsicInst *Call : Roundings) roundExactly(*Call);
    StringRef Features = F.getFnAttribute("target-features").getValueAsString();
    F.addFnAttr("target-features", (Features + (Features.empty() ? "" : ",") + Target::of(F).WideFeatures).str());
    F.addFnAttr(OneVector);
  }
};

} // namespace

bool needsOneOrder(const Function &F, const Plan &P) { return P.find("reassociate") || isLoose(F); }

Verdict analyseWidening(const Task &T) {
  WideRecipe Found{T.F, {}};
  if (needsOneOrder(T.F, T.Whole) || hasFeature(T.F, "sse4.1"))
    return Found; // in a base copy each step would be a call
  for (Instruction &I : instructions(T.F))
    if (auto *Call = dyn_cast<IntrinsicInst>(&I); Call && Call->getIntrinsicID() == Intrinsic::round)
      if (Type *Element = I.getType()->getScalarType(); Element->isFloatTy() || Element->isDoubleTy())
        Found.Roundings.push_back(Call);
  return Found;
}

} // namespace ccwrap
