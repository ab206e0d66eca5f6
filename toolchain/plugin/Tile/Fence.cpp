#include "Tile/Fence.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

namespace ccwrap {

void fence(Instruction *Before) {
  IRBuilder<> B(Before);
  CallInst *Call = B.CreateCall(InlineAsm::get(FunctionType::get(B.getVoidTy(), false), "", "", false));
  Call->setOnlyReadsMemory();
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::WillReturn);
}

} // namespace ccwrap
