#include "Worth/Work.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Instructions.h"

namespace ccwrap {

namespace {

// A triangle's inner count is taken halfway through the outer loop.
struct Halfway : SCEVRewriteVisitor<Halfway> {
  const Loop &Nest;
  Halfway(const Loop &Nest, ScalarEvolution &SE) : SCEVRewriteVisitor(SE), Nest(Nest) {}

  const SCEV *visitAddRecExpr(const SCEVAddRecExpr *Rec) {
    if (!Nest.contains(Rec->getLoop()) || !Rec->isAffine()) return Rec;
    const SCEV *Last = SE.getBackedgeTakenCount(Rec->getLoop()), *Step = visit(Rec->getStepRecurrence(SE));
    if (isa<SCEVCouldNotCompute>(Last)) return Rec;
    const SCEV *Half =
        SE.getUDivExpr(SE.getTruncateOrZeroExtend(visit(Last), Step->getType()), SE.getConstant(Step->getType(), 2));
    return SE.getAddExpr(visit(Rec->getStart()), SE.getMulExpr(Half, Step));
  }
};

} // namespace

static const SCEV *workWithin(const Loop &Nest, const Loop &L, ScalarEvolution &SE) {
  const SCEV *Last = SE.getBackedgeTakenCount(&L);
  if (isa<SCEVCouldNotCompute>(Last) || !SE.isLoopInvariant(Last = Halfway(Nest, SE).visit(Last), &Nest))
    return nullptr;
  Type *Word = Type::getInt64Ty(SE.getContext());
  const SCEV *Each = SE.getZero(Word);
  if (L.isInnermost()) {
    auto Counts = [](Instruction &I) { return !isa<PHINode>(I) && !I.isDebugOrPseudoInst(); };
    for (BasicBlock *Block : L.blocks()) Each = SE.getAddExpr(Each, SE.getConstant(Word, count_if(*Block, Counts)));
  }
  for (const Loop *Inner : L.getSubLoops()) {
    const SCEV *Own = workWithin(Nest, *Inner, SE);
    if (!Own) return nullptr;
    Each = SE.getAddExpr(Each, Own);
  }
  return SE.getMulExpr(Each, SE.getAddExpr(SE.getTruncateOrZeroExtend(Last, Word), SE.getOne(Word)));
}

const SCEV *workOf(const Loop &Nest, ScalarEvolution &SE) {
  return Nest.getHeader()->getParent()->hasFnAttribute(AnyWork) ? nullptr : workWithin(Nest, Nest, SE);
}

} // namespace ccwrap
