// Emits one copy of a nest's body that runs several iterations of the outer loop together.
#pragma once

#include "guard.h"
#include "llvm/Analysis/VectorUtils.h"

namespace ccwrap {

// What the emitter needs to know, gathered while the analyses still describe the function.
struct Recipe {
  bool Vector;
  DenseMap<PHINode *, Value *> Steps;
  DenseMap<Instruction *, int> Directions;
};

class LaneEmitter {
public:
  LaneEmitter(Nest &N, Guard &G, const Recipe &R, unsigned Count)
      : N(N), G(G), R(R), Count(Count), B(N.L.getHeader()->getContext()), Scalars(Count) {
    if (R.Vector) chooseWide();
  }

  // Appends to the unfinished block `At`, with the header's phis set to `First` in lane 0.
  // Returns the unfinished block in which the last lane ends.
  BasicBlock *emit(BasicBlock *At, ArrayRef<Value *> First) {
    B.SetInsertPoint(At);
    for (auto [Phi, Start] : zip(N.L.getHeader()->phis(), First)) startLanes(Phi, Start);
    for (BasicBlock *Block : N.Lockstep) Blocks[Block] = Block == N.L.getHeader() ? At : newBlock();
    Blocks[N.Tail.front()] = newBlock();
    for (BasicBlock *Block : N.Lockstep) emitLockstep(*Block);
    for (BasicBlock *Block : drop_begin(N.Lockstep))
      for (PHINode &Phi : Block->phis()) connect(Phi);
    BasicBlock *End = Blocks[N.Tail.front()];
    for (unsigned Lane = 0; Lane < Count; ++Lane) End = emitTail(End, Lane);
    return End;
  }

  Value *scalar(Value *V, unsigned Lane) const {
    if (Value *Copy = Scalars[Lane].lookup(V)) return Copy;
    return V;
  }

private:
  Nest &N;
  Guard &G;
  const Recipe &R;
  unsigned Count;
  IRBuilder<> B;
  SmallPtrSet<Value *, 32> Wide; // computed as one vector; the rest are computed per lane or once
  // A varying value is made available in both forms, and the unused one is deleted later.
  SmallVector<DenseMap<Value *, Value *>> Scalars;
  DenseMap<Value *, Value *> Vectors;
  DenseMap<BasicBlock *, BasicBlock *> Blocks;

  static bool isElement(Type *T) { return T->isIntegerTy() || T->isFloatTy() || T->isDoubleTy(); }
  Type *widened(Type *T) const { return FixedVectorType::get(T, Count); }
  BasicBlock *newBlock() { return BasicBlock::Create(B.getContext(), "jam", N.L.getHeader()->getParent()); }

  bool canWiden(Instruction &I) const {
    if (isa<LoadInst, StoreInst>(I)) return isElement(getLoadStoreType(&I)) && R.Directions.lookup(&I);
    if (!isElement(I.getType())) return false;
    if (auto *Call = dyn_cast<IntrinsicInst>(&I)) {
      static const Intrinsic::ID Exact[] = {Intrinsic::fmuladd, Intrinsic::fabs, Intrinsic::sqrt, Intrinsic::abs,
                                            Intrinsic::smin,    Intrinsic::smax, Intrinsic::umin, Intrinsic::umax};
      return is_contained(Exact, Call->getIntrinsicID());
    }
    return isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, PHINode, FreezeInst>(I) &&
           all_of(I.operands(), [](Value *Operand) { return isElement(Operand->getType()); });
  }

