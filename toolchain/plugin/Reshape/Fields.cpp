#include "Reshape/Fields.h"
#include "Analysis/Bounds.h"
#include "Analysis/Effects.h"
#include "Analysis/Formula.h"
#include "Reshape/Counters.h"
#include "Reshape/LoopCopy.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace ccwrap {

namespace {

class FieldReader {
public:
  explicit FieldReader(const Site &S) : S(S), L(S.L), Order(S.blocks()) {
    E.collect(S);
    findNeeded();
  }

  bool hasFields() {
    return any_of(E.Accesses, [&](Instruction *I) { return Needed.contains(I) && isSteady(I); });
  }

  bool hasGuards() {
    return any_of(L.blocks(), [&](BasicBlock *Block) { return guarded(Block) && isSteady(condition(Block)); });
  }

  // Outdates the analyses. False if the fast version turned out not to be equivalent.
  bool rewrite() {
    for (Instruction *I : Needed)
      if (isSteady(I)) Movable.insert(I);
    for (BasicBlock *Block : L.blocks()) Guards[Block] = guarded(Block);
    findReadable();
    makeSlowVersion();
    BasicBlock *Certain = L.getHeader();
    for (BasicBlock *Block : Order) {
      Loop *In = S.LI.getLoopFor(Block);
      if (Block == Certain || Block != In->getHeader()) settlePhis(*Block, *In);
      for (Instruction &I : make_early_inc_range(*Block)) moveOut(I, Block == Certain);
      if (Block != Certain) continue;
      if (In->isLoopLatch(Block) && !confirmPhis(*In)) return false;
      Certain = In->isLoopLatch(Block) ? In->getExitBlock() : passBranch(*Block);
    }
    return true;
  }

  // Completes the checks, given the fast version's fresh analyses. False if a store has no known range.
  bool check(const Site &Fast) {
    Effects Now;
    Now.collect(Fast);
    Now.DeclaresScopes = E.DeclaresScopes;
    // A field's address, or the way to it, may depend on earlier fields. It is safe to read only if
    // those survive the stores that the loop makes before it reads this one.
    for (auto [Index, Next] : enumerate(Fields)) {
      SmallVector<Instruction *> Earlier;
      for (Instruction *I : Now.Accesses)
        if (Next.StoresBefore.contains(I)) Earlier.push_back(I);
      if (Earlier.empty()) continue;
      if (!keepOff(Fast, Now, Earlier, ArrayRef(Fields).take_front(Index), Next.Checkpoint, Next.Home)) return false;
    }
    return keepOff(Fast, Now, Now.Accesses, Fields, Checkpoint, nullptr);
  }

  FieldsAhead result() const {
    return {SlowHeader, Checkpoint,
            to_vector(map_range(Fields, [](auto &Each) -> Instruction * { return Each.Load; }))};
  }

private:
  struct Field {
    LoadInst *Load;
    BasicBlock *Home;       // where it stood in the loop
    BranchInst *Checkpoint; // the last way out before it
    SmallPtrSet<Instruction *, 4> StoresBefore;
  };

  const Site &S;
  Loop &L;
  SmallVector<BasicBlock *> Order;
  Effects E;
  SmallSetVector<Instruction *, 32> Needed; // what addresses and trip counts are computed from
  DenseMap<Value *, bool> Steady;
  SmallPtrSet<Instruction *, 16> Movable;
  DenseMap<BasicBlock *, BasicBlock *> Guards;
  SmallVector<Field> Fields;
  DenseSet<std::pair<Value *, Type *>> Readable; // what has just been read, and so cannot fault
  SmallPtrSet<BasicBlock *, 4> Reloading;        // blocks that may be skipped, and that read a field again
  DenseMap<const Loop *, SmallVector<PHINode *>> Assumed;
  BasicBlock *Slow = nullptr, *SlowHeader = nullptr;
  BranchInst *Checkpoint = nullptr; // what is moved out goes before it

  static Value *condition(BasicBlock *Block) {
    auto *Branch = dyn_cast<BranchInst>(Block->getTerminator());
    return Branch && Branch->isConditional() ? Branch->getCondition() : nullptr;
  }

