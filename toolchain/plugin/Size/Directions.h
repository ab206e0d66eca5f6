// Each function's steps, and the gate by which the code generator follows them. Size/Steps.h lists their kinds.
#pragma once

#include "Compat.h"
#include "llvm/ADT/StringMap.h"

namespace ccwrap {
using namespace llvm;

class Directions : public PassGate {
public:
  using List = std::vector<std::pair<std::string, std::string>>;

  // `Step` is KIND=TEXT.
  void add(StringRef Function, StringRef Step);
  void copy(StringRef From, StringRef To) { ByName[To] = List(of(From)); }
  const List &of(StringRef Function) const;
  bool has(StringRef Function, StringRef Kind, StringRef Text = "") const;

  // Says that a pass is about to work on this function, or on no single one. Returns whether it may.
  bool admits(StringRef Function, StringRef Pass) const;

  // The code generator asks. It finishes one function before the next, and does not name a loop's function.
  bool mayRun(StringRef Pass, StringRef Unit) const override;

  // Puts back the options that the last function's steps have set on this thread.
  static void leave();

private:
  StringMap<List> ByName;
  mutable std::string Generating;
};

// Carries out a step of the kinds add, remove, feature and odds, and ignores any other.
void dress(Function &F, StringRef Kind, StringRef Text);

} // namespace ccwrap
