#include "Pad/Rows.h"

namespace ccwrap {

Place Rows::split(const SCEV *Offset) const {
  if (auto *Sum = dyn_cast<SCEVAddExpr>(Offset)) {
    Place All{number(0), number(0)};
    for (const SCEV *Term : Sum->operands()) {
      Place Part = split(Term);
      All = {SE.getAddExpr(All.Row, Part.Row), SE.getAddExpr(All.Column, Part.Column)};
    }
    return All;
  }
  if (auto *Walk = dyn_cast<SCEVAddRecExpr>(Offset); Walk && Walk->isAffine()) {
    Place Start = split(Walk->getStart()), Step = split(Walk->getStepRecurrence(SE));
    return {SE.getAddRecExpr(Start.Row, Step.Row, Walk->getLoop(), SCEV::FlagAnyWrap),
            SE.getAddRecExpr(Start.Column, Step.Column, Walk->getLoop(), SCEV::FlagAnyWrap)};
  }
  SmallVector<const SCEV *> Factors{Offset};
  if (auto *Product = dyn_cast<SCEVMulExpr>(Offset))
    Factors.assign(Product->operands().begin(), Product->operands().end());
  auto *Scale = dyn_cast<SCEVConstant>(Factors[0]);
  // A larger factor is no stride, and may rely on wrapping around.
  if (!Scale || Scale->getAPInt().abs().ugt(Total)) return {number(0), Offset};
  int64_t Stride = Scale->getAPInt().getSExtValue();
  int64_t Nearest = (Stride + (Stride < 0 ? -1 : 1) * ((Bytes - 1) / 2)) / Bytes;
  Factors[0] = number(1);
  const SCEV *Rest = SE.getMulExpr(Factors);
  return {SE.getMulExpr(number(Nearest), Rest), SE.getMulExpr(number(Stride - Nearest * Bytes), Rest)};
}

bool Rows::isHuge(const SCEV *S) const {
  for (; isa<SCEVAddRecExpr>(S); S = S->operands().front())
    if (SE.getSignedRange(cast<SCEVAddRecExpr>(S)->getStepRecurrence(SE)).getMinSignedBits() > 24) return true;
  return SE.getSignedRange(S).getMinSignedBits() > 48;
}

const SCEV *Rows::lowBits(const SCEV *Row) const {
  return SE.getSignExtendExpr(SE.getTruncateExpr(Row, Type::getInt32Ty(SE.getContext())), Row->getType());
}

std::optional<Place> Rows::confined(Place At, int64_t Size) const {
  ConstantRange Range = SE.getSignedRange(At.Column);
  if (Range.getSignedMin().slt(-Total) || Range.getSignedMax().sgt(Total)) return std::nullopt;
  int64_t Carry = divideFloorSigned(Range.getSignedMin().getSExtValue(), Bytes);
  if (Range.getSignedMax().getSExtValue() + Size > (Carry + 1) * Bytes) return std::nullopt;
  return carried(At, number(Carry));
}

Place Rows::divided(Place At) const {
  int64_t Bias = (int64_t(1) << 62) / Bytes; // makes the unsigned division round a negative column down
  const SCEV *Biased = SE.getUDivExpr(SE.getAddExpr(At.Column, number(Bias * Bytes)), number(Bytes));
  return carried(At, SE.getAddExpr(Biased, number(-Bias)));
}

bool Rows::runsAcross(const SCEV *Column) const {
  auto *Walk = dyn_cast<SCEVAddRecExpr>(Column);
  if (!Walk) return false;
  auto *Step = dyn_cast<SCEVConstant>(Walk->getStepRecurrence(SE));
  int64_t Trips = SE.getSmallConstantTripCount(Walk->getLoop());
  if (Step && Trips && Step->getAPInt().abs().getLimitedValue(Bytes) * (Trips - 1) >= 2 * Bytes - 1) return true;
  return runsAcross(Walk->getStart());
}

Place Rows::carried(Place At, const SCEV *Carry) const {
  return {SE.getAddExpr(At.Row, Carry), SE.getAddExpr(At.Column, SE.getMulExpr(Carry, number(-Bytes)))};
}

} // namespace ccwrap
