// Registers the passes with opt. They hold no policy: each does what the IR asks of it, or says why not.
#include "llvm/Config/llvm-config.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif
#include "jam.h"
#include "llvm/Passes/PassBuilder.h"

extern "C" LLVM_ATTRIBUTE_WEAK llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ccwrap", "1", [](llvm::PassBuilder &Builder) {
            Builder.registerPipelineParsingCallback([](llvm::StringRef Name, llvm::FunctionPassManager &Passes, auto) {
              if (Name == "ccwrap-jam") Passes.addPass(ccwrap::JamPass());
              return Name == "ccwrap-jam";
            });
          }};
}
