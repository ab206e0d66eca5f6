#include "Jam/Emit/Instructions.h"
#include "Exact/Modes.h"
#include "Reshape/LoopCopy.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Operator.h"

namespace ccwrap {

InstructionEmitter::InstructionEmitter(const LaneRecipe &R, const LaneSteps &Steps, Scopes &Proved, unsigned Count)
    : N(R.N), Proved(Proved), R(R), Steps(Steps), Count(Count), B(N.L.getHeader()->getContext()), Scalars(Count) {
  if (N.Vector) chooseWide();
}

Value *InstructionEmitter::scalar(Value *V, unsigned Lane) const {
  if (Value *Copy = Scalars[Lane].lookup(V)) return Copy;
  return V;
}

bool InstructionEmitter::canWiden(Instruction &I) const {
  // x86 has no masked moves of bytes, and LLVM would make a branch for each lane.
  if (isa<LoadInst, StoreInst>(I) && accessSize(&I) < 4 && N.isMasked(I.getParent())) return false;
  if (isa<LoadInst, StoreInst>(I))
    return isElement(getLoadStoreType(&I)) && (std::abs(R.Strides.lookup(&I)) == 1 || R.Records.count(&I));
  if (!isElement(I.getType())) return false;
  if (N.Roots.contains(&I)) return true;
  if (auto *Call = dyn_cast<IntrinsicInst>(&I)) {
    static const Intrinsic::ID Exact[] = {
        Intrinsic::fmuladd,  Intrinsic::fma,      Intrinsic::fabs,     Intrinsic::sqrt,    Intrinsic::abs,
        Intrinsic::smin,     Intrinsic::smax,     Intrinsic::umin,     Intrinsic::umax,    Intrinsic::sadd_sat,
        Intrinsic::ssub_sat, Intrinsic::uadd_sat, Intrinsic::usub_sat, Intrinsic::copysign};
    return is_contained(Exact, Call->getIntrinsicID());
  }
  return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, PHINode, FreezeInst>(I) &&
         all_of(I.operands(), [](Value *Operand) { return isElement(Operand->getType()); });
}

void InstructionEmitter::chooseWide() {
  for (BasicBlock *Block : N.Lockstep)
    for (Instruction &I : *Block)
      if (N.Varying.contains(&I) && canWiden(I) && !(isa<PHINode>(I) && Block == N.L.getHeader())) Wide.insert(&I);
  SmallVector<Value *> Pending;
  SmallPtrSet<Value *, 32> Seen;
  for (Instruction *I : N.Accesses)
    if (!N.inTail(I)) Pending.push_back(getLoadStorePointerOperand(I));
  while (!Pending.empty()) {
    auto *I = dyn_cast<Instruction>(Pending.pop_back_val());
    if (!I || !N.Varying.contains(I) || !Seen.insert(I).second) continue;
    Wide.erase(I);
    append_range(Pending, I->operands());
  }
}

Value *InstructionEmitter::vector(Value *V) {
  if (Value *Found = Vectors.lookup(V)) return Found;
  return B.CreateVectorSplat(Count, scalar(V, 0));
}

void InstructionEmitter::convert(Instruction &I) {
  if (!N.Vector || !N.Varying.contains(&I) || !isElement(I.getType())) return;
  Value *Packed = Wide.contains(&I) ? Vectors[&I] : PoisonValue::get(widened(I.getType()));
  for (unsigned Lane = 0; Lane < Count; ++Lane)
    if (Wide.contains(&I))
      Scalars[Lane][&I] = B.CreateExtractElement(Packed, Lane);
    else
      Packed = B.CreateInsertElement(Packed, scalar(&I, Lane), Lane);
  Vectors[&I] = Packed;
}

void InstructionEmitter::startLanes(PHINode &Phi, Value *Start) {
  Scalars[0][&Phi] = Start;
  Value *Step = Steps.lookup(&Phi);
  if (!Step) return;
  for (unsigned Lane = 1; Lane < Count; ++Lane) {
    Value *Offset = B.CreateMul(
        Step, ConstantInt::get(Step->getContext(), APInt(64, Lane).zextOrTrunc(Step->getType()->getIntegerBitWidth())));
    Scalars[Lane][&Phi] = Phi.getType()->isPointerTy() ? B.CreatePtrAdd(Start, Offset) : B.CreateAdd(Start, Offset);
  }
  convert(Phi);
  if (!N.Vector || !Phi.getType()->isIntegerTy() || Phi.getType()->getIntegerBitWidth() < 8) return;
  Value *Offsets = B.CreateStepVector(widened(Phi.getType()));
  Offsets = B.CreateMul(Offsets, B.CreateVectorSplat(Count, Step));
  Vectors[&Phi] = B.CreateAdd(B.CreateVectorSplat(Count, Start), Offsets);
}

Instruction *InstructionEmitter::clone(Instruction &I, unsigned Lane) {
  Instruction *Copy = I.clone();
  for (unsigned Kind :
       {LLVMContext::MD_loop, LLVMContext::MD_alias_scope, LLVMContext::MD_noalias, LLVMContext::MD_access_group})
    Copy->setMetadata(Kind, nullptr);
  Copy->insertInto(B.GetInsertBlock(), B.GetInsertBlock()->end());
  if (isa<LoadInst, StoreInst>(I)) Proved.annotate(&I, Copy, Lane);
  return Copy;
}

Instruction *InstructionEmitter::copy(Instruction &I, unsigned Lane) {
  Instruction *Copy = clone(I, Lane);
  for (Use &Operand : Copy->operands()) Operand.set(scalar(Operand.get(), Lane));
  return cast<Instruction>(Scalars[Lane][&I] = Copy);
}

Value *InstructionEmitter::spare() {
  if (Spare) return Spare;
  IRBuilder<> Top(&*N.F.getEntryBlock().getFirstInsertionPt());
  AllocaInst *Slot = Top.CreateAlloca(Top.getInt8Ty(), Top.getInt32(16));
  Slot->setAlignment(Align(16));
  return Spare = Slot;
}

void InstructionEmitter::emitLane(Instruction &I, unsigned Lane, Value *Mask) {
  bool Varies = N.Varying.contains(&I);
  if (Lane && !Varies) {
    Scalars[Lane][&I] = scalar(&I, 0);
    return;
  }
  Value *Address = Mask ? getLoadStorePointerOperand(&I) : nullptr;
  Value *Active = !Mask ? nullptr : Varies ? B.CreateExtractElement(Mask, Lane) : B.CreateOrReduce(Mask);
  if (Address) Address = B.CreateSelect(Active, scalar(Address, Lane), spare());
  Instruction *Copy = copy(I, Lane);
  if (Address) Copy->setOperand(isa<StoreInst>(I), Address);
  if (!Mask) return;
  Copy->dropUBImplyingAttrsAndMetadata();
  calm(*Copy, Active);
}

void InstructionEmitter::calm(Instruction &I, Value *Active) {
  if (!signals(I)) return;
  IRBuilder<> Before(&I);
  bool Adds = I.getOpcode() == Instruction::FAdd || I.getOpcode() == Instruction::FSub;
  for (Use &Operand : reverse(I.operands())) {
    if (isa<Constant>(Operand) || !Operand->getType()->isFPOrFPVectorTy()) continue;
    Value *Neutral = ConstantFP::get(Operand->getType(), Adds ? 0 : 1);
    Operand.set(Before.CreateArithmeticFence(Before.CreateSelect(Active, Operand, Neutral), Operand->getType()));
    if (isa<BinaryOperator>(I)) break; // one is enough
  }
}

void InstructionEmitter::allowAnyAddress(Value *Address) {
  auto *I = dyn_cast<Instruction>(Address);
  if (!I || isa<PHINode, LoadInst>(I) || N.LI.getLoopFor(I->getParent()) || !Relaxed.insert(I).second) return;
  I->dropPoisonGeneratingFlags();
  for (Value *Operand : I->operands()) allowAnyAddress(Operand);
}

Value *InstructionEmitter::widenRecords(Instruction &I, const Record &Whole) {
  unsigned Fields = Whole.Fields.size();
  if (isa<StoreInst>(I) && any_of(Whole.Fields, [&](Instruction *Other) { return I.comesBefore(Other); }))
    return nullptr;
  Value *Address = B.CreatePtrAdd(scalar(getLoadStorePointerOperand(&I), 0), B.getInt64(-(Whole.Own * accessSize(&I))));
  Align Alignment = getLoadStoreAlignment(Whole.Fields.front());
  Instruction *Access;
  if (isa<LoadInst>(I)) {
    Access = B.CreateAlignedLoad(FixedVectorType::get(I.getType(), Count * Fields), Address, Alignment);
  } else {
    SmallVector<Value *> Columns;
    for (Instruction *Store : Whole.Fields) Columns.push_back(vector(Store->getOperand(0)));
    Value *Woven = B.CreateShuffleVector(concatenateVectors(B, Columns), createInterleaveMask(Count, Fields));
    Access = B.CreateAlignedStore(Woven, Address, Alignment);
  }
  Proved.annotate(&I, Access, 0, false);
  return isa<LoadInst>(I) ? B.CreateShuffleVector(Access, createStrideMask(Whole.Own, Fields, Count)) : nullptr;
}

Value *InstructionEmitter::widenAccess(Instruction &I, Value *Mask) {
  if (auto Found = R.Records.find(&I); Found != R.Records.end()) return widenRecords(I, Found->second);
  bool Falling = R.Strides.lookup(&I) < 0;
  Value *Address = scalar(getLoadStorePointerOperand(&I), Falling ? Count - 1 : 0);
  auto InOrder = [&](Value *V) { return Falling ? B.CreateVectorReverse(V) : V; };
  Align Alignment = getLoadStoreAlignment(&I);
  if (Mask) {
    allowAnyAddress(Address);
    Alignment = commonAlignment(Alignment, accessSize(&I)); // any more holds only in the lanes that are active
    Mask = InOrder(Mask);
  }
  if (auto *Store = dyn_cast<StoreInst>(&I)) {
    Value *Stored = InOrder(vector(Store->getValueOperand()));
    if (Mask)
      Proved.annotate(&I, B.CreateMaskedStore(Stored, Address, Alignment, Mask));
    else
      Proved.annotate(&I, B.CreateAlignedStore(Stored, Address, Alignment));
    return nullptr;
  }
  Type *T = widened(I.getType());
  Instruction *Load = Mask ? cast<Instruction>(B.CreateMaskedLoad(T, Address, Alignment, Mask))
                           : B.CreateAlignedLoad(T, Address, Alignment);
  Proved.annotate(&I, Load);
  return InOrder(Load);
}

Value *InstructionEmitter::widenRoot(Instruction &Call) {
  Value *Arguments = vector(Call.getOperand(0));
  BasicBlock *Negative = newBlock(N.F), *After = newBlock(N.F);
  Value *Below = B.CreateFCmpOLT(Arguments, Constant::getNullValue(Arguments->getType()));
  B.CreateCondBr(B.CreateOrReduce(Below), Negative, After, MDBuilder(B.getContext()).createUnlikelyBranchWeights());
  B.SetInsertPoint(Negative);
  auto *Failing = cast<CallBase>(clone(Call, 0));
  Failing->setOperand(0, ConstantFP::get(Call.getType(), -1.0));
  Failing->addFnAttr(Attribute::NoBuiltin); // or LLVM would call sqrtf, which the program may not have
  B.CreateBr(After);
  B.SetInsertPoint(After);
  return B.CreateUnaryIntrinsic(Intrinsic::sqrt, Arguments);
}

Value *InstructionEmitter::widen(Instruction &I, Value *Mask) {
  if (isa<LoadInst, StoreInst>(I)) return widenAccess(I, Mask);
  if (N.Roots.contains(&I)) return widenRoot(I);
  SmallVector<Value *> Operands;
  if (auto *Call = dyn_cast<IntrinsicInst>(&I)) {
    for (Value *Argument : Call->args()) Operands.push_back(vector(Argument));
    if (Call->getIntrinsicID() == Intrinsic::abs) Operands[1] = Call->getArgOperand(1);
    return B.CreateIntrinsic(Call->getIntrinsicID(), {widened(I.getType())}, Operands,
                             isa<FPMathOperator>(I) ? &I : nullptr);
  }
  for (Value *Operand : I.operands()) Operands.push_back(vector(Operand));
  if (auto Found = R.Short.find(&I); Found != R.Short.end()) { // twice as many lanes fit in a register
    for (Value *&Operand : Operands) Operand = B.CreateTrunc(Operand, widened(B.getInt16Ty()));
    return B.CreateCast(Found->second, B.CreateNAryOp(I.getOpcode(), Operands), widened(I.getType()));
  }
  Instruction *Copy = I.clone();
  Copy->dropUnknownNonDebugMetadata();
  Copy->mutateType(widened(I.getType()));
  for (auto [Index, Operand] : enumerate(Operands)) Copy->setOperand(Index, Operand);
  return B.Insert(Copy);
}

void InstructionEmitter::emitVectorBody(BasicBlock &Block, Value *Mask) {
  for (Instruction &I : body(Block)) {
    B.SetCurrentDebugLocation(I.getDebugLoc());
    if (Wide.contains(&I)) {
      Value *Result = widen(I, Mask);
      if (Mask && signals(I) && isa<Instruction>(Result)) calm(*cast<Instruction>(Result), Mask);
      Vectors[&I] = Result;
    } else {
      for (unsigned Lane = 0; Lane < Count; ++Lane) emitLane(I, Lane, Mask);
    }
    convert(I);
    for (PHINode *Phi : N.Parts.HandedOn.lookup(&I)) {
      for (unsigned Lane = 1; Lane < Count; ++Lane) takeOver(*Phi, Lane);
      convert(*Phi);
    }
  }
}

void InstructionEmitter::takeOver(PHINode &Phi, unsigned Lane) {
  Scalars[Lane][&Phi] = scalar(Phi.getIncomingValueForBlock(N.L.getLoopLatch()), Lane - 1);
}

} // namespace ccwrap
