// Reads sizes and pointers that live in memory once, ahead of a loop, and checks that no store hits them.
//
// The loop becomes the fast version, and a copy of the original runs if a check fails. Only what the
// first iteration is sure to read is read ahead, so the tests that skip an empty inner loop move out too.
#pragma once

#include "Analysis/Site.h"
#include "Reshape/Draft.h"
#include "llvm/IR/Instructions.h"

namespace ccwrap {

struct FieldsAhead {
  BasicBlock *SlowHeader; // of the copy that runs if a check fails
  BranchInst *Checkpoint; // the last check, which leads to the loop
  SmallVector<Instruction *> Loads;
};

// Whether a size or pointer that the loop needs is read in it, and never seems to change.
bool hasFields(const Site &S);

// Whether a test that skips an inner loop never seems to change.
bool hasSteadyGuards(const Site &S);

// Only the rewritten loop shows whether its stores have known ranges. So this works on a further draft, which takes
// the place of `Work` if they do.
std::optional<FieldsAhead> readFieldsAhead(Draft &Work);

} // namespace ccwrap
