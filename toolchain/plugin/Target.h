// All that differs between targets.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

namespace ccwrap {
using namespace llvm;

enum class Fusion { Never, Always, Unknown };

// Where a program turns floating-point traps on, and sets the direction of rounding.
struct ModeRegister {
  StringRef Reads; // as assembly, which may use a second operand in memory
  unsigned Traps, Direction, ByDefault;
  StringRef InPlace; // the constraints of assembly that hands a floating-point number on
};

struct Target {
  Triple::ArchType Architecture;
  Fusion (*Fuses)(const Function &, Type *);
  StringRef WideFeatures = ""; // what a wide copy may use; empty if there can be none
  const ModeRegister *Modes = nullptr;
  bool ConvertsInTwoWays = false;  // scalars and vectors convert differently between floats and integers
  bool GivesTiesToLiteral = false; // in fmin and fmax

  static const Target &of(const Function &F);
};

bool hasFeature(const Function &F, StringRef Name);

// What the code generator makes of a multiply-add that is left.
Fusion fusion(const Function &F, Type *T);

} // namespace ccwrap
