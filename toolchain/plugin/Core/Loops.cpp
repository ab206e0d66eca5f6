#include "Core/Loops.h"
#include "llvm/IR/Constants.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

namespace ccwrap {

MDNode *property(LLVMContext &Context, StringRef Name, ArrayRef<Metadata *> Values) {
  SmallVector<Metadata *> Operands{MDString::get(Context, Name)};
  append_range(Operands, Values);
  return MDNode::get(Context, Operands);
}

MDNode *property(LLVMContext &Context, StringRef Name, unsigned Value, unsigned Bits) {
  return property(Context, Name, {ConstantAsMetadata::get(ConstantInt::get(Context, APInt(Bits, Value)))});
}

bool hasProperty(const MDNode *ID, function_ref<bool(StringRef)> Matches) {
  return ID && any_of(drop_begin(ID->operands()), [&](const MDOperand &Each) {
           auto *Tuple = dyn_cast_or_null<MDTuple>(Each.get());
           auto *Name = Tuple && Tuple->getNumOperands() ? dyn_cast_or_null<MDString>(Tuple->getOperand(0)) : nullptr;
           return Name && Matches(Name->getString());
         });
}

void change(Loop &L, ArrayRef<MDNode *> Added, ArrayRef<StringRef> Removed) {
  L.setLoopID(makePostTransformationMetadata(L.getHeader()->getContext(), L.getLoopID(), Removed, Added));
}

void keepFromVectoriser(Loop &L) {
  for (const char *Name : {"llvm.loop.isvectorized", "ccwrap.scalar"}) addStringMetadataToLoop(&L, Name, 1);
}

bool anyInstruction(const Loop &L, function_ref<bool(Instruction &)> Wanted) {
  return any_of(L.blocks(), [&](BasicBlock *Block) { return any_of(*Block, Wanted); });
}

DenseMap<const BasicBlock *, int> placesOf(const Function &F) {
  DenseMap<const BasicBlock *, int> Places;
  for (const BasicBlock &Block : F) Places.try_emplace(&Block, Places.size());
  return Places;
}

void nameLoops(Function &F) {
  auto Places = placesOf(F);
  Loops All(F);
  for (Loop *L : All.getLoopsInPreorder())
    change(*L, {property(F.getContext(), "ccwrap.loop", Places[L->getHeader()])});
}

int nameOf(const Loop &L) { return getOptionalIntLoopAttribute(&L, "ccwrap.loop").value_or(-1); }

Loop *named(const LoopInfo &All, int Name) {
  for (Loop *L : All.getLoopsInPreorder())
    if (nameOf(*L) == Name) return L;
  return nullptr;
}

BasicBlock *headerNamed(Function &F, int Name) {
  Loops All(F);
  Loop *Found = named(All, Name);
  return Found ? Found->getHeader() : nullptr;
}

} // namespace ccwrap
