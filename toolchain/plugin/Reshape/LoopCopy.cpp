#include "Reshape/LoopCopy.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

namespace ccwrap {

Site canonicalise(BasicBlock *Header, FunctionAnalysisManager &FAM) {
  Site S = Site::at(Header, FAM);
  simplifyLoop(&S.L, &S.DT, &S.LI, &S.SE, &FAM.getResult<AssumptionAnalysis>(S.F), nullptr, false);
  formLCSSARecursively(S.L, S.DT, &S.LI, &S.SE);
  return S;
}

BasicBlock *newBlock(Function &F, StringRef Name) { return BasicBlock::Create(F.getContext(), Name, &F); }

SmallVector<BasicBlock *> copyLoop(const Site &S, ValueToValueMapTy &Map) {
  SmallVector<BasicBlock *> Copies;
  for (BasicBlock *Block : S.blocks()) Map[Block] = Copies.emplace_back(CloneBasicBlock(Block, Map, "", &S.F));
  remapInstructionsInBlocks(Copies, Map);
  SmallVector<MDNode *> Scopes;
  identifyNoAliasScopesToClone(Copies, Scopes);
  cloneAndAdaptNoAliasScopes(Scopes, Copies, S.F.getContext(), "jam");
  return Copies;
}

void joinExits(const Site &S, ValueToValueMapTy &Map) {
  SmallVector<BasicBlock *> Exits;
  S.L.getUniqueExitBlocks(Exits);
  for (BasicBlock *Exit : Exits)
    for (PHINode &Phi : Exit->phis())
      for (unsigned Index = 0, Count = Phi.getNumIncomingValues(); Index < Count; ++Index)
        if (BasicBlock *From = Phi.getIncomingBlock(Index); S.L.contains(From))
          Phi.addIncoming(copyOf(Phi.getIncomingValue(Index), Map), cast<BasicBlock>(Map[From]));
}

Value *copyOf(Value *V, ValueToValueMapTy &Map) {
  Value *Copy = Map.lookup(V);
  return Copy ? Copy : V;
}

} // namespace ccwrap
