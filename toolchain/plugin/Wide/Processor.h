// Ask the processor, once, whether it runs AVX2 clones. This needs no library, constructor or relocation.
//
// The first call in each file sets one byte, by `cpuid` and `xgetbv`.
#pragma once

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

namespace ccwrap {
using namespace llvm;

class Processor {
public:
  enum Kind { Unknown, Old, New };

  // The probe is compiled like `Model`, as far as the target and unwinding go.
  explicit Processor(Function &Model);

  // Threads that race all store the same answer.
  void dispatch(IRBuilder<> &B, Function &Wide, Function &Base) const;

private:
  enum Register { EAX, EBX, ECX, EDX };
  GlobalVariable *State;
  Function *Probe;

  static Value *cpuid(IRBuilder<> &B, unsigned Leaf, Register Wanted);
  static Value *savedRegisters(IRBuilder<> &B);
  void emitProbe(IRBuilder<> &B);
};

} // namespace ccwrap
