#include "Size/Merge.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/StructuralHash.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Transforms/IPO/MergeFunctions.h"
#include <set>

namespace ccwrap {

PreservedAnalyses CarefulMerge::run(Module &M, ModuleAnalysisManager &Analyses) {
  SmallVector<std::string> Replaceable;
  SmallVector<std::pair<WeakVH, uint64_t>> Bodies;
  DenseMap<const void *, unsigned> Numbers;
  for (Function &F : M) {
    if (F.isDeclaration()) continue;
    F.addFnAttr("ccwrap-distinct", IsPinned(F) || usesOwnAddress(F) ? "@" + F.getName().str() : extras(F, Numbers));
    Bodies.emplace_back(&F.getEntryBlock(), StructuralHash(F));
    // LLVM would make one function jump to another that the dynamic linker can replace. Told that both are weak,
    // it gives them a private body instead.
    if (F.isDSOLocal() || !F.hasExternalLinkage()) continue;
    F.setLinkage(GlobalValue::WeakAnyLinkage);
    Replaceable.push_back(F.getName().str());
  }
  MergeFunctionsPass().run(M, Analyses);
  std::set<uint64_t> Merged;
  for (auto &[Entry, Shape] : Bodies)
    if (!Entry) Merged.insert(Shape);
  for (auto &[Entry, Shape] : Bodies)
    if (Entry && Merged.count(Shape)) for_each(instructions(cast<BasicBlock>(Entry)->getParent()), forgetFacts);
  for (const std::string &Name : Replaceable) M.getNamedValue(Name)->setLinkage(GlobalValue::ExternalLinkage);
  for (Function &F : M) {
    F.removeFnAttr("ccwrap-distinct");
    if (F.hasFnAttribute("ccwrap-added") && F.getInstructionCount() <= 2) // a stub is best without a frame pointer
      F.removeFnAttr(F.getFnAttribute("ccwrap-added").getValueAsString());
    if (F.hasName()) continue;
    F.setLinkage(GlobalValue::InternalLinkage); // so that a backtrace has a name for it
    F.setName("ccwrap.merged");
  }
  return PreservedAnalyses::none();
}

bool CarefulMerge::usesOwnAddress(Function &F) {
  return any_of(instructions(F), [&](Instruction &I) {
    return any_of(I.operands(),
                  [&](Use &U) { return U.get() == &F && !(isa<CallBase>(I) && cast<CallBase>(I).isCallee(&U)); });
  });
}

std::string CarefulMerge::extras(Function &F, DenseMap<const void *, unsigned> &Numbers) {
  std::string Text;
  auto Add = [&](const void *Each) {
    Text += formatv("{0} ", Numbers.try_emplace(Each, Numbers.size()).first->second);
  };
  Add(F.hasPersonalityFn() ? F.getPersonalityFn() : nullptr);
  Add(F.hasPrefixData() ? F.getPrefixData() : nullptr);
  Add(F.hasPrologueData() ? F.getPrologueData() : nullptr);
  for (unsigned Kind : {LLVMContext::MD_kcfi_type, LLVMContext::MD_func_sanitize, LLVMContext::MD_pcsections})
    Add(F.getMetadata(Kind));
  return Text;
}

void CarefulMerge::forgetFacts(Instruction &I) {
  unsigned Harmless[] = {LLVMContext::MD_prof,        LLVMContext::MD_loop,       LLVMContext::MD_unpredictable,
                         LLVMContext::MD_nontemporal, LLVMContext::MD_pcsections, I.getContext().getMDKindID("srcloc")};
  I.dropUnknownNonDebugMetadata(Harmless);
}

} // namespace ccwrap
