#include "Skim/Extremes.h"
#include "Exact/FastMath.h"
#include "Skim/Ahead.h"
#include "Skim/Each.h"
#include "Worth/Work.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/IntrinsicInst.h"

namespace ccwrap {

namespace {

// The variables that one condition updates together.
struct Contest {
  Value *Condition;
  bool Takes;              // the condition's value with which they change
  PHINode *Best = nullptr; // null if the condition does not depend on earlier trips
  Value *Candidate = nullptr;
  CmpInst::Predicate Beats = CmpInst::BAD_ICMP_PREDICATE; // of a candidate and the best
  SmallVector<std::pair<PHINode *, Value *>> Notes;       // each with a counter or an invariant

  bool goesToLast() const { return !Best || CmpInst::isNonStrictPredicate(Beats); }
};

struct Standing {
  Value *Best, *Trip; // the trip is -1 while nothing has been taken
};

class Extremes {
public:
  static constexpr Refusal None =
      "it has no loop that only looks for an extreme or a last match, and that LLVM leaves scalar";

  static std::optional<Extremes> find(const Site &S) {
    Extremes Found(S);
    if (S.L.getNumBlocks() != 1 || isa<SCEVCouldNotCompute>(Found.Last) ||
        Found.Last->getType()->getScalarSizeInBits() > 64 || !S.expander().isSafeToExpand(Found.Last))
      return {};
    SmallVector<PHINode *> Others;
    for (PHINode &Phi : S.L.getHeader()->phis())
      if (Found.Next.admitCounter(&Phi))
        Found.Counters.push_back(&Phi);
      else if (!Found.admitBest(Phi))
        Others.push_back(&Phi);
    if (!all_of(Others, [&](PHINode *Phi) { return Found.admitNote(*Phi); }) || !Found.Next.widestElement()) return {};
    auto IsBeyondLLVM = [&](Contest &Each) {
      return !Each.Notes.empty() || (Each.Best->getType()->isFloatingPointTy() && !isLoose(S.F));
    };
    unsigned Most = S.SE.getSmallConstantMaxTripCount(&S.L);
    if (none_of(Found.Contests, IsBeyondLLVM) || (Most && Most <= Found.least())) return {};
    return Found;
  }

