#include "Skim/Search.h"
#include "Skim/Ahead.h"
#include "Skim/Each.h"
#include "Worth/Work.h"
#include "llvm/IR/PatternMatch.h"

namespace ccwrap {

namespace {

class Search {
public:
  static constexpr Refusal None = "it has no loop that only searches neighbouring integers or pointers";

  static std::optional<Search> find(const Site &S) {
    Search Found(S);
    if (!all_of(S.L.blocks(), [&](BasicBlock *Block) { return Found.admit(*Block); }) || !Found.Next.widestElement())
      return {};
    for (PHINode &Phi : S.L.getHeader()->phis())
      if (!(Found.Next.delayed(&Phi) ? Found.Next.admit(&Phi) : Found.Next.admitCounter(&Phi))) return {};
    unsigned Most = S.SE.getSmallConstantMaxTripCount(&S.L);
    if (Most && !S.F.hasFnAttribute(AnyWork) && Most < 2 * (FirstTrips + Found.lanes())) return {};
    return Found;
  }

  void emit() {
    Next.prepare();
    BasicBlock *Preheader = S.L.getLoopPreheader(), *Header = S.L.getHeader(), *Latch = S.L.getLoopLatch();
    Value *Last = emitLastTrip();
    change(S.L, {property(S.F.getContext(), "llvm.loop.unroll.disable")});
    MDNode *ID = S.L.getLoopID();
    BasicBlock *Again = newBlock(S.F, "again"), *Count = newBlock(S.F, "count"), *Look = newBlock(S.F, "look");
    BasicBlock *Read = newBlock(S.F, "read"), *Hit = newBlock(S.F, "hit"), *Resume = newBlock(S.F, "resume");
    IRBuilder<> B(Again);
    B.SetCurrentDebugLocation(Latch->getTerminator()->getDebugLoc());
    auto Phi = [&](Value *First, BasicBlock *From) {
      PHINode *Made = B.CreatePHI(First->getType(), 2);
      return Made->addIncoming(First, From), Made;
    };

    // The loop makes `Spell` trips, and is then at trip `End`.
    SmallVector<std::pair<PHINode *, PHINode *>> State;
    for (PHINode &Own : Header->phis()) {
      PHINode *Start = Phi(Own.getIncomingValueForBlock(Preheader), Preheader);
      Value *Later = Own.getIncomingValueForBlock(Latch);
      State.emplace_back(&Own, Start);
      while (Own.getNumIncomingValues()) Own.removeIncomingValue(0u, false);
      Own.addIncoming(Start, Again), Own.addIncoming(Later, Count);
    }
    PHINode *Spell = Phi(B.getInt32(FirstTrips), Preheader), *End = Phi(B.getInt64(FirstTrips), Preheader);
    B.CreateBr(Header);
    Preheader->getTerminator()->replaceSuccessorWith(Header, Again);
    Latch->getTerminator()->replaceSuccessorWith(Header, Count);
    Latch->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
    PHINode *Left = PHINode::Create(B.getInt32Ty(), 2, "", Header->begin());
    B.SetInsertPoint(Count);
    Value *Fewer = B.CreateSub(Left, B.getInt32(1));
    Left->addIncoming(Spell, Again), Left->addIncoming(Fewer, Count);
    B.CreateCondBr(B.CreateIsNull(Fewer), Look, Header)->setMetadata(LLVMContext::MD_loop, ID);

    B.SetInsertPoint(Look);
    PHINode *Trip = Phi(End, Count);
    Value *Beyond = B.CreateAdd(Trip, B.getInt64(lanes()));
    Next.start(Trip, lanes());
    Value *Fits = Next.staysInPages(B);
    B.CreateCondBr(Last ? B.CreateAnd(Fits, B.CreateICmpULE(Beyond, Last)) : Fits, Read, Resume);

    B.SetInsertPoint(Read);
    Value *Leaving = B.CreateBitCast(emitLeaving(B), B.getIntNTy(lanes()));
    B.CreateCondBr(B.CreateIsNull(Leaving), Look, Hit)
        ->setMetadata(LLVMContext::MD_loop, makePostTransformationMetadata(B.getContext(), ID, {"ccwrap."}, {}));
    Trip->addIncoming(Beyond, Read);

    B.SetInsertPoint(Hit);
    Value *Lane = B.CreateBinaryIntrinsic(Intrinsic::cttz, B.CreateZExt(Leaving, B.getInt64Ty()), B.getTrue());
    Value *Found = B.CreateAdd(Trip, Lane);
    B.CreateBr(Resume);

    B.SetInsertPoint(Resume);
    PHINode *At = Phi(Trip, Look);
    At->addIncoming(Found, Hit);
    for (auto [Own, Start] : State) {
      LoadInst *Load = Next.delayed(Own);
      Start->addIncoming(Load ? Next.elementAt(B, Load, B.CreateSub(At, B.getInt64(1))) : Next.counterAt(B, Own, At),
                         Resume);
    }
    Spell->addIncoming(B.getInt32(lanes() + 1), Resume),
        End->addIncoming(B.CreateAdd(At, B.getInt64(lanes() + 1)), Resume);
    B.CreateBr(Again);
  }

private:
  static constexpr unsigned FirstTrips = 8, VectorBytes = 32, MostCases = 8;
  Site S;
  Ahead Next;
  SmallVector<const SCEV *> Limits;                 // the trips at which counters end it
  SmallVector<std::pair<Value *, bool>> Conditions; // with the value that ends it
  SmallVector<SwitchInst *> Switches;
  SmallVector<BasicBlock *> Exits;

