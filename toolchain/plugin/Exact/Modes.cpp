#include "Exact/Modes.h"
#include "Compat.h"
#include "Exact/Strangers.h"
#include "Core/Loops.h"
#include "Reshape/LoopCopy.h"
#include "Target.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace ccwrap {

bool signals(const Instruction &I) {
  auto IsFloat = [](const Value *V) { return V->getType()->isFPOrFPVectorTy(); };
  if (auto *Call = dyn_cast<IntrinsicInst>(&I))
    return any_of(Call->args(), IsFloat) &&
           !is_contained({Intrinsic::fabs, Intrinsic::copysign, Intrinsic::arithmetic_fence, Intrinsic::masked_load,
                          Intrinsic::masked_store},
                         Call->getIntrinsicID());
  if (auto *Call = dyn_cast<CallInst>(&I)) // the code generator makes an instruction of `sqrt`
    return Call->getCalledFunction() && Call->getCalledFunction()->isDeclaration() && IsFloat(Call) &&
           any_of(Call->args(), IsFloat);
  return isa<BinaryOperator, FCmpInst, FPToSIInst, FPToUIInst, FPTruncInst>(I) && IsFloat(I.getOperand(0));
}

// The code generator moves work down to its uses, and may make a branch of a select for that.
static bool maySink(const Instruction &I, const Loop &Around, const DominatorTree &DT, unsigned Depth = 0) {
  constexpr unsigned LongestChain = 4;
  return all_of(I.uses(), [&](const Use &U) {
    auto *User = cast<Instruction>(U.getUser());
    auto *Phi = dyn_cast<PHINode>(User);
    if (!Around.contains(User)) return false;
    if (isa<SelectInst>(User) && U.getOperandNo()) return true;
    if (!DT.dominates(Phi ? Phi->getIncomingBlock(U) : User->getParent(), Around.getExitingBlock())) return true;
    auto IsBackEdge = [&](BasicBlock *From) { return DT.dominates(User->getParent(), From); };
    if (Phi && Phi->getNumIncomingValues() > 1) return none_of(Phi->blocks(), IsBackEdge);
    return !User->isTerminator() && !User->mayHaveSideEffects() && Depth < LongestChain &&
           maySink(*User, Around, DT, Depth + 1);
  });
}

bool isGuarded(const Instruction &I, const Loop &Around, const DominatorTree &DT) {
  BasicBlock *Last = Around.getExitingBlock();
  return !Last || !DT.dominates(I.getParent(), Last) || maySink(I, Around, DT);
}

static bool mayChangeMode(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  if (!Call || Call->onlyReadsMemory() || Call->hasFnAttr("ccwrap.math")) return false;
  return !isa<IntrinsicInst>(Call) || Call->getCalledFunction()->isTargetIntrinsic();
}

bool Mode::canRead(Function &F) {
  bool IsSoft = tripleOf(*F.getParent()).isAArch64() && !hasFeature(F, "fp-armv8");
  return Target::of(F).Modes && !IsSoft && !F.hasFnAttribute(Attribute::NoImplicitFloat);
}

bool Mode::mattersTo(const Site &S) {
  auto Compares = [](Instruction &I) { return isa<FCmpInst>(I) && !cast<FCmpInst>(I).isCommutative(); };
  if (followsStranger(S.L) && anyInstruction(S.L, Compares)) return true;
  for (BasicBlock *Block : S.L.blocks())
    for (Instruction &I : *Block)
      if (signals(I) && isGuarded(I, *S.LI.getLoopFor(Block), S.DT)) return canRead(S.F);
  return false;
}

// Where LLVM expects few trips, or a profile calls the loop cold, it leaves no scalar loop for what is left over.
static bool mayMaskItsEnd(const Site &S) {
  constexpr unsigned FewTrips = 16;
  unsigned Most = S.SE.getSmallConstantMaxTripCount(&S.L);
  return (Most && Most <= FewTrips) || getLoopEstimatedTripCount(&S.L).value_or(FewTrips + 1) <= FewTrips ||
         S.F.hasProfileData() || findOptionMDForLoop(&S.L, "llvm.loop.vectorize.predicate.enable");
}

