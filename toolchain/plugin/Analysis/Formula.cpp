#include "Analysis/Formula.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace ccwrap {

namespace {

// Computes expressions. It divides by 1 in place of 0, which can only happen where the loop does not use the quotient.
class Expansion : public SCEVRewriteVisitor<Expansion> {
public:
  Expansion(const Site &S, Instruction *Before) : SCEVRewriteVisitor(S.SE), Before(Before), Expander(S.expander()) {}

  Value *of(const SCEV *Wanted) {
    if (auto *Literal = dyn_cast<SCEVConstant>(Wanted)) return Literal->getValue();
    if (Value *Known = Done.lookup(Wanted)) return Known;
    const SCEV *Safe = Expander.isSafeToExpandAt(Wanted, Before) ? Wanted : visit(Wanted);
    assert(Expander.isSafeToExpandAt(Safe, Before) && "`canCompute` has let this through");
    Value *Result = Expander.expandCodeFor(Safe, Wanted->getType(), Before);
    return Done[Wanted] = IRBuilder<>(Before).CreateFreeze(Result);
  }

  const SCEV *visitUDivExpr(const SCEVUDivExpr *Division) {
    Value *X = of(Division->getLHS()), *Y = of(Division->getRHS());
    IRBuilder<> B(Before);
    return SE.getUnknown(
        B.CreateUDiv(X, B.CreateBinaryIntrinsic(Intrinsic::umax, Y, ConstantInt::get(Y->getType(), 1))));
  }

  // The quotient is computed inside any loop around the nest, so it cannot be a part of that loop's recurrence.
  const SCEV *visitAddRecExpr(const SCEVAddRecExpr *Rec) {
    if (!Rec->isAffine() || Expander.isSafeToExpand(Rec)) return Rec;
    const SCEV *Start = visit(Rec->getStart()), *Step = visit(Rec->getStepRecurrence(SE));
    Type *Word = Step->getType();
    const SCEV *Counter = SE.getAddRecExpr(SE.getZero(Word), SE.getOne(Word), Rec->getLoop(), SCEV::FlagAnyWrap);
    return SE.getAddExpr(Start, SE.getMulExpr(Step, Counter));
  }

private:
  Instruction *Before;
  SCEVExpander Expander;
  DenseMap<const SCEV *, Value *> Done;
};

} // namespace

Formula::Formula(Function &For)
    : Holds(ConstantInt::getTrue(For.getContext())), Scratch(std::make_unique<Module>("formula", For.getContext())) {
  LLVMContext &Context = For.getContext();
  Scratch->setDataLayout(For.getDataLayout());
  Body =
      Function::Create(FunctionType::get(Type::getVoidTy(Context), false), GlobalValue::ExternalLinkage, "", *Scratch);
  End = new UnreachableInst(Context, BasicBlock::Create(Context, "", Body));
}

bool Formula::canCompute(const Site &S, const SCEV *Wanted, Instruction *At) {
  assert(At->isTerminator() && "a formula ends a block");
  auto IsHard = [](const SCEV *Part) {
    auto *Rec = dyn_cast<SCEVAddRecExpr>(Part);
    return Rec && !(Rec->isAffine() && Rec->getLoop()->getLoopPreheader());
  };
  return S.expander().isSafeToExpandAt(Wanted, At) ||
         (S.SE.dominates(Wanted, At->getParent()) && !SCEVExprContains(Wanted, IsHard));
}

Value *Formula::input(const SCEV *Wanted) {
  Value *&Own = Inputs[Wanted];
  return Own ? Own : Own = standIn(Wanted->getType());
}

Formula::Emitted Formula::emit(const Site &S, Instruction *Before) const {
  Emitted Map;
  Expansion Expanded(S, Before);
  for (auto [Wanted, StandIn] : Inputs) Map[StandIn] = Expanded.of(Wanted);
  if (Spare) Map[Spare] = IRBuilder<>(&*S.F.getEntryBlock().getFirstInsertionPt()).CreateAlloca(Spare->getType());
  BasicBlock *First = Before->getParent();
  if (Body->size() > 1) {
    First->splitBasicBlock(Before);
    First->getTerminator()->eraseFromParent();
  }
  SmallVector<Instruction *> Copies;
  for (BasicBlock &Block : *Body) {
    bool IsLast = &Block == End->getParent();
    BasicBlock *Own = IsLast                 ? Before->getParent()
                      : Block.isEntryBlock() ? First
                                             : BasicBlock::Create(S.F.getContext(), "check", &S.F);
    Map[&Block] = Own;
    for (Instruction &I : Block) {
      if (&I == End || Map.count(&I)) continue;
      Map[&I] = Copies.emplace_back(I.clone());
      Copies.back()->insertInto(Own, IsLast ? Before->getIterator() : Own->end());
      Copies.back()->setDebugLoc(Before->getDebugLoc());
    }
  }
  for (Instruction *I : Copies) {
    for (Use &Operand : I->operands()) Operand.set(Map(Operand));
    if (auto *Phi = dyn_cast<PHINode>(I))
      for (auto [Index, From] : enumerate(Phi->blocks())) Phi->setIncomingBlock(Index, cast<BasicBlock>(Map(From)));
  }
  return Map;
}

} // namespace ccwrap
