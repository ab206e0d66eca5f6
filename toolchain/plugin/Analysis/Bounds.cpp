#include "Analysis/Bounds.h"

namespace ccwrap {

Bounds::Bounds(const Site &N, Instruction *At, BasicBlock *Until)
    : B(N.F.getContext(), InstSimplifyFolder(N.F.getDataLayout())), Required(B.getTrue()), N(N),
      At(At ? At : N.L.getLoopPreheader()->getTerminator()), Until(Until), Out(N.F) {
  B.SetInsertPoint(Out.end());
}

Formula Bounds::finish() {
  Out.Holds = Required;
  return std::move(Out);
}

Value *Bounds::expand(const SCEV *S) {
  if (auto *Literal = dyn_cast<SCEVConstant>(S)) return Literal->getValue();
  return N.SE.isLoopInvariant(S, &N.L) && Formula::canCompute(N, S, At) ? Out.input(S) : nullptr;
}

Value *Bounds::disjoint(Interval X, Interval Y) {
  Value *Below = B.CreateICmpSLT(X.High, Y.Low);
  return B.CreateOr(Below, B.CreateICmpSLT(Y.High, X.Low));
}

Value *Bounds::last(const Loop *Of) {
  if (Lasts.count(Of)) return Lasts[Of];
  Lasts[Of] = nullptr;
  std::optional<Form> Count = count(Of);
  if (!Count) return nullptr;
  Counts[Of] = *Count;
  Value *Most = max(range(*Count).High, number(0));
  require(B.CreateICmpULT(Most, number(1 << 28)));
  return Lasts[Of] = Most;
}

Value *Bounds::evenLast(const Loop *Of) {
  return last(Of) && Counts[Of].exact() && Counts[Of].Steps.empty() ? last(Of) : nullptr;
}

Line Bounds::edge(Form F, bool High, const Loop *SingledOut) {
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

Interval Bounds::range(const Form &F) {
  if (F.Steps.empty()) return F.Rest;
  auto End = [&](bool High) {
    Line Edge = edge(F, High);
    if (Edge.Step == number(0)) return Edge.Start;
    return B.CreateAdd(Edge.Start, B.CreateMul(outward(Edge.Step, High), last(&N.L)));
  };
  return {End(false), End(true)};
}

Value *Bounds::forAll(Value *Last, function_ref<Value *(Value *)> Test) {
  Last = B.CreateSelect(Required, Last, number(0));
  BasicBlock *From = B.GetInsertBlock(), *Body = split();
  PHINode *Index = B.CreatePHI(B.getInt64Ty(), 2), *Held = B.CreatePHI(B.getInt1Ty(), 2);
  Index->addIncoming(number(0), From);
  Held->addIncoming(B.getTrue(), From);
  // The folder must not see a phi before it is whole, so each gets a stand-in for its second value.
  Index->addIncoming(Last == number(0) ? number(1) : Last, Body);
  Held->addIncoming(B.getFalse(), Body);
  Value *Holds = Test(B.Insert(new FreezeInst(Index)));
  BasicBlock *Latch = B.GetInsertBlock(), *After = split();
  Latch->getTerminator()->eraseFromParent();
  IRBuilder<> Plain(Latch);
  Holds = Plain.CreateAnd(Held, Holds);
  Index->setIncomingValue(1, Plain.CreateAdd(Index, number(1)));
  Held->setIncomingValue(1, Holds);
  for (PHINode *Phi : {Index, Held}) Phi->setIncomingBlock(1, Latch);
  Plain.CreateCondBr(Plain.CreateICmpULT(Index, Last), Body, After);
  return Holds;
}

bool Bounds::isTable(LoadInst &Row, const Form &Address) {
  const Loop *Over = Address.exact() && Address.Steps.size() == 1 ? Address.Steps.front().first : nullptr;
  BasicBlock *Block = Row.getParent();
  if (!Over || !Over->contains(Block) || !N.SE.isLoopInvariant(N.SE.getBackedgeTakenCount(Over), &N.L)) return false;
  for (Loop *In = N.LI.getLoopFor(Block); In != N.L.getParentLoop(); In = In->getParentLoop()) {
    if (!N.DT.dominates(Block, In->getLoopLatch())) return false;
    Block = In->getHeader();
  }
  return true;
}

Value *Bounds::entry(const Form &Table, Value *Index) {
  Value *Address = B.CreateAdd(Table.Rest.Low, B.CreateMul(Table.Steps.front().second, Index));
  Address = B.CreateSelect(Required, B.CreateIntToPtr(Address, B.getPtrTy()), Out.spare());
  return B.CreateFreeze(B.CreatePtrToInt(B.CreateAlignedLoad(B.getPtrTy(), Address, Align(1)), B.getInt64Ty()));
}

std::optional<Form> Bounds::address(const SCEV *S) {
  std::optional<Form> F = form(S);
  if (F) requireSigned(F->Rest, 60);
  return F;
}

std::optional<Form> Bounds::valueOf(const SCEV *S, bool Signed) {
  if (bits(S) <= 16 && !N.SE.containsAddRecurrence(S) && !N.SE.isLoopInvariant(S, &N.L)) return known(S, Signed);
  std::optional<Form> F = form(S);
  if (!F) return known(S, Signed);
  unsigned Bits = std::min(bits(S), 48u);
  requireSigned(F->Rest, 60);
  requireWithin(range(*F), Signed ? minIntN(Bits) : 0, Signed ? maxIntN(Bits) : maxUIntN(Bits));
  return F;
}

void Bounds::requireWithin(Interval I, int64_t Low, int64_t High) {
  require(B.CreateAnd(B.CreateICmpSGE(I.Low, number(Low)), B.CreateICmpSLE(I.High, number(High))));
}

Value *Bounds::outward(Value *Step, bool High) {
  requireSigned({Step, Step}, 32);
  return High ? max(Step, number(0)) : min(Step, number(0));
}

BasicBlock *Bounds::split() {
  BasicBlock *Rest = B.GetInsertBlock()->splitBasicBlock(Out.end());
  B.SetInsertPoint(Out.end());
  return Rest;
}

std::optional<Form> Bounds::count(const Loop *Of) {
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

bool Bounds::isSkippedAt(const Loop *Of, const SCEV *Count, const SCEV *None) {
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

std::optional<Form> Bounds::known(const SCEV *S, bool Signed) {
  if (bits(S) > 64 || S->getType()->isPointerTy()) return {};
  ConstantRange R = Signed ? N.SE.getSignedRange(S).signExtend(65) : N.SE.getUnsignedRange(S).zeroExtend(65);
  if (R.isEmptySet() || R.getSignedMin().slt(-65536) || R.getSignedMax().sgt(65536)) return {};
  return Form{{number(R.getSignedMin().getSExtValue()), number(R.getSignedMax().getSExtValue())}, {}};
}

std::optional<Form> Bounds::form(const SCEV *S) {
  if (auto Found = Forms.find(S); Found != Forms.end()) return Found->second;
  std::optional<Form> F = compute(S);
  if (F && !F->alike()) F->Shared = IsUniform(S);
  return Forms[S] = F;
}

std::optional<Form> Bounds::compute(const SCEV *S) {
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

std::optional<Form> Bounds::quotient(const SCEVUDivExpr &Division) {
  auto *By = dyn_cast<SCEVConstant>(Division.getRHS());
  if (std::optional<Form> Small = known(&Division, true)) return Small;
  std::optional<Form> F = By && !By->isZero() ? valueOf(Division.getLHS(), false) : std::nullopt;
  if (!F) return {};
  Interval Range = range(*F);
  Value *Divisor = number(By->getAPInt().getZExtValue());
  return Form{{B.CreateUDiv(Range.Low, Divisor), B.CreateUDiv(Range.High, Divisor)}, {}};
}

std::optional<Form> Bounds::choice(SelectInst &Select) {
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

std::optional<Form> Bounds::recurrence(const SCEVAddRecExpr &Rec) {
  if (!Rec.isAffine() || !N.L.contains(Rec.getLoop()) || !last(Rec.getLoop())) return {};
  std::optional<Form> Start = form(Rec.getStart()), Step = form(Rec.getStepRecurrence(N.SE));
  if (!Start || !Step) return {};
  return sum(*Start, product(*Step, Form{{number(0), number(0)}, counter(Rec.getLoop())}));
}

Form::ByLoop Bounds::counter(const Loop *Of) {
  Form::ByLoop One;
  One[Of] = number(1);
  return One;
}

std::optional<Form> Bounds::fold(const SCEV *S) {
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

Form Bounds::sum(Form X, const Form &Y) {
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

Form Bounds::product(Form X, Form Y) {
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

} // namespace ccwrap