  void emit() {
    Next.prepare();
    BasicBlock *Preheader = S.L.getLoopPreheader(), *Header = S.L.getHeader();
    IRBuilder<> B(Preheader->getTerminator());
    Value *Trips = B.CreateZExt(S.expander().expandCodeFor(Last, Last->getType(), B.GetInsertPoint()), B.getInt64Ty());
    Value *Whole =
        B.CreateAnd(B.CreateBinaryIntrinsic(Intrinsic::umin, Trips, B.getInt64(INT32_MAX)), -int64_t(lanes()));
    BasicBlock *Enter = newBlock(S.F, "enter"), *Body = newBlock(S.F, "lanes"), *Judge = newBlock(S.F, "judge");
    BasicBlock *Resume = newBlock(S.F, "resume");
    B.CreateCondBr(B.CreateICmpUGE(Trips, B.getInt64(least())), Enter, Resume);
    Preheader->getTerminator()->eraseFromParent();
    auto Initial = [&](PHINode *Phi) { return Phi->getIncomingValueForBlock(Preheader); };

    B.SetInsertPoint(Enter);
    auto *Numbers = FixedVectorType::get(B.getIntNTy(Next.widestElement() == 8 ? 64 : 32), lanes());
    Value *FirstNumbers = B.CreateStepVector(Numbers);
    SmallVector<Standing> All;
    for (Contest &Each : Contests)
      All.push_back(
          {Each.Best ? B.CreateVectorSplat(lanes(), Initial(Each.Best)) : nullptr, Constant::getAllOnesValue(Numbers)});
    B.CreateBr(Body);

    B.SetInsertPoint(Body);
    auto Carry = [&](Value *First) {
      PHINode *Made = B.CreatePHI(First->getType(), 2);
      return Made->addIncoming(First, Enter), Made;
    };
    auto Pass = [&](Value *Phi, Value *Later) { return cast<PHINode>(Phi)->addIncoming(Later, Body), Later; };
    PHINode *Trip = Carry(B.getInt64(0)), *Number = Carry(FirstNumbers);
    for (Standing &Own : All) Own = {Own.Best ? Carry(Own.Best) : nullptr, Carry(Own.Trip)};
    Next.start(Trip, lanes());
    for (auto [Each, Own] : zip(Contests, All)) {
      Value *Candidate = Each.Best ? Next.lanesOf(B, Each.Candidate) : nullptr;
      Value *Mask = Each.Best ? B.CreateCmp(Each.Beats, Candidate, Own.Best) : Next.lanesOf(B, Each.Condition);
      if (!Each.Best && !Each.Takes) Mask = B.CreateNot(Mask);
      Own.Trip = Pass(Own.Trip, B.CreateSelect(Mask, Number, Own.Trip));
      if (Each.Best) Own.Best = Pass(Own.Best, B.CreateSelect(Mask, Candidate, Own.Best));
    }
    Pass(Number, B.CreateAdd(Number, ConstantInt::get(Numbers, lanes())));
    MDNode *Finished[] = {property(B.getContext(), "llvm.loop.isvectorized", 1),
                          property(B.getContext(), "llvm.loop.unroll.runtime.disable")};
    B.CreateCondBr(B.CreateICmpEQ(Pass(Trip, B.CreateAdd(Trip, B.getInt64(lanes()))), Whole), Judge, Body)
        ->setMetadata(LLVMContext::MD_loop, makePostTransformationMetadata(B.getContext(), nullptr, {}, Finished));

    B.SetInsertPoint(Judge);
    SmallVector<std::pair<PHINode *, Value *>> Reached;
    for (PHINode *Counter : Counters) Reached.emplace_back(Counter, Next.counterAt(B, Counter, Whole));
    for (auto [Each, Own] : zip(Contests, All)) {
      Standing Winner = winnerOf(B, Each, Own);
      if (Each.Best) Reached.emplace_back(Each.Best, Winner.Best);
      for (auto [Phi, Noted] : Each.Notes) {
        Value *Then = S.L.isLoopInvariant(Noted) ? Noted : Next.counterAt(B, Noted, Winner.Trip);
        Value *Chosen = B.CreateSelect(B.CreateIsNeg(Winner.Trip), Initial(Phi), Then);
        if (auto *Select = dyn_cast<SelectInst>(Chosen))
          Select->setMetadata(LLVMContext::MD_unpredictable, MDNode::get(B.getContext(), {}));
        Reached.emplace_back(Phi, Chosen);
      }
    }
    B.CreateBr(Resume);

    B.SetInsertPoint(Resume);
    for (auto [Phi, Later] : Reached) {
      PHINode *Start = B.CreatePHI(Phi->getType(), 2);
      Start->addIncoming(Initial(Phi), Preheader), Start->addIncoming(Later, Judge);
      Phi->setIncomingValueForBlock(Preheader, Start);
    }
    Header->replacePhiUsesWith(Preheader, Resume);
    B.CreateBr(Header);
    change(S.L, {property(B.getContext(), "llvm.loop.isvectorized", 1)});
  }

private:
  Site S;
  Ahead Next;
  const SCEV *Last;
  SmallVector<PHINode *> Counters;
  SmallVector<Contest, 2> Contests;

  explicit Extremes(const Site &S) : S(S), Next(S, false), Last(S.SE.getBackedgeTakenCount(&S.L)) {}
  unsigned lanes() const { return Next.widestElement() == 8 ? 8 : 16; }
  unsigned least() const { return S.F.hasFnAttribute(AnyWork) ? lanes() : 40; } // trips
  Value *laterOf(PHINode &Phi) const { return Phi.getIncomingValueForBlock(S.L.getLoopLatch()); }

  // With the phi on its right.
  static std::optional<CmpInst::Predicate> comparing(Value *Condition, Value *Candidate, PHINode &Phi) {
    auto *Test = dyn_cast<CmpInst>(Condition);
    if (Test && Test->getOperand(0) == Candidate && Test->getOperand(1) == &Phi) return Test->getPredicate();
    if (Test && Test->getOperand(1) == Candidate && Test->getOperand(0) == &Phi) return Test->getSwappedPredicate();
    return {};
  }

