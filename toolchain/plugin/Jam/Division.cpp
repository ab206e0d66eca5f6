#include "Jam/Division.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace ccwrap {

Division::Division(const Site &S, bool Vector) {
  // Without an inner loop, scalar lanes would be the same iterations in the same order. All of it is tail.
  if (S.L.isInnermost() && !Vector) {
    First = &*S.L.getHeader()->getFirstNonPHIIt();
    return;
  }
  for (PHINode &Phi : S.L.getHeader()->phis())
    if (!S.step(Phi)) Waiting.insert(&Phi);
  First = S.L.isInnermost() ? firstCarried(S) : afterInnerLoops(S);
}

BasicBlock *Division::emit(const Site &S) const {
  for (Instruction *I : Order) I->moveBefore(*I->getParent(), I->getParent()->getTerminator()->getIterator());
  BasicBlock *Start = SplitBlock(First->getParent(), First->getIterator(), &S.DT, &S.LI);
  S.SE.forgetLoop(&S.L);
  return Start;
}

Instruction *Division::afterInnerLoops(const Site &S) {
  BasicBlock *Start = S.L.getLoopLatch();
  for (;;) {
    BasicBlock *Above = S.DT.getNode(Start)->getIDom()->getBlock();
    if (any_of(S.L.getSubLoops(), [&](Loop *Inner) { return S.DT.dominates(Above, Inner->getHeader()); }) ||
        S.LI.getLoopFor(Above) != &S.L)
      return &*Start->getFirstNonPHIIt();
    Start = Above;
  }
}

Instruction *Division::firstCarried(const Site &S) {
  for (BasicBlock *Block : S.blocks()) {
    if (!S.DT.dominates(Block, S.L.getLoopLatch())) continue;
    if (Instruction *First = sinkCarried(S, *Block)) return First;
    BasicBlock *Last = S.L.getLoopLatch();
    for (Value *Phi : Waiting)
      for (Use &Each : Phi->uses()) {
        auto *I = cast<Instruction>(Each.getUser());
        BasicBlock *In = isa<PHINode>(I) ? cast<PHINode>(I)->getIncomingBlock(Each) : I->getParent();
        if (S.L.contains(In)) Last = S.DT.findNearestCommonDominator(Last, In);
      }
    if (Last == Block) return Block->getTerminator();
  }
  return S.L.getLoopLatch()->getTerminator();
}

Instruction *Division::sinkCarried(const Site &S, BasicBlock &Block) {
  SmallVector<Instruction *> Left;
  for (Instruction &I : make_range(Block.getFirstNonPHIIt(), Block.getTerminator()->getIterator()))
    if (!isa<DbgInfoIntrinsic>(I)) Left.push_back(&I);
  auto IsOrdered = [](Instruction *I) { return I->mayReadOrWriteMemory() || I->mayHaveSideEffects(); };
  for (auto Next = Left.begin(); Next != Left.end();) {
    Instruction *I = *Next;
    if (any_of(I->operands(), [&](Value *V) { return Waiting.contains(V) || is_contained(Left, V); }) ||
        (IsOrdered(I) && std::any_of(Left.begin(), Next, IsOrdered))) {
      ++Next;
      continue;
    }
    Order.push_back(I);
    Next = Left.erase(Next);
    handOn(S, I, I);
    if (HandedOn.count(I)) Next = Left.begin();
  }
  append_range(Order, Left);
  return Left.empty() ? nullptr : Left.front();
}

void Division::handOn(const Site &S, Value *Ready, Instruction *After) {
  for (PHINode &Phi : S.L.getHeader()->phis())
    if (Phi.getIncomingValueForBlock(S.L.getLoopLatch()) == Ready && Waiting.erase(&Phi)) {
      HandedOn[After].push_back(&Phi);
      handOn(S, &Phi, After);
    }
}

} // namespace ccwrap
