// One module's conversation with Python. The plugin speaks at up to three points of the pipeline, and at each carries
// out orders until it is told to go on. Each other order gets one message as its answer.
//
//   start PID DIGEST MAY-WARN [UNCACHED]   before any pass; not in a linker
//     text                the module as LLVM prints it
//     skip                make no code, since the cache has it; there is no second point
//   inlined PID FUNCTIONS BUSY FUNCTIONS-FOR-SIZE \0 SOURCE \0 MODULE
//     text, bitcode, outline
//     keys                the key of each function that a profile could hold
//     profile, count      see Profile/Guidance.h and Profile/Counting.h; either comes before the orders below
//     hold                the functions that may be planned; clang's own passes then finish the module
//     survey, price, attempt  one answer for each of `functions`
//     apply
//     again               as `go`, but there is a third point
//   finished PID ARCHITECTURE   after clang's last pass; Size/Bench.h lists the orders
#pragma once

#include "Size/Directions.h"
#include "llvm/Passes/PassBuilder.h"

namespace ccwrap {
using namespace llvm;

// With CCWRAP_RESUME the input is IR from the second point, and the passes before that point are left out.
// `Given` holds the steps for size that the command has named, if any.
void joinPipeline(PassBuilder &Builder, const Directions *Given);

} // namespace ccwrap
