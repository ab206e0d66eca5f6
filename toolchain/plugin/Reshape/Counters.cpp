#include "Reshape/Counters.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace ccwrap {

static Instruction *afterLoop(Loop &Inner) { return &*Inner.getExitBlock()->getFirstInsertionPt(); }

// Null unless the value that this phi takes out of the loop can be computed without it.
static const SCEV *finalValue(const Site &S, Loop &Inner, PHINode &Phi) {
  if (!S.SE.isSCEVable(Phi.getType())) return nullptr;
  const SCEV *Final = S.SE.getSCEVAtScope(Phi.getIncomingValue(0), Inner.getParentLoop());
  return S.SE.isLoopInvariant(Final, &Inner) && S.expander().isSafeToExpandAt(Final, afterLoop(Inner)) ? Final
                                                                                                       : nullptr;
}

void closeInnerCounters(const Site &S) {
  auto Loops = S.L.getLoopsInPreorder(); // `reverse` would not keep a temporary alive
  auto IsCounter = [&](PHINode &Phi) { return S.step(Phi); };
  for (Loop *Inner : reverse(Loops)) {
    if (Inner == &S.L || all_of(Inner->getParentLoop()->getHeader()->phis(), IsCounter)) continue;
    SCEVExpander Expander = S.expander();
    Instruction *At = afterLoop(*Inner);
    for (PHINode &Phi : Inner->getExitBlock()->phis()) {
      const SCEV *Final = finalValue(S, *Inner, Phi);
      Value *Spelled = Final ? Expander.expandCodeFor(Final, Phi.getType(), At) : &Phi;
      if (auto *I = dyn_cast<Instruction>(Spelled); Spelled != &Phi && !(I && is_contained(I->operands(), &Phi)))
        Phi.replaceAllUsesWith(Spelled);
    }
    S.SE.forgetAllLoops();
  }
}

} // namespace ccwrap
