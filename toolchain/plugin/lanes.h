// Emits one copy of a nest's body that runs several iterations of the outer loop together.
#pragma once

#include "llvm/Analysis/VectorUtils.h"
#include "records.h"
#include "scopes.h"

namespace ccwrap {

// What the emitter needs to know, gathered while the analyses still describe the function.
struct Recipe {
  DenseMap<PHINode *, Value *> Steps;
  DenseMap<Instruction *, int> Strides;
  DenseMap<Instruction *, Record> Records;
  DenseMap<Instruction *, Instruction::CastOps> Short; // sums and products that fit in 16 bits, and how to extend them
};

class LaneEmitter {
public:
  LaneEmitter(Nest &N, Scopes &Proved, const Recipe &R, unsigned Count)
      : N(N), Proved(Proved), R(R), Count(Count), B(N.L.getHeader()->getContext()), Scalars(Count) {
    if (N.Vector) chooseWide();
  }

  // Appends to the unfinished block `At`, with the header's phis set to `First` in lane 0.
  // Returns the unfinished block in which the last lane ends.
  BasicBlock *emit(BasicBlock *At, ArrayRef<Value *> First) {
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

  Value *scalar(Value *V, unsigned Lane) const {
    if (Value *Copy = Scalars[Lane].lookup(V)) return Copy;
    return V;
  }

private:
  Nest &N;
  Scopes &Proved;
  const Recipe &R;
  unsigned Count;
  IRBuilder<> B;
  SmallPtrSet<Value *, 32> Wide; // computed as one vector; the rest are computed per lane or once
  // A varying value is made available in both forms, and the unused one is deleted later.
  SmallVector<DenseMap<Value *, Value *>> Scalars;
  DenseMap<Value *, Value *> Vectors;
  DenseMap<BasicBlock *, BasicBlock *> Blocks;      // those that lanes reach together
  DenseMap<PHINode *, SmallVector<PHINode *>> Phis; // of those blocks: one, or one for each lane
  DenseMap<const Loop *, PHINode *> TripsLeft;
  Value *Spare = nullptr;
  using LaneValues = SmallVector<SmallVector<Value *>>; // by lane, then by phi

  static bool isElement(Type *T) { return T->isIntegerTy() || T->isFloatTy() || T->isDoubleTy(); }
  Type *widened(Type *T) const { return FixedVectorType::get(T, Count); }

  bool canWiden(Instruction &I) const {
    // x86 has no masked moves of bytes, and LLVM would make a branch for each lane.
    if (isa<LoadInst, StoreInst>(I) && accessSize(&I) < 4 && N.isMasked(I.getParent())) return false;
    if (isa<LoadInst, StoreInst>(I))
      return isElement(getLoadStoreType(&I)) && (std::abs(R.Strides.lookup(&I)) == 1 || R.Records.count(&I));
    if (!isElement(I.getType())) return false;
    if (N.Roots.contains(&I)) return true;
    if (auto *Call = dyn_cast<IntrinsicInst>(&I)) {
      static const Intrinsic::ID Exact[] = {
          Intrinsic::fmuladd,  Intrinsic::fabs,     Intrinsic::sqrt,    Intrinsic::abs,      Intrinsic::smin,
          Intrinsic::smax,     Intrinsic::umin,     Intrinsic::umax,    Intrinsic::sadd_sat, Intrinsic::ssub_sat,
          Intrinsic::uadd_sat, Intrinsic::usub_sat, Intrinsic::copysign};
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
    if (!N.Vector || !N.Varying.contains(&I) || !isElement(I.getType())) return;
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
    if (!N.Vector || !Phi.getType()->isIntegerTy() || Phi.getType()->getIntegerBitWidth() < 8) return;
    Value *Offsets = B.CreateStepVector(widened(Phi.getType()));
    Offsets = B.CreateMul(Offsets, B.CreateVectorSplat(Count, Step));
    Vectors[&Phi] = B.CreateAdd(B.CreateVectorSplat(Count, Start), Offsets);
  }

  // Its operands are still the original's.
  Instruction *clone(Instruction &I, unsigned Lane) {
    Instruction *Copy = I.clone();
    for (unsigned Kind :
         {LLVMContext::MD_loop, LLVMContext::MD_alias_scope, LLVMContext::MD_noalias, LLVMContext::MD_access_group})
      Copy->setMetadata(Kind, nullptr);
    Copy->insertInto(B.GetInsertBlock(), B.GetInsertBlock()->end());
    if (isa<LoadInst, StoreInst>(I)) Proved.annotate(&I, Copy, Lane);
    return Copy;
  }

  Instruction *copy(Instruction &I, unsigned Lane) {
    Instruction *Copy = clone(I, Lane);
    for (Use &Operand : Copy->operands()) Operand.set(scalar(Operand.get(), Lane));
    return cast<Instruction>(Scalars[Lane][&I] = Copy);
  }

  // Where the lanes that a mask leaves out load and store.
  Value *spare() {
    if (Spare) return Spare;
    IRBuilder<> Top(&*N.F.getEntryBlock().getFirstInsertionPt());
    AllocaInst *Slot = Top.CreateAlloca(Top.getInt8Ty(), Top.getInt32(16));
    Slot->setAlignment(Align(16));
    return Spare = Slot;
  }

  void emitLane(Instruction &I, unsigned Lane, Value *Mask = nullptr) {
    bool Varies = N.Varying.contains(&I);
    if (Lane && !Varies) {
      Scalars[Lane][&I] = scalar(&I, 0);
      return;
    }
    Value *Address = Mask ? getLoadStorePointerOperand(&I) : nullptr;
    if (Address) {
      Value *Active = Varies ? B.CreateExtractElement(Mask, Lane) : B.CreateOrReduce(Mask);
      Address = B.CreateSelect(Active, scalar(Address, Lane), spare());
    }
    Instruction *Copy = copy(I, Lane);
    if (Address) Copy->setOperand(isa<StoreInst>(I), Address);
    if (Mask) Copy->dropUBImplyingAttrsAndMetadata();
  }

  // The lane that a masked access takes its address from may be one whose address is out of bounds.
  void allowAnyAddress(Value *Address) {
    auto *I = dyn_cast<Instruction>(Address);
    if (!I || isa<PHINode, LoadInst>(I) || N.LI.getLoopFor(I->getParent())) return;
    I->dropPoisonGeneratingFlags();
    for (Value *Operand : I->operands()) allowAnyAddress(Operand);
  }

  Value *widenRecords(Instruction &I, const Record &Whole) {
    unsigned Fields = Whole.Fields.size();
    if (isa<StoreInst>(I) && any_of(Whole.Fields, [&](Instruction *Other) { return I.comesBefore(Other); }))
      return nullptr;
    Value *Address =
        B.CreatePtrAdd(scalar(getLoadStorePointerOperand(&I), 0), B.getInt64(-(Whole.Own * accessSize(&I))));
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

  Value *widenAccess(Instruction &I, Value *Mask) {
    if (auto Found = R.Records.find(&I); Found != R.Records.end()) return widenRecords(I, Found->second);
    bool Falling = R.Strides.lookup(&I) < 0;
    Value *Address = scalar(getLoadStorePointerOperand(&I), Falling ? Count - 1 : 0);
    auto InOrder = [&](Value *V) { return Falling ? B.CreateVectorReverse(V) : V; };
    Align Alignment = getLoadStoreAlignment(&I);
    if (Mask) allowAnyAddress(Address), Mask = InOrder(Mask);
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

  // The instruction gives the same roots as the C function, which is called only to set errno.
  Value *widenRoot(Instruction &Call) {
    Value *Arguments = vector(Call.getOperand(0));
    BasicBlock *Negative = newBlock(N.F), *After = newBlock(N.F);
    Value *Below = B.CreateFCmpOLT(Arguments, Constant::getNullValue(Arguments->getType()));
    B.CreateCondBr(B.CreateOrReduce(Below), Negative, After, MDBuilder(B.getContext()).createUnlikelyBranchWeights());
    B.SetInsertPoint(Negative);
    clone(Call, 0)->setOperand(0, ConstantFP::get(Call.getType(), -1.0));
    B.CreateBr(After);
    B.SetInsertPoint(After);
    return B.CreateUnaryIntrinsic(Intrinsic::sqrt, Arguments);
  }

  Value *widen(Instruction &I, Value *Mask) {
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

  static auto body(BasicBlock &Block) {
    return make_filter_range(make_range(Block.getFirstNonPHIIt(), Block.getTerminator()->getIterator()),
                             [](Instruction &I) { return !isNote(I); });
  }

  void emitVectorBody(BasicBlock &Block, Value *Mask) {
    for (Instruction &I : body(Block)) {
      B.SetCurrentDebugLocation(I.getDebugLoc());
      if (Wide.contains(&I)) {
        Value *Result = widen(I, Mask);
        Vectors[&I] = Result;
      } else {
        for (unsigned Lane = 0; Lane < Count; ++Lane) emitLane(I, Lane, Mask);
      }
      convert(I);
      for (PHINode *Phi : N.HandedOn.lookup(&I)) {
        for (unsigned Lane = 1; Lane < Count; ++Lane) takeOver(*Phi, Lane);
        convert(*Phi);
      }
    }
  }

  void takeOver(PHINode &Phi, unsigned Lane) {
    Scalars[Lane][&Phi] = scalar(Phi.getIncomingValueForBlock(N.L.getLoopLatch()), Lane - 1);
  }

  void emitLockstep(BasicBlock &Block) {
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
    if (N.Forks.count(&Block)) return emitFork(Block, N.Forks[&Block]);
    if (In->isLoopLatch(&Block) && TripsLeft.count(In)) return leaveCounted(*In);
    if (N.Staggered && N.Trailing->getLoopPreheader() == &Block) return enterStaggered(*Next);
    if (Next != In && Next->getLoopPreheader() == &Block &&
        (N.isRagged(Next) || N.Varying.contains(Next->getLoopLatch()->getTerminator())))
      enterCounted(*Next);
    branchTogether(Block);
  }

  // The block's copy, which is made with its phis when lanes first branch to it.
  BasicBlock *target(BasicBlock *Block) {
    if (Blocks.count(Block)) return Blocks[Block];
    IRBuilder<> Top(Blocks[Block] = newBlock(N.F));
    for (PHINode &Phi : Block->phis()) {
      bool IsWide = Wide.contains(&Phi);
      for (unsigned Lane = 0; Lane < (!IsWide && N.Varying.contains(&Phi) ? Count : 1); ++Lane)
        Phis[&Phi].push_back(Top.CreatePHI(IsWide ? widened(Phi.getType()) : Phi.getType(), 2));
    }
    return Blocks[Block];
  }

  // Gives the phis of `To` their values for an edge, yet to be made, from the current block.
  BasicBlock *follow(BasicBlock *From, BasicBlock *To) {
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

  void branchTogether(BasicBlock &Block) {
    SmallVector<BasicBlock *> Targets;
    for (BasicBlock *To : successors(&Block)) Targets.push_back(follow(&Block, To));
    Instruction *Branch = copy(*Block.getTerminator(), 0);
    for (auto [Index, To] : enumerate(Targets)) Branch->setSuccessor(Index, To);
  }

  void meet(BasicBlock *Join, const LaneValues &Values) {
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

  // One lane takes the branch that ends `From`, and runs a copy of `Part` by itself up to `Join`.
  // Returns what it brings to the phis there.
  SmallVector<Value *> goAlone(unsigned Lane, BasicBlock *From, ArrayRef<BasicBlock *> Part, BasicBlock *Join) {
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

  void goInTurn(BasicBlock *From, ArrayRef<BasicBlock *> Part, BasicBlock *Join) {
    LaneValues Values;
    for (unsigned Lane = 0; Lane < Count; ++Lane) Values.push_back(goAlone(Lane, From, Part, Join));
    meet(Join, Values);
  }

  // Goes on where the value is the same in all lanes, and returns the block for where it is not.
  BasicBlock *ifAgreed(Value *V) {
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

  static Value *condition(BasicBlock &Block) {
    auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
    return Branch ? Branch->getCondition() : cast<SwitchInst>(Block.getTerminator())->getCondition();
  }

  void emitFork(BasicBlock &Start, const Fork &Split) {
    if (Split.How == Fork::Masked) return emitMasked(Start, Split);
    if (Split.How == Fork::TogetherIfAgreed) {
      BasicBlock *Apart = ifAgreed(condition(Start));
      branchTogether(Start);
      B.SetInsertPoint(Apart);
    }
    goInTurn(&Start, Split.Blocks, Split.Join);
  }

  // All lanes run all of the blocks, and a mask tells which lanes each block is for.
  void emitMasked(BasicBlock &Start, const Fork &Split) {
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
      emitVectorBody(*Block, Mask);
      Leave(*Block, Mask);
    }
    LaneValues Values(Count);
    for (PHINode &Phi : Split.Join->phis()) {
      SmallVector<Value *> Lanes = Blend(Phi).first;
      for (auto [Lane, V] : enumerate(Lanes)) Values[Lane].push_back(V);
    }
    meet(Split.Join, Values);
  }

  // Where each lane has its own test for leaving an inner loop, they make the fewest trips together.
  void enterCounted(Loop &Inner) {
    Value *Trips = N.Counts[&Inner], *Fewest = scalar(Trips, 0);
    for (unsigned Lane = 1; Lane < Count && N.isRagged(&Inner); ++Lane)
      Fewest = B.CreateBinaryIntrinsic(Intrinsic::umin, Fewest, scalar(Trips, Lane));
    countDown(Inner, Fewest);
  }

  void countDown(Loop &Inner, Value *From) {
    PHINode *Left = TripsLeft[&Inner] = IRBuilder<>(target(Inner.getHeader())).CreatePHI(From->getType(), 2);
    Left->addIncoming(From, B.GetInsertBlock());
  }

  // Each lane gets one trip more of a start than the next one.
  void enterStaggered(Loop &Inner) {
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
    Value *Trips = N.Counts[&Inner];
    countDown(Inner, B.CreateSub(Trips, ConstantInt::get(Trips->getType(), Count - 1)));
    meet(Inner.getHeader(), Values);
  }

  void leaveCounted(Loop &Inner) {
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
    BasicBlock *Apart = N.isRagged(&Inner) ? ifAgreed(N.Counts[&Inner]) : nullptr;
    B.CreateBr(follow(Latch, Exit));
    if (!Apart) return;
    B.SetInsertPoint(Apart);
    goInTurn(Latch, Inner.getBlocks(), Exit);
  }

  void emitTail(unsigned Lane) {
    if (Loop *Inner = N.Trailing) {
      auto Brought = goAlone(Lane, Inner->getLoopLatch(), Inner->getBlocks(), Inner->getExitBlock());
      for (auto [Phi, V] : zip(Inner->getExitBlock()->phis(), Brought)) Scalars[Lane][&Phi] = V;
    }
    for (PHINode &Phi : N.L.getHeader()->phis())
      if (Lane && !R.Steps.count(&Phi)) takeOver(Phi, Lane);
    passThrough(N.Tail, N.L.getLoopLatch(), Lane);
  }

  // One lane runs blocks that hold no loop, from after the first one's phis up to the latch's branch.
  void passThrough(ArrayRef<BasicBlock *> Part, BasicBlock *Latch, unsigned Lane) {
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
};

} // namespace ccwrap
