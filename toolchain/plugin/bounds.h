// Emits code, ahead of a nest, for the range of values that an expression takes inside it.
//
// Arithmetic is in 64 bits. Whatever could make it overflow, or a narrower index wrap, becomes a
// requirement: a run-time condition without which the original loop runs.
#pragma once

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/InstSimplifyFolder.h"
#include "versions.h"

namespace ccwrap {

struct Interval {
  Value *Low, *High; // both inclusive
};

// Some value in Rest, plus each loop's counter times its step. It is congruent to the expression
// that it describes, modulo that expression's width.
struct Form {
  Interval Rest;
  SmallMapVector<const Loop *, Value *, 4> Steps;
  bool Shared = false; // whichever value in Rest it is, it is the same one in all lanes
  bool exact() const { return Rest.Low == Rest.High; }
  bool alike() const { return Shared || exact(); }
};

// A bound that moves with the outer loop's counter.
struct Line {
  Value *Start, *Step;
  Value *Borrowed; // a further step, due to the trip count of the one loop that was singled out
};

class Bounds {
public:
  IRBuilder<InstSimplifyFolder> B;
  Value *Required;
  std::function<bool(const SCEV *)> IsUniform = [](const SCEV *) { return false; };

  // With `Until`, only what runs before that block is first reached is described.
  Bounds(const Site &N, Instruction *Before, BasicBlock *Until = nullptr)
      : B(Before->getContext(), InstSimplifyFolder(Before->getDataLayout())), Required(B.getTrue()), N(N),
        Before(Before), Until(Until), Expander(N.expander()) {
    B.SetInsertPoint(Before);
  }

  void require(Value *Condition) { Required = B.CreateAnd(Required, Condition); }
  Value *number(int64_t Amount) { return B.getInt64(Amount); }
  Value *min(Value *X, Value *Y) { return X == Y ? X : B.CreateSelect(B.CreateICmpSLT(X, Y), X, Y); }
  Value *max(Value *X, Value *Y) { return X == Y ? X : B.CreateSelect(B.CreateICmpSGT(X, Y), X, Y); }
  Value *abs(Value *X) { return max(X, B.CreateNeg(X)); }
  Interval hull(Interval X, Interval Y) { return {min(X.Low, Y.Low), max(X.High, Y.High)}; }

  // An invariant expression's value, or null. It is frozen, since the loop may never have used it.
  Value *expand(const SCEV *S) {
    if (auto *Constant = dyn_cast<SCEVConstant>(S)) return Constant->getValue();
    if (Expanded.count(S) || !N.SE.isLoopInvariant(S, &N.L)) return Expanded.lookup(S);
    const SCEV *Safe = Expander.isSafeToExpandAt(S, Before) ? S : SafeDivisions(*this).visit(S);
    if (!Expander.isSafeToExpandAt(Safe, Before)) return nullptr;
    return Expanded[S] = B.CreateFreeze(Expander.expandCodeFor(Safe, S->getType(), Before));
  }

  Value *disjoint(Interval X, Interval Y) {
    Value *Below = B.CreateICmpSLT(X.High, Y.Low);
    return B.CreateOr(Below, B.CreateICmpSLT(Y.High, X.Low));
  }

  // The most that the counter reaches, or null.
  Value *last(const Loop *Of) {
    if (Lasts.count(Of)) return Lasts[Of];
    Lasts[Of] = nullptr;
    std::optional<Form> Count = count(Of);
    if (!Count) return nullptr;
    Counts[Of] = *Count;
    Value *Most = max(range(*Count).High, number(0));
    require(B.CreateICmpULT(Most, number(1 << 28)));
    return Lasts[Of] = Most;
  }

  // The counter's last value if it is always the same, as in a window from `x - r` to `x + r`; or null.
  Value *evenLast(const Loop *Of) {
    return last(Of) && Counts[Of].exact() && Counts[Of].Steps.empty() ? last(Of) : nullptr;
  }

  Value *step(const Form &F, const Loop *Of) { return F.Steps.count(Of) ? F.Steps.lookup(Of) : number(0); }

