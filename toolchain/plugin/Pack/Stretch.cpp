#include "Pack/Stretch.h"
#include "Analysis/Effects.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

namespace ccwrap {

namespace {

class StretchFinder {
public:
  StretchFinder(ScalarEvolution &SE, AAResults &AA) : SE(SE), AA(AA) {}

  SmallVector<Stretch, 0> in(BasicBlock &Block) {
    for (Instruction &I : Block)
      if (isFixed(I))
        close();
      else if (!add(I))
        close(), add(I);
    return std::move(Found);
  }

private:
  static constexpr unsigned MostChecks = 24, MostAccesses = 160;
  ScalarEvolution &SE;
  AAResults &AA;
  SmallVector<Stretch, 0> Found;
  Stretch Open;
  SmallPtrSet<Value *, 32> AfterStore; // what depends on a load that follows a store, and so no check can use
  int Turns = 0;

  static bool isFixed(Instruction &I) {
    if (isa<LoadInst, StoreInst>(I)) {
      Type *T = getLoadStoreType(&I);
      return I.isVolatile() || I.isAtomic() || getLoadStoreAddressSpace(&I) || !T->isSingleValueType() ||
             T->isScalableTy() || !I.getDataLayout().typeSizeEqualsStoreSize(T);
    }
    auto *Call = dyn_cast<CallBase>(&I);
    return isa<PHINode, AllocaInst>(I) || I.isTerminator() || I.isEHPad() || I.mayReadOrWriteMemory() ||
           I.mayHaveSideEffects() || (Call && !Call->hasFnAttr(Attribute::Speculatable));
  }

  std::optional<int64_t> offsetIn(const Stretch::Group &Group, Value *Address) {
    auto *Distance = dyn_cast<SCEVConstant>(SE.getMinusSCEV(SE.getSCEV(Address), SE.getSCEV(Group.Address)));
    if (!Distance || !Distance->getAPInt().isSignedIntN(24)) return {};
    return Distance->getAPInt().getSExtValue();
  }

  bool add(Instruction &I) {
    if (isa<LoadInst, StoreInst>(I) && !addAccess(I)) return false;
    if ((isa<LoadInst>(I) && Turns) || any_of(I.operands(), [&](Value *V) { return AfterStore.contains(V); }))
      AfterStore.insert(&I);
    Open.Code.push_back(&I);
    return true;
  }

  bool addAccess(Instruction &I) {
    Value *Address = getLoadStorePointerOperand(&I);
    Stretch::Access New{&I, 0, 0, accessSize(&I)};
    for (; New.Group < Open.Groups.size(); ++New.Group)
      if (std::optional<int64_t> Offset = offsetIn(Open.Groups[New.Group], Address)) {
        New.Offset = *Offset;
        break;
      }
    bool IsFirst = New.Group == Open.Groups.size(), Stores = isa<StoreInst>(I);
    Stretch::Group Own = IsFirst ? Stretch::Group{Address, 0, 0} : Open.Groups[New.Group];
    if (Stores && Own.Turn < 0) Own.Turn = Turns;
    auto Apart = Open.Apart;
    for (const Stretch::Access &Earlier : Open.Accesses) {
      if (!isa<StoreInst>(Earlier.I)) continue;
      if (Earlier.Group == New.Group) {
        if (!fitsWith(Earlier, New)) return false;
        continue;
      }
      const Stretch::Group &Other = Open.Groups[Earlier.Group];
      if ((Stores && Other.Turn < Own.Turn) || AA.isNoAlias(MemoryLocation::get(Earlier.I), MemoryLocation::get(&I)))
        continue;
      if (AfterStore.contains(Own.Address) || AfterStore.contains(Other.Address)) return false;
      Apart.insert(std::minmax(Earlier.Group, New.Group));
    }
    if (Apart.size() > MostChecks || Open.Accesses.size() == MostAccesses) return false;
    Own.Low = std::min(Own.Low, New.Offset), Own.High = std::max(Own.High, New.Offset + New.Size);
    Turns += Own.Turn == Turns;
    (IsFirst ? Open.Groups.emplace_back() : Open.Groups[New.Group]) = Own;
    Open.Apart = std::move(Apart);
    Open.Accesses.push_back(New);
    return true;
  }

  // Whether the two are apart, or so alike that one's value can stand for the other's.
  static bool fitsWith(const Stretch::Access &X, const Stretch::Access &Y) {
    if (X.Offset + X.Size <= Y.Offset || Y.Offset + Y.Size <= X.Offset) return true;
    return X.Offset == Y.Offset && CastInst::isBitCastable(getLoadStoreType(X.I), getLoadStoreType(Y.I));
  }

  bool storesNeighbours() const {
    return any_of(Open.Accesses, [&](const Stretch::Access &X) {
      return isa<StoreInst>(X.I) && any_of(Open.Accesses, [&](const Stretch::Access &Y) {
               return isa<StoreInst>(Y.I) && Y.Group == X.Group && Y.Offset == X.Offset + X.Size &&
                      getLoadStoreType(X.I) == getLoadStoreType(Y.I);
             });
    });
  }

  void close() {
    if (!Open.Apart.empty() && storesNeighbours()) Found.push_back(std::move(Open));
    Open = {}, AfterStore.clear(), Turns = 0;
  }
};

} // namespace

SmallVector<Stretch, 0> Stretch::findAll(BasicBlock &Block, ScalarEvolution &SE, AAResults &AA) {
  if (count_if(Block, IsaPred<StoreInst>) < 2) return {};
  return StretchFinder(SE, AA).in(Block);
}

} // namespace ccwrap
