// A loop's properties, which are its metadata. Orders name a loop by its header's place among the function's blocks,
// and a property carries that name through copies and passes.
#pragma once

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"

namespace ccwrap {
using namespace llvm;

// A function's loops as they are now, apart from any analysis manager.
struct Loops : LoopInfo {
  explicit Loops(Function &F) : LoopInfo(DominatorTree(F)) {}
};

MDNode *property(LLVMContext &Context, StringRef Name, ArrayRef<Metadata *> Values = {});

MDNode *property(LLVMContext &Context, StringRef Name, unsigned Value, unsigned Bits = 32);

bool hasProperty(const MDNode *ID, function_ref<bool(StringRef)> Matches);

// The loop gets a node of its own, since inlined copies share theirs. `Removed` are prefixes.
void change(Loop &L, ArrayRef<MDNode *> Added, ArrayRef<StringRef> Removed = {});

// It still counts as a loop of its own, and not as what a vector loop leaves over.
void keepFromVectoriser(Loop &L);

bool anyInstruction(const Loop &L, function_ref<bool(Instruction &)> Wanted);

DenseMap<const BasicBlock *, int> placesOf(const Function &F);

void nameLoops(Function &F);

// -1 for a loop that a transformation has made.
int nameOf(const Loop &L);

Loop *named(const LoopInfo &All, int Name);

BasicBlock *headerNamed(Function &F, int Name);

} // namespace ccwrap
