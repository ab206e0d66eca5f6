#include "Worth/Shortcut.h"
#include "Compat.h"
#include "Core/Detour.h"
#include "Worth/Work.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace ccwrap {

namespace {

// From one function's arguments to another's.
struct Translation : SCEVRewriteVisitor<Translation> {
  Function &To;
  Translation(Function &To, ScalarEvolution &SE) : SCEVRewriteVisitor(SE), To(To) {}

  const SCEV *visitConstant(const SCEVConstant *Literal) { return SE.getConstant(Literal->getValue()); }
  const SCEV *visitUnknown(const SCEVUnknown *Given) {
    return SE.getUnknown(To.getArg(cast<Argument>(Given->getValue())->getArgNo()));
  }
};

} // namespace

static const SCEV *workFromArguments(Function &F, unsigned LeastWork, FunctionAnalysisManager &FAM) {
  constexpr unsigned LongestFormula = 40; // terms
  auto IsOpaque = [](Instruction &I) { return isa<CallBase>(I) && (!isa<IntrinsicInst>(I) || isa<MemIntrinsic>(I)); };
  auto IsCopied = [](Argument &Each) { return Each.hasPassPointeeByValueCopyAttr(); };
  if (F.isVarArg() || any_of(F.args(), IsCopied) || any_of(instructions(F), IsOpaque)) return nullptr;
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  const SCEV *Work = SE.getZero(Type::getInt64Ty(F.getContext()));
  for (Loop *Nest : FAM.getResult<LoopAnalysis>(F)) {
    const SCEV *Own = workOf(*Nest, SE);
    if (!Own) return nullptr;
    Work = SE.getAddExpr(Work, Own);
  }
  auto IsBeyond = [](const SCEV *Term) {
    if (auto *Quotient = dyn_cast<SCEVUDivExpr>(Term)) return !isa<SCEVConstant>(Quotient->getRHS());
    return isa<SCEVUnknown>(Term) && !isa<Argument>(cast<SCEVUnknown>(Term)->getValue());
  };
  bool IsUseless = isa<SCEVConstant>(Work) || SE.getUnsignedRangeMin(Work).uge(LeastWork);
  return IsUseless || Work->getExpressionSize() > LongestFormula || SCEVExprContains(Work, IsBeyond) ? nullptr : Work;
}

void addShortcut(Function &Wide, Function &Source, Function &Own, unsigned LeastWork, FunctionAnalysisManager &FAM) {
  FAM.clear(Source, Source.getName());
  const SCEV *Work = workFromArguments(Source, LeastWork, FAM);
  if (!Work) return;
  BranchInst *Choice = &addDetour(Wide, Own);
  FAM.clear(Wide, Wide.getName());
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(Wide);
  IRBuilder<> B(Choice);
  Value *Amount =
      expanderFor(SE, Wide.getDataLayout()).expandCodeFor(Translation(Wide, SE).visit(Work), B.getInt64Ty(), Choice);
  Choice->setCondition(B.CreateICmpULT(B.CreateFreeze(Amount), B.getInt64(LeastWork)));
  FAM.clear(Wide, Wide.getName());
}

} // namespace ccwrap
