#include "Core/Detour.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"

namespace ccwrap {

static constexpr StringRef DetourMark = "ccwrap.detour";

BranchInst &addDetour(Function &From, Function &To) {
  assert(!From.isVarArg() && "all arguments can be handed on");
  LLVMContext &Context = From.getContext();
  BasicBlock *Body = &From.getEntryBlock(), *Test = BasicBlock::Create(Context, "", &From, Body);
  IRBuilder<> B(Test);
  BranchInst *Choice = B.CreateCondBr(B.getFalse(), BasicBlock::Create(Context, "detour", &From), Body);
  for (Instruction &I : make_early_inc_range(*Body))
    if (isa<AllocaInst>(I) && isa<Constant>(I.getOperand(0))) I.moveBefore(*Test, Choice->getIterator());

  B.SetInsertPoint(Choice->getSuccessor(0));
  if (DISubprogram *Described = From.getSubprogram())
    B.SetCurrentDebugLocation(DILocation::get(Context, Described->getLine(), 0, Described));
  CallInst *Jump = B.CreateCall(&To, SmallVector<Value *>(make_pointer_range(From.args())));
  Jump->setAttributes(To.getAttributes().removeFnAttributes(Context));
  Jump->addFnAttr(Attribute::get(Context, DetourMark));
  Jump->setCallingConv(To.getCallingConv());
  // LLVM 19 overwrites the stack in a tail call that passes a struct in memory.
  if (none_of(From.args(), [](Argument &Each) { return Each.hasByValAttr(); }))
    Jump->setTailCallKind(CallInst::TCK_MustTail);
  Jump->getType()->isVoidTy() ? B.CreateRetVoid() : B.CreateRet(Jump);
  return *Choice;
}

bool isDetour(const User *U) { return isa<CallInst>(U) && cast<CallInst>(U)->hasFnAttr(DetourMark); }

} // namespace ccwrap
