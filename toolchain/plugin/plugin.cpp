// The plugin's entry, for clang and lld. It holds no policy: it reports facts and carries out orders, or says why not.
#include "llvm/Config/llvm-config.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif
#include "session.h"
#include "steps.h"

extern "C" LLVM_ATTRIBUTE_WEAK llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ccwrap", "1", [](llvm::PassBuilder &Builder) {
            ccwrap::steer(Builder);
            ccwrap::join(Builder);
          }};
}
