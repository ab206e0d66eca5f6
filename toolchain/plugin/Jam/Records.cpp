#include "Jam/Records.h"
#include "Analysis/Effects.h"

namespace ccwrap {

namespace {

class RecordFinder {
public:
  RecordFinder(const Nest &N, Guard &G) : N(N), G(G) {}

  DenseMap<Instruction *, Record> find() {
    DenseMap<Instruction *, Record> Found;
    for (Instruction *I : N.Accesses) {
      int Count = G.stride(I);
      if (Count < 2 || Count > MaxFields || Found.count(I) || N.inTail(I) || N.isMasked(I->getParent())) continue;
      for (int Own = 0; Own < Count && !Found.count(I); ++Own) {
        Record Whole{{}, unsigned(Own)};
        for (int Field = 0; Field < Count; ++Field) Whole.Fields.push_back(Field == Own ? I : beside(I, Field - Own));
        if (is_contained(Whole.Fields, nullptr)) continue;
        if (isa<LoadInst>(I))
          Found[I] = Whole;
        else if (none_of(Whole.Fields, [&](Instruction *Each) { return Found.count(Each); }) && canWait(Whole))
          for (auto [Field, Store] : enumerate(Whole.Fields)) Found[Store] = {Whole.Fields, unsigned(Field)};
      }
    }
    return Found;
  }

private:
  static constexpr int MaxFields = 4;
  const Nest &N;
  Guard &G;

  // For a load any access in its block shows that the field is there. A store needs a later store.
  Instruction *beside(Instruction *I, int Elements) {
    for (Instruction *Other : N.Accesses) {
      if (Other->getParent() != I->getParent() || getLoadStoreType(Other) != getLoadStoreType(I)) continue;
      if (isa<StoreInst>(I) && !(isa<StoreInst>(Other) && I->comesBefore(Other))) continue;
      if (N.distance(I, Other) == Elements * accessSize(I) && G.stride(Other) == G.stride(I)) return Other;
    }
    return nullptr;
  }

  // Whether all of the stores can be made where the last one is. The guard keeps other objects apart.
  bool canWait(const Record &Whole) {
    SmallVector<Instruction *, 4> Waiting;
    for (Instruction *I : N.Accesses) {
      if (is_contained(Whole.Fields, I)) {
        Waiting.push_back(I);
        if (Waiting.size() == Whole.Fields.size()) break;
      } else if (any_of(Waiting,
                        [&](auto *Store) { return N.object(Store) == N.object(I) && N.mayAlias(N.AA, Store, I); })) {
        return false;
      }
    }
    return true;
  }
};

} // namespace

DenseMap<Instruction *, Record> findRecords(const Nest &N, Guard &G) { return RecordFinder(N, G).find(); }

} // namespace ccwrap
