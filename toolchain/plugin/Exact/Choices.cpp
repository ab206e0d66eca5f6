#include "Exact/Choices.h"
#include "Core/Loops.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

namespace ccwrap {

void keepChoicesData(Function &F, const Plan &P) {
  auto IsOurs = [&](int Name) {
    return Name < 0 || P.find("passes") || any_of(P, [&](const Part &Each) { return is_contained(Each.Loops, Name); });
  };
  Loops All(F);
  for (Instruction &I : instructions(F))
    if (Loop *L = isa<SelectInst>(I) && I.getType()->isIntOrPtrTy() ? All.getLoopFor(I.getParent()) : nullptr)
      if (IsOurs(nameOf(*L))) I.setMetadata(LLVMContext::MD_unpredictable, MDNode::get(F.getContext(), {}));
}

} // namespace ccwrap
