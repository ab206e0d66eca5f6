// Finds the accesses that together cover small records, such as complex numbers or pixels. Vector lanes
// then move whole records, and shuffle their fields apart or together.
#pragma once

#include "Jam/Guard.h"
#include "Jam/Nest.h"
#include "llvm/IR/Instructions.h"

namespace ccwrap {

struct Record {
  SmallVector<Instruction *, 4> Fields; // an access to each, in the order of their addresses
  unsigned Own;                         // the field that the access in question is for
};

DenseMap<Instruction *, Record> findRecords(const Nest &N, Guard &G);

} // namespace ccwrap