  bool admitBest(PHINode &Phi) {
    Contest Found{nullptr, true, &Phi};
    if (auto *Select = dyn_cast<SelectInst>(laterOf(Phi));
        Select && is_contained(drop_begin(Select->operands()), &Phi)) {
      Found.Takes = Select->getFalseValue() == &Phi, Found.Candidate = Select->getOperand(Found.Takes ? 1 : 2);
      std::optional<CmpInst::Predicate> Tested =
          comparing(Found.Condition = Select->getCondition(), Found.Candidate, Phi);
      if (!Tested) return false;
      Found.Beats = Found.Takes ? *Tested : CmpInst::getInversePredicate(*Tested);
    } else if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(laterOf(Phi));
               Extreme && is_contained(Extreme->args(), &Phi)) {
      Found.Candidate = Extreme->getArgOperand(Extreme->getLHS() == &Phi), Found.Beats = Extreme->getPredicate();
    } else {
      return false;
    }
    // A test that a NaN passes starts the contest anew, which lanes cannot follow.
    bool Orders = CmpInst::isStrictPredicate(Found.Beats) || CmpInst::isNonStrictPredicate(Found.Beats);
    if (!Orders || CmpInst::isUnordered(Found.Beats) || !Next.admit(Found.Candidate)) return false;
    Contests.push_back(Found);
    return true;
  }

  bool admitNote(PHINode &Phi) {
    auto *Select = dyn_cast<SelectInst>(laterOf(Phi));
    if (!Select || !Phi.getType()->isIntOrPtrTy() || !is_contained(drop_begin(Select->operands()), &Phi)) return false;
    bool Takes = Select->getFalseValue() == &Phi;
    Value *Condition = Select->getCondition(), *Noted = Select->getOperand(Takes ? 1 : 2);
    if (!S.L.isLoopInvariant(Noted) && !Next.admitCounter(Noted)) return false;
    for (Contest &Each : Contests) {
      std::optional<CmpInst::Predicate> Tested =
          Each.Best ? comparing(Condition, Each.Candidate, *Each.Best) : std::nullopt;
      if (!Tested) continue;
      CmpInst::Predicate Beats = Takes ? *Tested : CmpInst::getInversePredicate(*Tested);
      // Equal integers are the same, so there the first note may say which of them wins.
      bool IsOpen = Each.Notes.empty() && CmpInst::isIntPredicate(Beats) && !ICmpInst::isEquality(Beats);
      if (Beats != Each.Beats && !(IsOpen && CmpInst::getFlippedStrictnessPredicate(Beats) == Each.Beats)) return false;
      Each.Beats = Beats, Each.Notes.emplace_back(&Phi, Noted);
      return true;
    }
    if (!Next.admit(Condition)) return false;
    Contests.push_back({Condition, Takes}), Contests.back().Notes.emplace_back(&Phi, Noted);
    return true;
  }

  // Each lane meets its partner, so that none is idle and all end with the winner.
  Standing winnerOf(IRBuilder<> &B, const Contest &Each, Standing Own) const {
    for (unsigned Count = lanes(), Half = Count / 2; Half; Half /= 2) {
      bool Shrinks = Half * Own.Trip->getType()->getScalarSizeInBits() >= 128;
      Count = Shrinks ? Half : Count;
      SmallVector<int> Partners;
      for (unsigned Lane = 0; Lane < Count; ++Lane) Partners.push_back(Lane ^ Half);
      auto Pick = [&](ArrayRef<int> Mask) {
        return Standing{Own.Best ? B.CreateShuffleVector(Own.Best, Mask) : nullptr,
                        B.CreateShuffleVector(Own.Trip, Mask)};
      };
      Standing One = Pick(createSequentialMask(0, Count, 0)), Other = Pick(Partners);
      Value *Wins = Each.goesToLast() ? B.CreateICmpSGT(Other.Trip, One.Trip) : B.CreateICmpSLT(Other.Trip, One.Trip);
      if (Each.Best) {
        Wins = B.CreateAnd(Wins, B.CreateCmp(CmpInst::getNonStrictPredicate(Each.Beats), Other.Best, One.Best));
        Wins = B.CreateOr(Wins, B.CreateCmp(CmpInst::getStrictPredicate(Each.Beats), Other.Best, One.Best));
      }
      Own = {Each.Best ? B.CreateSelect(Wins, Other.Best, One.Best) : nullptr,
             B.CreateSelect(Wins, Other.Trip, One.Trip)};
    }
    return {Each.Best ? B.CreateExtractElement(Own.Best, uint64_t(0)) : nullptr,
            B.CreateExtractElement(Own.Trip, uint64_t(0))};
  }
};

} // namespace

Verdict analyseExtremes(const Task &T) { return skimEach<Extremes>(T); }

} // namespace ccwrap