  // The form's highest or lowest value in each iteration of the outer loop. An inner counter's last
  // value is a form too, so a triangle is not taken for the square around it.
  Line edge(Form F, bool High, const Loop *SingledOut = nullptr) {
    Value *Start = High ? F.Rest.High : F.Rest.Low, *Borrowed = number(0);
    auto Loops = N.L.getLoopsInPreorder(); // `reverse` would not keep a temporary alive
    for (const Loop *Of : reverse(Loops)) {
      if (Of == &N.L || !F.Steps.count(Of)) continue;
      Value *Step = outward(F.Steps[Of], High);
      const Form Count = Counts[Of];
      Start = B.CreateAdd(Start, B.CreateMul(Step, Count.Rest.High));
      for (auto [Outer, By] : Count.Steps) {
        Value *Total = B.CreateMul(Step, By);
        if (Of == SingledOut && Outer == &N.L) {
          Borrowed = Total;
        } else {
          Total = B.CreateAdd(step(F, Outer), Total);
          F.Steps[Outer] = Total;
        }
      }
    }
    for (Value *Step : {step(F, &N.L), Borrowed}) requireSigned({Step, Step}, 32);
    return {Start, step(F, &N.L), Borrowed};
  }

  Interval range(const Form &F) {
    if (F.Steps.empty()) return F.Rest;
    auto End = [&](bool High) {
      Line Edge = edge(F, High);
      if (Edge.Step == number(0)) return Edge.Start;
      return B.CreateAdd(Edge.Start, B.CreateMul(outward(Edge.Step, High), last(&N.L)));
    };
    return {End(false), End(true)};
  }

  // Emits a loop that tests each index from 0 to `Last`, or only 0 if a requirement has already failed.
  Value *forAll(Value *Last, function_ref<Value *(Value *)> Test) {
    Last = B.CreateSelect(Required, Last, number(0));
    BasicBlock *From = Before->getParent(), *Body = split();
    Loop *Around = N.LI.getLoopFor(Body), *Scan = N.LI.AllocateLoop();
    Around ? Around->addChildLoop(Scan) : N.LI.addTopLevelLoop(Scan);
    Scan->addBlockEntry(Body);
    N.LI.changeLoopFor(Body, Scan);
    PHINode *Index = B.CreatePHI(B.getInt64Ty(), 2), *Held = B.CreatePHI(B.getInt1Ty(), 2);
    Index->addIncoming(number(0), From);
    Held->addIncoming(B.getTrue(), From);
    // The folder must not see a phi before it is whole, so each gets a stand-in for its second value.
    Index->addIncoming(Last == number(0) ? number(1) : Last, Body);
    Held->addIncoming(B.getFalse(), Body);
    Value *Holds = Test(B.Insert(new FreezeInst(Index)));
    BasicBlock *Latch = Before->getParent(), *After = split();
    Scan->removeBlockFromLoop(After);
    N.LI.changeLoopFor(After, Around);
    Latch->getTerminator()->eraseFromParent();
    IRBuilder<> Plain(Latch);
    Holds = Plain.CreateAnd(Held, Holds);
    Index->setIncomingValue(1, Plain.CreateAdd(Index, number(1)));
    Held->setIncomingValue(1, Holds);
    for (PHINode *Phi : {Index, Held}) Phi->setIncomingBlock(1, Latch);
    Plain.CreateCondBr(Plain.CreateICmpULT(Index, Last), Body, After);
    return Holds;
  }

  // Whether a load walks along a table with one loop, and is sure to read each entry on its way.
  bool isTable(LoadInst &Row, const Form &Address) {
    const Loop *Over = Address.exact() && Address.Steps.size() == 1 ? Address.Steps.front().first : nullptr;
    BasicBlock *Block = Row.getParent();
    if (!Over || !Over->contains(Block) || !N.SE.isLoopInvariant(N.SE.getBackedgeTakenCount(Over), &N.L)) return false;
    for (Loop *In = N.LI.getLoopFor(Block); In != N.L.getParentLoop(); In = In->getParentLoop()) {
      if (!N.DT.dominates(Block, In->getLoopLatch())) return false;
      Block = In->getHeader();
    }
    return true;
  }

