#include "Size/Scratch.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace ccwrap {

Scratch::Scratch(Module &Real) : Own("trials", Real.getContext()) {
  Own.setTargetTriple(Real.getTargetTriple());
  Own.setDataLayout(Real.getDataLayout());
  if (NamedMDNode *Flags = Real.getModuleFlagsMetadata())
    for (MDNode *Each : Flags->operands())
      if (cast<MDString>(Each->getOperand(1))->getString() != "CG Profile") Own.addModuleFlag(Each);
}

Function *Scratch::declare(Function &F, const Twine &Name) {
  Function *Made = Function::Create(F.getFunctionType(), GlobalValue::ExternalLinkage, F.getAddressSpace(), Name, &Own);
  Made->setCallingConv(F.getCallingConv());
  Made->setAttributes(F.getAttributes());
  Made->setAlignment(F.getAlign());
  return Made;
}

Value *Scratch::materialize(Value *Asked) {
  auto *Real = dyn_cast<GlobalValue>(Asked);
  if (!Real) return nullptr;
  GlobalValue *&Made = Stand[Real];
  if (!Made && isa<Function>(Real)) Made = Own.getFunction(Real->getName()); // a pass may have declared it
  if (Made) return Made;
  if (auto *F = dyn_cast<Function>(Real)) {
    Made = declare(*F, F->getName());
  } else if (auto *Type = dyn_cast<FunctionType>(Real->getValueType())) {
    Made = Function::Create(Type, GlobalValue::ExternalLinkage, Real->getAddressSpace(), Real->getName(), &Own);
  } else {
    auto *Variable = new GlobalVariable(Own, Real->getValueType(), false, GlobalValue::ExternalLinkage, nullptr,
                                        Real->getName(), nullptr, Real->getThreadLocalMode(), Real->getAddressSpace());
    Made = Variable;
    if (auto *From = dyn_cast<GlobalVariable>(Real)) {
      Variable->copyAttributesFrom(From);
      Variable->setConstant(From->isConstant());
      Variable->setAlignment(From->getPointerAlignment(Own.getDataLayout()));
      // The code generator folds constants, and on Arm reaches neighbouring variables from one address.
      if (From->hasDefinitiveInitializer() && isa<ConstantData>(From->getInitializer())) {
        Variable->setInitializer(From->getInitializer());
        Variable->setLinkage(From->isConstant() ? GlobalValue::AvailableExternallyLinkage : From->getLinkage());
      }
    }
  }
  if (Real->hasExternalWeakLinkage()) Made->setLinkage(GlobalValue::ExternalWeakLinkage);
  Made->setDSOLocal(Real->isDSOLocal());
  return Made;
}

void Scratch::fill(Function &To, Function &From) {
  ValueToValueMapTy Map;
  for (auto [Old, New] : zip(From.args(), To.args())) Map[&Old] = &New;
  for (BasicBlock &Block : From) Map[&Block] = CloneBasicBlock(&Block, Map, "", &To);
  stripDebugInfo(To);
  ValueMapper Mapper(Map, RF_NoModuleLevelChanges, nullptr, this);
  for (Instruction &I : instructions(To)) Mapper.remapInstruction(I);
  if (From.hasPersonalityFn()) To.setPersonalityFn(Mapper.mapConstant(*From.getPersonalityFn()));
}

Function &Scratch::copy(Function &F, StringRef Name) {
  Function &Made = *declare(F, Name);
  Made.setDSOLocal(true);
  fill(Made, F);
  return Made;
}

void Scratch::lend(Function &F) {
  auto &Declared = *cast<Function>(materialize(&F));
  if (Declared.isDeclaration()) fill(Declared, F), Lent.push_back(&Declared);
}

Module &Scratch::finish() {
  for (Function *F : Lent) F->deleteBody();
  return Own;
}

} // namespace ccwrap
