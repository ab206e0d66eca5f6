#include "Wide/Pair.h"
#include "Core/Copy.h"
#include "Core/Detour.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"

namespace ccwrap {

Pair::Pair(Function &Plain, Function &Widened, const Processor &CPU) : Base(&Plain), Wide(&Widened) {
  auto &Functions = Base->getParent()->getFunctionList();
  Entry = Function::Create(Base->getFunctionType(), Base->getLinkage(), Base->getAddressSpace());
  Functions.insert(Base->getIterator(), Entry);
  Entry->copyAttributesFrom(Base);
  Entry->setComdat(Base->getComdat());
  Entry->copyMetadata(Base, 0);
  Entry->takeName(Base);
  Base->replaceUsesWithIf(Entry, [](Use &U) { return !isa<BlockAddress>(U.getUser()) && !isDetour(U.getUser()); });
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

bool Pair::isCertainFor(const Pair &Caller) const {
  return Entry->isDSOLocal() && !Entry->isInterposable() &&
         (!Entry->hasComdat() || Entry->getComdat() == Caller.Entry->getComdat());
}

void Pair::emitEntry(const Processor &CPU) {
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

void linkCopies(ArrayRef<Pair> Pairs) {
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
