#include "Jam/Interior.h"
#include "Analysis/Bounds.h"
#include "Reshape/LoopCopy.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

namespace ccwrap {

namespace {

class EdgeFinder {
public:
  explicit EdgeFinder(const Site &S) : S(S), L(S.L) {}

  std::optional<Interior> find() {
    for (BasicBlock *Block : S.blocks())
      for (Instruction &I : *Block) consider(I);
    Bounds Code(S);
    if (Edges.empty() || !Code.last(&L)) return {};
    auto &B = Code.B;
    // The original always makes the last iteration, so that it alone leads out.
    Value *Zero = Code.number(0), *First = Zero, *End = Code.last(&L);
    for (auto &[I, Each] : Edges) narrow(Code, Each, First, End);
    Value *Some = B.CreateAnd(Code.Required, B.CreateICmpSLT(First, End));
    if (Some == B.getFalse()) return {};
    First = B.CreateSelect(Some, First, Zero);
    Value *Length = B.CreateSelect(Some, B.CreateSub(End, First), Zero);
    MapVector<PHINode *, Value *> Steps;
    for (PHINode &Phi : L.getHeader()->phis())
      if (Value *Step = S.step(Phi) ? Code.expand(S.step(Phi)) : nullptr) Steps[&Phi] = Step;
    MapVector<Value *, Value *> Decided;
    for (auto &[I, Each] : Edges) Decided[I] = Each.Result;
    return Interior{Code.finish(), First, Length, Steps, Decided};
  }

private:
  // In the interior, `Moving Holds Limit` is true, and so the instruction equals `Result`.
  struct Edge {
    const SCEV *Moving, *Limit;
    CmpInst::Predicate Holds;
    Value *Result;
  };
  static constexpr int64_t LeastUpperLimit = 16; // a smaller constant is taken for a lower limit

  const Site &S;
  Loop &L;
  MapVector<Value *, Edge> Edges;

  // The way that leads to work, or to the value that is no stand-in.
  std::optional<bool> usual(Value *Test) {
    using namespace PatternMatch;
    for (User *Each : Test->users()) {
      if (auto *Branch = dyn_cast<BranchInst>(Each)) {
        BasicBlock *Join = joinOf(Branch->getParent(), S.blocks());
        for (bool Way : {true, false})
          if (Branch->getSuccessor(Way) == Join) return Way;
      } else if (match(Each, m_LogicalAnd()) || match(Each, m_LogicalOr())) {
        bool Way = match(Each, m_LogicalAnd());
        if (usual(Each) == Way) return Way;
      } else if (auto *Select = dyn_cast<SelectInst>(Each)) {
        bool Way = L.isLoopInvariant(Select->getFalseValue());
        if (Way != L.isLoopInvariant(Select->getTrueValue())) return Way;
      }
    }
    return {};
  }

  std::optional<CmpInst::Predicate> guess(ICmpInst &Test, CmpInst::Predicate IfTrue, const SCEV *Limit) {
    auto *Fixed = dyn_cast<SCEVConstant>(Limit);
    bool Upper = !Fixed || Fixed->getAPInt().sge(LeastUpperLimit);
    if (Test.isEquality()) {
      // A branch on `i == k` singles out an iteration in the middle.
      if (!Fixed && none_of(Test.users(), [](User *Each) { return isa<SelectInst>(Each); })) return {};
      return Upper ? CmpInst::ICMP_SLT : CmpInst::ICMP_SGT;
    }
    std::optional<bool> Way = usual(&Test);
    if (!Way && !Fixed) return {};
    bool Less = ICmpInst::isLT(IfTrue) || ICmpInst::isLE(IfTrue);
    return Way.value_or(Less == Upper) ? IfTrue : CmpInst::getInversePredicate(IfTrue);
  }

