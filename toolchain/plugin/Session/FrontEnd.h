// What the object cache needs to know of the front end's IR, and how a compile is cut short on a hit.
#pragma once

#include "llvm/IR/Module.h"

namespace ccwrap {
using namespace llvm;

// Without a symbol table, for which LLVM would assemble the module's assembly.
std::string bitcodeOf(const Module &M, bool WithOrderOfUses);

// An object holds only the source's last name, so the folders before it do not count. Nor does the place
// of assembly that can draw no message.
std::string digestOf(Module &M);

// Whether the code generator may have a message about a function's own frame or calls.
bool mayWarn(const Module &M);

// Whether a pragma asks something of one of its loops, and draws a warning if that is not done.
bool hasLoopDemand(const Function &F);

// Assembly may read files or print, and the back end may have a warning that only a diagnostic pragma holds back.
// Returns a key of UNCACHED_REASONS in ccwrap/core/errors.py, or nothing.
StringRef whyUncached(const Module &M);

// Clang then ends as it always does, with its messages and its dependency file, but has no code to make.
void empty(Module &M);

// From the command line that `-grecord-command-line` and its kin keep.
void hideOurOptions(Module &M);

} // namespace ccwrap
