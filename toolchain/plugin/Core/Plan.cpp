#include "Core/Plan.h"

namespace ccwrap {

unsigned number(const json::Object &Table, StringRef Key) { return Table.getInteger(Key).value_or(0); }

bool flag(const json::Object &Table, StringRef Key) { return Table.getBoolean(Key).value_or(false); }

std::string text(const json::Object &Table, StringRef Key) { return Table.getString(Key).value_or("").str(); }

const json::Array &list(const json::Object &Table, StringRef Key) {
  static const json::Array Empty;
  return Table.getArray(Key) ? *Table.getArray(Key) : Empty;
}

Part::Part(const json::Object &Order) : Key(text(Order, "key")), Values(Order) {
  for (auto &Each : list(Order, "loops")) Loops.push_back(*Each.getAsInteger());
}

Plan::Plan(const json::Array &Parts) {
  for (auto &Each : Parts) emplace_back(*Each.getAsObject());
}

const Part *Plan::find(StringRef Key) const {
  auto Found = find_if(*this, [&](const Part &Each) { return Each.Key == Key; });
  return Found == end() ? nullptr : &*Found;
}

void Plan::remove(StringRef Key) {
  llvm::erase_if(*this, [&](const Part &Each) { return Each.Key == Key; });
}

void Declined::add(StringRef Key, StringRef Why, int Loop) {
  assert(!Why.empty() && "a refusal needs a reason");
  push_back(json::Object{{"key", Key.str()}, {"loop", Loop}, {"why", json::fixUTF8(Why)}});
}

} // namespace ccwrap
