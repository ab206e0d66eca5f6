// Turns `a[i][k]` into a plain two-dimensional access for Polly, if the rows prove to be evenly spaced.
//
// Other rows could overlap in any pattern, which Polly cannot model. Where a store may alias the table or a size, it
// could shorten the loop, so the table cannot be read to its end.
#pragma once

#include "Analysis/Formula.h"
#include "Analysis/Site.h"
#include "Reshape/Fields.h"
#include "llvm/Analysis/LoopInfo.h"

namespace ccwrap {

struct EvenRows {
  struct Table {
    LoadInst *Row;
    Type *Element;
    const Loop *Over;
    Value *First, *Pitch; // in the check's formula; the pitch is in elements
  };
  SmallVector<Table> Tables;
  Formula Check;
  BranchInst *Checkpoint;

  static std::optional<EvenRows> find(const Site &S, const FieldsAhead &Read);

  // Outdates the analyses.
  void emit(const Site &S) const;
};

} // namespace ccwrap
