#include "Profile/Sites.h"
#include "Core/Loops.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/BLAKE3.h"

namespace ccwrap::profile {

bool isCountable(const Function &F) {
  return !F.isDeclarationForLinker() && !F.hasOptNone() && !F.hasOptSize() && !F.hasFnAttribute(Attribute::Naked) &&
         !F.hasFnAttribute(Attribute::NoProfile);
}

SmallVector<Instruction *> sitesOf(Function &F) {
  SmallVector<Instruction *> Found;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call ? Call->isIndirectCall() : isa<BranchInst, SwitchInst, IndirectBrInst>(I) && I.getNumSuccessors() > 1)
      Found.push_back(&I);
  return Found;
}

StringRef stemOf(const Function &F) { return F.getName().take_front(F.getName().find('.', 1)); }

std::string keyOf(Function &F) {
  std::string Text = stemOf(F).str();
  raw_string_ostream Out(Text);
  auto Places = placesOf(F);
  for (Instruction *Site : sitesOf(F)) {
    Out << '\n' << Places[Site->getParent()] << Site->getOpcodeName();
    if (isa<CallBase>(Site)) continue;
    if (auto *Test = dyn_cast<CmpInst>(Site->getOperand(0))) Out << CmpInst::getPredicateName(Test->getPredicate());
    for (BasicBlock *Next : successors(Site)) Out << ' ' << Places[Next];
  }
  return toHex(BLAKE3::hash<6>(arrayRefFromStringRef(Text)), true);
}

} // namespace ccwrap::profile
