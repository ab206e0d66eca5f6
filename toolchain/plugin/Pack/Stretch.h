// A run of a block's instructions whose stores could all wait until its end, were some of its arrays known to lie
// apart.
#pragma once

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Instructions.h"

namespace ccwrap {
using namespace llvm;

struct Stretch {
  // Accesses at fixed distances from one address.
  struct Group {
    Value *Address;
    int64_t Low, High; // in bytes from it; `High` is past the end
    int Turn = -1;     // among the groups that are stored to, by their first stores
  };
  struct Access {
    Instruction *I;
    unsigned Group;
    int64_t Offset, Size;
  };

  SmallVector<Instruction *> Code;
  SmallVector<Group> Groups;
  SmallVector<Access> Accesses;
  SmallSetVector<std::pair<unsigned, unsigned>, 8> Apart; // the groups that must not overlap

  // Those that store to neighbouring places, and need a check.
  static SmallVector<Stretch, 0> findAll(BasicBlock &Block, ScalarEvolution &SE, AAResults &AA);
};

} // namespace ccwrap
