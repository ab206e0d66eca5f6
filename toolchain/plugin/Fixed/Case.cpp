#include "Fixed/Case.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

namespace ccwrap {

static ConstantRange signedRange(unsigned Bits, int64_t Least, int64_t Most) {
  return ConstantRange::getNonEmpty(APInt(Bits, Least, true), APInt(Bits, Most, true) + 1);
}

Case Case::given(Value *V, const ConstantRange &Range) const {
  Case More = *this;
  More.Seen.clear();
  More.Facts.emplace_back(V, Range);
  // LLVM tests the narrow value in place of the wide one.
  if (auto *Wide = dyn_cast<SExtInst>(V)) {
    unsigned Bits = Wide->getSrcTy()->getIntegerBitWidth();
    ConstantRange All = ConstantRange::getFull(Bits).signExtend(Range.getBitWidth());
    return More.given(Wide->getOperand(0), Range.intersectWith(All, ConstantRange::Signed).truncate(Bits));
  }
  return More;
}

Case Case::given(Value *V, int64_t Least, int64_t Most) const {
  return given(V, signedRange(V->getType()->getIntegerBitWidth(), Least, Most));
}

Case Case::givenSign(Value *V, bool IsNegative) const {
  using namespace PatternMatch;
  unsigned Bits = V->getType()->getIntegerBitWidth();
  Case More = IsNegative ? given(V, minIntN(Bits), -1) : given(V, 0, maxIntN(Bits));
  // LLVM also takes a sign from further back.
  Value *Source;
  const APInt *Literal;
  bool IsHandedOn =
      match(V, m_And(m_Value(Source), m_Negative())) || (match(V, m_Shl(m_Value(Source), m_APInt(Literal))) &&
                                                         Literal->ule(Bits - Case().range(Source).getMinSignedBits()));
  return IsHandedOn ? More.givenSign(Source, IsNegative) : More;
}

bool Case::isPossible() {
  return none_of(Facts, [&](auto &Fact) { return range(Fact.first).isEmptySet(); });
}

Case::Known Case::known(Value *V, unsigned Depth) {
  if (auto *Literal = dyn_cast<ConstantInt>(V)) return {V, Literal->getValue()};
  if (auto Old = Seen.find(V); Old != Seen.end()) return Old->second;
  bool IsGiven = any_of(Facts, [&](auto &Fact) { return Fact.first == V; });
  Known Found = derived(V, IsGiven ? BehindFacts : Depth);
  for (auto &[Subject, Range] : Facts)
    if (Subject == V) Found = {V, Found.Range.intersectWith(Range, ConstantRange::Signed)};
  if (Depth || IsGiven) Seen.try_emplace(V, Found);
  return Found;
}

Case::Known Case::derived(Value *V, unsigned Depth) {
  unsigned Bits = V->getType()->getIntegerBitWidth();
  auto *I = dyn_cast<Instruction>(V);
  auto IsInteger = [](Value *Each) { return Each->getType()->isIntegerTy(); };
  if (!I || !Depth || !(isa<MinMaxIntrinsic>(I) || all_of(I->operands(), IsInteger)))
    return {V, ConstantRange::getFull(Bits)};
  auto Of = [&](unsigned Number) { return known(I->getOperand(Number), Depth - 1); };
  auto Decided = [](CmpInst::Predicate How, const ConstantRange &A, const ConstantRange &B) -> std::optional<bool> {
    if (A.icmp(How, B)) return true;
    if (A.icmp(CmpInst::getInversePredicate(How), B)) return false;
    return {};
  };
  if (auto *Test = dyn_cast<ICmpInst>(I)) {
    std::optional<bool> Holds = Decided(Test->getPredicate(), Of(0).Range, Of(1).Range);
    return {V, Holds ? ConstantRange(APInt(1, *Holds)) : ConstantRange::getFull(1)};
  }
  if (isa<SelectInst>(I)) {
    ConstantRange Condition = Of(0).Range;
    if (const APInt *Holds = Condition.getSingleElement()) return Of(Holds->isOne() ? 1 : 2);
    return {V, Of(1).Range.unionWith(Of(2).Range, ConstantRange::Signed)};
  }
  if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(I)) {
    Known A = Of(0), B = Of(1);
    if (A.Range.icmp(CmpInst::getNonStrictPredicate(Extreme->getPredicate()), B.Range)) return A;
    if (B.Range.icmp(CmpInst::getNonStrictPredicate(Extreme->getPredicate()), A.Range)) return B;
    return {V, ConstantRange::intrinsic(Extreme->getIntrinsicID(), {A.Range, B.Range})};
  }
  if (isa<TruncInst, SExtInst, ZExtInst>(I)) return {V, Of(0).Range.castOp(cast<CastInst>(I)->getOpcode(), Bits)};
  if (auto *Operation = dyn_cast<BinaryOperator>(I); Operation && !I->isIntDivRem()) {
    ConstantRange A = Of(0).Range, B = Of(1).Range;
    if (I->getOpcode() == Instruction::Mul && I->getOperand(0) == I->getOperand(1)) A = B = A.abs();
    if (I->isShift() && !B.getUnsignedMax().ult(Bits)) return {V, ConstantRange::getFull(Bits)};
    // A shift to the left is a product, of which the range is known better.
    if (const APInt *By = B.getSingleElement(); By && I->getOpcode() == Instruction::Shl)
      return {V, A.multiply(APInt::getOneBitSet(Bits, By->getZExtValue()))};
    return {V, A.binaryOp(Operation->getOpcode(), B)};
  }
  return {V, ConstantRange::getFull(Bits)};
}

} // namespace ccwrap
