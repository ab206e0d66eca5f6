// A function with a wide copy becomes a compare and a jump, to the local function F.avx2 or to F.base.
//
// A copy calls the matching copy of another function of its file directly, unless the linker or loader could replace
// that. The base copies go into .text.unlikely, which linkers gather away from the code in use.
#pragma once

#include "Wide/Processor.h"
#include "llvm/IR/Module.h"

namespace ccwrap {

// Both copies are finished, and no pass that looks into functions is still to come.
class Pair {
public:
  Function *Base, *Wide, *Entry;

  Pair(Function &Plain, Function &Widened, const Processor &CPU);

  // Whether a call from `Caller` always arrives at this very definition.
  bool isCertainFor(const Pair &Caller) const;

private:
  // It is assembly, which leaves all registers and the stack as they are, and so suits any signature.
  void emitEntry(const Processor &CPU);
};

// Copies call copies of their own kind, with no dispatch between them.
void linkCopies(ArrayRef<Pair> Pairs);

} // namespace ccwrap
