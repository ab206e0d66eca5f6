#include "Jam/Guard.h"
#include "Analysis/Effects.h"

namespace ccwrap {

Guard::Guard(const Nest &N, Bounds &Code, unsigned Lanes) : N(N), Code(Code), B(Code.B), Lanes(Lanes) {
  Code.IsUniform = [&N](const SCEV *S) { return N.isUniform(S); };
  Reach = Code.min(Code.number(Lanes - 1), Code.last(&N.L));
  for (const Loop *Inner : N.Trips.Evened) Code.last(Inner);
  if (N.Staggered)
    Code.require(B.CreateICmpUGE(B.CreateZExtOrTrunc(Code.given(N.Trips.Lasts.at(N.Trailing)), B.getInt64Ty()),
                                 Code.number(Lanes - 1)));
}

Refusal Guard::build() {
  for (Instruction *I : N.Accesses) {
    Objects[Proved.ObjectOf[I] = N.object(I)].push_back(I);
    describe(I);
  }
  for (Instruction *I : N.Accesses)
    if (LoadInst *Row = N.rowOf(I); Row && !N.isLone() && isTable(Row)) Tables.insert(Row);
  for (auto One = Objects.begin(); One != Objects.end(); ++One) {
    if (Refusal Why = within(One->second)) return Why;
    for (auto Other = std::next(One); Other != Objects.end(); ++Other)
      if (Refusal Why = between(One->second, Other->second)) return Why;
  }
  auto *Known = dyn_cast<ConstantInt>(Code.Required);
  if (Known && Known->isZero()) return Depends;
  return N.isLone() && Proved.Separate.empty() ? "it has no inner loop, and nothing that a check could set apart"
                                               : nullptr;
}

int Guard::stride(Instruction *I) {
  if (!Forms.count(I) || !Forms[I].alike() || N.Varying.contains(N.rowOf(I))) return 0;
  // A masked vector access takes its address from one lane, which may be left out.
  if (N.isMasked(I->getParent()) && N.needsActiveLane(getLoadStorePointerOperand(I))) return 0;
  for (auto &Each : Forms[I].Steps) // lanes leave a ragged loop with different counters
    if (N.endsApart(Each.first, I)) return 0;
  if (N.usesLastValue(I)) return 0;
  auto *Step = dyn_cast<ConstantInt>(Code.step(Forms[I], &N.L));
  int64_t Bytes = Step ? Step->getSExtValue() : 0, Size = accessSize(I);
  if (getLoadStoreType(I)->getPrimitiveSizeInBits() != 8 * Size || !isPowerOf2_64(Size)) return 0;
  return Bytes % Size == 0 && isInt<8>(Bytes) ? Bytes / Size : 0;
}

void Guard::describe(Instruction *I) {
  for (Instruction *First : Objects[N.object(I)]) {
    std::optional<int64_t> Gap = isExact(First) && Leaders[First] == First ? N.distance(First, I) : std::nullopt;
    if (!Gap || !isInt<20>(*Gap)) continue;
    Form F = Forms[First];
    F.Rest.Low = F.Rest.High = B.CreateAdd(F.Rest.Low, Code.number(*Gap));
    Forms[I] = F;
    Leaders[I] = First;
    return;
  }
  Leaders[I] = I;
  if (std::optional<Form> F = Code.address(N.rowOf(I) ? N.SE.removePointerBase(N.address(I)) : N.address(I)))
    Forms[I] = *F;
}

bool Guard::mayConflict(Instruction *X, Instruction *Y) {
  bool Matters = N.overtakes(X, Y) || N.overtakes(Y, X) || Tables.contains(X) || Tables.contains(Y);
  return Matters && mayOverlap(X, Y);
}

bool Guard::isTable(LoadInst *Row) {
  return Forms.count(Row) && !N.rowOf(Row) && Code.isTable(*Row, Forms[Row]) &&
         none_of(Objects.lookup(N.object(Row)), [](Instruction *I) { return isa<StoreInst>(I); });
}

Refusal Guard::checkBounded(ArrayRef<Instruction *> Members) {
  for (Instruction *I : Members) {
    if (!Forms.count(I)) return Unbounded;
    if (N.rowOf(I) && !Tables.contains(N.rowOf(I))) return Unlisted;
  }
  return nullptr;
}

Form Guard::bytes(Instruction *I) {
  Form F = Forms[I];
  F.Rest.High = B.CreateAdd(F.Rest.High, Code.number(accessSize(I) - 1));
  return F;
}

Interval Guard::extent(ArrayRef<Instruction *> Members) {
  SmallMapVector<Instruction *, std::pair<int64_t, int64_t>, 4> Clusters;
  for (Instruction *I : Members) {
    int64_t Low = *N.distance(Leaders[I], I), High = Low + accessSize(I) - 1;
    auto &[Least, Most] = Clusters.insert({Leaders[I], {Low, High}}).first->second;
    Least = std::min(Least, Low), Most = std::max(Most, High);
  }
  std::optional<Interval> Hull;
  for (auto [First, Offsets] : Clusters) {
    if (!Starts.count(First)) Starts[First] = Code.range(Forms[First]);
    Interval Bytes{B.CreateAdd(Starts[First].Low, Code.number(Offsets.first)),
                   B.CreateAdd(Starts[First].High, Code.number(Offsets.second))};
    Hull = Hull ? Code.hull(*Hull, Bytes) : Bytes;
  }
  return *Hull;
}

Refusal Guard::between(const Group &One, const Group &Other) {
  auto AnyPair = [&](auto Test) {
    return any_of(One, [&](auto *X) { return any_of(Other, [&](auto *Y) { return (this->*Test)(X, Y); }); });
  };
  // A lone lane reorders nothing. Its objects are compared only so that values can stay in registers.
  bool Worthwhile = N.isLone() && !checkBounded(One) && !checkBounded(Other) && AnyPair(&Guard::mayOverlap);
  if (!Worthwhile && !AnyPair(&Guard::mayConflict)) return nullptr;
  for (const Group *Members : {&One, &Other})
    if (Refusal Why = checkBounded(*Members)) return Why;
  LoadInst *Row = N.rowOf(One.front()), *OtherRow = N.rowOf(Other.front());
  if (Row || OtherRow) {
    Code.require(rowsApart(One, Other));
    if (tableLoop(Row) == &N.L && tableLoop(OtherRow) == &N.L) return nullptr; // only nearby rows were compared
  } else {
    Interval First = extent(One);
    Value *Apart = Code.disjoint(First, extent(Other)),
          *Striped = B.getInt1(!N.L.isInnermost() && One.size() * Other.size() <= MaxStripePairs);
    for (Instruction *X : One)
      for (Instruction *Y : Other)
        if (eitherStores(X, Y) && Striped != B.getFalse()) Striped = B.CreateAnd(Striped, stripesApart(X, Y));
    Code.require(B.CreateOr(Apart, Striped));
  }
  Proved.Separate.emplace_back(N.object(One.front()), N.object(Other.front()));
  return nullptr;
}

Refusal Guard::within(const Group &Members) {
  LoadInst *Row = N.rowOf(Members.front());
  bool RowsCompared = false;
  for (auto [Index, X] : enumerate(Members))
    for (Instruction *Y : drop_begin(Members, Index)) {
      if (!mayConflict(X, Y)) continue;
      if (Refusal Why = Row ? checkBounded(Members) : checkBounded({X, Y})) return Why;
      if (Row && !std::exchange(RowsCompared, true)) Code.require(rowsApart(Members, Members));
      if (tableLoop(Row) == &N.L || isOwnedByLanes(X, Y, Members)) Proved.OwnedByLanes.insert(N.object(X));
      if (tableLoop(Row) == &N.L) return nullptr;
      if (N.L.isInnermost() && Members.size() > MaxPairwise && Leaders[X] != Leaders[Y]) {
        requireClustersApart(X, Y, Members);
        continue;
      }
      Value *Safe = staysBehind(X, Y);
      Safe = B.CreateAnd(Safe, staysBehind(Y, X));
      if (N.address(X) != N.address(Y)) {
        Interval First = extent(X);
        Safe = B.CreateOr(Safe, Code.disjoint(First, extent(Y)));
        if (!N.L.isInnermost() && !N.Staggered) Safe = B.CreateOr(Safe, stripesApart(X, Y));
      }
      if (isExact(X) && isExact(Y) && !N.L.isInnermost() && !N.Staggered) {
        Safe = B.CreateOr(Safe, ownColumns(X, Y));
        Safe = B.CreateOr(Safe, updatedInTurn(X, Y));
      }
      Code.require(Safe);
    }
  return nullptr;
}

void Guard::requireClustersApart(Instruction *X, Instruction *Y, const Group &Members) {
  auto Cluster = [&](Instruction *Of) {
    return Group(make_filter_range(Members, [&](Instruction *I) { return Leaders[I] == Leaders[Of]; }));
  };
  Group One = Cluster(X), Other = Cluster(Y);
  if (!ClustersCompared.insert({One.front(), Other.front()}).second) return;
  ClustersCompared.insert({Other.front(), One.front()});
  Interval First = extent(One);
  Code.require(Code.disjoint(First, extent(Other)));
}

Value *Guard::rowsApart(const Group &One, const Group &Other) {
  LoadInst *Row = N.rowOf(One.front()), *OtherRow = N.rowOf(Other.front());
  Interval Offsets = extent(One), OtherOffsets = extent(Other);
  auto Last = [&](LoadInst *Of) { return Of ? Code.last(tableLoop(Of)) : Code.number(0); };
  auto At = [&](LoadInst *Of, Interval Range, Value *Index) {
    if (!Of) return Range;
    Value *Start = Code.entry(Forms[Of], Index);
    return Interval{B.CreateAdd(Start, Range.Low), B.CreateAdd(Start, Range.High)};
  };
  bool Nearby = tableLoop(Row) == &N.L && tableLoop(OtherRow) == &N.L, Same = &One == &Other;
  // Where neither table's loop holds the other's, the nest does not visit every pair of rows. To compare
  // them all then costs more than it does itself, unless the rows are about as long as they are many.
  const Loop *Over = tableLoop(Row), *OtherOver = tableLoop(OtherRow);
  if (Over && OtherOver && !Nearby && Over->contains(OtherOver) == OtherOver->contains(Over)) {
    Value *Words = B.CreateLShr(B.CreateSub(Offsets.High, Offsets.Low), 2);
    Code.require(B.CreateICmpULE(Code.min(Last(Row), Last(OtherRow)), B.CreateAdd(Words, Code.number(64))));
  }
  return Code.forAll(Last(Row), [&](Value *Index) {
    Interval Mine = At(Row, Offsets, Index);
    if (!OtherRow) return Code.disjoint(Mine, OtherOffsets);
    Value *From = Nearby ? Code.max(B.CreateSub(Index, Reach), Code.number(0)) : Code.number(0);
    Value *To = Same ? Index : Nearby ? Code.min(B.CreateAdd(Index, Reach), Last(Row)) : Last(OtherRow);

    return Code.forAll(B.CreateSub(To, From), [&](Value *Distance) {
      Value *OtherIndex = B.CreateAdd(From, Distance);
      Value *Apart = Code.disjoint(Mine, At(OtherRow, OtherOffsets, OtherIndex));
      return Same ? B.CreateOr(Apart, B.CreateICmpEQ(Index, OtherIndex)) : Apart;
    });
  });
}

bool Guard::isOwnedByLanes(Instruction *X, Instruction *Y, const Group &Members) {
  auto Same = [&](Instruction *I) { return N.address(I) == N.address(X) && accessSize(I) == accessSize(X); };
  return X == Y && !N.Trailing && Forms[X].Steps.count(&N.L) && all_of(Members, Same);
}

Value *Guard::staysBehind(Instruction *Later, Instruction *Earlier) {
  if (!N.overtakes(Later, Earlier)) return B.getTrue();
  return N.Staggered && isExact(Later) && isExact(Earlier) && Forms[Later].Steps.count(&N.L) &&
                 Forms[Earlier].Steps.count(&N.L)
             ? missesInWavefront(Later, Earlier)
             : keepsClear(Later, Earlier);
}

Value *Guard::missesInWavefront(Instruction *Later, Instruction *Earlier) {
  const Form Mine = Forms[Later], Theirs = Forms[Earlier];
  extent(Later), extent(Earlier);
  Value *Down = Code.step(Mine, &N.L), *Along = Code.step(Mine, N.Trailing), *Zero = Code.number(0);
  Value *Misses = B.CreateICmpEQ(Down, Code.step(Theirs, &N.L)), *Last = Code.last(N.Trailing);
  if (!Last) return B.getFalse();
  bool Paced = N.Trailing->contains(Later) && N.Trailing->contains(Earlier) && Along == Code.step(Theirs, N.Trailing);
  Value *Start = B.CreateSub(Mine.Rest.Low, Theirs.Rest.Low), *Far = B.CreateMul(Along, Last);
  Value *TheirFar = B.CreateMul(Code.step(Theirs, N.Trailing), Last);
  for (unsigned Distance = 1; Distance < Lanes; ++Distance) {
    Value *Near = Paced ? B.CreateMul(Along, Code.number(Distance + (N.Trailing->getNumBlocks() == 1))) : Zero;
    Value *At = B.CreateAdd(Start, B.CreateMul(Down, Code.number(Distance)));
    Value *Low = B.CreateAdd(At, Paced ? Zero : Code.min(Far, Zero));
    Value *High = B.CreateAdd(At, Paced ? Zero : Code.max(Far, Zero));
    High = B.CreateAdd(High, Code.number(accessSize(Later) - 1));
    Value *TheirLow = Code.min(Near, TheirFar), *TheirHigh = Code.max(Near, TheirFar);
    TheirHigh = B.CreateAdd(TheirHigh, Code.number(accessSize(Earlier) - 1));
    Misses = B.CreateAnd(Misses, Code.disjoint({Low, High}, {TheirLow, TheirHigh}));
  }
  return Misses;
}

Value *Guard::keepsClear(Instruction *Later, Instruction *Earlier) {
  Value *Clear = B.getFalse(), *Last = Code.last(&N.L), *Zero = Code.number(0);
  for (bool Above : {true, false}) {
    // In lockstep, the trailing loop makes no more trips than it does in the earlier lane.
    Line Mine = Code.edge(bytes(Later), !Above, N.Trailing), Theirs = Code.edge(bytes(Earlier), Above);
    auto Signed = [&](Value *V) { return Above ? V : B.CreateNeg(V); };
    Value *Gap = Signed(B.CreateSub(Mine.Start, Theirs.Start)), *PerLane = Signed(Mine.Step);
    Value *PerIteration = Signed(B.CreateSub(B.CreateAdd(Mine.Step, Mine.Borrowed), Theirs.Step));
    Value *Farthest = B.CreateMul(PerLane, Code.max(Reach, Code.number(1)));
    Gap = B.CreateAdd(Gap, Code.B.CreateSelect(B.CreateICmpSGE(PerLane, Zero), PerLane, Farthest));
    Value *Drift = B.CreateMul(Code.min(PerIteration, Zero), B.CreateSub(Last, Code.number(1)));
    if (PerLane == Zero && PerIteration == Zero && N.address(Later) == N.address(Earlier)) continue;
    Clear = B.CreateOr(Clear, B.CreateICmpSGT(B.CreateAdd(Gap, Drift), Zero));
  }
  return Clear;
}

Value *Guard::period(Instruction *X, Instruction *Y, const Loop *Except) {
  Value *Longest = Code.number(1);
  for (Instruction *I : {X, Y})
    for (auto [Of, Step] : Forms[I].Steps)
      if (Of != Except) Longest = Code.max(Longest, Code.abs(Step));
  auto *Known = dyn_cast<ConstantInt>(Longest);
  return Known && Known->getSExtValue() <= std::max(accessSize(X), accessSize(Y)) ? nullptr : Longest;
}

Form Guard::withinPeriod(Instruction *I, Value *Period) {
  extent(I); // for its requirement, which keeps the steps small
  Form F = bytes(I);
  for (auto &[Of, Step] : F.Steps) Step = B.CreateSelect(B.CreateICmpEQ(Code.abs(Step), Period), Code.number(0), Step);
  return F;
}

Value *Guard::stripesApart(Instruction *X, Instruction *Y) {
  Value *Period = period(X, Y);
  if (!Period) return B.getFalse();
  Interval One = Code.range(withinPeriod(X, Period)), Other = Code.range(withinPeriod(Y, Period));
  Value *Offset = B.CreateSRem(B.CreateSub(Other.Low, One.Low), Period);
  Offset = B.CreateSelect(B.CreateICmpSLT(Offset, Code.number(0)), B.CreateAdd(Offset, Period), Offset);
  Value *After = B.CreateICmpSGT(Offset, B.CreateSub(One.High, One.Low));
  return B.CreateAnd(After, B.CreateICmpSLT(B.CreateAdd(Offset, B.CreateSub(Other.High, Other.Low)), Period));
}

Value *Guard::ownColumns(Instruction *X, Instruction *Y) {
  Value *Period = period(X, Y, &N.L), *Step = Code.step(Forms[X], &N.L), *Across = Code.abs(Step);
  if (!Period || !Forms[X].Steps.count(&N.L)) return B.getFalse();
  Value *Own = B.CreateICmpEQ(Step, Code.step(Forms[Y], &N.L));
  for (Instruction *I : {X, Y}) {
    extent(I);
    Own = B.CreateAnd(Own, B.CreateICmpSGE(Across, Code.number(accessSize(I))));
    for (auto [Of, Down] : Forms[I].Steps)
      if (Of != &N.L) Own = B.CreateAnd(Own, B.CreateICmpEQ(Code.abs(Down), Period));
  }
  Own = B.CreateAnd(Own, B.CreateIsNull(B.CreateSRem(B.CreateSub(Forms[X].Rest.Low, Forms[Y].Rest.Low), Period)));
  return B.CreateAnd(Own, B.CreateICmpSLE(B.CreateMul(Across, B.CreateAdd(Reach, Code.number(1))), Period));
}

Value *Guard::updatedInTurn(Instruction *X, Instruction *Y) {
  const Form F = Forms[X];
  if (N.Vector || X->getParent() != Y->getParent() || N.address(X) != N.address(Y) || accessSize(X) != accessSize(Y) ||
      F.Steps.count(&N.L))
    return B.getFalse();
  SmallVector<const Loop *> Loops;
  for (const Loop *In = N.LI.getLoopFor(X->getParent()); In != &N.L; In = In->getParentLoop()) {
    if (F.Steps.count(In))
      Loops.push_back(In);
    else if (In != tableLoop(N.rowOf(X)))
      return B.getFalse();
  }
  if (Loops.size() != F.Steps.size()) return B.getFalse();
  extent(X);
  auto Distinct = [&](auto Order) {
    Value *Span = Code.number(accessSize(X)), *Holds = B.getTrue();
    for (const Loop *In : Order) {
      Value *Step = Code.abs(Code.step(F, In));
      Holds = B.CreateAnd(Holds, B.CreateICmpSGE(Step, Span));
      Span = B.CreateAdd(Span, B.CreateMul(Step, Code.last(In)));
    }
    return Holds;
  };
  Value *ByRows = Distinct(Loops);
  return B.CreateOr(ByRows, Distinct(reverse(Loops)));
}

} // namespace ccwrap
