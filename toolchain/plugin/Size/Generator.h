// Makes an object in memory, with a code generator that is set up as the compile's own, and notes what each function
// became on the way.
#pragma once

#include "Size/Directions.h"
#include "llvm/Support/JSON.h"
#include "llvm/Target/TargetMachine.h"

namespace ccwrap {
using namespace llvm;

class Generator {
public:
  explicit Generator(TargetMachine &Own);

  TargetMachine &machine() { return *Machine; }

  // The module is used up. Returns a line of JSON and then the object. The JSON has `spoke`, which says that there was
  // a message, and for each of `functions`:
  //   calls, jumps  what it calls with its frame on the stack, and what it ends by jumping to; "*" is a pointer
  //   outlined      the bytes that outlining has taken from it
  //   expanded      its selects, and the like, that the code generator makes branches of
  //   counts        as `Lowered` in ccwrap/size/bench.py names them
  // Without `Outlines`, a function's bytes do not depend on the others'.
  std::string generate(Module &M, Directions &Steps, bool Outlines);

private:
  std::unique_ptr<TargetMachine> Machine; // a machine remembers things of the modules that it has seen
};

} // namespace ccwrap
