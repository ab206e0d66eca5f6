// The shape that a loop must have for its iterations to run in lockstep, as "lanes".
//
// The loop's body is a lockstep part, which holds the inner loops, and then a tail, which each lane
// runs in turn. Where the lanes part ways in the lockstep part, each goes alone until they meet again.
#pragma once

#include "bounds.h"
#include "effects.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "totals.h"

namespace ccwrap {

// The blocks between a branch on which lanes may disagree and the block where they meet again.
struct Fork {
  SmallVector<BasicBlock *> Blocks; // in reverse post-order
  BasicBlock *Join;
  enum { InTurn, TogetherIfAgreed, Masked } How;
};

struct Nest : Site, Effects {
  bool Vector;
  SmallVector<BasicBlock *> Lockstep, Tail; // each in reverse post-order
  DenseMap<PHINode *, const SCEV *> Steps;  // the header's inductions; its other phis are recurrences
  SmallPtrSet<const Value *, 32> Varying;   // what differs between lanes
  DenseMap<BasicBlock *, Fork> Forks;
  DenseMap<const Loop *, Value *> Counts; // each inner loop's trips less one, computed in its preheader
  SmallVector<const Loop *> Evened;       // those whose count is right only if the requirements of its bounds hold
  Loop *Trailing = nullptr;               // an inner loop whose leftovers each lane runs with its tail
  bool Staggered = false; // in that loop each lane keeps one trip behind the one before it, as a wavefront
  // Recurrences that only hand a value on to the next iteration, by the instruction that they wait for.
  DenseMap<Instruction *, SmallVector<PHINode *, 2>> HandedOn;

  Nest(const Site &S, bool Vector) : Site(S), Vector(Vector) {}

  // Without an inner loop, scalar lanes would be the same iterations in the same order. One lane does.
  bool isLone() const { return L.isInnermost() && !Vector; }
  bool inTail(const Instruction *I) const { return is_contained(Tail, I->getParent()); }
  const SCEV *address(Instruction *I) const { return SE.getSCEV(getLoadStorePointerOperand(I)); }
  // Whether the lanes make different numbers of trips.
  bool isRagged(const Loop *Inner) const { return Varying.contains(Counts.lookup(Inner)); }

  // Whether lanes may have left the loop with different counters by the time that they reach `At`, or anywhere.
  bool endsApart(const Loop *Inner, const Instruction *At = nullptr) const {
    for (; L.contains(Inner) && Inner != &L && !(At && Inner->contains(At)); Inner = Inner->getParentLoop())
      if (isRagged(Inner)) return true;
    return false;
  }

  // Whether an address uses what a ragged loop computed in its last trip. Scalar evolution looks through the exit's
  // phi, to a value that the lanes share only while they are in that loop together.
  bool usesLastValue(Instruction *Access) const {
    return SCEVExprContains(address(Access), [&](const SCEV *Part) {
      auto *I = isa<SCEVUnknown>(Part) ? dyn_cast<Instruction>(cast<SCEVUnknown>(Part)->getValue()) : nullptr;
      return I && L.contains(I) && endsApart(LI.getLoopFor(I->getParent()), Access);
    });
  }

  bool isMasked(BasicBlock *Block) const {
    return any_of(
        Forks, [&](auto &Each) { return Each.second.How == Fork::Masked && is_contained(Each.second.Blocks, Block); });
  }

  // Whether a lane that a mask leaves out may not have the value that scalar evolution gives. A phi under a mask is
  // arbitrary there, and an `or` may be a sum only because of the condition, as `i | 2` is under `!(i & 2)`.
  bool needsActiveLane(Value *V) const {
    SmallSetVector<Value *, 16> Sources;
    Sources.insert(V);
    for (unsigned Index = 0; Index < Sources.size(); ++Index) {
      auto *I = dyn_cast<Instruction>(Sources[Index]);
      if (!I || !Varying.contains(I) || (isa<PHINode>(I) && I->getParent() == L.getHeader())) continue;
      if (I->getOpcode() == Instruction::Or || (isa<PHINode>(I) && isMasked(I->getParent()))) return true;
      Sources.insert(I->op_begin(), I->op_end());
    }
    return false;
  }

