#include "Fixed/Saturation.h"
#include "Fixed/Case.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

namespace ccwrap {

bool fitsHalf(Value *V) { return V->getType()->isIntegerTy(32) && Case().range(V).getMinSignedBits() <= 16; }

namespace {

// That `Plain` saturates at these limits.
struct SaturationGuess {
  Saturation::Kind What;
  SmallVector<Value *, 2> Operands;
  Value *Plain;
  int64_t Least = INT32_MIN, Most = INT32_MAX;
  SmallVector<Case, 1> High = {}, Low = {}, Fitting = {}; // together, they are all that can happen

  // The result fits when `V` is from `First` to `Last`, and rises with it.
  SaturationGuess &splitAt(Value *V, int64_t First, int64_t Last) {
    unsigned Bits = V->getType()->getIntegerBitWidth();
    if (Last < maxIntN(Bits)) High.push_back(Case().given(V, Last + 1, maxIntN(Bits)));
    if (First > minIntN(Bits)) Low.push_back(Case().given(V, minIntN(Bits), First - 1));
    if (First < 0) Fitting.push_back(Case().given(V, First, std::min<int64_t>(Last, -1)));
    if (Last >= 0) Fitting.push_back(Case().given(V, std::max<int64_t>(First, 0), Last));
    return *this;
  }

  SaturationGuess &splitBySigns() {
    for (unsigned Signs = 0; Signs < 8; ++Signs) {
      bool A = Signs & 1, B = Signs & 2, Result = Signs & 4;
      bool Overflows = A != Result && (A == B) == (What == Saturation::Sum);
      (!Overflows ? Fitting
       : A        ? Low
                  : High)
          .push_back(Case().givenSign(Operands[0], A).givenSign(Operands[1], B).givenSign(Plain, Result));
    }
    return *this;
  }
};

class SaturationSearch {
public:
  explicit SaturationSearch(Instruction &Choice) : Choice(Choice) {}

  std::optional<Saturation> run() {
    gather(&Choice, Deepest);
    if (!Limits.empty())
      for (Value *Each : Candidates)
        if (tryOperation(Each) || tryClamps(Each)) break;
    return Found;
  }

private:
  static constexpr unsigned Deepest = 6;
  Instruction &Choice;
  SmallSetVector<Value *, 8> Candidates;
  SmallVector<int64_t> Limits;
  std::optional<Saturation> Found;

  static bool isStep(Value *V) {
    if (auto *Cast = dyn_cast<CastInst>(V)) return isa<TruncInst, SExtInst, ZExtInst>(Cast);
    auto *Operation = dyn_cast<BinaryOperator>(V);
    return Operation && !Operation->isIntDivRem() && isa<ConstantInt>(Operation->getOperand(1));
  }

  // What the choice may come to, and the constants among that which are large enough for a limit.
  void gather(Value *V, unsigned Depth) {
    using namespace PatternMatch;
    const APInt *Limit;
    if (match(V, m_APInt(Limit)) || match(V, m_Xor(m_Value(), m_APInt(Limit)))) {
      if (Limit->getBitWidth() <= 64 && (Limit->abs().uge(INT8_MAX) || Limit->getBitWidth() == 8))
        Limits.push_back(Limit->getSExtValue());
    } else if (isa<SelectInst, MinMaxIntrinsic>(V) && Depth) {
      if (V != &Choice) Candidates.insert(V);
      for (unsigned Arm : {0, 1}) gather(cast<User>(V)->getOperand(Arm + isa<SelectInst>(V)), Depth - 1);
    } else if (Candidates.insert(V) && isStep(V) && Depth) {
      gather(cast<User>(V)->getOperand(0), Depth - 1);
    }
  }

  bool tryOperation(Value *V) {
    using namespace PatternMatch;
    Value *A, *B;
    const APInt *Literal;
    if (!V->getType()->isIntegerTy(32)) return false;
    if (match(V, m_Add(m_Mul(m_Value(A), m_Value(B)), m_SpecificInt(1 << 14))) && fitsHalf(A) && fitsHalf(B)) {
      SaturationGuess Guess{Saturation::RoundedProduct, {A, B}, V, INT32_MIN / 2, INT32_MAX / 2};
      Case Lowest = Case().given(A, INT16_MIN, INT16_MIN);
      Guess.High = {Lowest.given(B, INT16_MIN, INT16_MIN)};
      Guess.Fitting = {Lowest.given(B, INT16_MIN + 1, INT16_MAX), Case().given(A, INT16_MIN + 1, INT16_MAX)};
      if (proves(Guess)) return true;
    }
    if (match(V, m_Add(m_Value(A), m_APInt(Literal)))) {
      int64_t Added = Literal->getSExtValue();
      return proves(SaturationGuess{Saturation::Sum, {A, cast<User>(V)->getOperand(1)}, V}.splitAt(
          A, INT32_MIN - std::min<int64_t>(Added, 0), INT32_MAX - std::max<int64_t>(Added, 0)));
    }
    if (match(V, m_Add(m_Value(A), m_Value(B))))
      return proves(SaturationGuess{Saturation::Sum, {A, B}, V}.splitBySigns());
    if (match(V, m_Sub(m_Value(A), m_Value(B))))
      return proves(SaturationGuess{Saturation::Difference, {A, B}, V}.splitBySigns());
    if (!match(V, m_Shl(m_Value(A), m_Value(B)))) return false;
    SaturationGuess Guess{Saturation::Shift, {A, B}, V};
    if (match(B, m_APInt(Literal)))
      return Literal->ult(32) &&
             proves(Guess.splitAt(A, INT32_MIN >> Literal->getZExtValue(), INT32_MAX >> Literal->getZExtValue()));
    // By an amount that varies, the test is whether a shift back restores it.
    for (User *Back : V->users())
      if (match(Back, m_AShr(m_Specific(V), m_Specific(B))))
        for (User *Each : Back->users())
          if (auto *Test = dyn_cast<ICmpInst>(Each); Test && Test->isEquality() && is_contained(Test->operands(), A)) {
            APInt Restores(1, Test->getPredicate() == CmpInst::ICMP_EQ);
            Guess.High = {Case().given(Test, ~Restores).givenSign(A, false)};
            Guess.Low = {Case().given(Test, ~Restores).givenSign(A, true)};
            Guess.Fitting = {Case().given(Test, Restores)};
            return proves(Guess);
          }
    return false;
  }

