#include "Jam/Nest.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"

namespace ccwrap {

Outcome<Nest> Nest::of(const Site &S, bool Vector, Counts Trips, Division Parts, BasicBlock *TailStart) {
  Nest N(S, Vector, std::move(Trips), std::move(Parts));
  for (BasicBlock *Block : S.blocks()) (S.DT.dominates(TailStart, Block) ? N.Tail : N.Lockstep).push_back(Block);
  assert(N.Tail.front() == TailStart && N.Tail.back() == S.L.getLoopLatch() && "the tail ends the body");
  if (Refusal Why = N.analyse()) return Why;
  return N;
}

bool Nest::endsApart(const Loop *Inner, const Instruction *At) const {
  for (; L.contains(Inner) && Inner != &L && !(At && Inner->contains(At)); Inner = Inner->getParentLoop())
    if (isRagged(Inner)) return true;
  return false;
}

bool Nest::usesLastValue(Instruction *Access) const {
  return SCEVExprContains(address(Access), [&](const SCEV *Part) {
    auto *I = isa<SCEVUnknown>(Part) ? dyn_cast<Instruction>(cast<SCEVUnknown>(Part)->getValue()) : nullptr;
    return I && L.contains(I) && endsApart(LI.getLoopFor(I->getParent()), Access);
  });
}

bool Nest::isMasked(BasicBlock *Block) const {
  return any_of(Forks,
                [&](auto &Each) { return Each.second.How == Fork::Masked && is_contained(Each.second.Blocks, Block); });
}

bool Nest::needsActiveLane(Value *V) const {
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

std::optional<int64_t> Nest::distance(Instruction *From, Instruction *To) const {
  auto *Gap = dyn_cast<SCEVConstant>(SE.getMinusSCEV(address(To), address(From)));
  return Gap ? std::optional(Gap->getAPInt().getSExtValue()) : std::nullopt;
}

const SCEV *Nest::object(Instruction *I) const {
  if (LoadInst *Row = rowOf(I))
    for (Instruction *First : Accesses)
      if (isa<LoadInst>(First) && First->getType() == Row->getType() && address(First) == address(Row))
        return SE.getSCEV(First);
  return SE.getPointerBase(address(I));
}

bool Nest::isUniform(const SCEV *S) const {
  return !SCEVExprContains(S, [&](const SCEV *Part) {
    if (auto *Rec = dyn_cast<SCEVAddRecExpr>(Part)) return Rec->getLoop() == &L || endsApart(Rec->getLoop());
    return isa<SCEVUnknown>(Part) && Varying.contains(cast<SCEVUnknown>(Part)->getValue());
  });
}

bool Nest::overtakes(Instruction *Later, Instruction *Earlier) const {
  if (inTail(Later)) return false;
  if (inTail(Earlier) || (Trailing && Trailing->contains(Earlier))) return true;
  if (any_of(L.getSubLoops(), [&](Loop *Inner) { return Inner->contains(Later) && Inner->contains(Earlier); }))
    return true;
  if (!Vector && Later->getParent() == Earlier->getParent() && Varying.contains(Later) && Varying.contains(Earlier))
    return false;
  return find(Accesses, Later) < find(Accesses, Earlier);
}

Nest::Nest(const Site &S, bool Vector, Counts Trips, Division Parts)
    : Site(S), Vector(Vector), Trips(std::move(Trips)), Parts(std::move(Parts)) {}

Refusal Nest::analyse() {
  for (PHINode &Phi : L.getHeader()->phis())
    if (const SCEV *Step = step(Phi)) Steps[&Phi] = Step;
  if (Refusal Why = collect(*this)) return Why;
  if (Refusal Why = checkErrno()) return Why;
  if (Refusal Why = checkRecurrences()) return Why;
  Staggered = needsRowAbove();
  findVarying();
  for (Loop *Inner : L.getSubLoops())
    if ((Staggered || isRagged(Inner)) && Inner->getExitBlock()->getSingleSuccessor() == Tail.front()) Trailing = Inner;
  return nullptr;
}

bool Nest::needsRowAbove() const {
  Loop *Inner = L.getSubLoops().size() == 1 ? L.getSubLoops().front() : nullptr;
  if (Vector || !Inner || !Inner->isInnermost() || Inner->getExitBlock()->getSingleSuccessor() != Tail.front() ||
      !L.isLoopInvariant(Trips.Lasts.lookup(Inner)))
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

Refusal Nest::checkErrno() const {
  bool Early = any_of(ErrnoCalls, [&](Instruction *I) { return !inTail(I); });
  bool InInnerLoop = any_of(ErrnoCalls, [&](Instruction *I) { return LI.getLoopFor(I->getParent()) != &L; });
  bool OutOfOrder = InInnerLoop || (Early && ErrnoCalls.size() > 1);
  if ((OutOfOrder && Roots.size() != ErrnoCalls.size()) ||
      any_of(Accesses, [&](Instruction *I) { return mayTouchErrno(I) && (Early || !inTail(I)); }))
    return "a call may set errno; try -fno-math-errno";
  return nullptr;
}

Refusal Nest::checkRecurrences() const {
  // LLVM may have lost sight of a counter's step since the body was divided.
  auto Waits = [&](PHINode &Phi) {
    auto HandsItOn = [&](auto &Each) { return is_contained(Each.second, &Phi); };
    return Parts.Waiting.contains(&Phi) || (!Steps.count(&Phi) && none_of(Parts.HandedOn, HandsItOn));
  };
  for (PHINode &Phi : make_filter_range(L.getHeader()->phis(), Waits))
    for (User *Each : Phi.users()) {
      auto *I = cast<Instruction>(Each);
      bool Carried = isa<PHINode>(I) && I->getParent() == L.getHeader();
      if (L.contains(I) && !inTail(I) && !Carried) return "its inner loop needs the previous iteration's result";
    }
  if (L.isInnermost() && Vector && all_of(Accesses, [&](Instruction *I) { return inTail(I); }))
    return "each iteration needs the previous one's result";
  return nullptr;
}

bool Nest::canMask(BasicBlock *Block) {
  return all_of(*Block, [](Instruction &I) {
    if (isa<LoadInst, StoreInst>(I)) return accessSize(&I) <= 16 && getLoadStoreAlignment(&I) <= 16;
    return isa<PHINode, BranchInst, SwitchInst>(I) || isNote(I) || isSafeToSpeculativelyExecute(&I);
  });
}

Fork Nest::forkAt(BasicBlock *Start) const {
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

void Nest::findVarying() {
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
    for (auto [Inner, Count] : Trips.Lasts)
      if (Count == I) Merges(Inner->getExitBlock());
    BasicBlock *Block = I->getParent();
    if (!I->isTerminator() || inTail(I) || LI.getLoopFor(Block)->isLoopLatch(Block)) continue;
    const Fork &New = Forks[Block] = forkAt(Block);
    Merges(New.Join);
    if (New.How == Fork::Masked) for_each(New.Blocks, Merges);
  }
}

} // namespace ccwrap
