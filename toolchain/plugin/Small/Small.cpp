#include "Small/Small.h"
#include "Reshape/LoopCopy.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace ccwrap {

namespace {

struct SmallNest {
  BasicBlock *Header;
  Value *Size;
  SmallVector<ConstantInt *> Cases;
};

struct SmallRecipe {
  SmallVector<SmallNest> Nests;
  bool IsThrifty; // the versions are kept from the vectoriser of loops, which would double their code
  FunctionAnalysisManager &FAM;

  void emit() {
    for (SmallNest &Each : Nests) emitVersions(Each);
  }

  void emitVersions(const SmallNest &Nest) {
    Site S = canonicalise(Nest.Header, FAM);
    if (!S.L.isLoopSimplifyForm()) return;
    BasicBlock *Preheader = S.L.getLoopPreheader();
    // The loop may never have used it.
    auto *Choice = SwitchInst::Create(IRBuilder<>(Preheader->getTerminator()).CreateFreeze(Nest.Size), Nest.Header, 4);
    Choice->setDebugLoc(Preheader->getTerminator()->getDebugLoc());
    SmallVector<Instruction *> Derived = derivedFrom(Nest.Size, S);
    for (ConstantInt *Case : Nest.Cases) {
      IRBuilder<> B(newBlock(S.F, "small"));
      ValueToValueMapTy Map;
      Map[Nest.Size] = Case, Map[Preheader] = B.GetInsertBlock();
      for (Instruction *I : Derived) {
        Instruction *Again = B.Insert(I->clone());
        RemapInstruction(Again, Map, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
        Map[I] = Again;
      }
      B.CreateBr(copyLoop(S, Map).front());
      Choice->addCase(Case, B.GetInsertBlock());
      joinExits(S, Map);
      for (Loop *L : S.L.getLoopsInPreorder()) {
        LLVMContext &Context = S.F.getContext();
        bool IsSmall = L != &S.L && countFor(*L, S.SE, Nest.Size, Case);
        SmallVector<MDNode *> Wishes{property(Context, IsSmall ? "llvm.loop.unroll.full" : "llvm.loop.unroll.disable")};
        if (IsThrifty)
          Wishes.append({property(Context, "llvm.loop.isvectorized", 1), property(Context, "ccwrap.scalar", 1)});
        MDNode *ID = makePostTransformationMetadata(Context, L->getLoopID(), {"ccwrap.loop"}, Wishes);
        cast<BasicBlock>(Map[L->getLoopLatch()])->getTerminator()->setMetadata(LLVMContext::MD_loop, ID);
      }
    }
    ReplaceInstWithInst(Preheader->getTerminator(), Choice);
  }

  // What is computed from the size ahead of the loop, each after its operands.
  static SmallVector<Instruction *> derivedFrom(Value *Size, const Site &S) {
    SmallVector<BasicBlock *> Ahead;
    for (DomTreeNode *Node = S.DT.getNode(S.L.getLoopPreheader()); Node; Node = Node->getIDom())
      Ahead.push_back(Node->getBlock());
    SmallPtrSet<Value *, 16> Found{Size};
    SmallVector<Instruction *> InOrder;
    for (BasicBlock *Block : reverse(Ahead))
      for (Instruction &I : *Block)
        if (isa<CastInst, BinaryOperator, ICmpInst, SelectInst, MinMaxIntrinsic>(I) && I.getType()->isIntegerTy() &&
            any_of(I.operands(), [&](Value *V) { return Found.contains(V); }))
          Found.insert(&I), InOrder.push_back(&I);
    return InOrder;
  }

  // 0 unless it is known and small.
  static unsigned countFor(Loop &L, ScalarEvolution &SE, Value *Size, ConstantInt *Case) {
    constexpr unsigned Most = 16;
    const SCEV *Last = SE.getBackedgeTakenCount(&L);
    if (isa<SCEVCouldNotCompute>(Last)) return 0;
    ValueToSCEVMapTy Given{{Size, SE.getConstant(Case)}};
    auto *Known = dyn_cast<SCEVConstant>(SCEVParameterRewriter::rewrite(Last, SE, Given));
    return Known && Known->getAPInt().ult(Most) ? Known->getAPInt().getZExtValue() + 1 : 0;
  }
};

} // namespace

// The one number that decides its trips.
static Value *sizeOf(Loop &Inner, ScalarEvolution &SE) {
  const SCEV *Last = SE.getBackedgeTakenCount(&Inner);
  if (isa<SCEVCouldNotCompute>(Last) || !SE.isLoopInvariant(Last, Inner.getParentLoop())) return nullptr;
  SmallPtrSet<Value *, 2> Numbers;
  SCEVExprContains(Last, [&](const SCEV *Term) {
    if (auto *Number = dyn_cast<SCEVUnknown>(Term)) Numbers.insert(Number->getValue());
    return false;
  });
  Value *Only = Numbers.size() == 1 ? *Numbers.begin() : nullptr;
  return Only && isa<Argument, Instruction>(Only) && Only->getType()->getScalarSizeInBits() >= 8 ? Only : nullptr;
}

// Whether it writes one record of that size after another, as in `out[x * channels + c]`.
static bool writesRecords(Loop &Inner, Value *Size, ScalarEvolution &SE) {
  return anyInstruction(Inner, [&](Instruction &I) {
    auto StepsBySize = [&](const SCEV *Term) {
      auto *Rec = dyn_cast<SCEVAddRecExpr>(Term);
      return Rec && Rec->getLoop() == Inner.getParentLoop() &&
             SCEVExprContains(Rec->getStepRecurrence(SE),
                              [&](const SCEV *Each) { return Each == SE.getUnknown(Size); });
    };
    return isa<StoreInst>(I) && SCEVExprContains(SE.getSCEV(getLoadStorePointerOperand(&I)), StepsBySize);
  });
}

static unsigned instructionsIn(Loop &L) {
  unsigned Count = 0;
  for (BasicBlock *Block : L.blocks()) Count += Block->sizeWithoutDebug();
  return Count;
}

Verdict analyseSmallCounts(const Task &T) {
  constexpr unsigned MostInner = 48, MostNest = 160, MostAdded = 6000; // instructions
  auto &SE = T.FAM.getResult<ScalarEvolutionAnalysis>(T.F);
  bool OnlyRecords = text(T.Asked.Values, "value") == "records";
  SmallRecipe Found{{}, OnlyRecords, T.FAM};
  unsigned Added = 0;
  for (Loop *Outer : T.FAM.getResult<LoopAnalysis>(T.F).getLoopsInPreorder()) {
    auto IsPlain = [](Loop *L) { return L->isInnermost() && L->getLoopLatch(); };
    if (Outer->isInnermost() || !all_of(*Outer, IsPlain) || !T.isFree(*Outer) || !Outer->isSafeToClone() ||
        instructionsIn(*Outer) > MostNest)
      continue;
    for (Loop *Inner : *Outer) {
      SmallNest Nest{Outer->getHeader(), sizeOf(*Inner, SE), {}};
      if (!Nest.Size || instructionsIn(*Inner) > MostInner || (OnlyRecords && !writesRecords(*Inner, Nest.Size, SE)))
        continue;
      for (unsigned Size : {1, 2, 3, 4, 6, 8, 16})
        if (auto *Case = ConstantInt::get(cast<IntegerType>(Nest.Size->getType()), Size); Size <= 4 || !OnlyRecords)
          if (unsigned Count = SmallRecipe::countFor(*Inner, SE, Nest.Size, Case))
            Nest.Cases.push_back(Case), Added += instructionsIn(*Outer) + (Count - 1) * instructionsIn(*Inner);
      if (!Nest.Cases.empty() && Added <= MostAdded) Found.Nests.push_back(Nest);
      break;
    }
  }
  if (Found.Nests.empty()) return "it has no small inner loop whose count is one number, fixed around it";
  return Found;
}

} // namespace ccwrap
