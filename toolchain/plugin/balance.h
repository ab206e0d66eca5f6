// In an unrolled loop, `((s + a) + b) + c` becomes `s + ((a + b) + c)`.
//
// An iteration then waits for one addition of the last. This serves the reassociated sums that the vectoriser
// leaves scalar, such as dot products with a stride.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace ccwrap {
using namespace llvm;

// The addition that alone takes `Sum` on, if it may be reordered.
inline Instruction *nextAddition(Instruction *Sum) {
  auto *I = Sum->hasOneUse() ? cast<Instruction>(Sum->user_back()) : nullptr;
  if (!I || I->getParent() != Sum->getParent()) return nullptr;
  bool Adds = I->getOpcode() == Instruction::FAdd || (I->getOpcode() == Instruction::FSub && I->getOperand(0) == Sum);
  return Adds && I->hasAllowReassoc() && I->hasNoSignedZeros() ? I : nullptr;
}

inline void balance(PHINode &Start) {
  for (Instruction *First, *Second; (First = nextAddition(&Start)) && (Second = nextAddition(First));) {
    IRBuilder<> B(Second);
    B.setFastMathFlags(First->getFastMathFlags());
    Value *One = First->getOperand(First->getOperand(0) == &Start);
    Value *Two = Second->getOperand(Second->getOperand(0) == First);
    Value *Terms = First->getOpcode() == Second->getOpcode() ? B.CreateFAdd(One, Two) : B.CreateFSub(One, Two);
    Second->replaceAllUsesWith(B.CreateBinOp(cast<BinaryOperator>(First)->getOpcode(), &Start, Terms));
    Second->eraseFromParent();
    First->eraseFromParent();
  }
}

inline void balance(Function &F) {
  for (BasicBlock &Block : F)
    for (PHINode &Phi : Block.phis())
      if (Phi.getBasicBlockIndex(&Block) >= 0 && !Block.getUniquePredecessor()) balance(Phi);
}

} // namespace ccwrap
