#include "Hints/Separate.h"
#include "Analysis/Site.h"
#include "Core/Copy.h"
#include "Reshape/Draft.h"
#include "llvm/Analysis/LoopAccessAnalysis.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/LoopVersioning.h"

namespace ccwrap {

static bool isOurs(MDNode *Scope) {
  auto *Domain = cast<MDNode>(Scope->getOperand(1));
  auto *Name = dyn_cast<MDString>(Domain->getOperand(Domain->getNumOperands() - 1));
  return Name && Name->getString() == "LVerDomain";
}

// The check holds for one run of the loop. So a copy that unrolling an outer loop makes needs scopes of its own.
static void declareScopes(Loop &L) {
  IRBuilder<> B(L.getLoopPreheader()->getTerminator());
  SmallPtrSet<Metadata *, 8> Seen;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (MDNode *Scopes = I.getMetadata(LLVMContext::MD_alias_scope))
        for (Metadata *Scope : Scopes->operands())
          if (isOurs(cast<MDNode>(Scope)) && Seen.insert(Scope).second)
            B.CreateNoAliasScopeDeclaration(MDNode::get(B.getContext(), Scope));
}

namespace {

struct SeparateRecipe {
  Draft Work;
  Site S;
  const LoopAccessInfo &Accesses; // with the checks

  Copy emit() {
    LoopVersioning Versions(Accesses, Accesses.getRuntimePointerChecking()->getChecks(), &S.L, &S.LI, &S.DT, &S.SE);
    Versions.versionLoop();
    Versions.annotateLoopWithNoAlias();
    declareScopes(S.L);
    Versions.getNonVersionedLoop()->setLoopID(makePostTransformationMetadata(
        S.F.getContext(), S.L.getLoopID(),
        {"ccwrap.", "llvm.loop.unroll.", "llvm.loop.vectorize.", "llvm.loop.interleave.", "llvm.loop.pipeline.init"},
        {}));
    return std::move(Work.Code);
  }
};

} // namespace

Verdict analyseSeparation(const Task &T) {
  constexpr unsigned MostChecks = 16;
  Draft Work = Draft::of(T.header(), T.FAM);
  Site S = Work.site();
  if (!S.L.isLoopSimplifyForm() || !S.L.isRotatedForm() || !S.L.getExitingBlock() || !S.L.getExitBlock() ||
      !S.L.isSafeToClone())
    return "the loop has more than one way out";
  // Without an exact count, LLVM bounds each array by the largest possible one, and that address wraps around.
  if (isa<SCEVCouldNotCompute>(PredicatedScalarEvolution(S.SE, S.L).getBackedgeTakenCount()))
    return "its trip count is not known when it starts; copy the bound into a local variable";
  const LoopAccessInfo &Accesses = T.FAM.getResult<LoopAccessAnalysis>(S.F).getInfo(S.L);
  auto &Checks = Accesses.getRuntimePointerChecking()->getChecks();
  if (Accesses.hasConvergentOp() || Checks.empty()) return "it has no arrays that a check could tell apart";
  if (Checks.size() > MostChecks) return "it has too many arrays to check";
  return SeparateRecipe{std::move(Work), S, Accesses};
}

} // namespace ccwrap