  explicit Search(const Site &S) : S(S), Next(S, true) { S.L.getExitBlocks(Exits); }
  unsigned lanes() const { return VectorBytes / Next.widestElement(); }

  // Each trip that does not leave must go through every block.
  bool admit(BasicBlock &Block) {
    SmallPtrSet<BasicBlock *, 2> Onward;
    for (BasicBlock *Each : successors(&Block))
      if (S.L.contains(Each)) Onward.insert(Each);
    if (Onward.size() != 1) return false;
    if (auto *Switch = dyn_cast<SwitchInst>(Block.getTerminator()))
      return Switches.push_back(Switch), Switch->getNumCases() <= MostCases && Next.admit(Switch->getCondition());
    auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
    return Branch &&
           (!S.L.isLoopExiting(&Block) || admit(Branch->getCondition(), !S.L.contains(Branch->getSuccessor(0))));
  }

  bool admit(Value *Condition, bool Ends) {
    using namespace PatternMatch;
    Value *X, *Y;
    if (Ends ? match(Condition, m_LogicalOr(m_Value(X), m_Value(Y)))
             : match(Condition, m_LogicalAnd(m_Value(X), m_Value(Y))))
      return admit(X, Ends) && admit(Y, Ends);
    if (const SCEV *Limit = limitOf(Condition, Ends))
      return Limits.push_back(Limit), S.expander().isSafeToExpand(Limit);
    return Conditions.emplace_back(Condition, Ends), Next.admit(Condition);
  }

  // For a counter that moves towards a bound: a trip before which it does not get there, unless it starts there.
  const SCEV *limitOf(Value *Condition, bool Ends) const {
    auto *Test = dyn_cast<ICmpInst>(Condition);
    if (!Test || Test->getOperand(0)->getType()->getScalarSizeInBits() > 64) return nullptr;
    auto Number = [&](Value *V) {
      const SCEV *Own = S.SE.getSCEV(V);
      return V->getType()->isPointerTy() ? S.SE.getPtrToIntExpr(Own, Type::getInt64Ty(V->getContext())) : Own;
    };
    const SCEV *Counter = Number(Test->getOperand(0)), *Bound = Number(Test->getOperand(1));
    if (isa<SCEVCouldNotCompute>(Counter) || isa<SCEVCouldNotCompute>(Bound)) return nullptr;
    CmpInst::Predicate Stays = Ends ? Test->getInversePredicate() : Test->getPredicate();
    if (S.SE.isLoopInvariant(Counter, &S.L)) std::swap(Counter, Bound), Stays = CmpInst::getSwappedPredicate(Stays);
    auto *Rec = dyn_cast<SCEVAddRecExpr>(Counter);
    auto *Step = Rec && Rec->getLoop() == &S.L ? dyn_cast<SCEVConstant>(Rec->getStepRecurrence(S.SE)) : nullptr;
    if (!Step || !S.SE.isLoopInvariant(Bound, &S.L)) return nullptr;
    bool Falls = Step->getAPInt().isNegative();
    if (Falls) Stays = CmpInst::getSwappedPredicate(Stays);
    if (Stays != CmpInst::ICMP_NE && !ICmpInst::isLT(Stays) && !ICmpInst::isLE(Stays)) return nullptr;
    const SCEV *Way = Falls ? S.SE.getMinusSCEV(Rec->getStart(), Bound) : S.SE.getMinusSCEV(Bound, Rec->getStart());
    return S.SE.getUDivExpr(Way, S.SE.getConstant(Step->getAPInt().abs()));
  }

  Value *emitLastTrip() {
    IRBuilder<> B(S.L.getLoopPreheader()->getTerminator());
    Value *Last = nullptr;
    for (const SCEV *Limit : Limits) {
      Value *Own = S.expander().expandCodeFor(Limit, Limit->getType(), B.GetInsertPoint());
      Own = B.CreateZExt(B.CreateFreeze(Own), B.getInt64Ty());
      Last = Last ? B.CreateBinaryIntrinsic(Intrinsic::umin, Last, Own) : Own;
    }
    return Last;
  }

  // A lane that is wrongly set only brings the loop back early.
  Value *emitLeaving(IRBuilder<> &B) {
    Value *Nowhere = Constant::getNullValue(FixedVectorType::get(B.getInt1Ty(), lanes())), *Leaving = Nowhere;
    auto Add = [&](Value *Mask, bool Ends) {
      Leaving = B.CreateOr(B.CreateFreeze(Ends ? Mask : B.CreateNot(Mask)), Leaving);
    };
    for (auto [Condition, Ends] : Conditions) Add(Next.lanesOf(B, Condition), Ends);
    for (SwitchInst *Switch : Switches) {
      bool StaysByDefault = !is_contained(Exits, Switch->getDefaultDest());
      Value *Listed = Nowhere;
      for (auto Case : Switch->cases())
        if (is_contained(Exits, Case.getCaseSuccessor()) == StaysByDefault)
          Listed = B.CreateOr(
              B.CreateICmpEQ(Next.lanesOf(B, Switch->getCondition()), Next.lanesOf(B, Case.getCaseValue())), Listed);
      Add(Listed, StaysByDefault);
    }
    return Leaving;
  }
};

} // namespace

Verdict analyseSearches(const Task &T) { return skimEach<Search>(T); }

} // namespace ccwrap
