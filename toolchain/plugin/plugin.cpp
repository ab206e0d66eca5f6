// Registers the passes with opt. They hold no policy: each does what the IR asks of it, or says why not.
#include "llvm/Config/llvm-config.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif
#include "balance.h"
#include "clone.h"
#include "conditions.h"
#include "jam.h"
#include "llvm/Passes/PassBuilder.h"
#include "pad.h"
#include "separate.h"
#include "steps.h"
#include "sums.h"
#include "survey.h"

extern "C" LLVM_ATTRIBUTE_WEAK llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "ccwrap", "1", [](llvm::PassBuilder &Builder) {
            ccwrap::steer(Builder);
            Builder.registerPipelineParsingCallback([](llvm::StringRef Name, llvm::FunctionPassManager &Passes, auto) {
              if (Name == "ccwrap-jam") return Passes.addPass(ccwrap::JamPass()), true;
              if (Name == "ccwrap-separate") return Passes.addPass(ccwrap::SeparatePass()), true;
              return false;
            });
            Builder.registerPipelineParsingCallback([](llvm::StringRef Name, llvm::ModulePassManager &Passes, auto) {
              if (Name == "ccwrap-pad") return Passes.addPass(ccwrap::PadPass()), true;
              if (Name == "ccwrap-survey") return Passes.addPass(ccwrap::SurveyPass()), true;
              if (Name == "ccwrap-reassociate") return Passes.addPass(ccwrap::ReassociatePass()), true;
              if (Name == "ccwrap-clone") return Passes.addPass(ccwrap::ClonePass()), true;
              if (Name == "ccwrap-balance") return Passes.addPass(ccwrap::BalancePass()), true;
              if (Name == "ccwrap-conditions") return Passes.addPass(ccwrap::ConditionsPass()), true;
              return false;
            });
          }};
}