  // In bytes, if it is constant.
  std::optional<int64_t> distance(Instruction *From, Instruction *To) const {
    auto *Gap = dyn_cast<SCEVConstant>(SE.getMinusSCEV(address(To), address(From)));
    return Gap ? std::optional(Gap->getAPInt().getSExtValue()) : std::nullopt;
  }

  // Loads of a row pointer from one place stand for one object.
  const SCEV *object(Instruction *I) const {
    if (LoadInst *Row = rowOf(I))
      for (Instruction *First : Accesses)
        if (isa<LoadInst>(First) && First->getType() == Row->getType() && address(First) == address(Row))
          return SE.getSCEV(First);
    return SE.getPointerBase(address(I));
  }

  bool isUniform(const SCEV *S) const {
    return !SCEVExprContains(S, [&](const SCEV *Part) {
      if (auto *Rec = dyn_cast<SCEVAddRecExpr>(Part)) return Rec->getLoop() == &L || endsApart(Rec->getLoop());
      return isa<SCEVUnknown>(Part) && Varying.contains(cast<SCEVUnknown>(Part)->getValue());
    });
  }

  // Whether a lane may make the access `Later` before an earlier lane has made the access `Earlier`.
  bool overtakes(Instruction *Later, Instruction *Earlier) const {
    if (inTail(Later)) return false;
    if (inTail(Earlier) || (Trailing && Trailing->contains(Earlier))) return true;
    if (any_of(L.getSubLoops(), [&](Loop *Inner) { return Inner->contains(Later) && Inner->contains(Earlier); }))
      return true;
    if (!Vector && Later->getParent() == Earlier->getParent() && Varying.contains(Later) && Varying.contains(Earlier))
      return false;
    return find(Accesses, Later) < find(Accesses, Earlier);
  }

  Refusal analyse() {
    closeInnerCounters();
    for (PHINode &Phi : L.getHeader()->phis())
      if (!step(Phi)) Total(Phi, L).restart();
    SE.forgetLoop(&L);
    if (Refusal Why = findCounts()) return Why;
    for (PHINode &Phi : L.getHeader()->phis())
      if (const SCEV *Step = step(Phi)) Steps[&Phi] = Step;
    divide(isLone() ? &*L.getHeader()->getFirstNonPHIIt() : L.isInnermost() ? firstCarried() : afterInnerLoops());
    if (Refusal Why = collect(*this)) return Why;
    if (Refusal Why = checkErrno()) return Why;
    if (Refusal Why = checkRecurrences()) return Why;
    Staggered = needsRowAbove();
    findVarying();
    for (Loop *Inner : L.getSubLoops())
      if ((Staggered || isRagged(Inner)) && Inner->getExitBlock()->getSingleSuccessor() == Tail.front())
        Trailing = Inner;
    return nullptr;
  }

private:
  static constexpr Refusal Unknown = "a trip count is not known when its loop starts";
  static constexpr int64_t LeastRow = 64; // bytes; a shorter constant distance is taken to be within a row
  SmallPtrSet<Value *, 8> Waiting;        // recurrences that only the tail may use

  Refusal findCounts() {
    SCEVExpander Expander = expander();
    for (Loop *Each : L.getLoopsInPreorder()) {
      const SCEV *Count = SE.getBackedgeTakenCount(Each);
      Instruction *At = Each->getLoopPreheader()->getTerminator();
      if (isa<SCEVCouldNotCompute>(Count)) return Unknown;
      if (Each == &L) continue;
      Bounds Ahead(*this, L.getLoopPreheader()->getTerminator());
      Value *Trips = Ahead.expand(Count);
      if (!Trips && (Trips = Ahead.evenLast(Each))) Evened.push_back(Each);
      if (!Trips && !Expander.isSafeToExpandAt(Count, At)) return Unknown;
      Counts[Each] = Trips ? Trips : Expander.expandCodeFor(Count, Count->getType(), At);
    }
    return nullptr;
  }

