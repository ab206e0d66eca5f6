// Makes the copy that every plan starts from: one whose results no pass can change any more, and are those of clang's
// own code.
//
// Nothing here predicts what LLVM folds. Clang's passes run once more on a copy in which no delicate call can be
// folded. If that gives the same code as the real run, each such call is fixed to its result at run time. If not, the
// loops that make the difference are *kept*: clang's passes finish them first, and what is left is fixed afterwards.
//
// The cause is that LLVM folds `a * b + c` with one rounding, where a processor without FMA makes two, and folds `sin`
// with other code than the C library's. A plan changes what is unrolled, and so what is folded. The loops to keep are
// found by halving. Under LTO all this happens in the linker, after the last inlining.
#pragma once

#include "Core/Copy.h"
#include "Core/LatePasses.h"
#include "Core/Outcome.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include <map>

namespace ccwrap {

struct Settled {
  Copy Code;                     // empty if there is a refusal
  std::map<int, StringRef> Kept; // by the loop's name, with the reason
  StringRef Refusal;
};

// `Real` has been finished by clang's passes, and `Before` is a copy from before them.
Settled settle(Function &Real, Copy Before, Late &Passes, FunctionAnalysisManager &FAM);

} // namespace ccwrap
