// A loop's properties, which are its metadata. Orders name a loop by its header's place among the function's blocks,
// and a property carries that name through copies and passes.
#pragma once

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

namespace ccwrap {
using namespace llvm;

// A function's loops as they are now, apart from any analysis manager.
struct Loops : LoopInfo {
  explicit Loops(Function &F) : LoopInfo(DominatorTree(F)) {}
};

inline MDNode *property(LLVMContext &Context, StringRef Name, ArrayRef<Metadata *> Values = {}) {
  SmallVector<Metadata *> Operands{MDString::get(Context, Name)};
  append_range(Operands, Values);
  return MDNode::get(Context, Operands);
}

inline MDNode *property(LLVMContext &Context, StringRef Name, unsigned Value, unsigned Bits = 32) {
  return property(Context, Name, {ConstantAsMetadata::get(ConstantInt::get(Context, APInt(Bits, Value)))});
}

inline bool hasProperty(const MDNode *ID, function_ref<bool(StringRef)> Matches) {
  return ID && any_of(drop_begin(ID->operands()), [&](const MDOperand &Each) {
           auto *Tuple = dyn_cast_or_null<MDTuple>(Each.get());
           auto *Name = Tuple && Tuple->getNumOperands() ? dyn_cast_or_null<MDString>(Tuple->getOperand(0)) : nullptr;
           return Name && Matches(Name->getString());
         });
}

// The loop gets a node of its own, since inlined copies share theirs. `Removed` are prefixes.
inline void change(Loop &L, ArrayRef<MDNode *> Added, ArrayRef<StringRef> Removed = {}) {
  L.setLoopID(makePostTransformationMetadata(L.getHeader()->getContext(), L.getLoopID(), Removed, Added));
}

inline DenseMap<const BasicBlock *, int> placesOf(const Function &F) {
  DenseMap<const BasicBlock *, int> Places;
  for (const BasicBlock &Block : F) Places.try_emplace(&Block, Places.size());
  return Places;
}

inline void nameLoops(Function &F) {
  auto Places = placesOf(F);
  Loops All(F);
  for (Loop *L : All.getLoopsInPreorder())
    change(*L, {property(F.getContext(), "ccwrap.loop", Places[L->getHeader()])});
}

// -1 for a loop that a transformation has made.
inline int nameOf(const Loop &L) { return getOptionalIntLoopAttribute(&L, "ccwrap.loop").value_or(-1); }

inline Loop *named(const LoopInfo &All, int Name) {
  for (Loop *L : All.getLoopsInPreorder())
    if (nameOf(*L) == Name) return L;
  return nullptr;
}

} // namespace ccwrap
