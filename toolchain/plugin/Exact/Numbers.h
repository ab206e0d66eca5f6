// LLVM does arithmetic on constants rounded to nearest, where the processor follows the mode that the program has set.
// A plan changes what is constant, so neither it nor clang's last passes on its loops may round anything.
//
// Where clang rounds constants in a loop, the loop is left to clang. Where a plan would, the constants are hidden. The
// sign of rounding is a new number of more than 11 significant bits.
#pragma once

#include "llvm/IR/Module.h"

namespace ccwrap {
using namespace llvm;

// The numbers that a function's code and its constant tables hold, without their signs.
class Numbers {
public:
  explicit Numbers(Function &F) : F(F) {}

  // Whether a later form of the function holds one that looks rounded: it is new, and has many digits.
  bool areRoundedIn(Function &Later);
  bool areRoundedIn(BasicBlock &Block);

private:
  using Set = SmallPtrSet<Constant *, 16>;
  static constexpr unsigned ShortBits = 11; // a number with no more is taken to be exact
  Function &F;
  std::optional<Set> Known;

  void read();

  // A float and the double of the same value are one number.
  static void add(Value *V, Set &Found);
};

// A constant with a minus, or a vector that holds one. Under full LTO, clang has made vectors before the link.
bool isNegativeNumber(Value *V);

// No pass then knows the numbers that the function's arithmetic is given.
void hideNumbers(Function &F);

inline constexpr StringRef WouldRound = "it would round arithmetic on constants, which must follow the rounding mode";

} // namespace ccwrap
