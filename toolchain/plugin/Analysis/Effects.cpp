#include "Analysis/Effects.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"

namespace ccwrap {

bool isNote(const Instruction &I) { return isa<AssumeInst, NoAliasScopeDeclInst, DbgInfoIntrinsic>(I); }

int64_t accessSize(Instruction *I) { return I->getDataLayout().getTypeStoreSize(getLoadStoreType(I)); }

Refusal Effects::collect(const Site &S) {
  for (BasicBlock *Block : S.blocks())
    for (Instruction &I : *Block) {
      DeclaresScopes |= isa<NoAliasScopeDeclInst>(I);
      if (isNote(I)) continue;
      if (I.isVolatile() || I.isAtomic()) return "it has a volatile or atomic access";
      if (isa<LoadInst, StoreInst>(I)) {
        if (getLoadStoreType(&I)->isScalableTy() || getLoadStoreAddressSpace(&I)) return "it has an unusual access";
        Accesses.push_back(&I);
      } else if (auto *Call = dyn_cast<CallInst>(&I)) {
        if (Call->isInlineAsm() || Call->isConvergent() || Call->cannotDuplicate() || Call->isStrictFP())
          return "it makes a call that cannot be moved";
        if (!Call->mayHaveSideEffects() && !Call->mayReadFromMemory()) continue;
        StringRef Name = mathFunction(*Call, S.TLI);
        if (Name.empty()) return "it calls a function that may read or write memory, or throw";
        ErrnoCalls.push_back(&I);
        if (Name == "sqrt") Roots.insert(&I);
      } else if (isa<InvokeInst>(I)) {
        return "it calls a function that may throw";
      } else if (I.mayReadOrWriteMemory() || I.isEHPad() || isa<AllocaInst>(I) ||
                 (I.isTerminator() && !isa<BranchInst, SwitchInst>(I))) {
        return "it has an operation that cannot be moved";
      }
    }
  return nullptr;
}

bool Effects::mayTouchErrno(Instruction *I) const {
  MDNode *Tag = I->getMetadata(LLVMContext::MD_tbaa);
  bool Field = Tag && Tag->getNumOperands() >= 3 && Tag->getOperand(0) != Tag->getOperand(1);
  return !ErrnoCalls.empty() && getLoadStoreType(I)->isIntegerTy(32) && !Field;
}

AAMDNodes Effects::tags(Instruction *I) const {
  AAMDNodes Tags = I->getAAMetadata();
  if (DeclaresScopes) Tags.Scope = Tags.NoAlias = nullptr;
  return Tags;
}

bool Effects::mayAlias(AAResults &AA, Instruction *X, Instruction *Y) const {
  SmallVector<const Value *> Ones, Others;
  getUnderlyingObjects(getLoadStorePointerOperand(X), Ones, nullptr, 0);
  getUnderlyingObjects(getLoadStorePointerOperand(Y), Others, nullptr, 0);
  BatchAAResults Batch(AA);
  Batch.enableCrossIterationMode();
  for (const Value *One : Ones)
    for (const Value *Other : Others)
      if (Batch.alias(MemoryLocation::getBeforeOrAfter(One, tags(X)),
                      MemoryLocation::getBeforeOrAfter(Other, tags(Y))) != AliasResult::NoAlias)
        return true;
  return false;
}

StringRef Effects::mathFunction(const CallInst &Call, const TargetLibraryInfo &TLI) {
  static const StringRef Known[] = {"sqrt", "exp", "exp2", "log", "log2", "log10", "pow", "sin", "cos", "tanh"};
  LibFunc Which;
  bool IsHidden = Call.hasFnAttr("ccwrap.math"); // which `nobuiltin` then stands for
  if (!(IsHidden ? TLI.getLibFunc(*Call.getCalledFunction(), Which) : TLI.getLibFunc(Call, Which)) || !TLI.has(Which))
    return "";
  if (!Call.getCalledFunction()->isDeclarationForLinker()) return ""; // the program's own, of the same name
  StringRef Name = Call.getCalledFunction()->getName();
  Name.consume_back("f");
  return is_contained(Known, Name) ? Name : "";
}

Refusal checkMovable(const Site &S) {
  if (S.F.getDataLayout().getPointerSizeInBits() != 64) return "the target's pointers are not 64 bits wide";
  if (S.F.hasFnAttribute(Attribute::StrictFP)) return "floating point is strict";
  if (Refusal Why = Effects().collect(S)) return Why;
  return S.checkShape();
}

} // namespace ccwrap
