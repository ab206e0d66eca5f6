#include "Size/Saves.h"
#include "Compat.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

namespace ccwrap {

bool mayShareSaves(const Function &F) {
  const Module &M = *F.getParent();
  auto *Convention = dyn_cast_or_null<MDString>(M.getModuleFlag("target-abi"));
  if (tripleOf(M).getArch() != Triple::riscv32 || !Convention || Convention->getString() == "ilp32e") return false;
  StringRef Features = F.getFnAttribute("target-features").getValueAsString();
  static const StringRef Obstacles[] = {"+save-restore", "+zcmp,", "+xqccmp,", "+reserve-x", "+e,"};
  return F.hasMinSize() && !F.needsUnwindTableEntry() && !F.hasSection() && !F.hasComdat() && !F.isVarArg() &&
         !F.hasFnAttribute(Attribute::ShadowCallStack) && Features.contains("+relax") &&
         none_of(Obstacles, [&](StringRef Each) { return Features.contains(Each); }) &&
         !M.getNamedValue("__riscv_save_0") && !StringRef(M.getModuleInlineAsm()).contains("__riscv_save_");
}

// The convention numbers the registers ra, s0, s1 and so on, and lays them out downwards, in groups of 16 bytes.
static std::string savedGroup(StringRef Operation, unsigned Group, unsigned Top) {
  std::string Text;
  for (unsigned Number = 4 * Group; Number < std::min(4 * Group + 4, 13u); ++Number)
    Text += formatv("{0} {1}, {2}(sp)\n", Operation, Number ? "s" + std::to_string(Number - 1) : "ra",
                    Top - 4 * Number - 4);
  return Text;
}

static std::string savedLabels(StringRef Kind, unsigned Group) {
  std::string Text;
  for (unsigned Number = 4 * Group; Number < std::min(4 * Group + 4, 13u); ++Number)
    Text += formatv("__riscv_{0}_{1}:\n", Kind, Number);
  return Text;
}

static void addRoutine(Function &Like, StringRef Name, StringRef Code) {
  auto *Kind = FunctionType::get(Type::getVoidTy(Like.getContext()), false);
  Function *Made = Function::Create(Kind, GlobalValue::InternalLinkage, Name, Like.getParent());
  for (auto Each : {Attribute::Naked, Attribute::NoInline, Attribute::NoUnwind, Attribute::MinSize})
    Made->addFnAttr(Each);
  for (StringRef Each : {"target-cpu", "target-features"})
    if (Like.hasFnAttribute(Each)) Made->addFnAttr(Like.getFnAttribute(Each));
  Made->addFnAttr("nooutline");
  IRBuilder<> Builder(BasicBlock::Create(Like.getContext(), "", Made));
  Builder.CreateCall(InlineAsm::get(Kind, Code, "", true));
  Builder.CreateUnreachable();
  appendToCompilerUsed(*Like.getParent(), Made);
}

void addSaveRoutines(Function &Like) {
  // Most functions need only the first group, so a linker can drop the others apart from it.
  addRoutine(Like, "ccwrap.saves",
             savedLabels("save", 0) + "addi sp, sp, -16\n" + savedGroup("sw", 0, 16) + "jr t0\n" +
                 savedLabels("restore", 0) + savedGroup("lw", 0, 16) + "addi sp, sp, 16\nret\n");
  // These take the largest frame, and then give back t1 bytes of it.
  std::string Saves, Restores;
  for (unsigned Group : {3, 2, 1}) {
    Saves += savedLabels("save", Group) + formatv("addi sp, sp, -64\nli t1, {0}\n1:\n", 48 - 16 * Group).str() +
             savedGroup("sw", Group, 64) + (Group > 1 ? "j 1f\n" : "");
    Restores += savedLabels("restore", Group) + savedGroup("lw", Group, 16 * Group + 16) + "addi sp, sp, 16\n";
  }
  addRoutine(Like, "ccwrap.saves.more",
             Saves + savedGroup("sw", 0, 64) + "add sp, sp, t1\njr t0\n" + Restores + "tail __riscv_restore_0\n");
}

} // namespace ccwrap
