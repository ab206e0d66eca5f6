// The run-time check that running lanes together cannot change which store a load sees.
#pragma once

#include "bounds.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/IR/MDBuilder.h"

namespace ccwrap {

class Guard {
public:
  Guard(Nest &N, Bounds &Code, AAResults &AA, unsigned Lanes, bool Vector)
      : N(N), Code(Code), B(Code.B), AA(AA), Lanes(Lanes), Vector(Vector) {}

  // Adds its conditions to Code.Required.
  Refusal build() {
    for (Instruction *I : N.Accesses) {
      Objects[N.object(I)].push_back(I);
      if (std::optional<Form> F = Code.address(N.address(I))) Forms[I] = *F;
    }
    for (auto One = Objects.begin(); One != Objects.end(); ++One) {
      if (Refusal Why = within(One->second)) return Why;
      for (auto Other = std::next(One); Other != Objects.end(); ++Other)
        if (Refusal Why = between(One->second, Other->second)) return Why;
    }
    auto *Known = dyn_cast<ConstantInt>(Code.Required);
    return Known && Known->isZero() ? Depends : nullptr;
  }

  // +1 or -1 when the lanes access neighbouring elements, in rising or falling order; otherwise 0.
  int direction(Instruction *I) {
    auto *Step = isExact(I) ? dyn_cast<ConstantInt>(Code.step(Forms[I], &N.L)) : nullptr;
    int64_t Bytes = Step ? Step->getSExtValue() : 0;
    if (getLoadStoreType(I)->getPrimitiveSizeInBits() != 8 * size(I) || !isPowerOf2_64(size(I))) return 0;
    return Bytes == size(I) ? 1 : Bytes == -size(I) ? -1 : 0;
  }

  // Opens a scope for each object that the check separated from another.
  void declareScopes(IRBuilderBase &At) {
    MDBuilder Builder(At.getContext());
    MDNode *Domain = Builder.createAnonymousAliasScopeDomain("jam");
    for (auto [One, Other] : Separate)
      for (const SCEV *Object : {One, Other})
        if (!Scopes.count(Object)) {
          Scopes[Object] = MDNode::get(At.getContext(), Builder.createAnonymousAliasScope(Domain));
          At.CreateNoAliasScopeDeclaration(Scopes[Object]);
        }
  }

  // Tells later passes, on a copy of an access, what the check proved.
  void annotate(Instruction *Original, Instruction *Copy) {
    AAMDNodes Tags = tags(Original);
    for (auto &[Object, Members] : Objects) {
      if (!is_contained(Members, Original)) continue;
      Tags.Scope = MDNode::concatenate(Tags.Scope, Scopes.lookup(Object));
      for (auto [One, Other] : Separate)
        if (One == Object || Other == Object)
          Tags.NoAlias = MDNode::concatenate(Tags.NoAlias, Scopes[One == Object ? Other : One]);
    }
    Copy->setAAMetadata(Tags);
  }

private:
  static constexpr Refusal Unbounded = "an access's range is not known when the loop starts";
  static constexpr Refusal Depends = "an iteration uses memory that another one writes";
  using Group = SmallVector<Instruction *>;

  Nest &N;
  Bounds &Code;
  IRBuilderBase &B;
  AAResults &AA;
  unsigned Lanes;
  bool Vector;
  MapVector<const SCEV *, Group> Objects;
  DenseMap<Instruction *, Form> Forms;
  DenseMap<std::pair<Instruction *, const Loop *>, Interval> Extents;
  SmallVector<std::pair<const SCEV *, const SCEV *>> Separate;
  DenseMap<const SCEV *, MDNode *> Scopes;

  static int64_t size(Instruction *I) { return I->getDataLayout().getTypeStoreSize(getLoadStoreType(I)); }
  bool isExact(Instruction *I) { return Forms.count(I) && Forms[I].exact(); }

  // A `restrict` that is declared inside the loop speaks of one iteration only.
  AAMDNodes tags(Instruction *I) {
    AAMDNodes Tags = I->getAAMetadata();
    if (N.DeclaresScopes) Tags.Scope = Tags.NoAlias = nullptr;
    return Tags;
  }

