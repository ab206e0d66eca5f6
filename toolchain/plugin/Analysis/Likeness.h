// Compares what two runs of the optimiser made of one function.
#pragma once

#include "llvm/IR/Module.h"
#include <map>

namespace ccwrap {
using namespace llvm;

// Equal for the same operations on the same constants. Attributes, metadata and alignments do not count, nor whether a
// multiply-add is spelled as fused.
std::vector<uintptr_t> fingerprint(Function &F);

// For each number, how much more often one run's code holds it than another's. Integers count only where they leave
// the function, since elsewhere they mostly tell of how its loops are run.
class Difference : public std::map<Constant *, int> {
public:
  Difference(Function &First, Function &Second);

private:
  void count(Function &F, int Amount);
};

} // namespace ccwrap