  void consider(Instruction &I) {
    auto *Test = dyn_cast<ICmpInst>(&I);
    auto *Extreme = dyn_cast<MinMaxIntrinsic>(&I);
    if (!(Test || Extreme) || !I.getOperand(0)->getType()->isIntegerTy()) return;
    if (any_of(I.users(), [&](User *Each) {
          BasicBlock *Block = cast<Instruction>(Each)->getParent();
          return !L.contains(Block) || (isa<BranchInst>(Each) && S.LI.getLoopFor(Block)->isLoopLatch(Block));
        }))
      return;
    bool Swapped = L.isLoopInvariant(I.getOperand(0));
    Value *Moving = I.getOperand(Swapped);
    if (Edges.count(Moving)) Moving = Edges[Moving].Result;
    Edge New{S.SE.getSCEV(Moving), S.SE.getSCEV(I.getOperand(!Swapped)), {}, Moving};
    if (!S.SE.isLoopInvariant(New.Limit, &L) || !movesEvenly(New)) return;
    if (!steers(I) && !(isOpen(New.Moving) && isOpen(New.Limit))) return;
    if (Extreme) {
      New.Holds = CmpInst::getNonStrictPredicate(Extreme->getPredicate());
    } else {
      CmpInst::Predicate IfTrue = Swapped ? Test->getSwappedPredicate() : Test->getPredicate();
      std::optional<CmpInst::Predicate> Holds = guess(*Test, IfTrue, New.Limit);
      if (!Holds) return;
      New.Holds = *Holds;
      New.Result = ConstantInt::getBool(I.getContext(), IfTrue == *Holds || IfTrue == CmpInst::ICMP_NE);
    }
    if (CmpInst::isSigned(New.Holds) || !S.SE.isKnownNegative(New.Limit)) Edges[&I] = New;
  }

  // The split makes trip counts of an edge's values, and so would show in the time what a select keeps secret.
  // That adds nothing if the instruction decides a branch or an address,
  bool steers(Instruction &I) const {
    SmallSetVector<Instruction *, 16> Reached;
    Reached.insert(&I);
    for (unsigned Next = 0; Next < Reached.size(); ++Next)
      for (User *Each : Reached[Next]->users()) {
        auto *Own = cast<Instruction>(Each);
        if (!L.contains(Own)) continue;
        if (Own->isTerminator() || getLoadStorePointerOperand(Own) == Reached[Next]) return true;
        Reached.insert(Own);
      }
    return false;
  }

  // or if trip counts and addresses are made of the same values already.
  bool isOpen(const SCEV *Used) const {
    SmallVector<const SCEV *> Shown;
    for (Loop *Each : L.getOutermostLoop()->getLoopsInPreorder()) Shown.push_back(S.SE.getBackedgeTakenCount(Each));
    for (BasicBlock *Block : L.blocks())
      for (Instruction &I : *Block)
        if (Value *Address = getLoadStorePointerOperand(&I)) Shown.push_back(S.SE.getSCEV(Address));
    return !SCEVExprContains(Used, [&](const SCEV *Part) {
      return isa<SCEVUnknown>(Part) && none_of(Shown, [&](const SCEV *Each) {
               return !isa<SCEVCouldNotCompute>(Each) && S.SE.hasOperand(Each, Part);
             });
    });
  }

  bool movesEvenly(const Edge &Each) {
    auto IsData = [&](const SCEV *Part) { return isa<SCEVUnknown>(Part) && !S.SE.isLoopInvariant(Part, &L); };
    if (SCEVExprContains(Each.Moving, IsData) || S.SE.getTypeSizeInBits(Each.Moving->getType()) < 32) return false;
    Bounds Trial(S);
    std::optional<Form> F = Trial.valueOf(Each.Moving, true), Limit = Trial.valueOf(Each.Limit, true);
    return F && F->exact() && F->Steps.count(&L) && Limit && Limit->exact() && Trial.Required != Trial.B.getFalse();
  }

