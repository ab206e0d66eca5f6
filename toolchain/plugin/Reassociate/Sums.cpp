#include "Reassociate/Sums.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"

namespace ccwrap {

namespace {

// The values that carry a sum from a loop's header round to its next iteration.
class RunningSum {
public:
  RunningSum(PHINode &Start, Loop &L) : Start(Start), L(L) {}

  // False if the loop looks at a partial sum, as compensated summation and prefix sums do.
  bool trace() {
    if (!Start.getType()->getScalarType()->isFloatTy() && !Start.getType()->getScalarType()->isDoubleTy()) return false;
    Chain.insert(&Start);
    for (unsigned Next = 0; Next < Chain.size(); ++Next)
      for (Use &U : Chain[Next]->uses()) {
        auto *User = cast<Instruction>(U.getUser());
        if (!L.contains(User) || isWriteBack(User)) continue;
        if (!carries(U)) return false;
        Chain.insert(User);
      }
    return all_of(Chain, [&](Instruction *I) { return isLink(I); }) && any_of(Chain, isAddition);
  }

  SmallVector<Instruction *> additions() const { return to_vector(make_filter_range(Chain, isAddition)); }

private:
  PHINode &Start;
  Loop &L;
  SmallSetVector<Instruction *, 8> Chain;

  static bool isAddition(Instruction *I) { return !isa<PHINode, SelectInst>(I); }

  // `*total += x` keeps a store in the loop when `total` may overlap what is read. The vectoriser checks that.
  bool isWriteBack(Instruction *I) const {
    auto *Store = dyn_cast<StoreInst>(I);
    return Store && Store->isSimple() && L.isLoopInvariant(Store->getPointerOperand());
  }

  static bool carries(const Use &U) {
    auto *I = cast<Instruction>(U.getUser());
    if (auto *Call = dyn_cast<IntrinsicInst>(I))
      return (Call->getIntrinsicID() == Intrinsic::fmuladd || Call->hasMetadata("ccwrap.fused")) &&
             U.getOperandNo() == 2;
    return isa<PHINode, SelectInst>(I) || I->getOpcode() == Instruction::FAdd ||
           (I->getOpcode() == Instruction::FSub && U.getOperandNo() == 0);
  }

  // An addition takes the sum once, and every way through the loop hands it on.
  bool isLink(Instruction *I) const {
    auto InChain = [&](Value *V) { return Chain.contains(dyn_cast<Instruction>(V)); };
    if (I == &Start)
      return all_of(Start.incoming_values(),
                    [&](Use &U) { return !L.contains(Start.getIncomingBlock(U)) || InChain(U); });
    if (isa<PHINode>(I) && I->getParent() == L.getHeader()) return false;
    unsigned Expected = isa<PHINode>(I) ? I->getNumOperands() : isa<SelectInst>(I) ? 2 : 1;
    return count_if(I->operands(), InChain) == Expected;
  }
};

} // namespace

// The vectoriser takes no sum that mixes additions with multiply-adds, and the product must get no licence.
static Instruction *splitProduct(Instruction *MulAdd) {
  IRBuilder<> B(MulAdd);
  FastMathFlags Flags = MulAdd->getFastMathFlags();
  Flags.setAllowContract();
  B.setFastMathFlags(Flags);
  Value *Product = B.CreateFMul(MulAdd->getOperand(0), MulAdd->getOperand(1));
  Instruction *Sum = B.Insert(BinaryOperator::CreateFAdd(MulAdd->getOperand(2), Product));
  Sum->setFastMathFlags(Flags);
  MulAdd->replaceAllUsesWith(Sum);
  MulAdd->eraseFromParent();
  return Sum;
}

// `c ? s + x : s` becomes `s + (c ? x : 0)`, since the vectoriser wants all of -ffast-math for the former.
static void makeUnconditional(Instruction *Add) {
  auto *Choice = Add->hasOneUse() ? dyn_cast<SelectInst>(Add->user_back()) : nullptr;
  if (!Choice) return;
  bool WhenTrue = Choice->getTrueValue() == Add, Subtracts = Add->getOpcode() == Instruction::FSub;
  Value *Sum = WhenTrue ? Choice->getFalseValue() : Choice->getTrueValue();
  unsigned Term = Add->getOperand(0) == Sum;
  if (Add->getOperand(1 - Term) != Sum || (Subtracts && !Term)) return;
  Value *Nothing = ConstantFP::getZero(Add->getType(), !Subtracts), *X = Add->getOperand(Term);
  IRBuilder<> B(Choice);
  Add->setOperand(Term, B.CreateSelect(Choice->getCondition(), WhenTrue ? X : Nothing, WhenTrue ? Nothing : X));
  Add->moveBefore(*Choice->getParent(), Choice->getIterator());
  Choice->replaceAllUsesWith(Add);
  Choice->eraseFromParent();
}

namespace {

struct SumsRecipe {
  SmallSetVector<Instruction *, 8> Additions;

  void emit() {
    for (Instruction *I : Additions) {
      if (isa<IntrinsicInst>(I)) I = splitProduct(I);
      makeUnconditional(I);
      I->setHasAllowReassoc(true);
      I->setHasNoSignedZeros(true); // without it, the code generator keeps a scalar sum in one chain
    }
  }
};

} // namespace

Verdict analyseSums(const Task &T) {
  if (T.F.hasFnAttribute(Attribute::StrictFP)) return "floating point is strict";
  SumsRecipe Found;
  for (Loop *L : T.FAM.getResult<LoopAnalysis>(T.F).getLoopsInPreorder())
    for (PHINode &Phi : L->getHeader()->phis())
      if (RunningSum Sum(Phi, *L); Sum.trace())
        for (Instruction *I : Sum.additions()) Found.Additions.insert(I);
  if (Found.Additions.empty()) return "no loop keeps a float or double sum that it only adds to";
  return Found;
}

} // namespace ccwrap
