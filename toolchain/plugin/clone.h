// The pass `ccwrap-clone`: F becomes a dispatcher that jumps to the local function F.avx2 or F.base.
#pragma once

#include "cpu.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "request.h"
#include "wraps.h"

namespace ccwrap {

// AVX changes the registers in which a wide vector travels, and those that unusual conventions preserve.
inline bool dependsOnAVX(Type *T) {
  if (T->isVectorTy()) return T->getPrimitiveSizeInBits() != 128 && T->getPrimitiveSizeInBits() != 64;
  return any_of(T->subtypes(), dependsOnAVX);
}

inline bool isOrdinary(CallingConv::ID Convention) {
  return Convention == CallingConv::C || Convention == CallingConv::Fast;
}

inline StringRef callRefusal(const CallBase &Call) {
  if (auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    return StringRef(Asm->getAsmString()).empty() ? "" : "it has inline assembly";
  switch (Call.getIntrinsicID()) {
  case Intrinsic::not_intrinsic:
    break;
  case Intrinsic::returnaddress:
  case Intrinsic::addressofreturnaddress:
  case Intrinsic::frameaddress:
  case Intrinsic::eh_dwarf_cfa:
  case Intrinsic::eh_return_i64:
  case Intrinsic::eh_unwind_init:
  case Intrinsic::eh_sjlj_setjmp:
  case Intrinsic::localescape:
    return "it looks at its own stack frame or return address";
  default:
    return "";
  }
  if (Call.hasFnAttr(Attribute::ReturnsTwice)) return "it calls a function that returns twice, such as setjmp";
  if (Call.isMustTailCall()) return "it has a musttail call";
  if (!isOrdinary(Call.getCallingConv())) return "it calls a function with an unusual calling convention";
  if (dependsOnAVX(Call.getType()) || any_of(Call.args(), [](Value *V) { return dependsOnAVX(V->getType()); }))
    return "it passes a vector that AVX would put in other registers";
  return "";
}

class Cloner {
public:
  Function *Base, *Wide = nullptr, *Dispatcher = nullptr;

  explicit Cloner(Function &F) : Base(&F) {}

  StringRef refusal(const TargetLibraryInfo &TLI) {
    Function &F = *Base;
    // Only its name keeps LLVM from turning the body of `sqrtf` or `memset` into a call to itself.
    if (LibFunc Which; TLI.getLibFunc(F, Which) && TLI.has(Which)) return "it stands in for a library function";
    if (F.isVarArg()) return "it takes a variable number of arguments";
    if (!isOrdinary(F.getCallingConv()) || F.hasFnAttribute("no_caller_saved_registers") ||
        F.hasFnAttribute("no_callee_saved_registers") || F.hasFnAttribute(Attribute::ReturnsTwice))
      return "it has an unusual calling convention";
    if (dependsOnAVX(F.getFunctionType())) return "it takes or returns a vector that AVX would put in other registers";
    if (F.hasAvailableExternallyLinkage()) return "its real definition is in another file";
    if (F.hasPrefixData() || F.hasPrologueData() || F.hasFnAttribute("patchable-function-entry"))
      return "its entry is meant to be patched";
    for (const char *Suffix : {".base", ".avx2"})
      if (F.getParent()->getNamedValue((F.getName() + Suffix).str())) return "the name for its clone is taken";
    if (F.hasComdat() && any_of(F.getComdat()->getUsers(), [](GlobalObject *G) { return G->hasLocalLinkage(); }))
      return "the linker may discard local data that it uses";
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I))
        if (StringRef Why = callRefusal(*Call); !Why.empty()) return Why;
    for (BasicBlock &Block : F)
      if (BlockAddress *Label = BlockAddress::lookup(&Block); Label && !findTables(Label))
        return "other code uses the addresses of its labels";
    return "";
  }

  void split(const Processor &CPU) {
    Dispatcher = Function::Create(Base->getFunctionType(), Base->getLinkage(), Base->getAddressSpace());
    Base->getParent()->getFunctionList().insert(Base->getIterator(), Dispatcher);
    Dispatcher->copyAttributesFrom(Base);
    Dispatcher->setComdat(Base->getComdat());
    Dispatcher->copyMetadata(Base, 0);
    Dispatcher->takeName(Base);
    Base->replaceUsesWithIf(Dispatcher, [](Use &U) { return !isa<BlockAddress>(U.getUser()); });

    Base->setName(Dispatcher->getName() + ".base");
    Base->setVisibility(GlobalValue::DefaultVisibility);
    Base->setLinkage(GlobalValue::InternalLinkage);
    Base->eraseMetadata(LLVMContext::MD_type);
    for (StringRef Key : {"dontcall-error", "dontcall-warn"}) Base->removeFnAttr(Key); // the dispatcher calls it
    // The linker's optimiser may inline a dispatcher, and then discard the group that it came from.
    if (Base->hasFnAttribute("ccwrap.lto")) Base->setComdat(nullptr);
    keepWrapsScalar(*Base);
    cloneBase();
    emitDispatcher(CPU);
  }

  // Whether a call from `Caller` always arrives at this very definition.
  bool isCertainFor(const Cloner &Caller) const {
    return Dispatcher->isDSOLocal() && !Dispatcher->isInterposable() && (!Dispatcher->hasComdat() || this == &Caller);
  }

private:
  SmallSetVector<GlobalVariable *, 2> Tables; // of its labels, for computed gotos