  // Reads a table's pointer as a number. Once a requirement has failed, the table's address means nothing.
  Value *entry(const Form &Table, Value *Index) {
    Value *Address = B.CreateAdd(Table.Rest.Low, B.CreateMul(Table.Steps.front().second, Index));
    if (!Nothing) Nothing = IRBuilder<>(&*N.F.getEntryBlock().getFirstInsertionPt()).CreateAlloca(B.getPtrTy());
    Address = B.CreateSelect(Required, B.CreateIntToPtr(Address, B.getPtrTy()), Nothing);
    return B.CreateFreeze(B.CreatePtrToInt(B.CreateAlignedLoad(B.getPtrTy(), Address, Align(1)), B.getInt64Ty()));
  }

  // An address's form. Its range cannot overflow.
  std::optional<Form> address(const SCEV *S) {
    std::optional<Form> F = form(S);
    if (F) requireSigned(F->Rest, 60);
    return F;
  }

  // A form that equals the expression, read as signed or as unsigned, and is not only congruent.
  std::optional<Form> valueOf(const SCEV *S, bool Signed) {
    if (bits(S) <= 16 && !N.SE.containsAddRecurrence(S) && !N.SE.isLoopInvariant(S, &N.L)) return known(S, Signed);
    std::optional<Form> F = form(S);
    if (!F) return known(S, Signed);
    unsigned Bits = std::min(bits(S), 48u);
    requireSigned(F->Rest, 60);
    requireWithin(range(*F), Signed ? minIntN(Bits) : 0, Signed ? maxIntN(Bits) : maxUIntN(Bits));
    return F;
  }

  Form difference(const Form &X, const Form &Y) { return sum(X, product(Y, Form{{number(-1), number(-1)}, {}})); }

private:
  // Divides by 1 in place of 0, which can only happen where the loop does not use the quotient.
  struct SafeDivisions : SCEVRewriteVisitor<SafeDivisions> {
    Bounds &Code;
    explicit SafeDivisions(Bounds &Code) : SCEVRewriteVisitor(Code.N.SE), Code(Code) {}
    const SCEV *visitUDivExpr(const SCEVUDivExpr *Division) {
      Value *X = Code.expand(Division->getLHS()), *Y = Code.expand(Division->getRHS());
      if (!X || !Y) return Division;
      Y = Code.B.CreateBinaryIntrinsic(Intrinsic::umax, Y, ConstantInt::get(Y->getType(), 1));
      return SE.getUnknown(Code.B.CreateUDiv(X, Y));
    }
    // The quotient is computed inside any loop around the nest, so it cannot be a part of that loop's recurrence.
    const SCEV *visitAddRecExpr(const SCEVAddRecExpr *Rec) {
      if (!Rec->isAffine() || Code.Expander.isSafeToExpand(Rec)) return Rec;
      const SCEV *Start = visit(Rec->getStart()), *Step = visit(Rec->getStepRecurrence(SE));
      Type *Word = Step->getType();
      const SCEV *Counter = SE.getAddRecExpr(SE.getZero(Word), SE.getOne(Word), Rec->getLoop(), SCEV::FlagAnyWrap);
      return SE.getAddExpr(Start, SE.getMulExpr(Step, Counter));
    }
  };

  const Site &N;
  Instruction *Before;
  BasicBlock *Until;
  Value *Nothing = nullptr; // a place that is safe to read
  SCEVExpander Expander;
  DenseMap<const SCEV *, Value *> Expanded;
  DenseMap<const SCEV *, std::optional<Form>> Forms;
  DenseMap<const Loop *, Value *> Lasts;
  DenseMap<const Loop *, Form> Counts;

  void requireWithin(Interval I, int64_t Low, int64_t High) {
    require(B.CreateAnd(B.CreateICmpSGE(I.Low, number(Low)), B.CreateICmpSLE(I.High, number(High))));
  }
  void requireSigned(Interval I, unsigned Bits) { requireWithin(I, minIntN(Bits), maxIntN(Bits)); }
  unsigned bits(const SCEV *S) { return N.SE.getTypeSizeInBits(S->getType()); }

  Value *outward(Value *Step, bool High) {
    requireSigned({Step, Step}, 32);
    return High ? max(Step, number(0)) : min(Step, number(0));
  }

