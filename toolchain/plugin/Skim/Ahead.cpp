#include "Skim/Ahead.h"
#include "Analysis/Effects.h"
#include "Exact/Modes.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

namespace ccwrap {

Ahead::Ahead(const Site &S, bool IsPastEnd) : S(S), IsPastEnd(IsPastEnd) {
  if (IsPastEnd)
    for (PHINode &Phi : S.L.getHeader()->phis()) Later[&Phi] = Phi.getIncomingValueForBlock(S.L.getLoopLatch());
}

bool Ahead::admitWalk(Value *Key, const SCEV *Place) {
  auto *Rec = dyn_cast<SCEVAddRecExpr>(Place);
  if (!Rec || Rec->getLoop() != &S.L || !Rec->isAffine()) return false;
  Walk Found{Rec->getStart(), Rec->getStepRecurrence(S.SE)};
  if (!S.expander().isSafeToExpand(Found.From) || !S.expander().isSafeToExpand(Found.By)) return false;
  Walks.insert({Key, Found});
  return true;
}

bool Ahead::admitCounter(Value *V) {
  return !isa<LoadInst>(V) && S.SE.isSCEVable(V->getType()) && admitWalk(V, S.SE.getSCEV(V));
}

bool Ahead::admitLoad(LoadInst &Load) {
  if (!Load.isSimple() || Load.getPointerAddressSpace() || Load.getType()->isIntegerTy(1)) return false;
  if (S.L.isLoopInvariant(Load.getPointerOperand())) return true;
  if (!admitWalk(&Load, S.SE.getSCEV(Load.getPointerOperand()))) return false;
  auto *Step = dyn_cast<SCEVConstant>(Walks[&Load].By);
  return Step && Step->getAPInt().abs() == accessSize(&Load);
}

LoadInst *Ahead::delayed(Value *V) const {
  auto *Load = dyn_cast_or_null<LoadInst>(Later.lookup(V));
  return Load && S.L.contains(Load) && !S.L.isLoopInvariant(Load->getPointerOperand()) ? Load : nullptr;
}

bool Ahead::admit(Value *V) {
  Type *T = V->getType();
  bool IsReal = T->isFloatTy() || T->isDoubleTy();
  bool IsWhole =
      T->isPointerTy() || (T->isIntegerTy() && is_contained({1u, 8u, 16u, 32u, 64u}, T->getIntegerBitWidth()));
  if (IsReal ? IsPastEnd : !IsWhole) return false; // what lies past the end could raise an exception
  if (S.L.isLoopInvariant(V) || Admitted.contains(V)) return true;
  auto *I = cast<Instruction>(V);
  if (Admitted.size() >= MostValues) return false;
  if (signals(*I) && !isa<FCmpInst>(I) && isGuarded(*I, S.L, S.DT)) return false; // it could trap
  auto AdmitAll = [&](auto Operands) { return all_of(Operands, [&](Value *Each) { return admit(Each); }); };
  bool IsFit = false;
  if (auto *Load = dyn_cast<LoadInst>(I))
    IsFit = admitLoad(*Load);
  else if (isa<PHINode>(I))
    IsFit = delayed(I) ? admit(delayed(I)) : T->isIntegerTy() && admitCounter(I);
  else if (auto *Call = dyn_cast<IntrinsicInst>(I))
    IsFit =
        (isa<MinMaxIntrinsic>(Call) ||
         is_contained({Intrinsic::abs, Intrinsic::fabs, Intrinsic::fma, Intrinsic::sqrt}, Call->getIntrinsicID())) &&
        AdmitAll(Call->args());
  else if (!I->isIntDivRem() && I->getOpcode() != Instruction::FRem && !isa<FPToSIInst, FPToUIInst>(I))
    IsFit = isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, FreezeInst>(I) && AdmitAll(I->operands());
  return IsFit && Admitted.insert(I).second;
}

unsigned Ahead::widestElement() const {
  int64_t Widest = 0;
  for (auto &[Key, Own] : Walks)
    if (auto *Load = dyn_cast<LoadInst>(Key)) Widest = std::max(Widest, accessSize(Load));
  return Widest;
}

void Ahead::prepare() {
  IRBuilder<> B(S.L.getLoopPreheader()->getTerminator());
  SCEVExpander Expander = S.expander();
  for (auto &[Key, Own] : Walks) {
    Own.Start = Expander.expandCodeFor(Own.From, Own.From->getType(), B.GetInsertPoint());
    Own.Step = Expander.expandCodeFor(Own.By, Own.By->getType(), B.GetInsertPoint());
  }
}

Value *Ahead::counterAt(IRBuilder<> &B, Value *Counter, Value *Trip) {
  const Walk &Own = Walks.find(Counter)->second;
  Value *Way = B.CreateMul(B.CreateSExtOrTrunc(Trip, Own.Step->getType()), Own.Step);
  return Own.Start->getType()->isPointerTy() ? B.CreatePtrAdd(Own.Start, Way) : B.CreateAdd(Own.Start, Way);
}

Value *Ahead::elementAt(IRBuilder<> &B, LoadInst *Load, Value *Trip) {
  return B.CreateAlignedLoad(Load->getType(), counterAt(B, Load, Trip), Align(1));
}

Value *Ahead::load(IRBuilder<> &B, LoadInst *Load, Value *Trip) {
  bool IsBackward = strideOf(Load) < 0;
  Value *Address = counterAt(B, Load, IsBackward ? B.CreateAdd(Trip, B.getInt64(Lanes - 1)) : Trip);
  if (IsPastEnd) { // LLVM takes a read past an object's end for no read of it, so it must not see the object
    auto *Signature = FunctionType::get(Address->getType(), {Address->getType()}, false);
    CallInst *Hidden = B.CreateCall(InlineAsm::get(Signature, "", "=r,0", false), Address);
    Hidden->setDoesNotAccessMemory(), Hidden->setDoesNotThrow(), Hidden->addFnAttr(Attribute::WillReturn);
    Address = Hidden;
  }
  Value *Read = B.CreateAlignedLoad(FixedVectorType::get(Load->getType(), Lanes), Address, Align(1));
  return IsBackward ? B.CreateVectorReverse(Read) : Read;
}

Value *Ahead::lanesOf(IRBuilder<> &B, Value *V) {
  if (Value *Known = Made.lookup(V)) return Known;
  Value *New = compute(B, V);
  return Made[V] = New;
}

// Nothing gets a flag such as `nsw`, which holds only for the trips that are made.
Value *Ahead::compute(IRBuilder<> &B, Value *V) {
  auto Splat = [&](Value *Each) { return B.CreateVectorSplat(Lanes, Each); };
  if (S.L.isLoopInvariant(V)) return Splat(V);
  auto *I = cast<Instruction>(V);
  auto *T = FixedVectorType::get(V->getType(), Lanes);
  if (auto *Load = dyn_cast<LoadInst>(I))
    return Walks.count(Load) ? load(B, Load, First) : Splat(B.Insert(Load->clone()));
  if (LoadInst *Load = delayed(I)) return load(B, Load, B.CreateSub(First, B.getInt64(1)));
  if (isa<PHINode>(I))
    return B.CreateAdd(Splat(counterAt(B, I, First)), B.CreateMul(B.CreateStepVector(T), Splat(Walks[I].Step)));
  if (auto *Call = dyn_cast<IntrinsicInst>(I)) {
    SmallVector<Value *> Arguments;
    for (Value *Each : Call->args()) Arguments.push_back(lanesOf(B, Each));
    if (Call->getIntrinsicID() == Intrinsic::abs) Arguments.back() = B.getFalse();
    return B.CreateIntrinsic(Call->getIntrinsicID(), {T}, Arguments);
  }
  Instruction *Wide = I->clone();
  Wide->mutateType(T), Wide->dropPoisonGeneratingFlags(), Wide->dropUnknownNonDebugMetadata();
  for (Use &Operand : Wide->operands()) Operand.set(lanesOf(B, Operand));
  return B.Insert(Wide);
}

Value *Ahead::staysInPages(IRBuilder<> &B) {
  constexpr int64_t Page = 4096;
  Value *Stays = B.getTrue();
  for (auto &[Key, Own] : Walks) {
    if (!isa<LoadInst>(Key)) continue;
    int64_t Stride = strideOf(Key);
    Value *Lowest = counterAt(B, Key, B.CreateAdd(First, B.getInt64(Stride < 0 ? int64_t(Lanes) - 1 : -1)));
    Value *Within = B.CreateAnd(B.CreatePtrToInt(Lowest, B.getInt64Ty()), Page - 1);
    Stays = B.CreateAnd(B.CreateICmpULE(Within, B.getInt64(Page - (Lanes + 1) * std::abs(Stride))), Stays);
  }
  return Stays;
}

} // namespace ccwrap
