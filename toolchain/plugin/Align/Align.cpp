#include "Align/Align.h"
#include "Core/Loops.h"
#include "Core/Plan.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Module.h"

namespace ccwrap {

namespace {

struct EntryAlignment {
  Function &F;
  Align Wanted;
  void emit() { F.setAlignment(std::max(Wanted, F.getAlign().valueOrOne())); }
};

struct LoopAlignment {
  Function &F;
  unsigned Bytes;

  void emit() {
    Loops All(F);
    for (Loop *L : All.getLoopsInPreorder())
      if (!findOptionMDForLoop(L, "llvm.loop.align")) change(*L, {property(F.getContext(), "llvm.loop.align", Bytes)});
  }
};

} // namespace

Verdict analyseEntryAlignment(const Task &T) { return EntryAlignment{T.F, Align(number(T.Asked.Values, "value"))}; }

Verdict analyseLoopAlignment(const Task &T) { return LoopAlignment{T.F, number(T.Asked.Values, "value")}; }

} // namespace ccwrap
