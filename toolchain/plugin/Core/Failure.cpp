#include "Core/Failure.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"
#include <unistd.h>

namespace ccwrap {

void giveUp(const Twine &Why) {
  errs() << "ccwrap's plugin: " << Why << '\n';
  sys::RunInterruptHandlers();
  _exit(70);
}

} // namespace ccwrap
