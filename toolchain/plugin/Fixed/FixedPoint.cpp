#include "Fixed/FixedPoint.h"
#include "Compat.h"
#include "Fixed/Saturation.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsHexagon.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

namespace ccwrap {

namespace {

struct FixedPointRecipe {
  struct Change {
    enum Form {
      Choice,         // `Proven` says what
      Intrinsic,      // LLVM's own saturating sum or difference
      RoundedProduct, // 2 * a * b + 0x8000, of halves
      RoundedShift,   // (2 * a + 0x8000) >> 16
      WideProduct,    // of words, one of which was widened in another block, where the code generator does not look
    } How;
    Instruction *Old;
    SmallVector<WeakTrackingVH, 2> Operands = {};
    std::optional<Saturation> Proven = {};
  };
  SmallVector<Change> Changes; // each after those that it uses

  void emit() {
    SmallVector<WeakTrackingVH> Dead;
    for (Change &Each : Changes) {
      IRBuilder<> B(Each.Old);
      Value *New = made(B, Each), *Wide;
      if (match(New, PatternMatch::m_Trunc(PatternMatch::m_Value(Wide))) && New->getType()->isIntegerTy(16) &&
          is_contained(Halves, Wide))
        for (User *Widened : Each.Old->users())
          if (isa<SExtInst>(Widened) && Widened->getType() == Wide->getType()) Widened->replaceAllUsesWith(Wide);
      Each.Old->replaceAllUsesWith(New);
      Dead.emplace_back(Each.Old);
    }
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(Dead);
  }

private:
  SmallVector<Value *> Halves; // the new words that hold a signed half, which LLVM cannot know

  static Value *call(IRBuilder<> &B, Intrinsic::ID Which, ArrayRef<Value *> Operands) {
    return B.CreateIntrinsic(B.getInt32Ty(), Which, Operands);
  }

  // A word that holds the lowest 16 bits of `V`, and whether in its upper half.
  static std::pair<Value *, bool> holder(IRBuilder<> &B, Value *V) {
    using namespace PatternMatch;
    Value *Inner;
    while (match(V, m_CombineOr(m_ZExtOrSExt(m_Value(Inner)), m_Trunc(m_Value(Inner)))) &&
           (Inner->getType()->isIntegerTy(16) || Inner->getType()->isIntegerTy(32)))
      V = Inner;
    const APInt *By;
    uint64_t Shifted = 0;
    for (Inner = V; V->getType()->isIntegerTy(32) && match(Inner, m_Shr(m_Value(), m_APInt(By)));) {
      Inner = cast<User>(Inner)->getOperand(0);
      if ((Shifted += By->getZExtValue()) == 16) return {Inner, true};
    }
    return {B.CreateSExt(V, B.getInt32Ty()), false};
  }

  static Value *lowerHalf(IRBuilder<> &B, std::pair<Value *, bool> Held) {
    return Held.second ? B.CreateLShr(Held.first, 16) : Held.first;
  }

  // `Forms` are by the halves that they read: lower and lower, lower and upper, upper and lower, upper and upper.
  static Value *product(IRBuilder<> &B, std::array<Intrinsic::ID, 4> Forms, Value *X, Value *Y) {
    auto [First, IsFirstUpper] = holder(B, X);
    auto [Second, IsSecondUpper] = holder(B, Y);
    return call(B, Forms[2 * IsFirstUpper + IsSecondUpper], {First, Second});
  }

  Value *ofHalves(IRBuilder<> &B, bool Subtracts, Value *X, Value *Y) {
    using namespace Intrinsic;
    auto First = holder(B, X), Second = holder(B, Y);
    if (!Subtracts && First.second) std::swap(First, Second);
    ID Which = Subtracts ? (Second.second ? hexagon_A2_subh_l16_sat_hl : hexagon_A2_subh_l16_sat_ll)
                         : (Second.second ? hexagon_A2_addh_l16_sat_hl : hexagon_A2_addh_l16_sat_ll);
    return Halves.emplace_back(call(B, Which, {lowerHalf(B, First), Second.first}));
  }

