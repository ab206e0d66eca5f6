// Emits a nest's instructions for all lanes: once, once for each lane, or as one vector instruction.
#pragma once

#include "Analysis/Effects.h"
#include "Jam/Emit/Scopes.h"
#include "Jam/Nest.h"
#include "Jam/Recipe.h"
#include "Jam/Records.h"
#include "llvm/IR/IRBuilder.h"

namespace ccwrap {

class InstructionEmitter {
public:
  InstructionEmitter(const LaneRecipe &R, const LaneSteps &Steps, Scopes &Proved, unsigned Count);
  Value *scalar(Value *V, unsigned Lane) const;

protected:
  const Nest &N;
  Scopes &Proved;
  const LaneRecipe &R;
  const LaneSteps &Steps;
  unsigned Count;
  IRBuilder<> B;
  SmallPtrSet<Value *, 32> Wide; // computed as one vector; the rest are computed per lane or once
  // A varying value is made available in both forms, and the unused one is deleted later.
  SmallVector<DenseMap<Value *, Value *>> Scalars;
  DenseMap<Value *, Value *> Vectors;
  SmallPtrSet<Value *, 16> Relaxed; // what masked addresses are computed from
  Value *Spare = nullptr;

  static bool isElement(Type *T) { return T->isIntegerTy() || T->isFloatTy() || T->isDoubleTy(); }
  Type *widened(Type *T) const { return FixedVectorType::get(T, Count); }

  bool canWiden(Instruction &I) const;

  // Everything that can be is widened, except what addresses are computed from.
  void chooseWide();
  Value *vector(Value *V);

  // Makes the form that the value was not computed in.
  void convert(Instruction &I);
  void startLanes(PHINode &Phi, Value *Start);

  // Its operands are still the original's.
  Instruction *clone(Instruction &I, unsigned Lane);
  Instruction *copy(Instruction &I, unsigned Lane);

  // Where the lanes that a mask leaves out load and store.
  Value *spare();
  void emitLane(Instruction &I, unsigned Lane, Value *Mask = nullptr);

  // Lanes that are not active get operands that raise no exception. The fence keeps LLVM from taking them out again.
  static void calm(Instruction &I, Value *Active);

  // The lane that a masked access takes its address from may be one whose address is out of bounds.
  void allowAnyAddress(Value *Address);
  Value *widenRecords(Instruction &I, const Record &Whole);
  Value *widenAccess(Instruction &I, Value *Mask);

  // The instruction gives the same roots as the C function, which is called only to set errno.
  Value *widenRoot(Instruction &Call);
  Value *widen(Instruction &I, Value *Mask);

  static auto body(BasicBlock &Block) {
    return make_filter_range(make_range(Block.getFirstNonPHIIt(), Block.getTerminator()->getIterator()),
                             [](Instruction &I) { return !isNote(I); });
  }

  void emitVectorBody(BasicBlock &Block, Value *Mask);
  void takeOver(PHINode &Phi, unsigned Lane);
};

} // namespace ccwrap
