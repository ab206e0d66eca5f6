// Divides a loop's body into a part that lanes can run in lockstep, and a tail that each lane runs in turn.
#pragma once

#include "Analysis/Site.h"
#include "llvm/IR/Instructions.h"

namespace ccwrap {

class Division {
public:
  SmallPtrSet<Value *, 8> Waiting; // recurrences that only the tail may use
  // Recurrences that only hand a value on to the next iteration, by the instruction that they wait for.
  DenseMap<Instruction *, SmallVector<PHINode *, 2>> HandedOn;

  Division(const Site &S, bool Vector);

  // Returns the tail's first block.
  BasicBlock *emit(const Site &S) const;

private:
  SmallVector<Instruction *> Order; // the new one, for all the instructions of some blocks
  Instruction *First;               // of the tail, in that order

  static Instruction *afterInnerLoops(const Site &S);

  // In a loop without inner loops, the tail is what needs the previous iteration's results.
  Instruction *firstCarried(const Site &S);

  // Puts what waits for a recurrence at the end of the block, and returns the first of it.
  // Loads, stores and calls keep their order.
  Instruction *sinkCarried(const Site &S, BasicBlock &Block);
  void handOn(const Site &S, Value *Ready, Instruction *After);
};

} // namespace ccwrap
