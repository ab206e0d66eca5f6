// Run-time arithmetic as data. An analysis writes it in a module of its own, where LLVM folds it as it goes, over
// stand-ins for values of the function. Emission copies it to its place.
#pragma once

#include "Analysis/Site.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

namespace ccwrap {

class Formula {
public:
  // From the formula's values to the function's.
  struct Emitted : DenseMap<Value *, Value *> {
    Value *operator()(Value *V) const { return isa<Constant>(V) ? V : at(V); }
  };

  Value *Holds; // whether all of its requirements are met

  explicit Formula(Function &For);

  // What is added goes before this.
  Instruction *end() const { return End; }

  bool hasLoops() const { return Body->size() > 1; }

  // Whether an expression can be computed just before `At`.
  static bool canCompute(const Site &S, const SCEV *Wanted, Instruction *At);

  // Stands for the expression's value. That is frozen, since the loop may never have used it.
  Value *input(const SCEV *Wanted);

  // Stands for a place from which it is safe to read a pointer.
  Value *spare() { return Spare ? Spare : Spare = standIn(PointerType::get(End->getContext(), 0)); }

  // If the formula has loops, this outdates the analyses.
  Emitted emit(const Site &S, Instruction *Before) const;

private:
  std::unique_ptr<Module> Scratch;
  Function *Body;
  Instruction *End;
  MapVector<const SCEV *, Value *> Inputs;
  Value *Spare = nullptr;

  Value *standIn(Type *T) { return new FreezeInst(PoisonValue::get(T), "", Body->getEntryBlock().begin()); }
};

} // namespace ccwrap
