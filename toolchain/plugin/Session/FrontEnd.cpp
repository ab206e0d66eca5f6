#include "Session/FrontEnd.h"
#include "Core/Loops.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InlineAsm.h"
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

// Barriers and comments, with which Eigen steers the optimiser and marks its kernels.
static bool isSilent(const CallBase &Assembly) {
  StringRef Text = cast<InlineAsm>(Assembly.getCalledOperand())->getAsmString();
  return all_of(split(Text, '\n'), [](StringRef Line) { return Line.trim().empty() || Line.ltrim().starts_with("#"); });
}

std::string digestOf(Module &M) {
  SmallVector<std::pair<Instruction *, MDNode *>> Places;
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->isInlineAsm() && isSilent(*Call)) {
        Places.emplace_back(&I, I.getMetadata("srcloc"));
        I.setMetadata("srcloc", nullptr);
      }
  std::string Source = M.getSourceFileName();
  M.setSourceFileName(sys::path::filename(Source));
  std::string Bytes = bitcodeOf(M, false);
  M.setSourceFileName(Source);
  for (auto [I, Place] : Places) I->setMetadata("srcloc", Place);
  return toHex(BLAKE3::hash<20>(arrayRefFromStringRef(Bytes)), true);
}

bool mayWarn(const Module &M) {
  return any_of(M, [](const Function &F) {
    return F.hasFnAttribute("warn-stack-size") || F.hasFnAttribute("dontcall-warn") ||
           F.hasFnAttribute("dontcall-error");
  });
}

bool hasLoopDemand(const Function &F) {
  static const StringRef Demands[] = {"vectorize.enable", "vectorize.width", "interleave.count", "distribute.enable",
                                      "unroll.full",      "unroll.enable",   "unroll.count",     "unroll_and_jam"};
  auto Demanding = [](StringRef Name) {
    return Name.consume_front("llvm.loop.") && any_of(Demands, [&](StringRef Each) { return Name.starts_with(Each); });
  };
  return any_of(F, [&](const BasicBlock &Block) {
    return hasProperty(Block.getTerminator()->getMetadata(LLVMContext::MD_loop), Demanding);
  });
}

StringRef whyUncached(const Module &M) {
  for (const Function &F : M) {
    for (const Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->isInlineAsm() && !isSilent(*Call)) return "assembly";
    if (hasLoopDemand(F)) return "loop-pragma";
  }
  // libstdc++'s <iostream> has this line, so that a program that includes it links the streams' constructor.
  bool HasAssembly = !StringRef(M.getModuleInlineAsm()).trim().empty() &&
                     StringRef(M.getModuleInlineAsm()).trim() != ".globl _ZSt21ios_base_library_initv";
  return HasAssembly ? "assembly" : mayWarn(M) ? "may-warn" : "";
}

void hideOurOptions(Module &M) {
  auto Mend = [&](MDNode &Holder, unsigned Place) {
    auto *Recorded = dyn_cast_or_null<MDString>(Holder.getOperand(Place));
    StringRef Line = Recorded ? Recorded->getString() : "", Last = " -gen-reproducer=off"; // ours, as spelt
    size_t Start = Line.rfind(" -fpass-plugin="), End = Line.find(Last, Start);
    if (End == Line.npos) return;
    Holder.replaceOperandWith(
        Place, MDString::get(M.getContext(), (Line.take_front(Start) + Line.substr(End + Last.size())).str()));
  };
  constexpr unsigned Flags = 2; // among a unit's operands
  for (DICompileUnit *Unit : M.debug_compile_units()) Mend(*Unit, Flags);
  if (NamedMDNode *Lines = M.getNamedMetadata("llvm.commandline"))
    for (MDNode *Each : Lines->operands()) Mend(*Each, 0);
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
