// Turns `a[i][k]` into a plain two-dimensional access for Polly, if the rows prove to be evenly spaced.
#pragma once

#include "bounds.h"
#include "effects.h"
#include "llvm/IR/InlineAsm.h"

namespace ccwrap {

// Adds its conditions to `Checkpoint`, which leads to the loop. `Fields` were read ahead of the loop.
inline void spaceRowsEvenly(const Site &S, BranchInst *Checkpoint, ArrayRef<Instruction *> Fields) {
  Effects E;
  E.collect(S);
  MapVector<LoadInst *, Type *> Rows;
  for (Instruction *I : E.Accesses)
    if (LoadInst *Row = S.rowOf(I)) Rows.insert({Row, getLoadStoreType(I)});
  // The tables are read to their ends, which is safe only if the loop cannot change them or its sizes.
  SmallVector<Instruction *> Fixed(Fields);
  append_range(Fixed, make_first_range(Rows));
  for (Instruction *I : E.Accesses)
    if (isa<StoreInst>(I) && any_of(Fixed, [&](Instruction *Load) { return E.mayAlias(S.AA, I, Load); })) return;

  Bounds Code(S, Checkpoint);
  auto &B = Code.B;
  Code.require(Checkpoint->getCondition());
  SmallVector<std::tuple<LoadInst *, const Loop *, Value *, Value *>> Spaced;
  for (auto [Row, Element] : Rows) {
    std::optional<Form> Table = S.rowOf(Row) ? std::nullopt : Code.address(S.SE.getSCEV(Row->getPointerOperand()));
    if (!Table || !Code.isTable(*Row, *Table)) continue;
    const Loop *Over = Table->Steps.front().first;
    Value *Last = Code.last(Over), *Size = Code.number(S.F.getDataLayout().getTypeAllocSize(Element));
    Value *First = Code.entry(*Table, Code.number(0));
    Value *Second = Code.entry(*Table, Code.min(Last, Code.number(1)));
    Value *Pitch = B.CreateFreeze(B.CreateSDiv(B.CreateSub(Second, First), Size)); // so that Polly sees one number
    Value *Bytes = B.CreateMul(Pitch, Size);
    Code.require(Code.forAll(Last, [&](Value *Index) {
      return B.CreateICmpEQ(Code.entry(*Table, Index), B.CreateAdd(First, B.CreateMul(Index, Bytes)));
    }));
    // The rows may be separate allocations, so the optimiser must not learn which one this points to.
    auto *Hide = InlineAsm::get(FunctionType::get(B.getPtrTy(), B.getInt64Ty(), false), "", "=r,0", false);
    CallInst *Start = B.CreateCall(Hide, First);
    Start->setDoesNotThrow();
    Start->setDoesNotAccessMemory();
    Spaced.emplace_back(Row, Over, Start, Pitch);
  }
  Checkpoint->setCondition(Code.Required);
  SCEVExpander Expander = S.expander();
  for (auto [Row, Over, Start, Pitch] : Spaced) {
    const SCEV *Counter =
        S.SE.getAddRecExpr(S.SE.getZero(B.getInt64Ty()), S.SE.getOne(B.getInt64Ty()), Over, SCEV::FlagNSW);
    IRBuilder<> At(Row);
    Value *Offset = At.CreateNSWMul(Expander.expandCodeFor(Counter, B.getInt64Ty(), Row), Pitch);
    Row->replaceAllUsesWith(At.CreateGEP(Rows[Row], Start, Offset));
  }
  for (auto &Each : Spaced) std::get<LoadInst *>(Each)->eraseFromParent();
}

} // namespace ccwrap