  static void findSources(Value *V, SmallPtrSetImpl<Value *> &Found, unsigned Depth = 6) {
    if (isa<ConstantData>(V) || !Found.insert(V).second || !Depth) return;
    if (auto *Load = dyn_cast<LoadInst>(V))
      Found.insert(Load->getPointerOperand());
    else if (auto *I = dyn_cast<Instruction>(V))
      for (Value *Operand : I->operands()) findSources(Operand, Found, Depth - 1);
  }

  // The way into an inner loop, if the block tests that loop's bound and otherwise skips it.
  BasicBlock *guarded(BasicBlock *Block) {
    Loop *In = S.LI.getLoopFor(Block);
    if (!condition(Block) || In->isLoopLatch(Block)) return nullptr;
    SmallPtrSet<Value *, 16> Tested;
    findSources(condition(Block), Tested);
    for (BasicBlock *Next : successors(Block))
      for (Loop *Inner : In->getLoopsInPreorder()) {
        if (Inner == In || !Next->getSinglePredecessor() || !S.DT.dominates(Next, Inner->getHeader())) continue;
        SmallPtrSet<Value *, 16> Bound;
        findSources(condition(Inner->getLoopLatch()), Bound);
        if (any_of(Tested, [&](Value *V) { return Bound.contains(V); })) return Next;
      }
    return nullptr;
  }

  void findNeeded() {
    auto Add = [&](Value *V) {
      if (auto *I = dyn_cast_or_null<Instruction>(V); I && L.contains(I)) Needed.insert(I);
    };
    for (Instruction *I : E.Accesses) Add(getLoadStorePointerOperand(I));
    for (BasicBlock *Block : L.blocks())
      if (S.LI.getLoopFor(Block)->isLoopLatch(Block) || guarded(Block)) Add(condition(Block));
    for (unsigned Index = 0; Index < Needed.size(); ++Index)
      for (Value *Operand : Needed[Index]->operands()) Add(Operand);
  }

  // Whether the value would never change, were its loads never overwritten.
  bool isSteady(Value *V) {
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !L.contains(I)) return true;
    if (auto [Known, New] = Steady.try_emplace(I, false); !New) return Known->second;
    bool Is = isa<PHINode>(I) ? mergesReloads(I) : all_of(I->operands(), [&](Value *Each) { return isSteady(Each); });
    if (isa<LoadInst>(I))
      Is &= !E.mayTouchErrno(I) && none_of(E.Accesses, [&](Instruction *Other) {
        return isa<StoreInst>(Other) && getLoadStorePointerOperand(Other) == I->getOperand(0);
      });
    else if (!isa<PHINode>(I))
      Is &= !I->mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(I);
    return Steady[I] = Is;
  }

  // The optimiser keeps a field's latest value in phis, and loads it again after each store.
  bool mergesReloads(Instruction *Phi) {
    SmallSetVector<Value *, 8> Web;
    Web.insert(Phi);
    bool Reloads = false;
    for (unsigned Index = 0; Index < Web.size(); ++Index) {
      auto *I = dyn_cast<Instruction>(Web[Index]);
      if (!I || !L.contains(I)) continue;
      if (isa<PHINode>(I))
        Web.insert(I->op_begin(), I->op_end());
      else if (!isSteady(I))
        return false;
      Reloads |= !isa<PHINode>(I);
    }
    return Reloads && Phi->getType()->isIntOrPtrTy();
  }

  void findReadable() {
    BasicBlock *Block = L.getLoopPreheader();
    for (unsigned Blocks = 0; Block && Blocks < 4; ++Blocks, Block = Block->getSinglePredecessor())
      for (Instruction &I : reverse(*Block)) {
        if (I.isAtomic() || I.isVolatile() || (isa<CallBase>(I) && I.mayHaveSideEffects())) return;
        if (isa<LoadInst>(I)) Readable.insert({I.getOperand(0), I.getType()});
      }
  }

