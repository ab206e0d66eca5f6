// Emits one copy of a nest's body that runs several iterations of the outer loop together: its blocks,
// and the ways in which the lanes part and meet again.
#pragma once

#include "Jam/Emit/Instructions.h"
#include "Jam/Nest.h"
#include "llvm/Analysis/LoopInfo.h"

namespace ccwrap {

class LaneEmitter : public InstructionEmitter {
public:
  using InstructionEmitter::InstructionEmitter;

  // Appends to the unfinished block `At`, with the header's phis set to `First` in lane 0.
  // Returns the unfinished block in which the last lane ends.
  BasicBlock *emit(BasicBlock *At, ArrayRef<Value *> First);

private:
  using LaneValues = SmallVector<SmallVector<Value *>>; // by lane, then by phi
  DenseMap<BasicBlock *, BasicBlock *> Blocks;          // those that lanes reach together
  DenseMap<PHINode *, SmallVector<PHINode *>> Phis;     // of those blocks: one, or one for each lane
  DenseMap<const Loop *, PHINode *> TripsLeft;

  void emitLockstep(BasicBlock &Block);

  // The block's copy, which is made with its phis when lanes first branch to it.
  BasicBlock *target(BasicBlock *Block);

  // Gives the phis of `To` their values for an edge, yet to be made, from the current block.
  BasicBlock *follow(BasicBlock *From, BasicBlock *To);
  void branchTogether(BasicBlock &Block);
  void meet(BasicBlock *Join, const LaneValues &Values);

  // One lane takes the branch that ends `From`, and runs a copy of `Part` by itself up to `Join`.
  // Returns what it brings to the phis there.
  SmallVector<Value *> goAlone(unsigned Lane, BasicBlock *From, ArrayRef<BasicBlock *> Part, BasicBlock *Join);
  void goInTurn(BasicBlock *From, ArrayRef<BasicBlock *> Part, BasicBlock *Join);

  // Goes on where the value is the same in all lanes, and returns the block for where it is not.
  BasicBlock *ifAgreed(Value *V);
  static Value *condition(BasicBlock &Block);
  void emitFork(BasicBlock &Start, const Fork &Split);

  // All lanes run all of the blocks, and a mask tells which lanes each block is for.
  void emitMasked(BasicBlock &Start, const Fork &Split);

  // A block with a division or a root is skipped if it is for no lane. Its values are then zeros.
  void emitIfWanted(BasicBlock &Block, Value *Mask);

  // Where each lane has its own test for leaving an inner loop, they make the fewest trips together.
  void enterCounted(Loop &Inner);
  void countDown(Loop &Inner, Value *From);

  // Each lane gets one trip more of a start than the next one.
  void enterStaggered(Loop &Inner);
  void leaveCounted(Loop &Inner);
  void emitTail(unsigned Lane);

  // One lane runs blocks that hold no loop, from after the first one's phis up to the latch's branch.
  void passThrough(ArrayRef<BasicBlock *> Part, BasicBlock *Latch, unsigned Lane);
};

} // namespace ccwrap
