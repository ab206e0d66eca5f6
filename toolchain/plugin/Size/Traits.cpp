#include "Size/Traits.h"
#include "Compat.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace ccwrap {

// Moving a number is no computation.
static bool worksOnReals(const Instruction &I) {
  if (isa<LoadInst, StoreInst, PHINode, ReturnInst, ExtractValueInst, InsertValueInst>(I)) return false;
  return I.getType()->isFPOrFPVectorTy() ||
         any_of(I.operands(), [](const Use &Each) { return Each->getType()->isFPOrFPVectorTy(); });
}

static bool asksForItsFrame(const Instruction &I) {
  auto *Call = dyn_cast<CallInst>(&I);
  return Call && (Call->isMustTailCall() ||
                  is_contained({Intrinsic::frameaddress, Intrinsic::returnaddress, Intrinsic::addressofreturnaddress,
                                Intrinsic::eh_dwarf_cfa, Intrinsic::eh_unwind_init, Intrinsic::read_register,
                                Intrinsic::read_volatile_register, Intrinsic::write_register},
                               Call->getIntrinsicID()));
}

static bool holdsAssembly(const Function &F) {
  return any_of(instructions(F),
                [](const Instruction &I) { return isa<CallBase>(I) && cast<CallBase>(I).isInlineAsm(); });
}

static StringRef whySpecial(const Function &F) {
  if (F.hasOptNone()) return "it is marked optnone";
  if (F.hasFnAttribute(Attribute::Naked)) return "it is marked naked";
  if (F.hasFnAttribute(Attribute::StrictFP)) return "it is marked strictfp";
  if (F.hasFnAttribute(Attribute::Hot)) return "it is marked hot";
  static const StringRef Entries[] = {"interrupt",          "cmse_nonsecure_entry",     "no_caller_saved_registers",
                                      "patchable-function", "patchable-function-entry", "patchable-function-prefix"};
  static const CallingConv::ID Usual[] = {CallingConv::C, CallingConv::Fast, CallingConv::Cold, CallingConv::ARM_AAPCS,
                                          CallingConv::ARM_AAPCS_VFP};
  if (any_of(Entries, [&](StringRef Each) { return F.hasFnAttribute(Each); }) ||
      !is_contained(Usual, F.getCallingConv()))
    return "it has its own way of being entered";
  if (!F.hasOptSize()) return "it is not built for size";
  return holdsAssembly(F) ? "it holds assembly" : "";
}

StringRef whyFrozen(const Function &F) {
  if (StringRef Why = whySpecial(F); !Why.empty()) return Why;
  bool IsX87 =
      tripleOf(*F.getParent()).isX86() && !F.getFnAttribute("target-features").getValueAsString().contains("+sse2");
  for (const Instruction &I : instructions(F)) {
    if (isa<FPMathOperator>(I) && I.getFastMathFlags().any() && !isa<SelectInst, PHINode>(I) && !isa<IntrinsicInst>(I))
      return "its floating-point results are left to the optimiser";
    if (isa<FPMathOperator>(I) && (I.hasAllowContract() || I.hasAllowReassoc() || I.hasApproxFunc()))
      return "its floating-point results are left to the optimiser";
    if (IsX87 && worksOnReals(I)) return "x87 arithmetic rounds wherever a register is spilled";
    if (any_of(I.operands(), [](const Use &Each) { return isa<BlockAddress>(Each); }))
      return "it takes the address of a label";
  }
  return "";
}

StringRef whyPinned(const Function &F) {
  if (F.hasSection() && F.getSection() != ".text.startup") return "it is placed in a section";
  if (F.callsFunctionThatReturnsTwice()) return "it calls a function that returns twice";
  for (const Instruction &I : instructions(F)) {
    if (worksOnReals(I)) return "its floating-point arithmetic may round differently when folded";
    if (asksForItsFrame(I)) return "it depends on its own frame";
    if (isa<IndirectBrInst>(I) || I.getParent()->hasAddressTaken()) return "it jumps to the address of a label";
    if (isa<AllocaInst>(I) && !cast<AllocaInst>(I).isStaticAlloca()) return "its frame grows as it runs";
  }
  return "";
}

bool needsOwnBody(const Function &F) { return !whySpecial(F).empty() || any_of(instructions(F), asksForItsFrame); }

static bool isChoosingIntrinsic(const Instruction &I) {
  auto *Call = dyn_cast<IntrinsicInst>(&I);
  return Call && (isa<MinMaxIntrinsic, SaturatingInst>(Call) || Call->getIntrinsicID() == Intrinsic::abs);
}

Decisions::Decisions(const Function &F) {
  for (const Instruction &I : instructions(F)) {
    if (I.isTerminator() && I.getNumSuccessors() > 1) Branches += I.getNumSuccessors() - 1;
    Selects += isa<SelectInst>(I) || isChoosingIntrinsic(I);
  }
}

bool chooses(const Function &F) {
  return any_of(instructions(F), [](const Instruction &I) {
    return isa<SelectInst>(I) || isChoosingIntrinsic(I) ||
           ((I.isBitwiseLogicOp() || isa<SExtInst, ZExtInst>(I)) && I.getOperand(0)->getType()->isIntegerTy(1));
  });
}

json::Array shapeOf(Function &F) {
  DominatorTree Tree(F);
  LoopInfo Loops(Tree);
  int64_t All = 0, Blocks = 0, Headers = 0, Deepest = 0, Looped = 0, LoopedCalls = 0, Phis = 0, Loads = 0, Stores = 0,
          Addresses = 0, Calls = 0, Selects = 0, Cases = 0, Slots = 0, Wide = 0, Globals = 0, Large = 0, Distant = 0;
  for (BasicBlock &Block : F) {
    int64_t Depth = Loops.getLoopDepth(&Block);
    ++Blocks, Headers += Loops.isLoopHeader(&Block), Deepest = std::max(Deepest, Depth);
    for (Instruction &I : Block) {
      if (isa<DbgInfoIntrinsic>(I)) continue;
      bool IsCall = isa<CallBase>(I) && !isa<IntrinsicInst>(I);
      ++All, Looped += Depth > 0, Calls += IsCall, LoopedCalls += IsCall && Depth;
      Phis += isa<PHINode>(I), Loads += isa<LoadInst>(I), Stores += isa<StoreInst>(I), Slots += isa<AllocaInst>(I);
      Addresses += isa<GetElementPtrInst>(I), Selects += isa<SelectInst>(I), Wide += I.getType()->isIntegerTy(64);
      Cases += isa<SwitchInst>(I) ? I.getNumSuccessors() : 0;
      Distant += I.isUsedOutsideOfBlock(&Block);
      for (Value *Each : I.operands()) {
        Globals += isa<GlobalVariable, ConstantExpr>(Each);
        Large += isa<ConstantInt>(Each) && cast<ConstantInt>(Each)->getValue().getSignificantBits() > 9;
      }
    }
  }
  return json::Array{All,       Blocks, Headers, Deepest, Looped, LoopedCalls, Phis,    Loads, Stores,
                     Addresses, Calls,  Selects, Cases,   Slots,  Wide,        Globals, Large, Distant};
}

} // namespace ccwrap
