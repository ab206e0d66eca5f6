// One function's counts from a profile, and the ways to write them into its code.
#pragma once

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/JSON.h"

namespace ccwrap::profile {
using namespace llvm;

// Metadata like `!prof`, for Python's planner alone.
inline constexpr StringRef Withheld = "ccwrap.prof";

struct CallCount {
  unsigned Place; // among the function's instructions
  Function *Callee;
  uint64_t Count, Others; // a call through a pointer also reaches others
};

class Counts {
public:
  uint64_t Entries;
  std::vector<CallCount> Calls; // of functions that the module defines, the most frequent first

  // `Listed` is the function's calls, and then each site's: a jump's by way, and a call's as its callee's name, that
  // one's count and the others'. There are no counts if that does not fit the function.
  static std::optional<Counts> of(Function &F, const json::Array &Listed, const StringMap<Function *> &ByStem);

  // For the function, or a copy of it.
  void weigh(Function &F, unsigned Kind) const;

private:
  std::vector<SmallVector<uint64_t, 2>> Jumps;

  DenseMap<BasicBlock *, uint64_t> ofBlocks(Function &F) const;
};

MDNode *weightsFrom(LLVMContext &Context, ArrayRef<uint64_t> Ways);

} // namespace ccwrap::profile
