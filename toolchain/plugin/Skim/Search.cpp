#include "Skim/Search.h"
#include "Core/Replace.h"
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
    if (Most && !S.F.hasFnAttribute(AnyWork) && Most < 2 * (FewTrips + Found.lanes())) return {};
    return Found;
  }

  void emit() {
    Next.prepare();
    BasicBlock *Preheader = S.L.getLoopPreheader(), *Header = S.L.getHeader();
    Value *Last = emitLastTrip();
    BasicBlock *Few = newBlock(S.F, "few"), *Look = newBlock(S.F, "look"), *Read = newBlock(S.F, "read");
    BasicBlock *Hit = newBlock(S.F, "hit"), *Resume = newBlock(S.F, "resume");
    IRBuilder<> B(Preheader->getTerminator());
    B.CreateCondBr(Last ? B.CreateICmpUGE(Last, B.getInt64(FewTrips + lanes())) : B.getTrue(), Few, Header);
    Preheader->getTerminator()->eraseFromParent();
    auto Phi = [&](Value *First, BasicBlock *From) {
      PHINode *Made = B.CreatePHI(First->getType(), 2);
      return Made->addIncoming(First, From), Made;
    };

    B.SetInsertPoint(Few);
    SmallVector<PHINode *> State;
    for (PHINode &Own : Header->phis()) State.push_back(Phi(Own.getIncomingValueForBlock(Preheader), Preheader));
    PHINode *Start = Phi(B.getInt64(0), Preheader);
    emitFewTrips(B, {State.begin(), State.end()});
    Value *After = B.CreateAdd(Start, B.getInt64(FewTrips));
    BasicBlock *From = B.GetInsertBlock();
    B.CreateBr(Look);

    B.SetInsertPoint(Look);
    PHINode *Trip = Phi(After, From);
    Value *Beyond = B.CreateAdd(Trip, B.getInt64(lanes()));
    Value *HasRoom = Last ? B.CreateICmpULE(Beyond, Last) : B.getTrue();
    Next.start(Trip, lanes());
    B.CreateCondBr(B.CreateAnd(Next.staysInPages(B), HasRoom), Read, Resume);

    B.SetInsertPoint(Read);
    Value *Leaving = B.CreateBitCast(emitLeaving(B), B.getIntNTy(lanes()));
    B.CreateCondBr(B.CreateIsNull(Leaving), Look, Hit);
    Trip->addIncoming(Beyond, Read);

    B.SetInsertPoint(Hit);
    Value *Lane = B.CreateBinaryIntrinsic(Intrinsic::cttz, B.CreateZExt(Leaving, B.getInt64Ty()), B.getTrue());
    Value *Found = B.CreateAdd(Trip, Lane);
    B.CreateBr(Resume);

    B.SetInsertPoint(Resume);
    PHINode *At = Phi(Trip, Look), *GoesOn = Phi(HasRoom, Look);
    At->addIncoming(Found, Hit), GoesOn->addIncoming(B.getFalse(), Hit), Start->addIncoming(At, Resume);
    for (auto [Own, Other] : zip(Header->phis(), State)) {
      LoadInst *Load = Next.delayed(&Own);
      Value *Then = Load ? Next.elementAt(B, Load, B.CreateSub(At, B.getInt64(1))) : Next.counterAt(B, &Own, At);
      Own.addIncoming(Then, Resume), Other->addIncoming(Then, Resume);
    }
    B.CreateCondBr(GoesOn, Few, Header);
  }

private:
  static constexpr unsigned FewTrips = 4, VectorBytes = 32, MostLanes = 16, MostCases = 8;
  Site S;
  Ahead Next;
  SmallVector<const SCEV *> Limits;                 // the trips at which counters end it
  SmallVector<std::pair<Value *, bool>> Conditions; // with the value that ends it
  SmallVector<SwitchInst *> Switches;
  SmallVector<BasicBlock *> Exits;

  explicit Search(const Site &S) : S(S), Next(S, true) { S.L.getExitBlocks(Exits); }
  unsigned lanes() const { return std::min(MostLanes, VectorBytes / Next.widestElement()); }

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

  // Copies of the loop's body in a row, from these values of its phis.
  void emitFewTrips(IRBuilder<> &B, SmallVector<Value *> State) {
    BasicBlock *Header = S.L.getHeader(), *Latch = S.L.getLoopLatch();
    for (unsigned Count = 0; Count < FewTrips; ++Count) {
      ValueToValueMapTy Map;
      BasicBlock *First = copyLoop(S, Map).front(), *Onward = newBlock(S.F, "few");
      B.CreateBr(First);
      for (auto [Own, Given] : zip(Header->phis(), State)) replace(*cast<PHINode>(Map[&Own]), Given);
      joinExits(S, Map);
      for (auto [Own, Given] : zip(Header->phis(), State)) Given = copyOf(Own.getIncomingValueForBlock(Latch), Map);
      Instruction *Back = cast<BasicBlock>(Map[Latch])->getTerminator();
      Back->replaceSuccessorWith(First, Onward), Back->setMetadata(LLVMContext::MD_loop, nullptr);
      B.SetInsertPoint(Onward);
    }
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