  // A process only ever runs one of the copies, so each can have tables of its own if nothing else sees them.
  bool findTables(Constant *C) {
    return all_of(C->users(), [&](User *U) {
      if (auto *I = dyn_cast<Instruction>(U)) return I->getFunction() == Base;
      if (auto *Table = dyn_cast<GlobalVariable>(U))
        return Table->hasLocalLinkage() && !Table->hasSection() && (!Tables.insert(Table) || findTables(Table));
      return !isa<GlobalValue>(U) && findTables(cast<Constant>(U));
    });
  }

  void cloneBase() {
    Module &M = *Base->getParent();
    ValueToValueMapTy Map;
    for (GlobalVariable *Table : Tables) {
      auto *Copy = new GlobalVariable(M, Table->getValueType(), Table->isConstant(), Table->getLinkage(), nullptr,
                                      Table->getName() + ".avx2");
      Copy->copyAttributesFrom(Table);
      Map[Table] = Copy;
    }
    Wide = CloneFunction(Base, Map);
    for (GlobalVariable *Table : Tables) {
      auto *Copy = cast<GlobalVariable>(Map[Table]);
      Copy->setInitializer(MapValue(Table->getInitializer(), Map));
      for (GlobalVariable *Either : {Table, Copy}) Either->setComdat(Base->getComdat());
    }
    Wide->setName(Dispatcher->getName() + ".avx2");
    Wide->setComdat(Base->getComdat());
    Wide->removeFromParent();
    M.getFunctionList().insert(Base->getIterator(), Wide);
    StringRef Features = Base->getFnAttribute("target-features").getValueAsString();
    Wide->addFnAttr("target-features", (Features + (Features.empty() ? "" : ",") + CloneFeatures).str());
  }

  // It keeps the function's memory attributes, as no caller can see the probe's one byte.
  void emitDispatcher(const Processor &CPU) {
    LLVMContext &Context = Base->getContext();
    Dispatcher->setPersonalityFn(nullptr);
    for (auto Kind : {Attribute::StackProtect, Attribute::StackProtectStrong, Attribute::StackProtectReq})
      Dispatcher->removeFnAttr(Kind);
    auto NewBlock = [&] { return BasicBlock::Create(Context, "", Dispatcher); };
    BasicBlock *Entry = NewBlock(), *ToWide = NewBlock(), *NotNew = NewBlock(), *First = NewBlock();
    BasicBlock *ToBase = NewBlock();
    IRBuilder<> B(Entry);
    if (DISubprogram *Original = Base->getSubprogram()) {
      auto Copy = Original->clone();
      Copy->replaceRetainedNodes(MDTuple::get(Context, {}));
      Dispatcher->setSubprogram(MDNode::replaceWithDistinct(std::move(Copy)));
      B.SetCurrentDebugLocation(DILocation::get(Context, Original->getLine(), 0, Dispatcher->getSubprogram()));
    }
    MDNode *Likely = MDBuilder(Context).createLikelyBranchWeights();
    B.CreateCondBr(CPU.is(B, Processor::New), ToWide, NotNew, Likely);
    B.SetInsertPoint(NotNew);
    B.CreateCondBr(CPU.is(B, Processor::Old), ToBase, First, Likely);
    B.SetInsertPoint(First);
    CPU.probe(B);
    B.CreateCondBr(CPU.is(B, Processor::New), ToWide, ToBase);
    for (auto [Block, Target] : {std::pair{ToWide, Wide}, {ToBase, Base}}) {
      B.SetInsertPoint(Block);
      CallInst *Call = B.CreateCall(Target, SmallVector<Value *>(make_pointer_range(Dispatcher->args())));
      Call->setCallingConv(Target->getCallingConv());
      Call->setAttributes(Target->getAttributes().removeFnAttributes(Context));
      // Not musttail, with which LLVM 19 copies a byval argument over the return address.
      Call->setTailCall();
      Call->getType()->isVoidTy() ? B.CreateRetVoid() : B.CreateRet(Call);
    }
  }
};

struct ClonePass : PassInfoMixin<ClonePass> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    auto &FAM = MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    SmallVector<Cloner, 4> Clones;
    for (Function *F : requesters(M, "ccwrap.clone")) {
      Cloner Clone(*F);
      StringRef Why = Clone.refusal(FAM.getResult<TargetLibraryAnalysis>(*F));
      answer(*F, "ccwrap.clone", Why);
      if (Why.empty()) Clones.push_back(std::move(Clone));
    }
    if (Clones.empty()) return PreservedAnalyses::all();
    Processor CPU(*Clones.front().Base);
    for (Cloner &Clone : Clones) Clone.split(CPU);
    for (Cloner &Callee : Clones)
      for (Cloner &Caller : Clones)
        if (Callee.isCertainFor(Caller)) {
          callDirectly(*Caller.Wide, Callee.Dispatcher, Callee.Wide);
          callDirectly(*Caller.Base, Callee.Dispatcher, Callee.Base);
        }
    return PreservedAnalyses::none();
  }

  static void callDirectly(Function &Caller, Function *Dispatcher, Function *Copy) {
    Dispatcher->replaceUsesWithIf(Copy, [&](Use &U) {
      auto *Call = dyn_cast<CallBase>(U.getUser());
      return Call && Call->isCallee(&U) && Call->getFunction() == &Caller;
    });
  }
};

} // namespace ccwrap
