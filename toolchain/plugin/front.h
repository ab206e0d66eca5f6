// What the object cache needs to know of the front end's IR, and how a compile is cut short on a hit.
#pragma once

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/Path.h"
#include "loops.h"

namespace ccwrap {

// Without a symbol table, for which LLVM would assemble the module's assembly.
inline std::string bitcodeOf(const Module &M, bool WithOrderOfUses) {
  SmallVector<char, 0> Bytes;
  {
    BitcodeWriter Writer(Bytes);
    Writer.writeModule(M, WithOrderOfUses);
    Writer.writeStrtab();
  }
  return {Bytes.begin(), Bytes.end()};
}

// An object holds only the source's last name, so the folders before it do not count.
inline std::string digestOf(Module &M) {
  std::string Source = M.getSourceFileName();
  M.setSourceFileName(sys::path::filename(Source));
  std::string Bytes = bitcodeOf(M, false);
  M.setSourceFileName(Source);
  return toHex(BLAKE3::hash<20>(arrayRefFromStringRef(Bytes)), true);
}

// Whether the code generator may have a message about a function's own frame or calls.
inline bool mayWarn(const Module &M) {
  return any_of(M, [](const Function &F) {
    return F.hasFnAttribute("warn-stack-size") || F.hasFnAttribute("dontcall-warn") ||
           F.hasFnAttribute("dontcall-error");
  });
}

// Assembly may read files or print, and the back end may have a warning that only a diagnostic pragma holds back.
inline bool dependsOnMore(const Module &M) {
  static const StringRef Demands[] = {"vectorize.enable", "vectorize.width", "interleave.count", "distribute.enable",
                                      "unroll.full",      "unroll.enable",   "unroll.count",     "unroll_and_jam"};
  auto Demanding = [](StringRef Name) {
    return Name.consume_front("llvm.loop.") && any_of(Demands, [&](StringRef Each) { return Name.starts_with(Each); });
  };
  for (const Function &F : M)
    for (const Instruction &I : instructions(F)) {
      if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->isInlineAsm()) return true;
      if (I.isTerminator() && hasProperty(I.getMetadata(LLVMContext::MD_loop), Demanding)) return true;
    }
  return !M.getModuleInlineAsm().empty() || mayWarn(M);
}

// Clang then ends as it always does, with its messages and its dependency file, but has no code to make.
inline void empty(Module &M) {
  M.dropAllReferences();
  for (GlobalValue &G : M.global_values()) G.removeDeadConstantUsers();
  for (GlobalValue &G : make_early_inc_range(M.global_values())) {
    G.replaceAllUsesWith(PoisonValue::get(G.getType()));
    G.eraseFromParent();
  }
  StripDebugInfo(M);
}

} // namespace ccwrap
