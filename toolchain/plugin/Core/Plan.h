// A function's plan as Python orders it. Python has validated it, and names each loop by its header's place.
#pragma once

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Support/JSON.h"

namespace ccwrap {
using namespace llvm;

unsigned number(const json::Object &Table, StringRef Key);

bool flag(const json::Object &Table, StringRef Key);

std::string text(const json::Object &Table, StringRef Key);

const json::Array &list(const json::Object &Table, StringRef Key);

// One thing to do to a function. Only its transformation knows the values.
struct Part {
  std::string Key;
  SmallVector<int, 1> Loops; // none if it is for the whole function
  json::Object Values;

  explicit Part(const json::Object &Order);
};

struct Plan : std::vector<Part> {
  Plan() = default;
  explicit Plan(const json::Array &Parts);

  // The first part with this key, or null.
  const Part *find(StringRef Key) const;
  void remove(StringRef Key);
};

// The parts of a plan that were not carried out.
class Declined : public json::Array {
public:
  void add(StringRef Key, StringRef Why, int Loop = -1);
  void add(const Part &Asked, StringRef Why) { add(Asked.Key, Why, Asked.Loops.size() == 1 ? Asked.Loops[0] : -1); }
};

} // namespace ccwrap
