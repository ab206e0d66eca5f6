#include "Conditions/Conditions.h"
#include "Core/Plan.h"
#include "Exact/Modes.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

namespace ccwrap {

// Replaces `I` by `Usual`, or if `Condition` holds by what `Otherwise` makes in a block of its own.
static void branchFor(Instruction &I, Value *Condition, bool Rare, Value *Usual,
                      function_ref<Value *(IRBuilder<> &)> Otherwise) {
  BasicBlock *Head = I.getParent();
  MDNode *Weights = Rare ? MDBuilder(I.getContext()).createBranchWeights(1, 30) : nullptr;
  IRBuilder<> B(SplitBlockAndInsertIfThen(Condition, I.getIterator(), false, Weights));
  Value *Other = Otherwise(B);
  PHINode *Phi = PHINode::Create(I.getType(), 2, "", I.getParent()->begin());
  Phi->addIncoming(Usual, Head);
  Phi->addIncoming(Other, B.GetInsertBlock());
  I.replaceAllUsesWith(Phi);
  I.eraseFromParent();
}

// What a branch tests is frozen, since a select may be given poison and a branch may not.
static void toBranch(Instruction &I) {
  IRBuilder<> B(&I);
  if (auto *Select = dyn_cast<SelectInst>(&I)) {
    Value *Chosen = Select->getTrueValue();
    return branchFor(I, B.CreateFreeze(Select->getCondition()), false, Select->getFalseValue(),
                     [&](IRBuilder<> &) { return Chosen; });
  }
  auto Frozen = [&](Value *V) { return isa<ConstantInt>(V) ? V : B.CreateFreeze(V); };
  Value *X = Frozen(I.getOperand(0)), *Y = Frozen(I.getOperand(1));
  if (auto *Bound = dyn_cast<MinMaxIntrinsic>(&I))
    return branchFor(I, B.CreateICmp(Bound->getPredicate(), Y, X), isa<Constant>(Y), X,
                     [&](IRBuilder<> &) { return Y; });
  bool Adds = cast<IntrinsicInst>(I).getIntrinsicID() == Intrinsic::sadd_sat;
  Value *Pair = B.CreateBinaryIntrinsic(Adds ? Intrinsic::sadd_with_overflow : Intrinsic::ssub_with_overflow, X, Y);
  Value *Wrapped = B.CreateExtractValue(Pair, 0);
  unsigned Bits = I.getType()->getIntegerBitWidth();
  branchFor(I, B.CreateExtractValue(Pair, 1), true, Wrapped, [&](IRBuilder<> &At) {
    return At.CreateXor(At.CreateAShr(Wrapped, Bits - 1), At.getInt(APInt::getSignedMinValue(Bits)));
  });
}

namespace {

struct BranchRecipe {
  SmallVector<Instruction *> Choices;

  void emit() {
    for (Instruction *I : Choices) toBranch(*I);
  }
};

} // namespace

static BranchRecipe findChoices(Function &F) {
  SmallVector<Instruction *> Choices;
  for (Instruction &I : instructions(F)) {
    auto *Saturating = dyn_cast<SaturatingInst>(&I);
    bool Scalar = I.getType()->isIntOrPtrTy() && !I.getType()->isIntegerTy(1);
    if (Scalar && (isa<SelectInst, MinMaxIntrinsic>(I) || (Saturating && Saturating->isSigned())))
      Choices.push_back(&I);
  }
  return {Choices};
}

// A condition that guards floating-point arithmetic stays as it is, since it may keep that from trapping.
static void preferSelects(Function &F, const TargetTransformInfo &TTI) {
  auto Guards = [](BasicBlock *Block) {
    return any_of(successors(Block),
                  [](BasicBlock *Arm) { return Arm->getSinglePredecessor() && any_of(*Arm, signals); });
  };
  auto FollowsGuard = [&](BasicBlock *Block) {
    return any_of(predecessors(Block), [&](BasicBlock *From) {
      return Guards(From) || (From->getSinglePredecessor() && Guards(From->getSinglePredecessor()));
    });
  };
  auto IsGuarded = [](Value *Arm) {
    return isa<Instruction>(Arm) && Arm->hasOneUse() && signals(*cast<Instruction>(Arm));
  };
  auto Mark = [&] {
    for (Instruction &I : instructions(F))
      if (isa<SelectInst>(I) ? none_of(drop_begin(I.operands()), IsGuarded)
                             : isa<BranchInst>(I) && I.getNumSuccessors() == 2 && !Guards(I.getParent()))
        I.setMetadata(LLVMContext::MD_unpredictable, MDNode::get(F.getContext(), {}));
  };
  Mark();
  SmallVector<WeakVH> Blocks;
  for (BasicBlock &Block : F) Blocks.emplace_back(&Block);
  removeUnreachableBlocks(F);
  auto Options = SimplifyCFGOptions().speculateUnpredictables(true);
  for (WeakVH &Block : Blocks)
    if (auto *Own = cast_or_null<BasicBlock>(Block); Own && !Guards(Own) && !FollowsGuard(Own))
      if (simplifyCFG(Own, TTI, nullptr, Options)) removeUnreachableBlocks(F);
  Mark();
}

namespace {

struct SelectRecipe {
  Function &F;
  const TargetTransformInfo &TTI;
  void emit() { preferSelects(F, TTI); }
};

} // namespace

Verdict analyseConditions(const Task &T) {
  if (text(T.Asked.Values, "value") == "branch") return findChoices(T.F);
  return SelectRecipe{T.F, T.FAM.getResult<TargetIRAnalysis>(T.F)};
}

} // namespace ccwrap