  bool isHalf(Value *V) { return is_contained(Halves, V) || fitsHalf(V); }

  Value *saturated(IRBuilder<> &B, const Saturation &Proven) {
    using namespace Intrinsic;
    using namespace PatternMatch;
    Value *X = Proven.Operands.front(), *Y = Proven.Operands.back(), *P, *Q;
    switch (Proven.What) {
    case Saturation::Sum:
      return call(B, hexagon_A2_addsat, {X, Y});
    case Saturation::Difference:
      return call(B, hexagon_A2_subsat, {X, Y});
    case Saturation::Shift:
      if (match(Y, m_One()) && match(X, m_Mul(m_Value(P), m_Value(Q))) && isHalf(P) && isHalf(Q))
        return product(
            B, {hexagon_M2_mpy_sat_ll_s1, hexagon_M2_mpy_sat_lh_s1, hexagon_M2_mpy_sat_hl_s1, hexagon_M2_mpy_sat_hh_s1},
            P, Q);
      return call(B, isa<ConstantInt>(Y) ? hexagon_S2_asl_i_r_sat : hexagon_S2_asl_r_r_sat, {X, Y});
    case Saturation::RoundedProduct:
      return B.CreateAShr(product(B,
                                  {hexagon_M2_mpy_sat_rnd_ll_s1, hexagon_M2_mpy_sat_rnd_lh_s1,
                                   hexagon_M2_mpy_sat_rnd_hl_s1, hexagon_M2_mpy_sat_rnd_hh_s1},
                                  X, Y),
                          1);
    case Saturation::ToWord:
      return B.CreateSExt(call(B, hexagon_A2_sat, X), Proven.Result);
    case Saturation::ToHalf:
      if ((match(X, m_Add(m_Value(P), m_Value(Q))) || match(X, m_Sub(m_Value(P), m_Value(Q)))) && isHalf(P) &&
          isHalf(Q))
        return ofHalves(B, isa<SubOperator>(X), P, Q);
      return Halves.emplace_back(call(B, hexagon_A2_sath, X));
    case Saturation::ToUnsignedHalf:
      return call(B, hexagon_A2_satuh, X);
    case Saturation::ToByte:
      return call(B, hexagon_A2_satb, X);
    case Saturation::ToUnsignedByte:
      return call(B, hexagon_A2_satub, X);
    }
    llvm_unreachable("there is no other kind");
  }

