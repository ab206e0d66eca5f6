#include "Wide/Trips.h"
#include "Core/LatePasses.h"
#include "Core/Loops.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PatternMatch.h"

namespace ccwrap {

static bool isInVectors(Instruction &I) { return (isa<StoreInst>(I) ? I.getOperand(0) : &I)->getType()->isVectorTy(); }

static bool isMainVectorLoop(Loop &L) {
  auto StartsAtZero = [&](PHINode &Phi) {
    return Phi.getType()->isIntegerTy() &&
           any_of(Phi.incoming_values(), [](Value *V) { return PatternMatch::match(V, PatternMatch::m_Zero()); });
  };
  return L.getNumBlocks() == 1 && findOptionMDForLoop(&L, "llvm.loop.isvectorized") &&
         any_of(*L.getHeader(), isInVectors) && any_of(L.getHeader()->phis(), StartsAtZero);
}

void pairUpVectorTrips(Function &F, FunctionAnalysisManager &FAM) {
  constexpr unsigned Small = 16; // vector instructions
  if (!F.hasFnAttribute(OneVector)) return;
  auto IsDecided = [](StringRef Name) {
    return Name == "llvm.loop.unroll.count" || Name == "llvm.loop.unroll.disable";
  };
  for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
    if (isMainVectorLoop(*L) && !hasProperty(L->getLoopID(), IsDecided) &&
        count_if(*L->getHeader(), isInVectors) <= Small)
      change(*L, {property(F.getContext(), "llvm.loop.unroll.count", 2), property(F.getContext(), Paired)},
             {"llvm.loop.unroll.runtime.disable"});
}

} // namespace ccwrap