static bool hasMaskBehind(BranchInst &Gate) {
  DominatorTree DT(*Gate.getFunction());
  SmallVector<BasicBlock *> Behind;
  DT.getDescendants(Gate.getSuccessor(0), Behind);
  auto IsMask = [](Value *V) { return V->getType()->isVectorTy() && V->getType()->isIntOrIntVectorTy(1); };
  return any_of(Behind, [&](BasicBlock *Block) {
    return any_of(*Block, [&](Instruction &I) { return any_of(I.operands(), IsMask); });
  });
}

static Value *readMode(IRBuilder<> &B, StringRef Code) {
  // The code generator gives the operand a slot on the stack. An `alloca` would also get a stack protector.
  SmallVector<Value *, 1> Slot(Code.contains("$1"), PoisonValue::get(B.getInt32Ty()));
  auto *Signature = FunctionType::get(B.getInt32Ty(), SmallVector<Type *, 1>(Slot.size(), B.getInt32Ty()), false);
  CallInst *Read = B.CreateCall(InlineAsm::get(Signature, Code, Slot.empty() ? "=r" : "=r,m", false), Slot);
  Read->setOnlyReadsMemory();
  Read->setDoesNotThrow();
  Read->addFnAttr(Attribute::WillReturn);
  return Read;
}

static bool isRead(Value *V) {
  auto *Call = dyn_cast<CallInst>(V);
  const ModeRegister *Register = Call && Call->isInlineAsm() ? Target::of(*Call->getFunction()).Modes : nullptr;
  return Register && cast<InlineAsm>(Call->getCalledOperand())->getAsmString() == Register->Reads;
}

static Value *testMode(IRBuilder<> &B, bool Wholly) {
  const ModeRegister &Own = *Target::of(*B.GetInsertBlock()->getParent()).Modes;
  unsigned Bits = Wholly ? Own.Traps | Own.Direction : Own.Traps;
  return B.CreateICmpEQ(B.CreateAnd(readMode(B, Own.Reads), Bits), B.getInt32(Own.ByDefault));
}

Value *Mode::isWhollyDefault(IRBuilder<> &B) { return testMode(B, true); }

void Mode::takeForDefault(Function &F) {
  if (any_of(instructions(F), mayChangeMode)) return;
  SmallVector<Instruction *> Reads;
  for (Instruction &I : instructions(F))
    if (isRead(&I)) Reads.push_back(&I);
  if (Reads.empty()) return;
  for (Instruction *Read : Reads)
    replaceAndRecursivelySimplify(Read, ConstantInt::get(Read->getType(), Target::of(F).Modes->ByDefault));
  removeUnreachableBlocks(F);
}

Value *Mode::isDefault(const Site &S, bool Wholly) {
  Loop *Outer = &S.L;
  while (Outer->getParentLoop() && Outer->getParentLoop()->getLoopPreheader() && keeps(*Outer->getParentLoop()))
    Outer = Outer->getParentLoop();
  IRBuilder<> B(Outer->getLoopPreheader()->getTerminator());
  return testMode(B, Wholly);
}

// Whether the traps are off if the condition has this value.
static bool impliesDefault(Value *Condition, bool Holds, unsigned Depth = 0) {
  using namespace PatternMatch;
  Value *X, *Y;
  if (Depth > 8) return false;
  if (match(Condition, m_Not(m_Value(X)))) return impliesDefault(X, !Holds, Depth + 1);
  if (match(Condition, m_Freeze(m_Value(X)))) return impliesDefault(X, Holds, Depth + 1);
  if (Holds ? match(Condition, m_LogicalAnd(m_Value(X), m_Value(Y)))
            : match(Condition, m_LogicalOr(m_Value(X), m_Value(Y))))
    return impliesDefault(X, Holds, Depth + 1) || impliesDefault(Y, Holds, Depth + 1);
  auto *Test = dyn_cast<ICmpInst>(Condition);
  if (!Test || Test->getPredicate() != (Holds ? CmpInst::ICMP_EQ : CmpInst::ICMP_NE)) return false;
  return match(Test->getOperand(0), m_And(m_Value(X), m_Value())) &&
         (isRead(X) || (match(X, m_Freeze(m_Value(Y))) && isRead(Y)));
}

