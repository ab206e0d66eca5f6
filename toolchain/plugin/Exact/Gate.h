// LLVM takes the floating-point mode to be the default. Under another rounding mode, even `x - a * b` depends on where
// it has put the minus. With traps on, vectors stop where scalars do not: at a NaN in a comparison, and in lanes that
// hold nothing. So a planned function tests the mode as it starts, and in any other leaves the call to clang's code.
//
// The traps are read if the function's vectors compare, or have idle lanes where clang's have none, or if the target
// lacks SSE4.1 or is AArch64. In another mode the call goes to F.base, or to F.plain where that has the plan too.
#pragma once

#include "Core/Outcome.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Module.h"

namespace ccwrap {
using namespace llvm;

// Reading the traps takes some 20 cycles, so that is done only where it is needed.
enum class Gate { None, Rounding, RoundingAndTraps };
inline constexpr double TrapGatePrice = 20;

// An attribute with which tests leave the test out, to reach the guards of single loops.
inline constexpr StringRef NoGate = "ccwrap.no-gate";

// Another: stores were packed, so its idle lanes are not where clang's are.
inline constexpr StringRef HasPacks = "ccwrap.has-packs";

bool followsMode(Function &F);

// Both are finished, and `Own` by clang. Idle lanes that it has in the same places are no risk of ours.
Gate gateFor(Function &Planned, Function &Own);

void addGate(Gate Kind, Function &Planned, Function &Otherwise);

// No test at its start can speak for a function that sets the mode, itself or through others of its file. And
// LLVM overwrites the stack in a tail call from a function that reads variable arguments.
Refusal checkGateWorks(Function &F);

// For vectors that could trap, and that no test of the mode stands before.
Refusal checkAfterStrangers(Function &Planned, Function &Own, const TargetLibraryInfo &TLI);

bool signalsInVectors(Function &F);

// Padding leaves no code of clang's to fall back on, and a rebuilt function may have such a minus elsewhere.
bool negatesProduct(Function &F);

} // namespace ccwrap