  Value *made(IRBuilder<> &B, Change &Own) {
    using namespace Intrinsic;
    Type *Result = Own.Old->getType();
    switch (Own.How) {
    case Change::Choice: {
      Value *New = saturated(B, *Own.Proven);
      for (Instruction *Step : Own.Proven->After)
        New = isa<CastInst>(Step) ? B.CreateCast(cast<CastInst>(Step)->getOpcode(), New, Step->getType())
                                  : B.CreateBinOp(cast<BinaryOperator>(Step)->getOpcode(), New, Step->getOperand(1));
      return New;
    }
    case Change::Intrinsic: {
      bool Subtracts = cast<IntrinsicInst>(Own.Old)->getIntrinsicID() == ssub_sat;
      Value *X = Own.Old->getOperand(0), *Y = Own.Old->getOperand(1);
      if (Result->isIntegerTy(16)) return B.CreateTrunc(ofHalves(B, Subtracts, X, Y), Result);
      return call(B, Subtracts ? hexagon_A2_subsat : hexagon_A2_addsat, {X, Y});
    }
    case Change::RoundedProduct:
      return product(
          B, {hexagon_M2_mpy_rnd_ll_s1, hexagon_M2_mpy_rnd_lh_s1, hexagon_M2_mpy_rnd_hl_s1, hexagon_M2_mpy_rnd_hh_s1},
          Own.Operands[0], Own.Operands[1]);
    case Change::RoundedShift: {
      Value *Rounded = call(B, hexagon_S2_asr_i_r_rnd, {Own.Operands[0], B.getInt32(14)});
      return B.CreateIntCast(B.CreateTrunc(Rounded, B.getInt16Ty()), Result, Own.Old->getOpcode() == Instruction::AShr);
    }
    case Change::WideProduct:
      return B.CreateIntrinsic(Result, hexagon_M2_dpmpyss_s0, {Own.Operands[0], Own.Operands[1]});
    }
    llvm_unreachable("there is no other form");
  }
};

} // namespace

static bool isRoundedProduct(Value *V, Value *&X, Value *&Y) {
  using namespace PatternMatch;
  auto Doubled =
      m_CombineOr(m_c_Mul(m_Shl(m_Value(X), m_One()), m_Value(Y)), m_Shl(m_Mul(m_Value(X), m_Value(Y)), m_One()));
  return match(V, m_Add(Doubled, m_SpecificInt(1 << 15))) && fitsHalf(X) && fitsHalf(Y);
}

static std::optional<FixedPointRecipe::Change> fixedPointChange(Instruction &I) {
  using namespace PatternMatch;
  using Change = FixedPointRecipe::Change;
  Value *X, *Y;
  if (auto Proven = saturationOf(I)) return Change{Change::Choice, &I, {}, std::move(Proven)};
  if ((I.getType()->isIntegerTy(16) || I.getType()->isIntegerTy(32)) &&
      match(&I, m_CombineOr(m_Intrinsic<Intrinsic::sadd_sat>(), m_Intrinsic<Intrinsic::ssub_sat>())))
    return Change{Change::Intrinsic, &I};
  if (isRoundedProduct(&I, X, Y)) return Change{Change::RoundedProduct, &I, {X, Y}};
  if (I.getType()->isIntegerTy(32) && I.isShift() && !isRoundedProduct(I.getOperand(0), X, Y) &&
      match(&I, m_Shr(m_OneUse(m_Add(m_Shl(m_Value(X), m_One()), m_SpecificInt(1 << 15))), m_SpecificInt(16))))
    return Change{Change::RoundedShift, &I, {X}};
  auto IsElsewhere = [&](Value *Wide) { return cast<Instruction>(Wide)->getParent() != I.getParent(); };
  if (I.getType()->isIntegerTy(64) && match(&I, m_Mul(m_SExt(m_Value(X)), m_SExt(m_Value(Y)))) &&
      X->getType()->isIntegerTy(32) && Y->getType()->isIntegerTy(32) && any_of(I.operands(), IsElsewhere))
    return Change{Change::WideProduct, &I, {X, Y}};
  return {};
}

static bool namesStatusRegister(Function &F) {
  return any_of(instructions(F), [](Instruction &I) {
    auto *Call = dyn_cast<CallBase>(&I);
    auto *Assembly = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
    return Assembly && StringRef(Assembly->getAsmString()).contains_insensitive("usr");
  });
}

Verdict analyseFixedPoint(const Task &T) {
  if (tripleOf(*T.F.getParent()).getArch() != Triple::hexagon) return "the target is not Hexagon";
  if (T.F.getFnAttribute("target-features").getValueAsString().contains("+hvx") && T.MayVectorise)
    return "scalar instructions would keep its loops from HVX";
  if (any_of(*T.F.getParent(), namesStatusRegister))
    return "assembly in this file names USR, whose overflow bit the saturating instructions set";
  FixedPointRecipe Found;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&T.F))
    for (Instruction &I : *Block)
      if (auto Own = fixedPointChange(I)) Found.Changes.push_back(std::move(*Own));
  if (Found.Changes.empty()) return "nothing in it saturates or rounds as an instruction does";
  return Found;
}

} // namespace ccwrap
