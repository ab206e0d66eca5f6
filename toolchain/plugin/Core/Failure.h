// How the plugin stops.
#pragma once

#include "llvm/ADT/Twine.h"

namespace ccwrap {
using namespace llvm;

// Python runs the user's own command again, so no crash report is wanted.
[[noreturn]] void giveUp(const Twine &Why);

} // namespace ccwrap
