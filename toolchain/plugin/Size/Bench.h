// Trials for size inside the one compile, or inside the linker. Clang's passes have finished the module. A *change* is
// made to copies of a few functions, for which code is made in memory. Those that pay are then made to the module.
//
// A change is a JSON object with `functions`, which has one name unless they are to share a body. It may have:
//   inline   which of the function's calls, as `survey` numbers them
//   steps    as in Size/Steps.h. `after` runs passes, `blocks` makes one of similar blocks, and `slots` puts the
//            smallest variables nearest to the stack pointer.
//   shared   the name for the shared body
//
// The orders:
//   whole    the object of the module as it stands, as `Generator` answers. `passes` are those that clang has yet to
//   run. survey   `functions`, each with its traits and its calls that could be inlined, and the `similar` ones try an
//   object for all `changes`. In it, function J of change I is named ccwrap.I.J, and a shared body ccwrap.I.
//            A change that would make a new choice is left out; see `Decisions`.
//   keep     makes the `changes`, and answers with the functions that have come to make a new choice after all
//   merge    identical functions share a body; answers with those that have lost their own
//   narrow   see Size/Tables.h; answers with the bytes saved
//   saves    see Size/Saves.h, for these `functions`
//   repeats  see Size/Repeats.h, for these `functions`
//   outline  turns LLVM's outliner on
#pragma once

#include "Session/Channel.h"
#include "Size/Directions.h"
#include "llvm/Passes/PassBuilder.h"

namespace ccwrap {
using namespace llvm;

// Carries out orders until `go`. The kept steps are added to those that are `Given`, which may be null.
void serveBench(Module &M, PassBuilder &Builder, const Directions *Given, Channel &Line);

} // namespace ccwrap
