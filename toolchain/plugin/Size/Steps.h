// For size: directs clang's own pipeline and code generator function by function, as the file named by -ccwrap-steps
// says. A line of that file is a function's name and then its steps, separated by tabs. Each step is KIND=TEXT:
//   before, within, after   passes to run before the pipeline, at the end of its simplifier, or after it
//   skip                    a pass that is left out; only those that LLVM marks as optional can be
//   set                     OPTION=VALUE, for as long as passes work on this function
//   add                     an attribute, from the start
//   remove                  an attribute, for the code generator alone
//   feature                 a feature of the target, for the code generator alone
//   keep                    an inline function or variable is defined even if no use of it is left
//   distinct                -ccwrap-merge leaves it alone
//   odds                    N: the code generator is told that a loop is left N times as often as it goes round,
//                           and that other branches are even, so that it favours no block at the cost of another
#pragma once

#include "Size/Directions.h"
#include "llvm/Passes/PassBuilder.h"

namespace ccwrap {
using namespace llvm;

// Does nothing without -ccwrap-steps, and then returns null.
const Directions *addSizeSteps(PassBuilder &Builder);

} // namespace ccwrap