  void makeSlowVersion() {
    BasicBlock *Preheader = L.getLoopPreheader(), *Latch = L.getLoopLatch();
    ValueToValueMapTy Map;
    SlowHeader = copyLoop(S, Map).front();
    for (PHINode &Phi : L.getExitBlock()->phis())
      Phi.addIncoming(copyOf(Phi.getIncomingValueForBlock(Latch), Map), cast<BasicBlock>(Map[Latch]));
    BranchInst::Create(SlowHeader, Slow = newBlock(S.F));
    SlowHeader->replacePhiUsesWith(Preheader, Slow);
    BasicBlock *Entry = Preheader->splitBasicBlock(Preheader->getTerminator());
    Preheader->getTerminator()->eraseFromParent();
    Checkpoint = BranchInst::Create(Entry, Slow, ConstantInt::getTrue(S.F.getContext()), Preheader);
  }

  BranchInst *leaveUnless(Value *Condition) {
    BasicBlock *Block = Checkpoint->getParent(), *Rest = Block->splitBasicBlock(Checkpoint);
    Block->getTerminator()->eraseFromParent();
    IRBuilder<> B(Block);
    return B.CreateCondBr(isa<ConstantInt>(Condition) ? Condition : B.CreateFreeze(Condition), Rest, Slow);
  }

  // Such a pointer cannot stand in for an equal one: the end of one array may be the start of the next.
  static bool namesAnObject(Value *V) {
    SmallVector<const Value *> Objects;
    if (V->getType()->isPointerTy()) getUnderlyingObjects(V, Objects, nullptr, 0);
    return any_of(Objects, [](const Value *Each) { return !isa<LoadInst>(Each); });
  }

  // A loop's phi is taken to keep its first value, which `confirmPhis` checks.
  void settlePhis(BasicBlock &Block, Loop &In) {
    SmallPtrSet<BasicBlock *, 32> Live;
    SmallVector<BasicBlock *> Pending{L.getHeader()};
    while (!Pending.empty())
      if (BasicBlock *Next = Pending.pop_back_val(); L.contains(Next) && Live.insert(Next).second)
        append_range(Pending, successors(Next));
    for (PHINode &Phi : Block.phis()) {
      SmallSetVector<Value *, 2> Values;
      for (auto [V, From] : zip(Phi.incoming_values(), Phi.blocks()))
        if (&Block == In.getHeader() ? From != In.getLoopLatch() : Live.contains(From)) Values.insert(V);
      if (!Movable.contains(&Phi) || !all_of(Values, [&](Value *V) { return L.isLoopInvariant(V); })) continue;
      bool Compared =
          Values.size() == 2 && any_of(Phi.blocks(), [&](BasicBlock *From) { return Reloading.contains(From); });
      if (!Compared && Values.size() != 1) continue;
      Value *Kept = Values[0];
      bool StandsIn = Compared || &Block == In.getHeader();
      if (StandsIn && namesAnObject(Kept)) continue;
      // A variable that is not set yet may compare equal to anything, and then be something else where it is used.
      if (StandsIn && !isa<LoadInst>(Kept) && !isGuaranteedNotToBeUndefOrPoison(Kept))
        Kept = IRBuilder<>(Checkpoint).CreateFreeze(Kept);
      if (Compared) leaveUnless(IRBuilder<>(Checkpoint).CreateICmpEQ(Kept, Values[1]));
      Phi.replaceAllUsesWith(Kept);
      if (&Block != In.getHeader()) continue;
      Phi.setIncomingValue(Phi.getIncomingBlock(0) == In.getLoopLatch(), Kept);
      Assumed[&In].push_back(&Phi);
    }
  }

  bool confirmPhis(Loop &In) {
    for (PHINode *Phi : Assumed.lookup(&In)) {
      Value *First = Phi->getIncomingValue(0), *Second = Phi->getIncomingValue(1);
      if (!L.isLoopInvariant(First) || !L.isLoopInvariant(Second)) return false;
      leaveUnless(IRBuilder<>(Checkpoint).CreateICmpEQ(First, Second));
    }
    return true;
  }

