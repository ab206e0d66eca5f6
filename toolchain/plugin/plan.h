// A function's plan as Python orders it. Python has validated it, and names each loop by its header's place.
#pragma once

#include "channel.h"
#include <map>

namespace ccwrap {

inline unsigned number(const json::Object &Table, StringRef Key) { return Table.getInteger(Key).value_or(0); }
inline bool flag(const json::Object &Table, StringRef Key) { return Table.getBoolean(Key).value_or(false); }
inline std::string text(const json::Object &Table, StringRef Key) { return Table.getString(Key).value_or("").str(); }

inline const json::Array &list(const json::Object &Table, StringRef Key) {
  static const json::Array Empty;
  return Table.getArray(Key) ? *Table.getArray(Key) : Empty;
}

struct Jam {
  unsigned Factor;
  bool Vector;
};

// 0 leaves a factor to LLVM.
struct Hint {
  unsigned Unroll, Interleave, Width;
  std::optional<int64_t> II;
  bool Separate;
};

struct Plan {
  std::string Clone, Conditions;
  unsigned Pad = 0, Align = 0, AlignLoops = 0, Strip = 0;
  bool Reassociate = false;
  std::vector<unsigned> Tiles;
  std::vector<int> Nests;
  std::map<int, Jam> Jams;
  std::map<int, Hint> Hints;
  std::vector<std::string> Passes;

  Plan() = default;
  explicit Plan(const json::Object &Order)
      : Clone(text(Order, "clone")), Conditions(text(Order, "conditions")), Pad(number(Order, "pad")),
        Align(number(Order, "align")), AlignLoops(number(Order, "align_loops")), Strip(number(Order, "strip")),
        Reassociate(flag(Order, "reassociate")) {
    for (auto &Each : list(Order, "tile")) Tiles.push_back(*Each.getAsInteger());
    for (auto &Each : list(Order, "nests")) Nests.push_back(*Each.getAsInteger());
    for (auto &Each : list(Order, "passes")) Passes.push_back(Each.getAsString()->str());
    for (auto &Each : list(Order, "jams")) {
      const json::Object &Own = *Each.getAsObject();
      Jams[number(Own, "loop")] = {number(Own, "factor"), flag(Own, "vector")};
    }
    for (auto &Each : list(Order, "loops")) {
      const json::Object &Own = *Each.getAsObject();
      Hints[number(Own, "loop")] = {number(Own, "unroll"), number(Own, "interleave"), number(Own, "width"),
                                    Own.getInteger("ii"), flag(Own, "separate")};
    }
  }

  // Whether it changes what comes before clang's last passes, so that clang's own result cannot serve.
  bool rewrites() const { return Reassociate || !(Nests.empty() && Jams.empty() && Hints.empty() && Passes.empty()); }
};

// The parts of a plan that were not carried out.
class Declined : public json::Array {
public:
  void add(StringRef Key, StringRef Why, int Loop = -1) {
    push_back(json::Object{{"key", Key.str()}, {"loop", Loop}, {"why", json::fixUTF8(Why)}});
  }
};

} // namespace ccwrap