  bool tryClamps(Value *V) {
    static constexpr struct {
      Saturation::Kind What;
      unsigned From;
      int64_t Least, Most;
    } Clamps[] = {{Saturation::ToWord, 64, INT32_MIN, INT32_MAX},
                  {Saturation::ToHalf, 32, INT16_MIN, INT16_MAX},
                  {Saturation::ToUnsignedHalf, 32, 0, UINT16_MAX},
                  {Saturation::ToByte, 32, INT8_MIN, INT8_MAX},
                  {Saturation::ToUnsignedByte, 32, 0, UINT8_MAX}};
    if (isa<MinMaxIntrinsic>(Choice) && is_contained(Choice.operands(), V)) return false; // one instruction already
    return any_of(Clamps, [&](auto &Each) {
      return V->getType()->isIntegerTy(Each.From) &&
             (is_contained(Limits, Each.Most) || (Each.Least && is_contained(Limits, Each.Least))) &&
             proves(SaturationGuess{Each.What, {V}, V, Each.Least, Each.Most}.splitAt(V, Each.Least, Each.Most));
    });
  }

  // The steps from `Plain` to the choice, if that is all that is left of it in this case.
  std::optional<SmallVector<Instruction *>> stepsIn(Case &Own, Value *Plain) {
    SmallVector<Instruction *> Steps;
    for (Value *V = Own.chosen(&Choice); V != Own.chosen(Plain); V = Own.chosen(cast<User>(V)->getOperand(0))) {
      if (!isStep(V) || Steps.size() == Deepest) return {};
      Steps.insert(Steps.begin(), cast<Instruction>(V));
    }
    return Steps;
  }

  static ConstantRange after(ArrayRef<Instruction *> Steps, ConstantRange Range) {
    for (Instruction *Step : Steps)
      Range = isa<CastInst>(Step)
                  ? Range.castOp(cast<CastInst>(Step)->getOpcode(), Step->getType()->getIntegerBitWidth())
                  : Range.binaryOp(cast<BinaryOperator>(Step)->getOpcode(),
                                   cast<ConstantInt>(Step->getOperand(1))->getValue());
    return Range;
  }

  bool proves(SaturationGuess Guess) {
    SmallVector<std::pair<int64_t, ConstantRange>> Ends; // a limit, and the choice's value there
    for (auto [Limit, Cases] : {std::pair(Guess.Most, &Guess.High), std::pair(Guess.Least, &Guess.Low)})
      for (Case &Own : *Cases)
        if (Own.isPossible() && !Ends.emplace_back(Limit, Own.range(&Choice)).second.isSingleElement()) return false;
    if (Ends.empty()) return false;
    std::optional<SmallVector<Instruction *>> Steps;
    for (Case &Own : Guess.Fitting) {
      if (!Own.isPossible()) continue;
      auto Here = stepsIn(Own, Guess.Plain);
      if (!Here || (Steps && Steps != Here)) return false;
      Steps = Here;
    }
    Type *Result = Guess.Plain->getType();
    auto Agrees = [&](auto &End) {
      return after(*Steps, APInt(Result->getIntegerBitWidth(), End.first, true)) == End.second;
    };
    if (!Steps || !all_of(Ends, Agrees)) return false;
    Found = {Guess.What, {Guess.Operands.begin(), Guess.Operands.end()}, Result, *Steps};
    return true;
  }
};

} // namespace

std::optional<Saturation> saturationOf(Instruction &Choice) {
  if (!isa<SelectInst, MinMaxIntrinsic>(Choice) || !Choice.getType()->isIntegerTy() || Choice.getType()->isIntegerTy(1))
    return {};
  return SaturationSearch(Choice).run();
}

} // namespace ccwrap
