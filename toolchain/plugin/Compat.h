// All that differs between versions of LLVM.
#pragma once

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Support/InstructionCost.h"
#include "llvm/TargetParser/Triple.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

namespace ccwrap {
using namespace llvm;

// Whether the vectoriser may read `a[i & 15]` as `a[i]`. That was seen on 22, and is not ruled out since 19.
inline constexpr bool VectorisesPastWraps = LLVM_VERSION_MAJOR >= 20;

inline constexpr StringRef PollyPasses =
    LLVM_VERSION_MAJOR >= 22 ? "polly"
                             : "polly-prepare,scop(polly-simplify,polly-optree,polly-delicm,polly-simplify,"
                               "polly-prune-unprofitable,polly-opt-isl,polly-codegen)";

// A module holds a string before LLVM 21.
inline Triple tripleOf(const Module &M) { return Triple(M.getTargetTriple()); }

// As a target takes it when it makes a machine.
inline auto forTarget(const Triple &Own) {
#if LLVM_VERSION_MAJOR >= 21
  return Own;
#else
  return Own.str();
#endif
}

inline SCEVExpander expanderFor(ScalarEvolution &SE, [[maybe_unused]] const DataLayout &DL, bool KeepsLCSSA = true) {
#if LLVM_VERSION_MAJOR >= 22
  return SCEVExpander(SE, "ccwrap", KeepsLCSSA);
#else
  return SCEVExpander(SE, DL, "ccwrap", KeepsLCSSA);
#endif
}

inline std::optional<int64_t> valueOf(InstructionCost Cost) {
#if LLVM_VERSION_MAJOR >= 21
  return Cost.isValid() ? std::optional(Cost.getValue()) : std::nullopt;
#else
  return Cost.getValue();
#endif
}

// Is asked before each optional pass of the code generator.
class PassGate : public OptPassGate {
public:
  virtual bool mayRun(StringRef Pass, StringRef Unit) const = 0;

  bool isEnabled() const override { return true; }
#if LLVM_VERSION_MAJOR >= 21
  bool shouldRunPass(StringRef Pass, StringRef Unit) const override { return mayRun(Pass, Unit); }
#else
  bool shouldRunPass(StringRef Pass, StringRef Unit) override { return mayRun(Pass, Unit); }
#endif
};

} // namespace ccwrap
