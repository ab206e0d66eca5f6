#include "Jam/Emit/Blocks.h"
#include "Analysis/Effects.h"
#include "Reshape/LoopCopy.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"

namespace ccwrap {

BasicBlock *LaneEmitter::emit(BasicBlock *At, ArrayRef<Value *> First) {
  B.SetInsertPoint(At);
  Proved.openLanes(B, Count);
  for (auto [Phi, Start] : zip(N.L.getHeader()->phis(), First)) startLanes(Phi, Start);
  Blocks[N.L.getHeader()] = At;
  for (BasicBlock *Block : N.Lockstep)
    if (Blocks.count(Block)) emitLockstep(*Block);
  B.SetInsertPoint(Blocks[N.Tail.front()]);
  for (unsigned Lane = 0; Lane < Count; ++Lane) emitTail(Lane);
  return B.GetInsertBlock();
}

void LaneEmitter::emitLockstep(BasicBlock &Block) {
  B.SetInsertPoint(Blocks[&Block]);
  if (&Block != N.L.getHeader())
    for (PHINode &Phi : Block.phis()) {
      SmallVector<PHINode *> &Copies = Phis[&Phi];
      if (Wide.contains(&Phi)) Vectors[&Phi] = Copies[0];
      for (unsigned Lane = 0; Lane < Count; ++Lane) Scalars[Lane][&Phi] = Copies[Lane % Copies.size()];
      convert(Phi);
    }
  if (N.Vector) {
    emitVectorBody(Block, nullptr);
  } else {
    for (unsigned Lane = 0; Lane < Count; ++Lane)
      for (Instruction &I : body(Block)) emitLane(I, Lane);
  }
  B.SetCurrentDebugLocation(Block.getTerminator()->getDebugLoc());
  Loop *In = N.LI.getLoopFor(&Block), *Next = N.LI.getLoopFor(Block.getTerminator()->getSuccessor(0));
  if (N.Forks.count(&Block)) return emitFork(Block, N.Forks.at(&Block));
  if (In->isLoopLatch(&Block) && TripsLeft.count(In)) return leaveCounted(*In);
  if (N.Staggered && N.Trailing->getLoopPreheader() == &Block) return enterStaggered(*Next);
  if (Next != In && Next->getLoopPreheader() == &Block &&
      (N.isRagged(Next) || N.Varying.contains(Next->getLoopLatch()->getTerminator())))
    enterCounted(*Next);
  branchTogether(Block);
}

BasicBlock *LaneEmitter::target(BasicBlock *Block) {
  if (Blocks.count(Block)) return Blocks[Block];
  IRBuilder<> Top(Blocks[Block] = newBlock(N.F));
  for (PHINode &Phi : Block->phis()) {
    bool IsWide = Wide.contains(&Phi);
    for (unsigned Lane = 0; Lane < (!IsWide && N.Varying.contains(&Phi) ? Count : 1); ++Lane)
      Phis[&Phi].push_back(Top.CreatePHI(IsWide ? widened(Phi.getType()) : Phi.getType(), 2));
  }
  return Blocks[Block];
}

BasicBlock *LaneEmitter::follow(BasicBlock *From, BasicBlock *To) {
  BasicBlock *Copy = target(To), *Here = B.GetInsertBlock();
  for (PHINode &Phi : To->phis())
    for (auto [Lane, Each] : enumerate(Phis[&Phi])) {
      Value *V = Phi.getIncomingValueForBlock(From);
      bool Repeated = Each->getBasicBlockIndex(Here) >= 0; // a switch with two cases for this block
      V = Repeated ? Each->getIncomingValueForBlock(Here) : Wide.contains(&Phi) ? vector(V) : scalar(V, Lane);
      Each->addIncoming(V, Here);
    }
  return Copy;
}

void LaneEmitter::branchTogether(BasicBlock &Block) {
  SmallVector<BasicBlock *> Targets;
  for (BasicBlock *To : successors(&Block)) Targets.push_back(follow(&Block, To));
  Instruction *Branch = copy(*Block.getTerminator(), 0);
  for (auto [Index, To] : enumerate(Targets)) Branch->setSuccessor(Index, To);
}

void LaneEmitter::meet(BasicBlock *Join, const LaneValues &Values) {
  BasicBlock *Copy = target(Join);
  for (auto [Index, Phi] : enumerate(Join->phis())) {
    if (!Wide.contains(&Phi)) {
      for (auto [Lane, Each] : enumerate(Phis[&Phi])) Each->addIncoming(Values[Lane][Index], B.GetInsertBlock());
      continue;
    }
    Value *Packed = PoisonValue::get(widened(Phi.getType()));
    for (unsigned Lane = 0; Lane < Count; ++Lane) Packed = B.CreateInsertElement(Packed, Values[Lane][Index], Lane);
    Phis[&Phi][0]->addIncoming(Packed, B.GetInsertBlock());
  }
  B.CreateBr(Copy);
}

SmallVector<Value *> LaneEmitter::goAlone(unsigned Lane, BasicBlock *From, ArrayRef<BasicBlock *> Part,
                                          BasicBlock *Join) {
  DenseMap<Value *, Value *> Own;
  BasicBlock *Start = B.GetInsertBlock();
  SmallVector<Instruction *> Copies;
  SmallVector<std::pair<PHINode *, PHINode *>> Merges;
  SmallVector<Value *> Brought;
  Instruction *Branch = copy(*From->getTerminator(), Lane);
  auto Open = [&](BasicBlock *Block) {
    B.SetInsertPoint(newBlock(N.F));
    Own[Block] = B.GetInsertBlock();
    for (PHINode &Phi : Block->phis()) Merges.emplace_back(&Phi, B.CreatePHI(Phi.getType(), 2));
  };
  for (BasicBlock *Block : Part) {
    Open(Block);
    for (Instruction &I : *Block)
      if (!isa<PHINode>(I) && !isNote(I)) Own[&I] = Copies.emplace_back(clone(I, Lane));
  }
  for (auto [Phi, Copy] : Merges) Own[Phi] = Copy;
  Open(Join);
  auto Mine = [&](Value *V) { return Own.count(V) ? Own[V] : scalar(V, Lane); };
  for (Instruction *Copy : Copies)
    for (Use &Operand : Copy->operands()) Operand.set(Mine(Operand.get()));
  for (unsigned Index = 0; Index < Branch->getNumSuccessors(); ++Index)
    Branch->setSuccessor(Index, cast<BasicBlock>(Own[Branch->getSuccessor(Index)]));
  for (auto [Phi, Copy] : Merges) {
    for (auto [V, Source] : zip(Phi->incoming_values(), Phi->blocks())) {
      if (Source == From) Copy->addIncoming(scalar(V, Lane), Start);
      if (is_contained(Part, Source)) Copy->addIncoming(Mine(V), cast<BasicBlock>(Own[Source]));
    }
    if (Phi->getParent() == Join) Brought.push_back(Copy);
  }
  return Brought;
}

void LaneEmitter::goInTurn(BasicBlock *From, ArrayRef<BasicBlock *> Part, BasicBlock *Join) {
  LaneValues Values;
  for (unsigned Lane = 0; Lane < Count; ++Lane) Values.push_back(goAlone(Lane, From, Part, Join));
  meet(Join, Values);
}

BasicBlock *LaneEmitter::ifAgreed(Value *V) {
  Value *Agreed = B.getTrue();
  if (Wide.contains(V) && V->getType()->isIntegerTy(1)) {
    Value *All = B.CreateAndReduce(vector(V));
    Agreed = B.CreateICmpEQ(All, B.CreateOrReduce(vector(V)));
  } else {
    for (unsigned Lane = 1; Lane < Count; ++Lane)
      Agreed = B.CreateAnd(Agreed, B.CreateICmpEQ(scalar(V, 0), scalar(V, Lane)));
  }
  BasicBlock *Together = newBlock(N.F), *Apart = newBlock(N.F);
  B.CreateCondBr(Agreed, Together, Apart, MDBuilder(B.getContext()).createBranchWeights(7, 1));
  B.SetInsertPoint(Together);
  return Apart;
}

Value *LaneEmitter::condition(BasicBlock &Block) {
  auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  return Branch ? Branch->getCondition() : cast<SwitchInst>(Block.getTerminator())->getCondition();
}

void LaneEmitter::emitFork(BasicBlock &Start, const Fork &Split) {
  if (Split.How == Fork::Masked) return emitMasked(Start, Split);
  if (Split.How == Fork::TogetherIfAgreed) {
    BasicBlock *Apart = ifAgreed(condition(Start));
    branchTogether(Start);
    B.SetInsertPoint(Apart);
  }
  goInTurn(&Start, Split.Blocks, Split.Join);
}

void LaneEmitter::emitIfWanted(BasicBlock &Block, Value *Mask) {
  auto IsSlow = [](Instruction &I) {
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    return Call ? Call->getIntrinsicID() == Intrinsic::sqrt : I.getOpcode() == Instruction::FDiv;
  };
  auto IsHandedOn = [&](Instruction &I) { return N.Parts.HandedOn.count(&I); };
  if (none_of(Block, IsSlow) || any_of(Block, IsHandedOn)) return emitVectorBody(Block, Mask);
  BasicBlock *Before = B.GetInsertBlock(), *Wanted = newBlock(N.F), *After = newBlock(N.F);
  B.CreateCondBr(B.CreateOrReduce(Mask), Wanted, After);
  B.SetInsertPoint(Wanted);
  emitVectorBody(Block, Mask);
  BasicBlock *Last = B.CreateBr(After)->getParent();
  B.SetInsertPoint(After);
  auto Joined = [&](Value *V) {
    PHINode *Phi = IRBuilder<>(After, After->begin()).CreatePHI(V->getType(), 2);
    Phi->addIncoming(V, Last), Phi->addIncoming(Constant::getNullValue(V->getType()), Before);
    return Phi;
  };
  for (Instruction &I : body(Block)) {
    if (I.use_empty()) continue;
    if (Wide.contains(&I))
      Vectors[&I] = Joined(Vectors[&I]);
    else
      for (unsigned Lane = 0; Lane < Count; ++Lane)
        Scalars[Lane][&I] = Lane && !N.Varying.contains(&I) ? scalar(&I, 0) : Joined(scalar(&I, Lane));
    convert(I);
  }
}

void LaneEmitter::emitMasked(BasicBlock &Start, const Fork &Split) {
  DenseMap<BasicBlock *, SmallVector<std::pair<BasicBlock *, Value *>, 2>> Edges;
  auto Leave = [&](BasicBlock &Block, Value *Mask) {
    auto Take = [&](BasicBlock *To, Value *Test) {
      Edges[To].emplace_back(&Block, B.CreateLogicalAnd(Mask, Test));
      Mask = B.CreateLogicalAnd(Mask, B.CreateNot(Test));
    };
    Instruction *Branch = Block.getTerminator();
    auto *Switch = dyn_cast<SwitchInst>(Branch);
    if (Switch)
      for (auto &Case : Switch->cases()) {
        Value *Tested = vector(Switch->getCondition());
        Take(Case.getCaseSuccessor(), B.CreateICmpEQ(Tested, vector(Case.getCaseValue())));
      }
    else if (Branch->getNumSuccessors() == 2)
      Take(Branch->getSuccessor(0), vector(condition(Block)));
    Edges[Branch->getSuccessor(Switch ? 0 : Branch->getNumSuccessors() - 1)].emplace_back(&Block, Mask);
  };
  auto Blend = [&](PHINode &Phi) {
    SmallVector<Value *> Lanes(Count);
    Value *Packed = nullptr;
    for (auto [From, Mask] : Edges[Phi.getParent()]) {
      Value *V = Phi.getIncomingValueForBlock(From);
      if (Wide.contains(&Phi)) Packed = Packed ? B.CreateSelect(Mask, vector(V), Packed) : vector(V);
      for (auto [Lane, Old] : enumerate(Lanes))
        Old = Packed ? B.CreateExtractElement(Packed, Lane)
              : Old  ? B.CreateSelect(B.CreateExtractElement(Mask, Lane), scalar(V, Lane), Old)
                     : scalar(V, Lane);
    }
    return std::pair(Lanes, Packed);
  };
  Leave(Start, Constant::getAllOnesValue(widened(B.getInt1Ty())));
  for (BasicBlock *Block : Split.Blocks) {
    Value *Mask = nullptr;
    for (auto [From, Taken] : Edges[Block]) Mask = Mask ? B.CreateOr(Mask, Taken) : Taken;
    for (PHINode &Phi : Block->phis()) {
      auto [Lanes, Packed] = Blend(Phi);
      for (auto [Lane, V] : enumerate(Lanes)) Scalars[Lane][&Phi] = V;
      if (Packed) Vectors[&Phi] = Packed;
      convert(Phi);
    }
    emitIfWanted(*Block, Mask);
    Leave(*Block, Mask);
  }
  LaneValues Values(Count);
  for (PHINode &Phi : Split.Join->phis()) {
    SmallVector<Value *> Lanes = Blend(Phi).first;
    for (auto [Lane, V] : enumerate(Lanes)) Values[Lane].push_back(V);
  }
  meet(Split.Join, Values);
}

void LaneEmitter::enterCounted(Loop &Inner) {
  Value *Trips = N.Trips.Lasts.at(&Inner), *Fewest = scalar(Trips, 0);
  for (unsigned Lane = 1; Lane < Count && N.isRagged(&Inner); ++Lane)
    Fewest = B.CreateBinaryIntrinsic(Intrinsic::umin, Fewest, scalar(Trips, Lane));
  countDown(Inner, Fewest);
}

void LaneEmitter::countDown(Loop &Inner, Value *From) {
  PHINode *Left = TripsLeft[&Inner] = IRBuilder<>(target(Inner.getHeader())).CreatePHI(From->getType(), 2);
  Left->addIncoming(From, B.GetInsertBlock());
}

void LaneEmitter::enterStaggered(Loop &Inner) {
  SmallVector<BasicBlock *> Body(
      make_filter_range(N.Lockstep, [&](BasicBlock *Block) { return Inner.contains(Block); }));
  LaneValues Values(Count);
  for (unsigned Lane = 0; Lane < Count; ++Lane)
    for (unsigned Trip = Lane; Trip < Count; ++Trip) {
      BasicBlock *From = Trip == Lane ? Inner.getLoopPreheader() : Inner.getLoopLatch();
      Values[Lane].clear();
      for (PHINode &Phi : Inner.getHeader()->phis())
        Values[Lane].push_back(scalar(Phi.getIncomingValueForBlock(From), Lane));
      for (auto [Phi, V] : zip(Inner.getHeader()->phis(), Values[Lane])) Scalars[Lane][&Phi] = V;
      if (Trip + 1 < Count) passThrough(Body, Inner.getLoopLatch(), Lane);
    }
  Value *Trips = N.Trips.Lasts.at(&Inner);
  countDown(Inner, B.CreateSub(Trips, ConstantInt::get(Trips->getType(), Count - 1)));
  meet(Inner.getHeader(), Values);
}

void LaneEmitter::leaveCounted(Loop &Inner) {
  BasicBlock *Latch = Inner.getLoopLatch(), *Exit = Inner.getExitBlock(), *After = newBlock(N.F);
  PHINode *Left = TripsLeft[&Inner];
  Left->addIncoming(B.CreateSub(Left, ConstantInt::get(Left->getType(), 1)), B.GetInsertBlock());
  BasicBlock *Header = follow(Latch, Inner.getHeader());
  B.CreateCondBr(B.CreateIsNotNull(Left), Header, After);
  B.SetInsertPoint(After);
  if (&Inner == N.Trailing) {
    B.CreateBr(target(N.Tail.front()));
    return;
  }
  BasicBlock *Apart = N.isRagged(&Inner) ? ifAgreed(N.Trips.Lasts.at(&Inner)) : nullptr;
  B.CreateBr(follow(Latch, Exit));
  if (!Apart) return;
  B.SetInsertPoint(Apart);
  goInTurn(Latch, Inner.getBlocks(), Exit);
}

void LaneEmitter::emitTail(unsigned Lane) {
  if (Loop *Inner = N.Trailing) {
    auto Brought = goAlone(Lane, Inner->getLoopLatch(), Inner->getBlocks(), Inner->getExitBlock());
    for (auto [Phi, V] : zip(Inner->getExitBlock()->phis(), Brought)) Scalars[Lane][&Phi] = V;
  }
  for (PHINode &Phi : N.L.getHeader()->phis())
    if (Lane && !Steps.count(&Phi)) takeOver(Phi, Lane);
  passThrough(N.Tail, N.L.getLoopLatch(), Lane);
}

void LaneEmitter::passThrough(ArrayRef<BasicBlock *> Part, BasicBlock *Latch, unsigned Lane) {
  for (BasicBlock *Block : Part) Scalars[Lane][Block] = Block == Part.front() ? B.GetInsertBlock() : newBlock(N.F);
  for (BasicBlock *Block : Part) {
    B.SetInsertPoint(cast<BasicBlock>(scalar(Block, Lane)));
    for (Instruction &I : *Block) {
      if (isNote(I) || &I == Latch->getTerminator() || (isa<PHINode>(I) && Block == Part.front())) continue;
      if (auto *Phi = dyn_cast<PHINode>(copy(I, Lane)))
        for (auto [Index, From] : enumerate(Phi->blocks()))
          Phi->setIncomingBlock(Index, cast<BasicBlock>(scalar(From, Lane)));
    }
  }
  B.SetInsertPoint(cast<BasicBlock>(scalar(Latch, Lane)));
  for (BasicBlock *Block : Part) Scalars[Lane].erase(Block);
}

} // namespace ccwrap
