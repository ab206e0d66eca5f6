#include "Exact/Strangers.h"
#include "Core/Loops.h"
#include "Exact/Gate.h"
#include "Exact/Modes.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace ccwrap {

static constexpr StringRef StrangerMark = "ccwrap.after-stranger";

// `Seen` are functions that reach none, or are being looked at.
static bool callsStranger(Instruction &I, const TargetLibraryInfo &TLI, SmallPtrSetImpl<Function *> &Seen) {
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || Call->onlyReadsMemory() || Call->doesNotReturn() || Call->isInlineAsm() || isa<IntrinsicInst>(I))
    return false;
  Function *Callee = Call->getCalledFunction();
  if (LibFunc Which; !Callee || Callee->isDeclaration()) return !Callee || !TLI.getLibFunc(*Callee, Which);
  return Seen.insert(Callee).second &&
         any_of(instructions(*Callee), [&](Instruction &Each) { return callsStranger(Each, TLI, Seen); });
}

SmallPtrSet<BasicBlock *, 16> blocksAfterStrangers(Function &F, const TargetLibraryInfo &TLI) {
  SmallSetVector<BasicBlock *, 16> Found;
  SmallPtrSet<Function *, 8> Seen;
  if (!followsMode(F)) return {};
  for (BasicBlock &Block : F) {
    if (Found.contains(&Block) || none_of(Block, [&](Instruction &I) { return callsStranger(I, TLI, Seen); })) continue;
    Seen.clear();
    size_t Next = Found.size();
    for (Found.insert(&Block); Next < Found.size(); ++Next)
      Found.insert(succ_begin(Found[Next]), succ_end(Found[Next]));
  }
  return {Found.begin(), Found.end()};
}

void markLoopsAfterStrangers(Function &F, const TargetLibraryInfo &TLI) {
  auto After = blocksAfterStrangers(F, TLI);
  if (After.empty()) return;
  Loops All(F);
  for (Loop *L : All.getLoopsInPreorder())
    if (After.contains(L->getHeader()) && anyInstruction(*L, signals))
      change(*L, {property(F.getContext(), StrangerMark)});
}

bool followsStranger(const Loop &L) { return findOptionMDForLoop(&L, StrangerMark); }

} // namespace ccwrap