  void moveOut(Instruction &I, bool Certain) {
    if (!Movable.contains(&I) || isa<PHINode>(I) || !L.hasLoopInvariantOperands(&I)) return;
    if (auto *Load = dyn_cast<LoadInst>(&I)) {
      if (!Certain && !Readable.contains({Load->getPointerOperand(), Load->getType()})) return;
      Readable.insert({Load->getPointerOperand(), Load->getType()});
      if (!Certain) Reloading.insert(I.getParent());
      for (Field &Known : Fields)
        if (Known.Load->getPointerOperand() == Load->getPointerOperand() && Known.Load->getType() == Load->getType() &&
            Known.Load->getAAMetadata() == E.tags(Load))
          return Load->replaceAllUsesWith(Known.Load);
      Field New{Load, I.getParent(), leaveUnless(ConstantInt::getTrue(I.getContext())), {}};
      for (Instruction *Other : make_range(E.Accesses.begin(), find(E.Accesses, &I)))
        if (Certain && isa<StoreInst>(Other)) New.StoresBefore.insert(Other);
      Fields.push_back(New);
    }
    AAMDNodes Tags = E.tags(&I);
    I.moveBefore(*Checkpoint->getParent(), Checkpoint->getIterator());
    I.dropUBImplyingAttrsAndMetadata();
    I.setAAMetadata(Tags);
    I.updateLocationAfterHoist();
  }

  // The next block that the first iteration is sure to reach.
  BasicBlock *passBranch(BasicBlock &Block) {
    BasicBlock *Inside = Guards.lookup(&Block);
    if (!Inside || !L.isLoopInvariant(condition(&Block))) return joinOf(&Block, Order);
    auto *Branch = cast<BranchInst>(Block.getTerminator());
    bool IfTrue = Branch->getSuccessor(0) == Inside;
    leaveUnless(IfTrue ? Branch->getCondition() : IRBuilder<>(Checkpoint).CreateNot(Branch->getCondition()));
    Branch->getSuccessor(IfTrue)->removePredecessor(&Block, true);
    ReplaceInstWithInst(Branch, BranchInst::Create(Inside));
    return Inside;
  }

  static bool keepOff(const Site &Fast, const Effects &Now, ArrayRef<Instruction *> Accesses, ArrayRef<Field> Read,
                      BranchInst *At, BasicBlock *Until) {
    Bounds Code(Fast, At, Until);
    for (Instruction *Store : Accesses) {
      std::optional<Interval> Written;
      for (const Field &Each : Read) {
        if (!isa<StoreInst>(Store) || !Now.mayAlias(Fast.AA, Store, Each.Load)) continue;
        if (!Written) {
          std::optional<Form> F = Code.address(Fast.SE.getSCEV(getLoadStorePointerOperand(Store)));
          if (!F) return false;
          Written = Code.range(*F);
          Written->High = Code.B.CreateAdd(Written->High, Code.number(accessSize(Store) - 1));
        }
        Value *Start = Code.B.CreatePtrToInt(Code.given(Each.Load->getPointerOperand()), Code.B.getInt64Ty());
        Code.require(Code.disjoint(*Written, {Start, Code.B.CreateAdd(Start, Code.number(accessSize(Each.Load) - 1))}));
      }
    }
    if (Code.Required == Code.B.getFalse()) return false;
    Formula Check = Code.finish();
    At->setCondition(Check.emit(Fast, At)(Check.Holds));
    return true;
  }
};

} // namespace

bool hasFields(const Site &S) { return FieldReader(S).hasFields(); }

bool hasSteadyGuards(const Site &S) { return FieldReader(S).hasGuards(); }

std::optional<FieldsAhead> readFieldsAhead(Draft &Work) {
  Draft Trial = Work.again();
  Site Before = Trial.site();
  FieldReader Reader(Before);
  if (!Reader.rewrite()) return {};
  EliminateUnreachableBlocks(Before.F, nullptr, true);
  for (BasicBlock &Block : Before.F)
    if (Block.getSinglePredecessor() &&
        !Block.getSinglePredecessor()->getTerminator()->hasMetadata(LLVMContext::MD_loop))
      FoldSingleEntryPHINodes(&Block);
  Site Fast = Trial.site();
  closeInnerCounters(Fast);
  if (!Reader.check(Fast)) return {};
  Work = std::move(Trial);
  return Reader.result();
}

} // namespace ccwrap
