#include "Reassociate/Balance.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Instructions.h"

namespace ccwrap {

// The addition that alone takes `Sum` on, if it may be reordered.
static Instruction *nextAddition(Instruction *Sum) {
  auto *I = Sum->hasOneUse() ? cast<Instruction>(Sum->user_back()) : nullptr;
  if (!I || I->getParent() != Sum->getParent()) return nullptr;
  bool Adds = I->getOpcode() == Instruction::FAdd || (I->getOpcode() == Instruction::FSub && I->getOperand(0) == Sum);
  return Adds && I->hasAllowReassoc() && I->hasNoSignedZeros() ? I : nullptr;
}

static void balance(PHINode &Start) {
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

namespace {

struct BalanceRecipe {
  SmallVector<PHINode *> Sums;

  void emit() {
    for (PHINode *Start : Sums) balance(*Start);
  }
};

} // namespace

Verdict analyseBalance(const Task &T) {
  BalanceRecipe Found;
  for (BasicBlock &Block : T.F)
    for (PHINode &Phi : Block.phis())
      if (Phi.getBasicBlockIndex(&Block) >= 0 && !Block.getUniquePredecessor()) Found.Sums.push_back(&Phi);
  return Found;
}

} // namespace ccwrap
