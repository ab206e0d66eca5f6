#include "Session/FrontEnd.h"
#include "Core/Loops.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/Path.h"

namespace ccwrap {

std::string bitcodeOf(const Module &M, bool WithOrderOfUses) {
  SmallVector<char, 0> Bytes;
  {
    BitcodeWriter Writer(Bytes);
    Writer.writeModule(M, WithOrderOfUses);
    Writer.writeStrtab();
  }
  return {Bytes.begin(), Bytes.end()};
}

std::string digestOf(Module &M) {
  std::string Source = M.getSourceFileName();
  M.setSourceFileName(sys::path::filename(Source));
  std::string Bytes = bitcodeOf(M, false);
  M.setSourceFileName(Source);
  return toHex(BLAKE3::hash<20>(arrayRefFromStringRef(Bytes)), true);
}

bool mayWarn(const Module &M) {
  return any_of(M, [](const Function &F) {
    return F.hasFnAttribute("warn-stack-size") || F.hasFnAttribute("dontcall-warn") ||
           F.hasFnAttribute("dontcall-error");
  });
}

bool dependsOnMore(const Module &M) {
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

void empty(Module &M) {
  M.dropAllReferences();
  for (GlobalValue &G : M.global_values()) G.removeDeadConstantUsers();
  for (GlobalValue &G : make_early_inc_range(M.global_values())) {
    G.replaceAllUsesWith(PoisonValue::get(G.getType()));
    G.eraseFromParent();
  }
  StripDebugInfo(M);
}

} // namespace ccwrap
