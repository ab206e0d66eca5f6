#include "Core/Copy.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace ccwrap {

LabelTables::LabelTables(Function &F) : F(F) {
  for (BasicBlock &Block : F)
    if (BlockAddress *Label = BlockAddress::lookup(&Block)) ArePrivate &= follow(Label);
}

bool LabelTables::follow(Constant *C) {
  return all_of(C->users(), [&](User *U) {
    if (auto *I = dyn_cast<Instruction>(U)) return I->getFunction() == &F;
    if (auto *Table = dyn_cast<GlobalVariable>(U))
      return Table->hasLocalLinkage() && !Table->hasSection() && (!insert(Table) || follow(Table));
    return !isa<GlobalValue>(U) && follow(cast<Constant>(U));
  });
}

static void erase(Function &F, FunctionAnalysisManager &FAM) {
  LabelTables Tables(F);
  FAM.clear(F, F.getName());
  for (GlobalVariable *Table : Tables) Table->setInitializer(PoisonValue::get(Table->getValueType()));
  F.dropAllReferences();
  F.removeDeadConstantUsers();
  F.eraseFromParent();
}

Copy::Copy(Function &Original, FunctionAnalysisManager &FAM, bool Apart) : FAM(&FAM) {
  LabelTables Tables(Original);
  ValueToValueMapTy Map;
  for (GlobalVariable *Table : Tables) {
    auto *Own = new GlobalVariable(*Original.getParent(), Table->getValueType(), Table->isConstant(),
                                   Table->getLinkage(), nullptr, Table->getName() + ".copy");
    Own->copyAttributesFrom(Table);
    Map[Table] = Own;
  }
  F = Apart ? CloneFunction(&Original, Map) : sharing(Original, Map);
  F->setName(Name);
  F->setVisibility(GlobalValue::DefaultVisibility);
  F->setLinkage(GlobalValue::InternalLinkage);
  for (GlobalVariable *Table : Tables)
    cast<GlobalVariable>(Map[Table])->setInitializer(MapValue(Table->getInitializer(), Map));
}

Copy &Copy::operator=(Copy &&Other) {
  std::swap(F, Other.F), std::swap(FAM, Other.FAM), std::swap(Raised, Other.Raised);
  return *this;
}

Copy::~Copy() {
  if (F) erase(*F, *FAM);
}

Copy Copy::again(bool Apart) const {
  Copy Next(*F, *FAM, Apart);
  Next.Raised = Raised;
  return Next;
}

void Copy::optimise(function_ref<void()> Passes) {
  SmallMapVector<GlobalVariable *, MaybeAlign, 8> Before;
  for (Instruction &I : instructions(*F))
    for (Value *Operand : I.operands())
      if (isa<Constant>(Operand) && Operand->getType()->isPointerTy())
        if (auto *G = dyn_cast<GlobalVariable>(getUnderlyingObject(Operand))) Before.insert({G, G->getAlign()});
  Passes();
  for (auto [G, Old] : Before)
    if (G->getAlign() != Old) Raised.emplace_back(G, *G->getAlign()), G->setAlignment(Old);
}

Function &Copy::release() {
  for (auto &[Variable, Wanted] : Raised)
    if (auto *G = cast_or_null<GlobalVariable>(Variable); G && G->getAlign().valueOrOne() < Wanted)
      G->setAlignment(Wanted);
  return *std::exchange(F, nullptr);
}

Function &Copy::replace(Function &Original) {
  Function &New = release();
  New.setLinkage(Original.getLinkage());
  New.setVisibility(Original.getVisibility());
  New.setDSOLocal(Original.isDSOLocal());
  New.setComdat(Original.getComdat());
  for (GlobalVariable *Table : LabelTables(New)) Table->setComdat(New.getComdat());
  New.removeFromParent();
  Original.getParent()->getFunctionList().insert(Original.getIterator(), &New);
  New.takeName(&Original);
  Original.replaceUsesWithIf(&New, [](Use &U) { return !isa<BlockAddress>(U.getUser()); });
  ValueAsMetadata::handleRAUW(&Original, &New);
  erase(Original, *FAM);
  return New;
}

Function *Copy::sharing(Function &Original, ValueToValueMapTy &Map) {
  Function *New = Function::Create(Original.getFunctionType(), Original.getLinkage(), Original.getAddressSpace(), "",
                                   Original.getParent());
  New->copyAttributesFrom(&Original);
  New->copyMetadata(&Original, 0);
  for (auto [Old, Own] : zip(Original.args(), New->args())) Map[&Old] = &Own, Own.setName(Old.getName());
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock &Block : Original) {
    Map[&Block] = Blocks.emplace_back(CloneBasicBlock(&Block, Map, "", New));
    if (Block.hasAddressTaken()) Map[BlockAddress::get(&Block)] = BlockAddress::get(Blocks.back());
  }
  remapInstructionsInBlocks(Blocks, Map);
  DenseMap<DIAssignID *, DIAssignID *> Assignments;
  if (New->getSubprogram())
    for (Instruction &I : instructions(*New)) at::remapAssignID(Assignments, I);
  return New;
}

} // namespace ccwrap
