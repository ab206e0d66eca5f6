// The line to Python, which CCWRAP_CHANNEL names. An order is a line of JSON, and a message is its length on a line
// and then its bytes.
//
// The variable is "-" for the standard streams. Otherwise it is a socket's descriptor, over which each module sends
// one end of a line of its own, since a linker works on several at once.
#pragma once

#include "llvm/Support/JSON.h"
#include <unistd.h>

namespace ccwrap {
using namespace llvm;

class Channel {
public:
  static const char *address() { return getenv("CCWRAP_CHANNEL"); }

  Channel();
  Channel(const Channel &) = delete;
  ~Channel();

  bool isLive() const { return In == Out; }

  void send(StringRef Message);
  json::Object receive();

private:
  int In = STDIN_FILENO, Out = STDOUT_FILENO;
  std::string Pending;

  static bool handOver(int Host, int End);
};

} // namespace ccwrap
