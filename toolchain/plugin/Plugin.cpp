// The plugin's entry, for clang, lld and opt. It holds no policy: it reports facts and carries out orders, or says why
// not.
#include "Compat.h"
#include "Session/Session.h"
#include "Session/Testing.h"
#include "Size/Steps.h"

extern "C" LLVM_ATTRIBUTE_WEAK llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ccwrap", "1", [](llvm::PassBuilder &Builder) {
            ccwrap::joinPipeline(Builder, ccwrap::addSizeSteps(Builder));
            ccwrap::addTestPass(Builder);
          }};
}
