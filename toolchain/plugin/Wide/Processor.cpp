#include "Wide/Processor.h"
#include "llvm/IR/InlineAsm.h"

namespace ccwrap {

Processor::Processor(Function &Model) {
  Module &M = *Model.getParent();
  IRBuilder<> B(M.getContext());
  State = new GlobalVariable(M, B.getInt8Ty(), false, GlobalValue::InternalLinkage, B.getInt8(Unknown), "ccwrap.cpu");
  Probe = Function::Create(FunctionType::get(B.getVoidTy(), false), GlobalValue::InternalLinkage, "ccwrap.probe", M);
  Probe->setSectionPrefix("unlikely");
  // So that a dispatcher need not save its arguments.
  Probe->setCallingConv(CallingConv::PreserveAll);
  for (auto Kind : {Attribute::NoInline, Attribute::Cold, Attribute::NoUnwind}) Probe->addFnAttr(Kind);
  for (StringRef Key : {"target-cpu", "target-features", "frame-pointer"})
    if (Model.hasFnAttribute(Key)) Probe->addFnAttr(Model.getFnAttribute(Key));
  for (auto Kind : {Attribute::UWTable, Attribute::FnRetThunkExtern})
    if (Model.hasFnAttribute(Kind)) Probe->addFnAttr(Model.getFnAttribute(Kind));
  emitProbe(B);
}

void Processor::dispatch(IRBuilder<> &B, Function &Wide, Function &Base) const {
  static_assert(Unknown < Old && Old == 1 && Old < New);
  const char *Text = "1:\tcmpb $$1, ${0:c}(%rip)\n\tjg ${1:c}\n\tje ${2:c}\n\tcall ${3:c}\n\tjmp 1b";
  auto *Signature = FunctionType::get(B.getVoidTy(), SmallVector<Type *>(4, B.getPtrTy()), false);
  B.CreateCall(InlineAsm::get(Signature, Text, "i,i,i,i", true), {State, &Wide, &Base, Probe});
}

Value *Processor::cpuid(IRBuilder<> &B, unsigned Leaf, Register Wanted) {
  Type *Word = B.getInt32Ty();
  auto *Signature = FunctionType::get(StructType::get(Word, Word, Word, Word), {Word, Word}, false);
  auto *Code = InlineAsm::get(Signature, "cpuid", "={ax},={bx},={cx},={dx},0,2", true);
  return B.CreateExtractValue(B.CreateCall(Code, {B.getInt32(Leaf), B.getInt32(0)}), Wanted);
}

Value *Processor::savedRegisters(IRBuilder<> &B) {
  auto *Signature = FunctionType::get(B.getInt32Ty(), {B.getInt32Ty()}, false);
  return B.CreateCall(InlineAsm::get(Signature, "xgetbv", "={ax},{cx},~{dx}", true), {B.getInt32(0)});
}

void Processor::emitProbe(IRBuilder<> &B) {
  auto NewBlock = [&] { return BasicBlock::Create(B.getContext(), "", Probe); };
  B.SetInsertPoint(NewBlock());
  BasicBlock *Lacking = NewBlock();
  auto Require = [&](Value *Condition) {
    BasicBlock *Next = NewBlock();
    B.CreateCondBr(Condition, Next, Lacking);
    B.SetInsertPoint(Next);
  };
  auto RequireBits = [&](Value *Word, std::initializer_list<unsigned> Bits) {
    unsigned Mask = 0;
    for (unsigned Bit : Bits) Mask |= 1u << Bit;
    Require(B.CreateICmpEQ(B.CreateAnd(Word, Mask), B.getInt32(Mask)));
  };
  auto Conclude = [&](Kind Found) {
    B.CreateStore(B.getInt8(Found), State)->setAtomic(AtomicOrdering::Monotonic);
    B.CreateRetVoid();
  };
  Require(B.CreateICmpUGE(cpuid(B, 0, EAX), B.getInt32(7)));
  RequireBits(cpuid(B, 1, ECX), {0, 9, 19, 20, 22, 23, 27, 28}); // SSE3 to 4.2, MOVBE, POPCNT, OSXSAVE, AVX
  RequireBits(savedRegisters(B), {1, 2});                        // the kernel saves XMM and YMM
  RequireBits(cpuid(B, 7, EBX), {3, 5, 8});                      // BMI, AVX2, BMI2
  RequireBits(cpuid(B, 0x80000001, ECX), {5});                   // LZCNT; every x86-64 has this leaf
  Conclude(New);
  B.SetInsertPoint(Lacking);
  Conclude(Old);
}

} // namespace ccwrap