  BasicBlock *split() {
    BasicBlock *Rest = SplitBlock(Before->getParent(), Before->getIterator(), &N.DT, &N.LI);
    B.SetInsertPoint(Before);
    return Rest;
  }

  // The counter's last value. It may be negative where the loop is skipped.
  std::optional<Form> count(const Loop *Of) {
    if (Until && Of->contains(Until)) return Form{{number(0), number(0)}, {}};
    const SCEV *S = N.SE.getBackedgeTakenCount(Of);
    if (isa<SCEVCouldNotCompute>(S) || bits(S) > 64) return {};
    if (Value *Fixed = expand(S)) {
      Fixed = B.CreateZExt(Fixed, B.getInt64Ty());
      require(B.CreateICmpULT(Fixed, number(1 << 28)));
      return Form{{Fixed, Fixed}, {}};
    }
    if (Of == &N.L) return {};
    if (isa<SCEVZeroExtendExpr>(S)) S = S->operands()[0];
    std::optional<Form> F = valueOf(S, true);
    if (!F) return {};
    requireSigned(F->Rest, 29);
    // If a loop does run with a negative count, that is a huge one. Only one of 64 bits would never end.
    const SCEV *None = N.SE.getMinusOne(S->getType());
    if (bits(S) < 64 && !N.SE.isLoopEntryGuardedByCond(Of, ICmpInst::ICMP_SGT, S, None))
      require(B.CreateICmpSGE(range(*F).Low, number(isSkippedAt(Of, S, None) ? -1 : 0)));
    return F;
  }

  // Whether the branch ahead of a loop, `start < end` or the like, keeps its count from being `None`.
  bool isSkippedAt(const Loop *Of, const SCEV *Count, const SCEV *None) {
    BasicBlock *Preheader = Of->getLoopPreheader(), *Above = Preheader->getSinglePredecessor();
    auto *Branch = Above ? dyn_cast<BranchInst>(Above->getTerminator()) : nullptr;
    auto *Test = Branch && Branch->isConditional() ? dyn_cast<ICmpInst>(Branch->getCondition()) : nullptr;
    if (!Test || !Test->getOperand(0)->getType()->isIntegerTy()) return false;
    auto Entered = Branch->getSuccessor(0) == Preheader ? Test->getPredicate() : Test->getInversePredicate();
    const SCEV *X = N.SE.getSCEV(Test->getOperand(0)), *Y = N.SE.getSCEV(Test->getOperand(1));
    if (!CmpInst::isFalseWhenEqual(Entered) || bits(X) < bits(Count)) return false;
    const SCEV *Gap = N.SE.getMinusSCEV(X, Y), *Trips = N.SE.getMinusSCEV(Count, None);
    const SCEV *Narrow = N.SE.getTruncateOrNoop(Gap, Count->getType());
    if (Narrow != Trips && N.SE.getNegativeSCEV(Narrow) != Trips) return false;
    // The gap is not 0, and must be small enough to stay so when it is narrowed.
    std::optional<Form> F = valueOf(Gap, true);
    if (F) requireSigned(range(*F), bits(Count));
    return F.has_value();
  }

  // For data, such as a byte that indexes a table: what its type and masks allow, if that is little.
  std::optional<Form> known(const SCEV *S, bool Signed) {
    if (bits(S) > 64 || S->getType()->isPointerTy()) return {};
    ConstantRange R = Signed ? N.SE.getSignedRange(S).signExtend(65) : N.SE.getUnsignedRange(S).zeroExtend(65);
    if (R.isEmptySet() || R.getSignedMin().slt(-65536) || R.getSignedMax().sgt(65536)) return {};
    return Form{{number(R.getSignedMin().getSExtValue()), number(R.getSignedMax().getSExtValue())}, {}};
  }

  std::optional<Form> form(const SCEV *S) {
    if (auto Found = Forms.find(S); Found != Forms.end()) return Found->second;
    std::optional<Form> F = compute(S);
    if (F && !F->alike()) F->Shared = IsUniform(S);
    return Forms[S] = F;
  }

