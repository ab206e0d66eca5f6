// Keeps loops with a subscript such as `a[i & 15]` from LLVM 22's vectoriser, which may read them as `a[i]`: it takes
// its check that a wider counter does not wrap to cover the narrow one too.
//
// A rewritten loop may be vectorised where plain clang's is not, so the fault would be ours.
#pragma once

#include "llvm/IR/Module.h"

namespace ccwrap {
using namespace llvm;

void keepWrapsScalar(Function &F);

} // namespace ccwrap
