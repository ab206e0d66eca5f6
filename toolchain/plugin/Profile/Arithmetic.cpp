#include "Profile/Arithmetic.h"
#include "Compat.h"
#include "Exact/Delicate.h"
#include "Target.h"
#include "llvm/IR/InstIterator.h"

namespace ccwrap::profile {

static bool holdsFloats(Type *T) { return T->isFloatingPointTy() || any_of(T->subtypes(), holdsFloats); }

// Any callee may turn out to be one of the mathematical functions, which LLVM folds.
static bool computes(Instruction &I) {
  if (auto *Call = dyn_cast<CallBase>(&I))
    return Call->getIntrinsicID() == Intrinsic::is_constant || holdsFloats(Call->getFunctionType());
  return isa<BinaryOperator, UnaryOperator, CmpInst, CastInst>(I) && !isa<BitCastInst>(I) &&
         (holdsFloats(I.getType()) || holdsFloats(I.getOperand(0)->getType()));
}

bool isDelicate(Function &F) { return any_of(instructions(F), computes); }

Arithmetic::Arithmetic(Function &F, Late &Passes, FunctionAnalysisManager &FAM)
    : F(F), Passes(Passes), FAM(FAM), HasCalls(!delicateCalls(F, FAM.getResult<TargetLibraryAnalysis>(F)).empty()) {}

bool Arithmetic::outlasts(function_ref<void(Function &)> Change) {
  // The x87 rounds wherever a register is spilled, and a profile moves the spills.
  if (!LabelTables(F).ArePrivate || (tripleOf(*F.getParent()).isX86() && !hasFeature(F, "sse2"))) return false;
  if (!Own) {
    Own = after([](Function &) {}, false);
    if (HasCalls && after([](Function &) {}, true) != *Own)
      Own = Tally{{{}, 0}}; // clang folds one; nothing equals this
  }
  return after(Change, false) == *Own && (!HasCalls || after(Change, true) == *Own);
}

Arithmetic::Tally Arithmetic::after(function_ref<void(Function &)> Change, bool Blocked) {
  Copy Trial(F, FAM);
  if (Blocked)
    for (auto [Call, Kind] : delicateCalls(*Trial, FAM.getResult<TargetLibraryAnalysis>(F)))
      Call->addFnAttr(Attribute::NoBuiltin);
  Trial.optimise([&] { Change(*Trial), Passes.run(*Trial, FAM); });
  auto Name = [](const void *Each) { return reinterpret_cast<uintptr_t>(Each); };
  Tally Found;
  for (Instruction &I : instructions(*Trial)) {
    std::vector<uintptr_t> Operation{I.getOpcode(), Name(I.getType())};
    for (Value *Operand : I.operands()) {
      bool IsNumber = isa<Constant>(Operand) && !isa<UndefValue>(Operand) && holdsFloats(Operand->getType());
      if (IsNumber) Found[{Name(Operand)}] = 1;
      Operation.push_back(IsNumber || isa<Function>(Operand) ? Name(Operand) : Name(Operand->getType()));
    }
    if (computes(I)) ++Found[Operation];
  }
  return Found;
}

} // namespace ccwrap::profile
