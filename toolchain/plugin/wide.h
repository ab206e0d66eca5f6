// Wide copies: F becomes a compare and a jump, to the local function F.avx2 or to F.base.
#pragma once

#include "copies.h"
#include "cpu.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "late.h"
#include "loose.h"

namespace ccwrap {

// AVX changes the registers in which a wide vector travels, and those that unusual conventions preserve.
inline bool dependsOnAVX(Type *T) {
  if (T->isVectorTy()) return T->getPrimitiveSizeInBits() != 128 && T->getPrimitiveSizeInBits() != 64;
  return any_of(T->subtypes(), dependsOnAVX);
}

inline bool isOrdinary(CallingConv::ID Convention) {
  return Convention == CallingConv::C || Convention == CallingConv::Fast;
}

// A label or a directive may be meant to stand once in the file, and SSE code is slow among AVX code.
inline bool canStandTwice(const CallBase &Call) {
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

inline StringRef wideRefusal(const CallBase &Call) {
  if (Call.isInlineAsm()) return canStandTwice(Call) ? "" : "its inline assembly has labels, directives or vectors";
  if (Call.getIntrinsicID() == Intrinsic::localescape) return "other functions use its stack frame";
  if (Call.getIntrinsicID() != Intrinsic::not_intrinsic) return "";
  if (!isOrdinary(Call.getCallingConv())) return "it calls a function with an unusual calling convention";
  if (dependsOnAVX(Call.getType()) || any_of(Call.args(), [](Value *V) { return dependsOnAVX(V->getType()); }))
    return "it passes a vector that AVX would put in other registers";
  return "";
}

inline StringRef wideRefusal(Function &F, const TargetLibraryInfo &TLI) {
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
    if (StringRef Why = isa<CallBase>(I) ? wideRefusal(cast<CallBase>(I)) : ""; !Why.empty()) return Why;
  }
  return "";
}

// With SSE4.1 LLVM makes `round` of an addition that follows the rounding mode. Each of these steps is exact.
inline void roundExactly(IntrinsicInst &Call) {
  IRBuilder<> B(&Call);
  auto Number = [&](double Value) { return ConstantFP::get(Call.getType(), Value); };
  Value *X = Call.getArgOperand(0), *Size = B.CreateUnaryIntrinsic(Intrinsic::fabs, X);
  Value *Finite = B.CreateSelect(B.CreateFCmpUNE(Size, ConstantFP::getInfinity(X->getType())), Size, Number(0));
  Value *Rest = B.CreateFSub(Finite, B.CreateUnaryIntrinsic(Intrinsic::trunc, Finite));
  Value *Carry = B.CreateUnaryIntrinsic(Intrinsic::trunc, B.CreateFAdd(Rest, Rest));
  replace(Call, B.CreateCopySign(B.CreateFAdd(B.CreateUnaryIntrinsic(Intrinsic::trunc, Size), Carry), X));
}

// With `IsShared` the base copy is made from this one too, and there each of those steps would be a call.
inline void widen(Function &F, bool IsShared) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Call = dyn_cast<IntrinsicInst>(&I); Call && Call->getIntrinsicID() == Intrinsic::round && !IsShared)
      if (Type *T = I.getType()->getScalarType(); (T->isFloatTy() || T->isDoubleTy()) && !hasFeature(F, "sse4.1"))
        roundExactly(*Call);
  StringRef Features = F.getFnAttribute("target-features").getValueAsString();
  F.addFnAttr("target-features", (Features + (Features.empty() ? "" : ",") + CloneFeatures).str());
  // With LLVM's four, a loop would need four times as many elements as clang's before any vector code runs.
  F.addFnAttr(MostVectors, "2");
}

// Both copies are finished, and no pass that looks into functions is still to come.
class Pair {
public:
  Function *Base, *Wide, *Entry;

  Pair(Function &Plain, Function &Widened, const Processor &CPU) : Base(&Plain), Wide(&Widened) {
    auto &Functions = Base->getParent()->getFunctionList();
    Entry = Function::Create(Base->getFunctionType(), Base->getLinkage(), Base->getAddressSpace());
    Functions.insert(Base->getIterator(), Entry);
    Entry->copyAttributesFrom(Base);
    Entry->setComdat(Base->getComdat());
    Entry->copyMetadata(Base, 0);
    Entry->takeName(Base);
    Base->replaceUsesWithIf(Entry, [](Use &U) { return !isa<BlockAddress>(U.getUser()); });
    Wide->removeFromParent();
    Functions.insert(Base->getIterator(), Wide);
    for (auto [Each, Suffix] : {std::pair{Base, ".base"}, {Wide, ".avx2"}}) {
      Each->setName(Entry->getName() + Suffix);
      Each->setVisibility(GlobalValue::DefaultVisibility);
      Each->setLinkage(GlobalValue::InternalLinkage);
      Each->setComdat(Entry->getComdat());
      Each->eraseMetadata(LLVMContext::MD_type);
      for (StringRef Key : {"dontcall-error", "dontcall-warn"}) Each->removeFnAttr(Key);
      for (GlobalVariable *Table : LabelTables(*Each)) Table->setComdat(Entry->getComdat());
    }
    // Linkers gather this section away from the code in use. The prefix changes no instruction.
    Base->setSectionPrefix("unlikely");
    emitEntry(CPU);
  }

  // Whether a call from `Caller` always arrives at this very definition.
  bool isCertainFor(const Pair &Caller) const {
    return Entry->isDSOLocal() && !Entry->isInterposable() &&
           (!Entry->hasComdat() || Entry->getComdat() == Caller.Entry->getComdat());
  }

private:
  // It is assembly, which leaves all registers and the stack as they are, and so suits any signature.
  void emitEntry(const Processor &CPU) {
    LLVMContext &Context = Entry->getContext();
    Entry->setPersonalityFn(nullptr);
    for (auto Kind :
         {Attribute::StackProtect, Attribute::StackProtectStrong, Attribute::StackProtectReq, Attribute::AlwaysInline})
      Entry->removeFnAttr(Kind);
    Entry->addFnAttr(Attribute::Naked);
    Entry->addFnAttr(Attribute::NoInline);
    IRBuilder<> B(BasicBlock::Create(Context, "", Entry));
    if (DISubprogram *Original = Base->getSubprogram()) {
      auto Own = Original->clone();
      Own->replaceRetainedNodes(MDTuple::get(Context, {}));
      Entry->setSubprogram(MDNode::replaceWithDistinct(std::move(Own)));
      B.SetCurrentDebugLocation(DILocation::get(Context, Original->getLine(), 0, Entry->getSubprogram()));
    }
    CPU.dispatch(B, *Wide, *Base);
    B.CreateUnreachable();
  }
};

// Copies call copies of their own kind, with no dispatch between them.
inline void linkCopies(ArrayRef<Pair> Pairs) {
  DenseMap<Value *, const Pair *> ByEntry;
  for (const Pair &Each : Pairs) ByEntry[Each.Entry] = &Each;
  for (const Pair &Caller : Pairs)
    for (auto Kind : {&Pair::Base, &Pair::Wide})
      for (Instruction &I : instructions(Caller.*Kind))
        if (auto *Call = dyn_cast<CallBase>(&I); Call && !Call->hasFnAttr("dontcall-error"))
          if (const Pair *Callee = ByEntry.lookup(Call->getCalledOperand()); Callee && Callee->isCertainFor(Caller))
            Call->setCalledOperand(Callee->*Kind);
}

} // namespace ccwrap