SmallPtrSet<BasicBlock *, 16> Mode::defaultBlocks(Function &F, DominatorTree &DT) {
  SmallPtrSet<BasicBlock *, 16> Found;
  for (BasicBlock &Block : F)
    if (auto *Choice = dyn_cast<BranchInst>(Block.getTerminator()); Choice && Choice->isConditional())
      for (unsigned Way : {0, 1})
        if (BasicBlock *Next = Choice->getSuccessor(Way);
            impliesDefault(Choice->getCondition(), !Way) && DT.dominates(BasicBlockEdge(&Block, Next), Next)) {
          SmallVector<BasicBlock *> Behind;
          DT.getDescendants(Next, Behind);
          Found.insert(Behind.begin(), Behind.end());
        }
  return Found;
}

void Mode::guard(Function &F, FunctionAnalysisManager &FAM) {
  SmallVector<BasicBlock *> Headers;
  {
    auto &LI = FAM.getResult<LoopAnalysis>(F);
    for (Loop *L : LI.getLoopsInPreorder())
      if (L->isInnermost() && L->isSafeToClone() && keeps(*L) && !isVectorised(*L) && anyInstruction(*L, signals))
        Headers.push_back(L->getHeader());
  }
  for (BasicBlock *Header : Headers)
    if (Site S = canonicalise(Header, FAM); S.L.isLoopSimplifyForm())
      if (bool Matters = mattersTo(S); Matters || (canRead(F) && mayMaskItsEnd(S)))
        Guarded.push_back({addTwin(S), S.L.getLoopLatch(), Matters});
  if (!Headers.empty()) FAM.invalidate(F, PreservedAnalyses::none());
}

void Mode::release() {
  for (auto &[Gate, Latch, HasGuardedWork] : std::exchange(Guarded, {})) {
    if (!Gate) continue;
    MDNode *ID = Latch ? cast<BasicBlock>(Latch)->getTerminator()->getMetadata(LLVMContext::MD_loop) : nullptr;
    bool IsScalar = Latch && !hasProperty(ID, [](StringRef Name) { return Name == Vectorised; });
    if (HasGuardedWork ? IsScalar : !hasMaskBehind(*cast<BranchInst>(Gate)))
      cast<BranchInst>(Gate)->setCondition(ConstantInt::getTrue(Gate->getContext()));
  }
}

bool Mode::keeps(Loop &L) { return !anyInstruction(L, mayChangeMode); }

BranchInst *Mode::addTwin(const Site &S) {
  Value *Usual = isDefault(S, false);
  BasicBlock *Preheader = S.L.getLoopPreheader();
  ValueToValueMapTy Map;
  BasicBlock *Twin = copyLoop(S, Map).front();
  joinExits(S, Map);
  LLVMContext &Context = S.F.getContext();
  MDNode *Plain[] = {property(Context, Vectorised, 1), property(Context, "llvm.loop.unroll.disable")};
  cast<BasicBlock>(Map[S.L.getLoopLatch()])
      ->getTerminator()
      ->setMetadata(LLVMContext::MD_loop, makePostTransformationMetadata(Context, nullptr, {}, Plain));
  auto *Gate = BranchInst::Create(S.L.getHeader(), Twin, Usual);
  Gate->setMetadata(LLVMContext::MD_prof, MDBuilder(Context).createLikelyBranchWeights());
  ReplaceInstWithInst(Preheader->getTerminator(), Gate);
  return Gate;
}

} // namespace ccwrap
