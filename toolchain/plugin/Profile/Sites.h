// The places at which a function is counted, and the key under which a profile holds its counts.
//
// A profile is taken and used after clang's own inlining. So up to that point a compile is plain clang's, and folds
// just what clang folds. Selects are not counted: with odds, the code generator would make branches of them.
#pragma once

#include "llvm/IR/Module.h"

namespace ccwrap::profile {
using namespace llvm;

bool isCountable(const Function &F);

// In order: each jump with several ways, and each call through a pointer.
SmallVector<Instruction *> sitesOf(Function &F);

// Without what a linker adds to the name of a static function.
StringRef stemOf(const Function &F);

// Of its name and its control flow. It outlasts a move to another file, and a change of its straight code.
std::string keyOf(Function &F);

} // namespace ccwrap::profile
