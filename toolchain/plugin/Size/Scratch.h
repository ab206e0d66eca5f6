// A module for trials. It holds copies of a few functions, without debug information, and declares all else.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace ccwrap {
using namespace llvm;

class Scratch : ValueMaterializer {
public:
  explicit Scratch(Module &Real);

  Function &copy(Function &F, StringRef Name);

  // Gives the declaration of a real function its body, so that it can be inlined, until `finish`.
  void lend(Function &F);

  Module &finish();

private:
  Module Own;
  DenseMap<GlobalValue *, GlobalValue *> Stand;
  SmallVector<Function *> Lent;

  Value *materialize(Value *Real) override;
  Function *declare(Function &F, const Twine &Name);
  void fill(Function &To, Function &From);
};

} // namespace ccwrap
