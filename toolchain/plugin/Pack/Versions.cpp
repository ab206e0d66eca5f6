#include "Pack/Versions.h"
#include "Compat.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include <map>

namespace ccwrap {

// Moves to its start what the checks need, and the counters, which LLVM could no longer follow if they stood twice.
// Returns the first of the rest.
static Instruction *setCommonPartAhead(const Stretch &S) {
  SmallPtrSet<Value *, 32> Needed, Rest;
  for (auto [One, Other] : S.Apart) Needed.insert(S.Groups[One].Address), Needed.insert(S.Groups[Other].Address);
  for (Instruction *I : reverse(S.Code))
    if (Needed.contains(I)) Needed.insert(I->op_begin(), I->op_end());
  Instruction *First = nullptr;
  for (Instruction *I : S.Code) {
    bool IsData = I->mayReadOrWriteMemory() || I->getType()->isFPOrFPVectorTy() ||
                  any_of(I->operands(), [&](Value *V) { return Rest.contains(V); });
    if (IsData && !Needed.contains(I))
      Rest.insert(I), First = First ? First : I;
    else if (First)
      I->moveBefore(*I->getParent(), First->getIterator());
  }
  return First;
}

static Value *emitChecks(const Stretch &S, Instruction *Before, ScalarEvolution &SE, Loop *Around, unsigned &Count) {
  IRBuilder<> B(Before),
      Ahead(Around && Around->getLoopPreheader() ? Around->getLoopPreheader()->getTerminator() : Before);
  Type *Word = Before->getDataLayout().getIntPtrType(B.getContext());
  SCEVExpander Expander = expanderFor(SE, Before->getDataLayout(), false);
  Value *Steady = nullptr, *Varying = nullptr;
  for (auto [One, Other] : S.Apart) {
    const Stretch::Group &X = S.Groups[One], &Y = S.Groups[Other];
    auto Number = [&](Value *Address) { return SE.getPtrToIntExpr(SE.getSCEV(Address), Word); };
    const SCEV *Gap = SE.getMinusSCEV(Number(X.Address), Number(Y.Address));
    bool IsSteady = &*Ahead.GetInsertPoint() != Before && SE.isLoopInvariant(Gap, Around) &&
                    Expander.isSafeToExpandAt(Gap, &*Ahead.GetInsertPoint());
    IRBuilder<> &At = IsSteady ? Ahead : B;
    Value *Distance = IsSteady ? At.CreateFreeze(Expander.expandCodeFor(Gap, Word, At.GetInsertPoint()))
                               : At.CreateSub(At.CreatePtrToInt(X.Address, Word), At.CreatePtrToInt(Y.Address, Word));
    // They overlap if the distance lies strictly between these two.
    int64_t Least = Y.Low - X.High, Most = Y.High - X.Low;
    Value *IsApart = At.CreateICmpUGE(At.CreateSub(Distance, ConstantInt::getSigned(Word, Least + 1)),
                                      ConstantInt::get(Word, Most - Least - 1));
    Value *&All = IsSteady ? Steady : Varying;
    All = All ? At.CreateAnd(All, IsApart) : IsApart;
    Count += !IsSteady;
  }
  return Steady && Varying ? B.CreateAnd(Steady, Varying) : Steady ? Steady : Varying;
}

static void delayStores(const Stretch &S, BasicBlock &Fast, ValueToValueMapTy &Map) {
  std::map<std::pair<unsigned, int64_t>, Value *> Known;
  std::map<std::pair<int, int64_t>, Instruction *> Stores; // in the order that they are to have
  for (const Stretch::Access &Each : S.Accesses) {
    auto *I = cast_or_null<Instruction>(Map.lookup(Each.I));
    if (!I) continue;
    Value *&Content = Known[{Each.Group, Each.Offset}];
    if (isa<StoreInst>(I)) {
      Content = I->getOperand(0);
      if (Instruction *Earlier = std::exchange(Stores[{S.Groups[Each.Group].Turn, Each.Offset}], I))
        Earlier->eraseFromParent();
    } else if (Content && CastInst::isBitCastable(Content->getType(), I->getType())) {
      I->replaceAllUsesWith(IRBuilder<>(I).CreateBitCast(Content, I->getType()));
      I->eraseFromParent();
    } else {
      Content = I;
    }
  }
  for (auto [Place, Store] : Stores) Store->moveBefore(Fast, Fast.getTerminator()->getIterator());
}

static void fork(const Stretch &S, Instruction *First, Value *IsApart, Versions &Made) {
  Instruction *Last = *find_if(reverse(S.Code), [&](Instruction *I) { return !I->comesBefore(First); });
  BasicBlock *Head = First->getParent(), *Slow = Head->splitBasicBlock(First, "in.order");
  BasicBlock *Tail = Slow->splitBasicBlock(Last->getNextNode(), "joined");
  ValueToValueMapTy Map;
  BasicBlock *Fast = CloneBasicBlock(Slow, Map, "", Head->getParent());
  Fast->setName("apart"), Fast->moveAfter(Head);
  remapInstructionsInBlocks({Fast}, Map);
  auto *Choice = BranchInst::Create(Fast, Slow, IsApart);
  Choice->setMetadata(LLVMContext::MD_prof, MDBuilder(Head->getContext()).createLikelyBranchWeights());
  ReplaceInstWithInst(Head->getTerminator(), Choice);
  for (Instruction &I : *Slow) {
    if (!I.isUsedOutsideOfBlock(Slow) && none_of(I.users(), IsaPred<PHINode>)) continue;
    PHINode *Either = PHINode::Create(I.getType(), 2, "", Tail->begin());
    I.replaceUsesOutsideBlock(Either, Slow);
    Either->addIncoming(&I, Slow), Either->addIncoming(Map[&I], Fast);
  }
  delayStores(S, *Fast, Map);
  Made.Fast = Fast, Made.Slow = Slow;
}

SmallVector<Versions> addVersions(ArrayRef<Stretch> All, FunctionAnalysisManager &FAM) {
  Function &F = *All.front().Code.front()->getFunction();
  SmallVector<Versions> Made(All.size());
  SmallVector<std::pair<Instruction *, WeakTrackingVH>> Starts;
  for (auto [S, Own] : zip(All, Made)) {
    Instruction *First = setCommonPartAhead(S);
    Loop *Around = FAM.getResult<LoopAnalysis>(F).getLoopFor(First->getParent());
    Own.IsInLoop = Around;
    Starts.emplace_back(First, emitChecks(S, First, FAM.getResult<ScalarEvolutionAnalysis>(F), Around, Own.Checks));
  }
  FAM.invalidate(F, PreservedAnalyses::none());
  for (auto [S, Start, Own] : zip(All, Starts, Made)) fork(S, Start.first, Start.second, Own);
  return Made;
}

} // namespace ccwrap
