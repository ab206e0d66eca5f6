// LLVM's merging of identical functions, with what its comparison overlooks.
//
// A function whose address could be compared keeps its own, as a jump. An interrupt handler is never merged. Nor is a
// function that is `naked` or `hot`, holds assembly, or uses its own or its return address. A shared body forgets what
// may alias.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

namespace ccwrap {
using namespace llvm;

class CarefulMerge : public PassInfoMixin<CarefulMerge> {
public:
  explicit CarefulMerge(std::function<bool(Function &)> IsPinned) : IsPinned(std::move(IsPinned)) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses);

  // What may alias and what a value can be held for one of those that now share this instruction.
  static void forgetFacts(Instruction &I);

private:
  std::function<bool(Function &)> IsPinned;

  // To LLVM, each function's own address is the same value.
  static bool usesOwnAddress(Function &F);

  // What belongs to the function itself, and is not compared unless it is spelled out in an attribute.
  static std::string extras(Function &F, DenseMap<const void *, unsigned> &Numbers);
};

} // namespace ccwrap