  // Whether a lone inner loop updates a row in place from another row that moves along with it.
  bool needsRowAbove() const {
    Loop *Inner = L.getSubLoops().size() == 1 ? L.getSubLoops().front() : nullptr;
    if (Vector || !Inner || !Inner->isInnermost() || Inner->getExitBlock()->getSingleSuccessor() != Tail.front() ||
        !L.isLoopInvariant(Counts.lookup(Inner)))
      return false;
    auto Sweeps = [&](Instruction *I) {
      auto MovesWith = [&](const Loop *Of) {
        return SCEVExprContains(address(I), [&](const SCEV *S) {
          return isa<SCEVAddRecExpr>(S) && cast<SCEVAddRecExpr>(S)->getLoop() == Of;
        });
      };
      return Inner->contains(I) && MovesWith(&L) && MovesWith(Inner);
    };
    for (Instruction *Store : Accesses)
      for (Instruction *Load : Accesses)
        if (isa<StoreInst>(Store) && isa<LoadInst>(Load) && object(Store) == object(Load) && Sweeps(Store) &&
            Sweeps(Load) && std::abs(distance(Load, Store).value_or(LeastRow)) >= LeastRow)
          return true;
    return false;
  }

  Instruction *afterInnerLoops() {
    for (PHINode &Phi : L.getHeader()->phis())
      if (!Steps.count(&Phi)) Waiting.insert(&Phi);
    BasicBlock *Start = L.getLoopLatch();
    for (;;) {
      BasicBlock *Above = DT.getNode(Start)->getIDom()->getBlock();
      if (any_of(L.getSubLoops(), [&](Loop *Inner) { return DT.dominates(Above, Inner->getHeader()); }) ||
          LI.getLoopFor(Above) != &L)
        return &*Start->getFirstNonPHIIt();
      Start = Above;
    }
  }

  // In a loop without inner loops, the tail is what needs the previous iteration's results.
  Instruction *firstCarried() {
    for (PHINode &Phi : L.getHeader()->phis())
      if (!Steps.count(&Phi)) Waiting.insert(&Phi);
    for (BasicBlock *Block : blocks()) {
      if (!DT.dominates(Block, L.getLoopLatch())) continue;
      if (Instruction *First = sinkCarried(*Block)) return First;
      BasicBlock *Last = L.getLoopLatch();
      for (Value *Phi : Waiting)
        for (Use &Each : Phi->uses()) {
          auto *I = cast<Instruction>(Each.getUser());
          BasicBlock *In = isa<PHINode>(I) ? cast<PHINode>(I)->getIncomingBlock(Each) : I->getParent();
          if (L.contains(In)) Last = DT.findNearestCommonDominator(Last, In);
        }
      if (Last == Block) return Block->getTerminator();
    }
    return L.getLoopLatch()->getTerminator();
  }

  // Moves what waits for a recurrence to the end of the block, and returns the first of it.
  // Loads, stores and calls keep their order.
  Instruction *sinkCarried(BasicBlock &Block) {
    SmallVector<Instruction *> Left;
    for (Instruction &I : make_range(Block.getFirstNonPHIIt(), Block.getTerminator()->getIterator()))
      if (!isa<DbgInfoIntrinsic>(I)) Left.push_back(&I);
    auto IsOrdered = [](Instruction *I) { return I->mayReadOrWriteMemory() || I->mayHaveSideEffects(); };
    auto Sink = [&](Instruction *I) { I->moveBefore(Block, Block.getTerminator()->getIterator()); };
    for (auto Next = Left.begin(); Next != Left.end();) {
      Instruction *I = *Next;
      if (any_of(I->operands(), [&](Value *V) { return Waiting.contains(V) || is_contained(Left, V); }) ||
          (IsOrdered(I) && std::any_of(Left.begin(), Next, IsOrdered))) {
        ++Next;
        continue;
      }
      Sink(I);
      Next = Left.erase(Next);
      handOn(I, I);
      if (HandedOn.count(I)) Next = Left.begin();
    }
    for (Instruction *I : Left) Sink(I);
    return Left.empty() ? nullptr : Left.front();
  }

  void handOn(Value *Ready, Instruction *After) {
    for (PHINode &Phi : L.getHeader()->phis())
      if (Phi.getIncomingValueForBlock(L.getLoopLatch()) == Ready && Waiting.erase(&Phi)) {
        HandedOn[After].push_back(&Phi);
        handOn(&Phi, After);
      }
  }

