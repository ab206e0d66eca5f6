// Lets a profile guide the rest of a compile: its jumps get their odds, and its frequent calls are inlined.
//
// A function without counts is left as it is. The module gets no summary, so LLVM takes nothing for cold, and
// optimises nothing for size.
#pragma once

#include "Core/LatePasses.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/JSON.h"

namespace ccwrap::profile {

// The order holds:
//   functions   by key, the counts as `Counts::of` reads them
//   idle        one text with the keys of the functions that ran too seldom to have theirs kept
//   unguided    and one with those whose counts must not change their code
//   total       the sum of all counts
//   price       the calls that pay for one unit of LLVM's inlining cost, and `most`, the highest cost of one callee
//   growth      the instructions that inlining may add to one function
// Each function that it knows is marked with the total and its own calls, for Python's planner. Answers with the
// names of those whose code it changes, NUL before each.
std::string guide(Module &M, const json::Object &Order, PassBuilder &Builder, Late &Passes,
                  FunctionAnalysisManager &FAM);

// Before clang's last passes.
void dropWithheld(Module &M);

// After them. With a count of its calls, they would peel a function's loops, which folds their first trips.
void noteEntries(Module &M);

} // namespace ccwrap::profile
