// Lengthens the rows of static and local arrays whose layout nothing can observe.
//
// An array is left alone when:
// - other files can see it, or it is thread-local or has a section;
// - it would grow by too much: on the stack 64 KiB, or an eighth if the function may be recursive; for a static, its
//   own size, but at least 1 MiB and at most 64 MiB;
// - an address in it is passed, stored, returned, compared, converted to a number, or chosen along with others;
// - an access is volatile or atomic, or may straddle two rows, as a `memcpy` of several rows or of a run-time length
//   does (`memset` may span rows);
// - a loop is known to walk it as a flat array;
// - one of its users negates a product, or is refused padding for anything but being optimised for size.
//
// Arrays inside structs, variable-length arrays, and statics whose initialiser leaves a long tail of zeros are not
// recognised.
#pragma once

#include "Core/Outcome.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

namespace ccwrap {
using namespace llvm;

// A function that uses an array.
struct Sharer {
  StringRef Name, Refusal; // why it must not be rewritten, if so
  bool IsReplaced = false; // by a copy, which is rewritten in its stead
  bool IsRewritten = false;
};

using Sharers = MapVector<Function *, Sharer>;

// `Padded` has the arrays that are padded already. Returns why none of the function's is, or nothing.
std::string pad(Function &F, unsigned Elements, Sharers &Users, DenseMap<Value *, unsigned> &Padded,
                FunctionAnalysisManager &FAM);

} // namespace ccwrap
