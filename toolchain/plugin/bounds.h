// Emits code, ahead of a nest, for the range of values that an expression takes inside it.
//
// Arithmetic is in 64 bits. Whatever could make it overflow, or a narrower index wrap, becomes a
// requirement: a run-time condition without which the original loop runs.
#pragma once

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"
#include "nest.h"

namespace ccwrap {

struct Interval {
  Value *Low, *High; // both inclusive
};

// Some value in Rest, plus each loop's counter times its step. It is congruent to the expression
// that it describes, modulo that expression's width.
struct Form {
  Interval Rest;
  SmallMapVector<const Loop *, Value *, 4> Steps;
  bool exact() const { return Rest.Low == Rest.High; }
};

class Bounds {
public:
  IRBuilder<InstSimplifyFolder> B;
  Value *Required;

  Bounds(Nest &N, Instruction *Before)
      : B(Before->getContext(), InstSimplifyFolder(Before->getDataLayout())), Required(B.getTrue()), N(N),
        Before(Before),
#if LLVM_VERSION_MAJOR >= 22
        Expander(N.SE, "jam") {
#else
        Expander(N.SE, Before->getDataLayout(), "jam") {
#endif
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
    if (!Expanded.count(S) && N.SE.isLoopInvariant(S, &N.L) && Expander.isSafeToExpandAt(S, Before))
      Expanded[S] = B.CreateFreeze(Expander.expandCodeFor(S, S->getType(), Before));
    return Expanded.lookup(S);
  }

  // The counter's last value, or null.
  Value *last(const Loop *Of) {
    if (Lasts.count(Of)) return Lasts[Of];
    Value *Count = expand(N.SE.getBackedgeTakenCount(Of));
    if (!Count || Count->getType()->getIntegerBitWidth() > 64) return nullptr;
    Count = B.CreateZExt(Count, B.getInt64Ty());
    require(B.CreateICmpULT(Count, number(1 << 28)));
    return Lasts[Of] = Count;
  }

  Value *step(const Form &F, const Loop *Of) { return F.Steps.count(Of) ? F.Steps.lookup(Of) : number(0); }

  // The form's range over all of its loops but `Fixed`, whose counter stays 0.
  Interval range(const Form &F, const Loop *Fixed = nullptr) {
    Interval Total = F.Rest;
    for (auto [Of, Step] : F.Steps) {
      if (Of == Fixed) continue;
      requireSigned({Step, Step}, 32);
      Value *Reach = B.CreateMul(Step, last(Of));
      Total = {B.CreateAdd(Total.Low, min(Reach, number(0))), B.CreateAdd(Total.High, max(Reach, number(0)))};
    }
    return Total;
  }

  // An address's form. Its range cannot overflow.
  std::optional<Form> address(const SCEV *S) {
    std::optional<Form> F = form(S);
    if (F) requireSigned(F->Rest, 60);
    return F;
  }

private:
  Nest &N;
  Instruction *Before;
  SCEVExpander Expander;
  DenseMap<const SCEV *, Value *> Expanded;
  DenseMap<const Loop *, Value *> Lasts;

  void requireWithin(Interval I, int64_t Low, int64_t High) {
    require(B.CreateAnd(B.CreateICmpSGE(I.Low, number(Low)), B.CreateICmpSLE(I.High, number(High))));
  }
  void requireSigned(Interval I, unsigned Bits) { requireWithin(I, minIntN(Bits), maxIntN(Bits)); }
  unsigned bits(const SCEV *S) { return N.SE.getTypeSizeInBits(S->getType()); }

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

  // For data, such as a byte that indexes a table: what its type and masks allow, if that is little.
  std::optional<Form> known(const SCEV *S, bool Signed) {
    if (bits(S) > 64 || S->getType()->isPointerTy()) return {};
    ConstantRange R = Signed ? N.SE.getSignedRange(S).signExtend(65) : N.SE.getUnsignedRange(S).zeroExtend(65);
    if (R.isEmptySet() || R.getSignedMin().slt(-65536) || R.getSignedMax().sgt(65536)) return {};
    return Form{{number(R.getSignedMin().getSExtValue()), number(R.getSignedMax().getSExtValue())}, {}};
  }

  std::optional<Form> form(const SCEV *S) {
    if (bits(S) > 64) return {};
    if (Value *V = expand(S)) {
      V = V->getType()->isPointerTy() ? B.CreatePtrToInt(V, B.getInt64Ty()) : B.CreateSExt(V, B.getInt64Ty());
      return Form{{V, V}, {}};
    }
    switch (S->getSCEVType()) {
    case scTruncate:
      return form(S->operands()[0]);
    case scZeroExtend:
    case scSignExtend:
      return valueOf(S->operands()[0], isa<SCEVSignExtendExpr>(S));
    case scAddRecExpr:
      return recurrence(*cast<SCEVAddRecExpr>(S));
    case scAddExpr:
    case scMulExpr:
    case scSMinExpr:
    case scSMaxExpr:
    case scUMinExpr:
    case scUMaxExpr:
      return fold(S);
    case scUnknown:
      if (auto *Select = dyn_cast<SelectInst>(cast<SCEVUnknown>(S)->getValue()))
        if (std::optional<Form> F = choice(*Select)) return F;
      [[fallthrough]];
    default:
      return known(S, true);
    }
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
    if (!Exact) { // an exact value may wrap and stay congruent; an interval's two ends may not
      requireSigned(X.Rest, 60);
      requireSigned(Y.Rest, 60);
    }
    X.Rest.Low = B.CreateAdd(X.Rest.Low, Y.Rest.Low);
    X.Rest.High = Exact ? X.Rest.Low : B.CreateAdd(X.Rest.High, Y.Rest.High);
    for (auto [Of, Step] : Y.Steps) {
      Value *Total = B.CreateAdd(step(X, Of), Step);
      X.Steps[Of] = Total;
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
