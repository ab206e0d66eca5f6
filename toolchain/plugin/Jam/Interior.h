// Splits off the iterations that are clear of the edges, where no subscript is clamped, wrapped or tested.
//
// Three loops follow one another: a copy for the first edge, the interior with its tests decided, and the
// original. Which way a test usually goes is a guess, and a wrong one only makes the interior short.
#pragma once

#include "Analysis/Formula.h"
#include "Analysis/Site.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace ccwrap {

struct Interior {
  Formula Extent;
  Value *First, *Length;               // in that formula; both are 0 if there is no interior
  MapVector<PHINode *, Value *> Steps; // of the counters, likewise
  MapVector<Value *, Value *> Decided; // what each test equals in the interior

  // Null if the loop has no edges.
  static std::optional<Interior> find(const Site &S);

  // Returns the interior's header, and outdates the analyses.
  BasicBlock *emit(const Site &S) const;

private:
  // Puts a copy ahead of the loop that makes the first `Trips` of the iterations left. `Preheader` moves on.
  static SmallVector<BasicBlock *> runAhead(const Site &S, BasicBlock *&Preheader, Value *Trips,
                                            ValueToValueMapTy &Map);

  void decide(const Site &S, ArrayRef<BasicBlock *> Blocks, ValueToValueMapTy &Map) const;
};

} // namespace ccwrap
