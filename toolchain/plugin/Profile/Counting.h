// Makes a module count its own runs, in a file that toolchain/profile.c maps over its counters.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Support/JSON.h"

namespace ccwrap::profile {
using namespace llvm;

// Answers with the file's `bytes`, and for each of `functions` its name, its key and its sites. A function's first
// counter is of its calls. A jump's site is its number of ways, which have a counter each. A call's site is the names
// that it may reach in this module, which have a counter each, and one more for any other.
json::Object addCounters(Module &M, StringRef File, FunctionAnalysisManager &FAM);

} // namespace ccwrap::profile
