#include "Pipeline/Remarks.h"

namespace ccwrap {

void Listener::inherit(Function &From, Function &To) {
  for (auto &Note : Notes)
    if (Note.first == &From) Note.first = &To;
}

json::Array Listener::notes() {
  json::Array Found;
  for (auto &[About, Note] : Notes)
    if (About) Note["function"] = json::fixUTF8(About->getName()), Found.push_back(std::move(Note));
  return Found;
}

} // namespace ccwrap
