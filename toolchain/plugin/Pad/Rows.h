// Where a byte of a multi-dimensional array lies once its rows are longer.
//
// That holds even for a subscript past the end of its row. Where the column cannot be shown to stay in its row, it
// takes a division, which is hoisted out of a column walk but slows a row walk.
#pragma once

#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"

namespace ccwrap {
using namespace llvm;

// The offset `Row * (bytes in a row) + Column`. The column is in bytes, and may lie outside the row.
struct Place {
  const SCEV *Row, *Column;
};

class Rows {
public:
  Rows(ScalarEvolution &SE, int64_t Bytes, int64_t Total) : SE(SE), Bytes(Bytes), Total(Total) {}

  // Recovers the subscripts, whatever form the optimiser has given to the address.
  Place split(const SCEV *Offset) const;
  bool isHuge(const SCEV *S) const;

  // Whether the two parts may be huge and cancel, as those of `h % n`, which is `h - h / n * n`, do.
  bool mayCancel(Place At) const { return isHuge(At.Row) && isHuge(At.Column); }

  // A row's number may have high bits that the old length shifts out, and the new one would not. The optimiser
  // puts them there too, as when it makes the `d >> 8` of `(y + (d >> 8)) * 512` unsigned.
  const SCEV *lowBits(const SCEV *Row) const;

  // The same place with its column inside the row, if `Size` bytes from there provably stay inside too.
  std::optional<Place> confined(Place At, int64_t Size) const;

  // The same, by a division at run time. It is exact for any subscript, so nothing rests on C's rule for bounds.
  Place divided(Place At) const;

  // Whether a loop is known to carry the column over more than a row, as a walk of the array as a flat one does.
  bool runsAcross(const SCEV *Column) const;

private:
  ScalarEvolution &SE;
  int64_t Bytes, Total;

  const SCEV *number(int64_t Value) const { return SE.getConstant(APInt(64, Value, true)); }

  Place carried(Place At, const SCEV *Carry) const;
};

} // namespace ccwrap