  std::optional<Form> compute(const SCEV *S) {
    if (bits(S) > 64) return {};
    // A constant stays apart, so that the distance between neighbouring addresses folds.
    bool Displaced = bits(S) == 64 && isa<SCEVAddExpr>(S) && isa<SCEVConstant>(S->operands()[0]);
    if (Value *V = Displaced ? nullptr : expand(S)) {
      V = V->getType()->isPointerTy() ? B.CreatePtrToInt(V, B.getInt64Ty()) : B.CreateSExt(V, B.getInt64Ty());
      return Form{{V, V}, {}};
    }
    switch (S->getSCEVType()) {
    case scTruncate:
    case scPtrToInt:
      return form(S->operands()[0]);
    case scZeroExtend:
    case scSignExtend:
      return valueOf(S->operands()[0], isa<SCEVSignExtendExpr>(S));
    case scAddRecExpr:
      return recurrence(*cast<SCEVAddRecExpr>(S));
    case scAddExpr:
      if (Displaced) {
        SmallVector<const SCEV *> Others(drop_begin(S->operands()));
        std::optional<Form> Rest = form(N.SE.getAddExpr(Others));
        return Rest ? std::optional(sum(*Rest, *form(S->operands()[0]))) : std::nullopt;
      }
      [[fallthrough]];
    case scMulExpr:
    case scSMinExpr:
    case scSMaxExpr:
    case scUMinExpr:
    case scUMaxExpr:
      return fold(S);
    case scUDivExpr:
      return quotient(*cast<SCEVUDivExpr>(S));
    case scUnknown:
      if (auto *Select = dyn_cast<SelectInst>(cast<SCEVUnknown>(S)->getValue()))
        if (std::optional<Form> F = choice(*Select)) return F;
      [[fallthrough]];
    default:
      return known(S, true);
    }
  }

  std::optional<Form> quotient(const SCEVUDivExpr &Division) {
    auto *By = dyn_cast<SCEVConstant>(Division.getRHS());
    if (std::optional<Form> Small = known(&Division, true)) return Small;
    std::optional<Form> F = By && !By->isZero() ? valueOf(Division.getLHS(), false) : std::nullopt;
    if (!F) return {};
    Interval Range = range(*F);
    Value *Divisor = number(By->getAPInt().getZExtValue());
    return Form{{B.CreateUDiv(Range.Low, Divisor), B.CreateUDiv(Range.High, Divisor)}, {}};
  }

  // Either arm. In `v < low ? low : min(v, high)`, the usual clamp, the second arm has v >= low.
  std::optional<Form> choice(SelectInst &Select) {
    if (!Select.getType()->isIntegerTy()) return {};
    auto Range = [&](const SCEV *S) -> std::optional<Interval> {
      std::optional<Form> F = valueOf(S, true);
      return F ? std::optional(range(*F)) : std::nullopt;
    };
    const SCEV *Second = N.SE.getSCEV(Select.getFalseValue());
    std::optional<Interval> One = Range(N.SE.getSCEV(Select.getTrueValue())), Other = Range(Second);
    if (!One || !Other) return {};
    auto *Test = dyn_cast<ICmpInst>(Select.getCondition());
    auto *Least = dyn_cast<SCEVSMinExpr>(Second);
    if (Test && Test->getPredicate() == ICmpInst::ICMP_SLT && Test->getOperand(1) == Select.getTrueValue() && Least &&
        Least->getNumOperands() == 2) {
      const SCEV *Tested = N.SE.getSCEV(Test->getOperand(0));
      for (unsigned Index : {0, 1})
        if (Least->getOperand(Index) == Tested)
          if (std::optional<Interval> High = Range(Least->getOperand(1 - Index))) Other->Low = min(One->Low, High->Low);
    }
    return Form{hull(*One, *Other), {}};
  }

  std::optional<Form> recurrence(const SCEVAddRecExpr &Rec) {
    if (!Rec.isAffine() || !N.L.contains(Rec.getLoop()) || !last(Rec.getLoop())) return {};
    std::optional<Form> Start = form(Rec.getStart()), Step = form(Rec.getStepRecurrence(N.SE));
    if (!Start || !Step) return {};
    return sum(*Start, product(*Step, Form{{number(0), number(0)}, counter(Rec.getLoop())}));
  }

