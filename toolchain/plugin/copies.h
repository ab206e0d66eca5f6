// Private copies of a function, on which plans are tried and carried out while the function itself stays clang's.
#pragma once

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace ccwrap {
using namespace llvm;

// The tables of a function's labels, for computed gotos. A process only ever runs one copy of the function, so each
// can have tables of its own if nothing else sees them.
class LabelTables : public SmallSetVector<GlobalVariable *, 2> {
public:
  bool ArePrivate = true;

  explicit LabelTables(Function &F) : F(F) {
    for (BasicBlock &Block : F)
      if (BlockAddress *Label = BlockAddress::lookup(&Block)) ArePrivate &= follow(Label);
  }

private:
  Function &F;

  bool follow(Constant *C) {
    return all_of(C->users(), [&](User *U) {
      if (auto *I = dyn_cast<Instruction>(U)) return I->getFunction() == &F;
      if (auto *Table = dyn_cast<GlobalVariable>(U))
        return Table->hasLocalLinkage() && !Table->hasSection() && (!insert(Table) || follow(Table));
      return !isa<GlobalValue>(U) && follow(cast<Constant>(U));
    });
  }
};

inline void erase(Function &F, FunctionAnalysisManager &FAM) {
  LabelTables Tables(F);
  FAM.clear(F, F.getName());
  for (GlobalVariable *Table : Tables) Table->setInitializer(PoisonValue::get(Table->getValueType()));
  F.dropAllReferences();
  F.removeDeadConstantUsers();
  F.eraseFromParent();
}

// It is erased unless it is released. It shares the original's debug information, which is quick, and valid only
// once one of the two has gone; `Apart` gives it its own.
class Copy {
public:
  Copy() = default;
  Copy(Function &Original, FunctionAnalysisManager &FAM, bool Apart = false) : FAM(&FAM) {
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
  Copy(Copy &&Other) { *this = std::move(Other); }
  Copy &operator=(Copy &&Other) {
    std::swap(F, Other.F), std::swap(FAM, Other.FAM), std::swap(Raised, Other.Raised);
    return *this;
  }
  ~Copy() {
    if (F) erase(*F, *FAM);
  }

  static bool isOne(const Function &F) { return F.getName().starts_with(Name); }
  explicit operator bool() const { return F; }
  Function &operator*() const { return *F; }
  Function *operator->() const { return F; }

  Copy again(bool Apart = false) const {
    Copy Next(*F, *FAM, Apart);
    Next.Raised = Raised;
    return Next;
  }

  // Passes raise the alignment of variables to suit their vectors. That must show only if the copy is used.
  void optimise(function_ref<void(Function &)> Passes) {
    SmallMapVector<GlobalVariable *, MaybeAlign, 8> Before;
    for (Instruction &I : instructions(*F))
      for (Value *Operand : I.operands())
        if (isa<Constant>(Operand) && Operand->getType()->isPointerTy())
          if (auto *G = dyn_cast<GlobalVariable>(getUnderlyingObject(Operand))) Before.insert({G, G->getAlign()});
    Passes(*F);
    for (auto [G, Old] : Before)
      if (G->getAlign() != Old) Raised.emplace_back(G, *G->getAlign()), G->setAlignment(Old);
  }

  Function &release() {
    for (auto &[Variable, Wanted] : Raised)
      if (auto *G = cast_or_null<GlobalVariable>(Variable); G && G->getAlign().valueOrOne() < Wanted)
        G->setAlignment(Wanted);
    return *std::exchange(F, nullptr);
  }

  // Takes the place of the function that it was copied from.
  Function &replace(Function &Original) {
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

private:
  static constexpr StringRef Name = "ccwrap.copy";
  Function *F = nullptr;
  FunctionAnalysisManager *FAM = nullptr;
  SmallVector<std::pair<WeakTrackingVH, Align>, 0> Raised;

  static Function *sharing(Function &Original, ValueToValueMapTy &Map) {
    Function *New = Function::Create(Original.getFunctionType(), Original.getLinkage(), Original.getAddressSpace(), "",
                                     Original.getParent());
    New->copyAttributesFrom(&Original);
    New->copyMetadata(&Original, 0);
    for (auto [Old, Own] : zip(Original.args(), New->args())) Map[&Old] = &Own;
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
};

} // namespace ccwrap