  void divide(Instruction *First) {
    BasicBlock *Start = SplitBlock(First->getParent(), First->getIterator(), &DT, &LI);
    SE.forgetLoop(&L);
    for (BasicBlock *Block : blocks()) (DT.dominates(Start, Block) ? Tail : Lockstep).push_back(Block);
  }

  Refusal checkErrno() const {
    bool Early = any_of(ErrnoCalls, [&](Instruction *I) { return !inTail(I); });
    bool InInnerLoop = any_of(ErrnoCalls, [&](Instruction *I) { return LI.getLoopFor(I->getParent()) != &L; });
    bool OutOfOrder = InInnerLoop || (Early && ErrnoCalls.size() > 1);
    if ((OutOfOrder && Roots.size() != ErrnoCalls.size()) ||
        any_of(Accesses, [&](Instruction *I) { return mayTouchErrno(I) && (Early || !inTail(I)); }))
      return "a call may set errno; try -fno-math-errno";
    return nullptr;
  }

  Refusal checkRecurrences() const {
    for (Value *Phi : Waiting)
      for (User *Each : Phi->users()) {
        auto *I = cast<Instruction>(Each);
        bool Carried = isa<PHINode>(I) && I->getParent() == L.getHeader();
        if (L.contains(I) && !inTail(I) && !Carried) return "its inner loop needs the previous iteration's result";
      }
    if (L.isInnermost() && Vector && all_of(Accesses, [&](Instruction *I) { return inTail(I); }))
      return "each iteration needs the previous one's result";
    return nullptr;
  }

  static bool canMask(BasicBlock *Block) {
    return all_of(*Block, [](Instruction &I) {
      if (isa<LoadInst, StoreInst>(I)) return accessSize(&I) <= 16 && getLoadStoreAlignment(&I) <= 16;
      return isa<PHINode, BranchInst, SwitchInst>(I) || isNote(I) || isSafeToSpeculativelyExecute(&I);
    });
  }

  Fork forkAt(BasicBlock *Start) const {
    Fork Found{{}, joinOf(Start, blocks()), Fork::InTurn};
    SmallPtrSet<BasicBlock *, 8> Reached(succ_begin(Start), succ_end(Start));
    for (BasicBlock *Block : Lockstep)
      if (Block != Found.Join && Reached.contains(Block)) {
        Found.Blocks.push_back(Block);
        Reached.insert(succ_begin(Block), succ_end(Block));
      }
    bool Loops = any_of(Found.Blocks, [&](BasicBlock *Block) { return LI.isLoopHeader(Block); });
    if (Vector || Loops) Found.How = Fork::TogetherIfAgreed;
    if (Vector && !Loops && all_of(Found.Blocks, canMask)) Found.How = Fork::Masked;
    return Found;
  }

  void findVarying() {
    SmallVector<Instruction *> Pending;
    auto Merges = [&](BasicBlock *Block) { append_range(Pending, make_pointer_range(Block->phis())); };
    Merges(L.getHeader());
    if (Staggered) Merges(L.getSubLoops().front()->getHeader());
    for (Instruction *Store : Accesses)
      for (Instruction *I : Accesses)
        if (isa<StoreInst>(Store) && (I == Store || (object(I) == object(Store) && mayAlias(AA, I, Store))))
          Pending.push_back(I);
    while (!Pending.empty()) {
      Instruction *I = Pending.pop_back_val();
      if (!L.contains(I) || !Varying.insert(I).second) continue;
      for (User *Each : I->users()) Pending.push_back(cast<Instruction>(Each));
      for (auto [Inner, Count] : Counts)
        if (Count == I) Merges(Inner->getExitBlock());
      BasicBlock *Block = I->getParent();
      if (!I->isTerminator() || inTail(I) || LI.getLoopFor(Block)->isLoopLatch(Block)) continue;
      const Fork &New = Forks[Block] = forkAt(Block);
      Merges(New.Join);
      if (New.How == Fork::Masked) for_each(New.Blocks, Merges);
    }
  }
};

} // namespace ccwrap