  decltype(Form::Steps) counter(const Loop *Of) {
    decltype(Form::Steps) One;
    One[Of] = number(1);
    return One;
  }

  std::optional<Form> fold(const SCEV *S) {
    bool Signed = isa<SCEVSMinExpr, SCEVSMaxExpr>(S), Least = isa<SCEVSMinExpr, SCEVUMinExpr>(S);
    std::optional<Form> Total;
    for (const SCEV *Operand : S->operands()) {
      std::optional<Form> Next = isa<SCEVMinMaxExpr>(S) ? valueOf(Operand, Signed) : form(Operand);
      if (!Next) return {};
      if (!Total) {
        Total = Next;
      } else if (isa<SCEVMinMaxExpr>(S) && Total->exact() && Next->exact() && equal(Total->Steps, Next->Steps)) {
        Total->Rest.Low = Total->Rest.High =
            Least ? min(Total->Rest.Low, Next->Rest.Low) : max(Total->Rest.Low, Next->Rest.Low);
      } else if (isa<SCEVMinMaxExpr>(S)) {
        Interval X = range(*Total), Y = range(*Next);
        Total = Least ? Form{{min(X.Low, Y.Low), min(X.High, Y.High)}, {}}
                      : Form{{max(X.Low, Y.Low), max(X.High, Y.High)}, {}};
      } else {
        Total = isa<SCEVAddExpr>(S) ? sum(*Total, *Next) : product(*Total, *Next);
      }
    }
    return Total;
  }

  Form sum(Form X, const Form &Y) {
    bool Exact = X.exact() && Y.exact();
    X.Shared = X.alike() && Y.alike();
    if (!Exact) { // an exact value may wrap and stay congruent; an interval's two ends may not
      requireSigned(X.Rest, 60);
      requireSigned(Y.Rest, 60);
    }
    X.Rest.Low = B.CreateAdd(X.Rest.Low, Y.Rest.Low);
    X.Rest.High = Exact ? X.Rest.Low : B.CreateAdd(X.Rest.High, Y.Rest.High);
    for (auto [Of, Step] : Y.Steps) {
      Value *Total = B.CreateAdd(step(X, Of), Step);
      X.Steps[Of] = Total;
      if (Total == number(0)) X.Steps.erase(Of);
    }
    return X;
  }

  Form product(Form X, Form Y) {
    if (Y.exact() && Y.Steps.empty()) std::swap(X, Y);
    if (X.exact() && X.Steps.empty() && Y.exact()) {
      Y.Rest.Low = Y.Rest.High = B.CreateMul(X.Rest.Low, Y.Rest.Low);
      for (auto &Entry : Y.Steps) Entry.second = B.CreateMul(X.Rest.Low, Entry.second);
      return Y;
    }
    // Scaling by a constant keeps the steps, which tell whether lanes are neighbours.
    if (auto *By = dyn_cast<ConstantInt>(X.Rest.Low);
        By && X.exact() && X.Steps.empty() && By->getValue().isSignedIntN(16)) {
      requireSigned(Y.Rest, 44);
      Y.Rest = {B.CreateMul(By, Y.Rest.Low), B.CreateMul(By, Y.Rest.High)};
      if (By->isNegative()) std::swap(Y.Rest.Low, Y.Rest.High);
      for (auto &Entry : Y.Steps) Entry.second = B.CreateMul(By, Entry.second);
      return Y;
    }
    Interval Ranges[2];
    for (auto [Side, Range] : {std::pair(&X, &Ranges[0]), std::pair(&Y, &Ranges[1])}) {
      requireSigned(Side->Rest, 60);
      requireSigned(*Range = range(*Side), 30);
    }
    auto Scaled = [&](Value *By) {
      Value *One = B.CreateMul(Ranges[0].Low, By), *Other = B.CreateMul(Ranges[0].High, By);
      return Interval{min(One, Other), max(One, Other)};
    };
    Interval First = Scaled(Ranges[1].Low);
    return Form{hull(First, Scaled(Ranges[1].High)), {}};
  }
};

} // namespace ccwrap