  void narrow(Bounds &Code, const Edge &Each, Value *&First, Value *&End) {
    auto &B = Code.B;
    auto AtLeast = [&](const Form &F, int64_t Least) {
      Line Low = Code.edge(F, false);
      Value *Zero = Code.number(0), *One = Code.number(1), *Room = B.CreateSub(Low.Start, Code.number(Least));
      Value *Pace = Code.max(Code.abs(Low.Step), One), *Rises = B.CreateICmpSGT(Low.Step, Zero);
      Value *From = B.CreateSDiv(B.CreateSub(B.CreateSub(Pace, One), Room), Pace);
      First = Code.max(First, B.CreateSelect(Rises, From, Zero));
      Code.require(B.CreateOr(Rises, B.CreateICmpSGE(Room, Zero)));
      Value *To = B.CreateAdd(B.CreateSDiv(Room, Pace), One);
      End = Code.min(End, B.CreateSelect(B.CreateICmpSLT(Low.Step, Zero), To, End));
    };
    Form Low = *Code.valueOf(Each.Moving, true), High = *Code.valueOf(Each.Limit, true);
    if (ICmpInst::isGT(Each.Holds) || ICmpInst::isGE(Each.Holds)) std::swap(Low, High);
    if (CmpInst::isUnsigned(Each.Holds)) AtLeast(Low, 0);
    AtLeast(Code.difference(High, Low), CmpInst::isStrictPredicate(Each.Holds));
  }
};

} // namespace

std::optional<Interior> Interior::find(const Site &S) { return EdgeFinder(S).find(); }

BasicBlock *Interior::emit(const Site &S) const {
  BasicBlock *Preheader = S.L.getLoopPreheader();
  Formula::Emitted Real = Extent.emit(S, Preheader->getTerminator());
  IRBuilder<> B(Preheader->getTerminator());
  DenseMap<PHINode *, Value *> Starts; // spelled out, so that the counters stay related
  for (auto [Phi, Step] : Steps) {
    Value *Start = Phi->getIncomingValueForBlock(Preheader);
    Value *Offset = B.CreateMul(Real(Step), B.CreateZExtOrTrunc(Real(First), Step->getType()));
    Starts[Phi] = Phi->getType()->isPointerTy() ? B.CreatePtrAdd(Start, Offset) : B.CreateAdd(Start, Offset);
  }
  ValueToValueMapTy EdgeMap, Map;
  if (First != B.getInt64(0)) runAhead(S, Preheader, Real(First), EdgeMap);
  SmallVector<BasicBlock *> Blocks = runAhead(S, Preheader, Real(Length), Map);
  for (auto [Phi, Start] : Starts) {
    auto *Own = cast<PHINode>(Map[Phi]);
    Own->setIncomingValue(Own->getIncomingBlock(0) == Map[S.L.getLoopLatch()], Start);
  }
  decide(S, Blocks, Map);
  return Blocks.front();
}

SmallVector<BasicBlock *> Interior::runAhead(const Site &S, BasicBlock *&Preheader, Value *Trips,
                                             ValueToValueMapTy &Map) {
  SmallVector<BasicBlock *> Blocks = copyLoop(S, Map);
  BasicBlock *Header = Blocks.front(), *Latch = cast<BasicBlock>(Map[S.L.getLoopLatch()]), *Resume = newBlock(S.F);
  Instruction *Back = Latch->getTerminator();
  Preheader->getTerminator()->eraseFromParent();
  IRBuilder<> B(Preheader);
  B.CreateCondBr(B.CreateIsNotNull(Trips), Header, Resume);
  B.SetInsertPoint(Header, Header->begin());
  PHINode *Made = B.CreatePHI(B.getInt64Ty(), 2);
  B.SetInsertPoint(Back);
  Value *Next = B.CreateNUWAdd(Made, B.getInt64(1));
  Made->addIncoming(B.getInt64(0), Preheader);
  Made->addIncoming(Next, Latch);
  B.CreateCondBr(B.CreateICmpNE(Next, Trips), Header, Resume);
  Back->eraseFromParent();
  B.SetInsertPoint(Resume);
  for (PHINode &Phi : S.L.getHeader()->phis()) {
    PHINode *Resumed = B.CreatePHI(Phi.getType(), 2);
    Resumed->addIncoming(Phi.getIncomingValueForBlock(Preheader), Preheader);
    Resumed->addIncoming(copyOf(Phi.getIncomingValueForBlock(S.L.getLoopLatch()), Map), Latch);
    Phi.setIncomingValueForBlock(Preheader, Resumed);
    Phi.replaceIncomingBlockWith(Preheader, Resume);
  }
  B.CreateBr(S.L.getHeader());
  Preheader = Resume;
  return Blocks;
}

void Interior::decide(const Site &S, ArrayRef<BasicBlock *> Blocks, ValueToValueMapTy &Map) const {
  SmallVector<std::pair<Value *, Value *>> Replacements;
  for (auto [I, Result] : Decided) Replacements.emplace_back(Map[I], copyOf(Result, Map));
  for (auto [Old, New] : Replacements) Old->replaceAllUsesWith(New);
  SmallPtrSet<Value *, 4> Latches; // a loop keeps its shape, even one that turns out to make a single trip
  for (Loop *In : S.L.getLoopsInPreorder()) Latches.insert(Map[In->getLoopLatch()]);
  SmallVector<WeakVH> Left(Blocks.begin(), Blocks.end());
  for (Value *Each : Left) {
    if (!Each) continue;
    for (Instruction &I : *cast<BasicBlock>(Each))
      if (Value *Simpler = simplifyInstruction(&I, S.F.getDataLayout()); Simpler && Simpler != &I)
        I.replaceAllUsesWith(Simpler);
    if (!Latches.contains(Each) && ConstantFoldTerminator(cast<BasicBlock>(Each))) EliminateUnreachableBlocks(S.F);
  }
}

} // namespace ccwrap
