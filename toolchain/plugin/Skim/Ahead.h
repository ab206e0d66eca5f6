// What a loop that writes nothing would compute in several trips from a given one on, as the lanes of vectors.
#pragma once

#include "Analysis/Site.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"

namespace ccwrap {

class Ahead {
public:
  // With `IsPastEnd`, some of the trips may be ones that the loop never makes, but it has made the one before them.
  Ahead(const Site &S, bool IsPastEnd);

  // The analysis. These change nothing in the function.
  bool admit(Value *V);
  bool admitCounter(Value *V);
  unsigned widestElement() const; // in bytes; 0 if no array is walked

  // Emission. This comes first, once the loop has a preheader.
  void prepare();
  Value *counterAt(IRBuilder<> &B, Value *Counter, Value *Trip);
  Value *elementAt(IRBuilder<> &B, LoadInst *Load, Value *Trip);
  void start(Value *Trip, unsigned Count) { First = Trip, Lanes = Count, Made.clear(); }
  Value *lanesOf(IRBuilder<> &B, Value *V);

  // Whether each array's next elements share a page with the one that the trip before has read.
  Value *staysInPages(IRBuilder<> &B);

  // The load whose value from the trip before a phi holds, or null.
  LoadInst *delayed(Value *V) const;

private:
  static constexpr unsigned MostValues = 48;
  struct Walk {
    const SCEV *From, *By;
    Value *Start = nullptr, *Step = nullptr;
  };
  Site S;
  bool IsPastEnd;
  MapVector<Value *, Walk> Walks;   // of counters, and of loads' addresses
  DenseMap<Value *, Value *> Later; // what each of the header's phis gets from the trip before
  SmallPtrSet<Value *, 16> Admitted;
  Value *First = nullptr;
  unsigned Lanes = 0;
  DenseMap<Value *, Value *> Made;

  bool admitWalk(Value *Key, const SCEV *Place);
  bool admitLoad(LoadInst &Load);
  int64_t strideOf(Value *Load) const {
    return cast<SCEVConstant>(Walks.find(Load)->second.By)->getAPInt().getSExtValue();
  }
  Value *load(IRBuilder<> &B, LoadInst *Load, Value *Trip);
  Value *compute(IRBuilder<> &B, Value *V);
};

} // namespace ccwrap
