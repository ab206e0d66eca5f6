#include "Exact/Gate.h"
#include "Exact/Strangers.h"
#include "Core/Detour.h"
#include "Exact/FastMath.h"
#include "Exact/IdleLanes.h"
#include "Exact/Modes.h"
#include "Exact/Numbers.h"
#include "Target.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/Regex.h"

namespace ccwrap {

bool followsMode(Function &F) {
  auto Rounds = [](Instruction &I) { return signals(I) || isa<SIToFPInst, UIToFPInst>(I); };
  return Mode::canRead(F) && !isLoose(F) && !F.hasFnAttribute(NoGate) && any_of(instructions(F), Rounds);
}

// A minimum or a maximum traps on a NaN in scalars too.
static bool ordersLanes(Instruction &I) {
  auto *Test = dyn_cast<FCmpInst>(&I);
  if (!Test || !I.getType()->isVectorTy() || Test->isCommutative()) return false;
  return !all_of(I.users(), [&](User *U) {
    return isa<SelectInst>(U) && std::is_permutation(I.op_begin(), I.op_end(), U->op_begin() + 1);
  });
}

using Test = function_ref<bool(Instruction &)>;

// Among the instructions that `Counts`.
static bool mayTrap(Function &Planned, Function &Own, Test Counts) {
  auto Has = [&](Test Kind) {
    return any_of(instructions(Planned), [&](Instruction &I) { return Kind(I) && Counts(I); });
  };
  auto IsNew = [&](Test Kind) {
    return Has(Kind) && (Planned.hasFnAttribute(HasPacks) || none_of(instructions(Own), Kind));
  };
  return Has(ordersLanes) || Has(isUnevenlyDropped) || IsNew(isPartlyEmpty) || IsNew(isPartlyDropped);
}

Gate gateFor(Function &Planned, Function &Own) {
  if (!followsMode(Planned)) return Gate::None;
  bool MayTrap = mayTrap(Planned, Own, [](Instruction &) { return true; });
  return MayTrap || !hasFeature(Planned, "sse4.1") ? Gate::RoundingAndTraps : Gate::Rounding;
}

// Only to nearest do 0.75 and -0.75 become 1 and -1. This instruction neither traps nor raises a flag.
static Value *roundsToNearest(IRBuilder<> &B) {
  auto Pair = [&](double Size) {
    Constant *Up = ConstantFP::get(B.getFloatTy(), Size), *Down = ConstantFP::get(B.getFloatTy(), -Size);
    return ConstantVector::get({Up, Down, Up, Down});
  };
  auto Low = [&](Value *V) {
    return B.CreateExtractElement(B.CreateBitCast(V, FixedVectorType::get(B.getInt64Ty(), 2)), uint64_t(0));
  };
  Type *T = Pair(1)->getType();
  Value *Unknown = B.CreateCall(InlineAsm::get(FunctionType::get(T, {T}, false), "", "=x,0", true), Pair(0.75));
  return B.CreateICmpEQ(Low(B.CreateUnaryIntrinsic(Intrinsic::nearbyint, Unknown)), Low(Pair(1)));
}

void addGate(Gate Kind, Function &Planned, Function &Otherwise) {
  if (Kind == Gate::None) return;
  if (Kind == Gate::RoundingAndTraps) Mode::takeForDefault(Planned);
  BranchInst &Choice = addDetour(Planned, Otherwise);
  IRBuilder<> B(&Choice);
  Choice.setCondition(B.CreateNot(Kind == Gate::Rounding ? roundsToNearest(B) : Mode::isWhollyDefault(B)));
}

static bool setsMode(CallBase &Call) {
  static const StringRef Setters[] = {
      "fesetround",           "feenableexcept",    "fesetenv",        "feupdateenv",      "fesetmode",
      "llvm.x86.sse.ldmxcsr", "llvm.set.rounding", "llvm.set.fpenv.", "llvm.set.fpmode.", "llvm.aarch64.set.fpcr"};
  if (auto *Code = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    return Regex("ldmxcsr|msr[ \t]+fpcr", Regex::IgnoreCase).match(Code->getAsmString());
  StringRef Name = Call.getCalledOperand()->getName();
  return any_of(Setters, [&](StringRef Each) { return Each.ends_with(".") ? Name.starts_with(Each) : Name == Each; });
}

Refusal checkGateWorks(Function &F) {
  if (!followsMode(F)) return nullptr;
  if (F.isVarArg() || F.getCallingConv() == CallingConv::X86_INTR)
    return "it computes in floating point, and its arguments cannot be handed on";
  if (F.getParent()->getFunction("fetestexcept") || F.getParent()->getFunction("fegetexceptflag"))
    return "its file reads the floating-point exception flags, which vectors may raise";
  SmallSetVector<Function *, 16> Reached;
  Reached.insert(&F);
  for (unsigned Next = 0; Next < Reached.size(); ++Next)
    for (Instruction &I : instructions(*Reached[Next]))
      if (auto *Call = dyn_cast<CallBase>(&I)) {
        if (setsMode(*Call)) return "it sets the floating-point mode; give its loops a function of their own";
        if (Function *Callee = Call->getCalledFunction()) Reached.insert(Callee);
      }
  return nullptr;
}

bool signalsInVectors(Function &F) {
  return any_of(instructions(F), [](Instruction &I) { return I.getType()->isVectorTy() && signals(I); });
}

static bool negates(Instruction &I) {
  using namespace PatternMatch;
  auto IsProduct = [](Value *V) {
    return match(V, m_CombineOr(m_FMul(m_Value(), m_Value()), m_FDiv(m_Value(), m_Value())));
  };
  return I.getOpcode() == Instruction::FNeg || (IsProduct(&I) && any_of(I.operands(), isNegativeNumber)) ||
         (I.getOpcode() == Instruction::FSub && IsProduct(I.getOperand(1)));
}

bool negatesProduct(Function &F) { return followsMode(F) && any_of(instructions(F), negates); }

Refusal checkAfterStrangers(Function &Planned, Function &Own, const TargetLibraryInfo &TLI) {
  auto After = blocksAfterStrangers(Planned, TLI);
  if (After.empty()) return nullptr;
  DominatorTree DT(Planned);
  auto Tested = Mode::defaultBlocks(Planned, DT);
  auto IsUntested = [&](Instruction &I) { return After.contains(I.getParent()) && !Tested.contains(I.getParent()); };
  return mayTrap(Planned, Own, IsUntested) ? AfterStranger : nullptr;
}

} // namespace ccwrap
