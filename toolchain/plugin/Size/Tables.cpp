#include "Size/Tables.h"
#include "Size/Traits.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/IRBuilder.h"

namespace ccwrap {

// The number of the element that an address names, or null.
static Value *elementAt(User *Each, GlobalVariable &Table, Type *Element) {
  auto *Address = dyn_cast<GetElementPtrInst>(Each);
  if (!Address || Address->getPointerOperand() != &Table || !whyFrozen(*Address->getFunction()).empty()) return nullptr;
  auto IsPlainLoad = [&](User *U) {
    return isa<LoadInst>(U) && cast<LoadInst>(U)->isSimple() && U->getType() == Element;
  };
  const DataLayout &Layout = Address->getDataLayout();
  Value *Index = nullptr;
  for (auto Step = gep_type_begin(Address); Step != gep_type_end(Address); ++Step) {
    if (auto *Fixed = dyn_cast<Constant>(Step.getOperand()); Fixed && Fixed->isNullValue()) continue;
    if (Index || Step.isStruct() || Step.getSequentialElementStride(Layout) != Layout.getTypeAllocSize(Element))
      return nullptr;
    Index = Step.getOperand();
  }
  return all_of(Address->users(), IsPlainLoad) ? Index : nullptr;
}

static uint64_t narrowTable(GlobalVariable &Table) {
  if (!Table.isConstant() || !Table.hasLocalLinkage() || !Table.hasDefinitiveInitializer() || Table.hasSection() ||
      Table.hasComdat() || Table.isThreadLocal() || Table.use_empty())
    return 0;
  auto *Numbers = dyn_cast<ConstantDataArray>(Table.getInitializer());
  if (!Numbers || !Numbers->getElementType()->isIntegerTy()) return 0;
  Type *Element = Numbers->getElementType();
  unsigned Unsigned = 8, Signed = 8, Count = Numbers->getNumElements(), Bits = Element->getIntegerBitWidth();
  for (unsigned At = 0; At < Count; ++At) {
    APInt Number = Numbers->getElementAsAPInt(At);
    Unsigned = std::max<unsigned>(Unsigned, PowerOf2Ceil(Number.getActiveBits()));
    Signed = std::max<unsigned>(Signed, PowerOf2Ceil(Number.getSignificantBits()));
  }
  unsigned Needed = std::min(Signed, Unsigned);
  uint64_t Saved = uint64_t(Count) * (Bits - Needed) / 8;
  // A narrow load may be the longer instruction.
  if (Saved <= 2 * Table.getNumUses() ||
      !all_of(Table.users(), [&](User *Each) { return elementAt(Each, Table, Element); }))
    return 0;

  auto *Narrow = IntegerType::get(Table.getContext(), Needed);
  SmallVector<Constant *> Narrowed;
  for (unsigned At = 0; At < Count; ++At)
    Narrowed.push_back(ConstantInt::get(Narrow, Numbers->getElementAsAPInt(At).trunc(Needed)));
  auto *Kind = ArrayType::get(Narrow, Count);
  auto *Made =
      new GlobalVariable(*Table.getParent(), Kind, true, Table.getLinkage(), ConstantArray::get(Kind, Narrowed), "",
                         &Table, GlobalValue::NotThreadLocal, Table.getAddressSpace());
  Made->copyAttributesFrom(&Table);
  Made->setAlignment(Align(Needed / 8));
  Made->takeName(&Table);
  for (User *Each : make_early_inc_range(Table.users())) {
    auto *Address = cast<Instruction>(Each);
    Value *Place = IRBuilder<>(Address).CreateGEP(Narrow, Made, elementAt(Each, Table, Element));
    for (User *Reader : make_early_inc_range(Address->users())) {
      IRBuilder<> Builder(cast<Instruction>(Reader));
      Value *Loaded = Builder.CreateAlignedLoad(Narrow, Place, Align(Needed / 8));
      Reader->replaceAllUsesWith(Builder.CreateIntCast(Loaded, Element, Signed < Unsigned));
      cast<Instruction>(Reader)->eraseFromParent();
    }
    Address->eraseFromParent();
  }
  Table.eraseFromParent();
  return Saved;
}

uint64_t narrowTables(Module &M) {
  uint64_t Saved = 0;
  for (GlobalVariable &Each : make_early_inc_range(M.globals())) Saved += narrowTable(Each);
  return Saved;
}

} // namespace ccwrap