  // Everything that can be is widened, except what addresses are computed from.
  void chooseWide() {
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

  Value *vector(Value *V) {
    if (Value *Found = Vectors.lookup(V)) return Found;
    return B.CreateVectorSplat(Count, scalar(V, 0));
  }

  // Makes the form that the value was not computed in.
  void convert(Instruction &I) {
    if (!R.Vector || !N.Varying.contains(&I) || !isElement(I.getType())) return;
    Value *Packed = Wide.contains(&I) ? Vectors[&I] : PoisonValue::get(widened(I.getType()));
    for (unsigned Lane = 0; Lane < Count; ++Lane)
      if (Wide.contains(&I))
        Scalars[Lane][&I] = B.CreateExtractElement(Packed, Lane);
      else
        Packed = B.CreateInsertElement(Packed, scalar(&I, Lane), Lane);
    Vectors[&I] = Packed;
  }

  void startLanes(PHINode &Phi, Value *Start) {
    Scalars[0][&Phi] = Start;
    Value *Step = R.Steps.lookup(&Phi);
    if (!Step) return;
    for (unsigned Lane = 1; Lane < Count; ++Lane) {
      Value *Offset =
          B.CreateMul(Step, ConstantInt::get(Step->getContext(),
                                             APInt(64, Lane).zextOrTrunc(Step->getType()->getIntegerBitWidth())));
      Scalars[Lane][&Phi] = Phi.getType()->isPointerTy() ? B.CreatePtrAdd(Start, Offset) : B.CreateAdd(Start, Offset);
    }
    convert(Phi);
  }

  // A phi's operands are filled in later, when all of them exist.
  Instruction *copy(Instruction &I, unsigned Lane) {
    Instruction *Copy = I.clone();
    Copy->setMetadata(LLVMContext::MD_loop, nullptr);
    Copy->setMetadata(LLVMContext::MD_alias_scope, nullptr);
    Copy->setMetadata(LLVMContext::MD_noalias, nullptr);
    Copy->insertInto(B.GetInsertBlock(), B.GetInsertBlock()->end());
    if (isa<LoadInst, StoreInst>(I)) G.annotate(&I, Copy);
    for (Use &Operand : Copy->operands())
      if (auto *Target = dyn_cast<BasicBlock>(Operand.get()))
        Operand.set(Blocks[Target]);
      else if (!isa<PHINode>(I))
        Operand.set(scalar(Operand.get(), Lane));
    return cast<Instruction>(Scalars[Lane][&I] = Copy);
  }

  void emitLane(Instruction &I, unsigned Lane) {
    if (Lane && !N.Varying.contains(&I))
      Scalars[Lane][&I] = scalar(&I, 0);
    else
      copy(I, Lane);
  }

  Value *widenAccess(Instruction &I) {
    bool Falling = R.Directions.lookup(&I) < 0;
    Value *Address = scalar(getLoadStorePointerOperand(&I), Falling ? Count - 1 : 0);
    auto InOrder = [&](Value *V) { return Falling ? B.CreateVectorReverse(V) : V; };
    Align Alignment = getLoadStoreAlignment(&I);
    if (auto *Store = dyn_cast<StoreInst>(&I)) {
      G.annotate(&I, B.CreateAlignedStore(InOrder(vector(Store->getValueOperand())), Address, Alignment));
      return nullptr;
    }
    LoadInst *Load = B.CreateAlignedLoad(widened(I.getType()), Address, Alignment);
    G.annotate(&I, Load);
    return InOrder(Load);
  }

  Value *widen(Instruction &I) {
    B.SetCurrentDebugLocation(I.getDebugLoc());
    if (isa<LoadInst, StoreInst>(I)) return widenAccess(I);
    if (isa<PHINode>(I)) return B.CreatePHI(widened(I.getType()), 2);
    SmallVector<Value *> Operands;
    if (auto *Call = dyn_cast<IntrinsicInst>(&I)) {
      for (Value *Argument : Call->args()) Operands.push_back(vector(Argument));
      if (Call->getIntrinsicID() == Intrinsic::abs) Operands[1] = Call->getArgOperand(1);
      return B.CreateIntrinsic(Call->getIntrinsicID(), {widened(I.getType())}, Operands,
                               isa<FPMathOperator>(I) ? &I : nullptr);
    }
    for (Value *Operand : I.operands()) Operands.push_back(vector(Operand));
    Instruction *Copy = I.clone();
    Copy->dropUnknownNonDebugMetadata();
    Copy->mutateType(widened(I.getType()));
    for (auto [Index, Operand] : enumerate(Operands)) Copy->setOperand(Index, Operand);
    return B.Insert(Copy);
  }

  void emitAllLanes(Instruction &I) {
    if (Wide.contains(&I)) {
      Value *Result = widen(I);
      Vectors[&I] = Result;
      return;
    }
    for (unsigned Lane = 0; Lane < Count; ++Lane) emitLane(I, Lane);
  }

  void emitLockstep(BasicBlock &Block) {
    B.SetInsertPoint(Blocks[&Block]);
    if (&Block != N.L.getHeader()) {
      for (PHINode &Phi : Block.phis()) emitAllLanes(Phi);
      for (PHINode &Phi : Block.phis()) convert(Phi);
    }
    auto Body = make_filter_range(make_range(Block.getFirstNonPHIIt(), Block.getTerminator()->getIterator()),
                                  [](Instruction &I) { return !isNote(I); });
    if (R.Vector) {
      for (Instruction &I : Body) emitAllLanes(I), convert(I);
    } else {
      for (unsigned Lane = 0; Lane < Count; ++Lane)
        for (Instruction &I : Body) emitLane(I, Lane);
    }
    copy(*Block.getTerminator(), 0);
  }

  void connectLane(PHINode &Phi, unsigned Lane) {
    auto *Copy = cast<PHINode>(scalar(&Phi, Lane));
    for (unsigned Index = 0; Index < Phi.getNumIncomingValues(); ++Index) {
      Copy->setIncomingBlock(Index, Blocks[Phi.getIncomingBlock(Index)]);
      Copy->setIncomingValue(Index, scalar(Phi.getIncomingValue(Index), Lane));
    }
  }

  void connect(PHINode &Phi) {
    if (!Wide.contains(&Phi)) {
      for (unsigned Lane = 0; Lane < Count; ++Lane) connectLane(Phi, Lane);
      return;
    }
    auto *Copy = cast<PHINode>(Vectors[&Phi]);
    for (auto [Incoming, From] : zip(Phi.incoming_values(), Phi.blocks())) {
      BasicBlock *Source = Blocks[From];
      B.SetInsertPoint(Source->getTerminator());
      bool Repeated = Copy->getBasicBlockIndex(Source) >= 0; // a switch with two cases for this block
      Copy->addIncoming(Repeated ? Copy->getIncomingValueForBlock(Source) : vector(Incoming), Source);
    }
  }

  BasicBlock *emitTail(BasicBlock *At, unsigned Lane) {
    BasicBlock *Latch = N.L.getLoopLatch();
    for (PHINode &Phi : N.L.getHeader()->phis())
      if (Lane && !R.Steps.count(&Phi)) Scalars[Lane][&Phi] = scalar(Phi.getIncomingValueForBlock(Latch), Lane - 1);
    for (BasicBlock *Block : N.Tail) Blocks[Block] = Block == N.Tail.front() ? At : newBlock();
    for (BasicBlock *Block : N.Tail) {
      B.SetInsertPoint(Blocks[Block]);
      for (Instruction &I : *Block)
        if (!isNote(I) && &I != Latch->getTerminator()) copy(I, Lane);
    }
    for (BasicBlock *Block : N.Tail)
      for (PHINode &Phi : Block->phis()) connectLane(Phi, Lane);
    return Blocks[Latch];
  }
};

} // namespace ccwrap