  bool mayConflict(Instruction *X, Instruction *Y) {
    if (!(isa<StoreInst>(X) || isa<StoreInst>(Y)) || (N.inTail(X) && N.inTail(Y))) return false;
    auto Anywhere = [&](Instruction *I) {
      return MemoryLocation::getBeforeOrAfter(getLoadStorePointerOperand(I), tags(I));
    };
    BatchAAResults Batch(AA);
    Batch.enableCrossIterationMode();
    return Batch.alias(Anywhere(X), Anywhere(Y)) != AliasResult::NoAlias;
  }

  // The bytes that an access touches.
  Interval extent(Instruction *I, const Loop *Fixed = nullptr) {
    if (!Extents.count({I, Fixed})) {
      Interval Range = Code.range(Forms[I], Fixed);
      Extents[{I, Fixed}] = {Range.Low, B.CreateAdd(Range.High, Code.number(size(I) - 1))};
    }
    return Extents[{I, Fixed}];
  }

  Value *disjoint(Interval X, Interval Y) {
    Value *Below = B.CreateICmpSLT(X.High, Y.Low);
    return B.CreateOr(Below, B.CreateICmpSLT(Y.High, X.Low));
  }

  Refusal between(const Group &One, const Group &Other) {
    if (none_of(One, [&](auto *X) { return any_of(Other, [&](auto *Y) { return mayConflict(X, Y); }); }))
      return nullptr;
    SmallVector<Interval, 2> Hulls;
    for (const Group *Members : {&One, &Other}) {
      if (any_of(*Members, [&](Instruction *I) { return !Forms.count(I); })) return Unbounded;
      Hulls.push_back(extent(Members->front()));
      for (Instruction *I : *Members) Hulls.back() = Code.hull(Hulls.back(), extent(I));
    }
    Code.require(disjoint(Hulls[0], Hulls[1]));
    Separate.emplace_back(N.object(One.front()), N.object(Other.front()));
    return nullptr;
  }

  Refusal within(const Group &Members) {
    for (auto [Index, X] : enumerate(Members))
      for (Instruction *Y : drop_begin(Members, Index)) {
        if (!mayConflict(X, Y)) continue;
        if (!Forms.count(X) || !Forms.count(Y)) return Unbounded;
        bool Same = N.address(X) == N.address(Y) && size(X) == size(Y);
        Value *Safe = Same ? B.getFalse() : disjoint(extent(X), extent(Y));
        if (isExact(X) && isExact(Y)) {
          Safe = B.CreateOr(Safe, ownRows(X, Y));
          if (Same) Safe = B.CreateOr(Safe, sameElements(X, Y));
        }
        Code.require(Safe);
      }
    return nullptr;
  }

  // Each lane stays within a stretch of memory of its own.
  Value *ownRows(Instruction *X, Instruction *Y) {
    Value *Step = Code.step(Forms[X], &N.L), *OtherStep = Code.step(Forms[Y], &N.L);
    if (auto *Known = dyn_cast<ConstantInt>(Step); Known && Known->isZero()) return B.getFalse();
    extent(X); // for its requirement, which keeps the step small
    Interval First = extent(X, &N.L), Row = Code.hull(First, extent(Y, &N.L));
    Value *Width = B.CreateSub(Row.High, Row.Low), *Fits = B.CreateICmpSLT(Width, Code.abs(Step));
    return B.CreateAnd(Fits, B.CreateICmpEQ(Step, OtherStep));
  }

  // Both accesses have one address, which at most one inner loop moves.
  Value *sameElements(Instruction *X, Instruction *Y) {
    const Form F = Forms[X];
    extent(X);
    SmallVector<const Loop *> Inner;
    for (auto &Entry : F.Steps)
      if (Entry.first != &N.L) Inner.push_back(Entry.first);
    if (Inner.size() != 1) return B.getFalse();
    Value *Size = Code.number(size(X)), *Down = Code.abs(Code.step(F, Inner[0]));
    if (F.Steps.count(&N.L)) { // the lanes walk down neighbouring columns
      Value *Across = Code.abs(Code.step(F, &N.L)), *Apart = B.CreateICmpSGE(Across, Size);
      return B.CreateAnd(Apart, B.CreateICmpSLE(B.CreateMul(Across, Code.number(Lanes)), Down));
    }
    // All lanes update one row. Scalar lanes run a block in turn, so each element keeps its order.
    bool InTurn = !Vector && X->getParent() == Y->getParent() && N.LI.getLoopFor(X->getParent()) == Inner[0] &&
                  Inner[0]->getParentLoop() == &N.L;
    return InTurn ? B.CreateICmpSGE(Down, Size) : B.getFalse();
  }
};

} // namespace ccwrap
