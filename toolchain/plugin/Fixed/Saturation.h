// Proves that a select, a minimum or a maximum is a saturating operation, however the source spelt it.
//
// A guess at the operation splits its inputs into cases: those in which the result fits, and those in which it is too
// high or too low. Ranges must then decide every condition in every case, and leave the result or the limit. So a
// near miss, of which real codecs have many, is left as it is.
#pragma once

#include "llvm/IR/Instructions.h"
#include "llvm/IR/ValueHandle.h"

namespace ccwrap {
using namespace llvm;

struct Saturation {
  enum Kind { Sum, Difference, Shift, RoundedProduct, ToWord, ToHalf, ToUnsignedHalf, ToByte, ToUnsignedByte };

  Kind What;
  SmallVector<WeakTrackingVH, 2> Operands;
  Type *Result;                     // of the operation that does not saturate
  SmallVector<Instruction *> After; // what is then done to it in turn, each with a constant or no other operand
};

std::optional<Saturation> saturationOf(Instruction &Choice);

// Whether it is a word with the value of its signed lower half.
bool fitsHalf(Value *V);

} // namespace ccwrap
