#include "Tile/EvenRows.h"
#include "Analysis/Bounds.h"
#include "Analysis/Effects.h"
#include "Core/Replace.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace ccwrap {

std::optional<EvenRows> EvenRows::find(const Site &S, const FieldsAhead &Read) {
  Effects E;
  E.collect(S);
  MapVector<LoadInst *, Type *> Rows;
  for (Instruction *I : E.Accesses)
    if (LoadInst *Row = S.rowOf(I)) Rows.insert({Row, getLoadStoreType(I)});
  // The tables are read to their ends, which is safe only if the loop cannot change them or its sizes.
  SmallVector<Instruction *> Fixed(Read.Loads);
  append_range(Fixed, make_first_range(Rows));
  for (Instruction *I : E.Accesses)
    if (isa<StoreInst>(I) && any_of(Fixed, [&](Instruction *Load) { return E.mayAlias(S.AA, I, Load); })) return {};

  Bounds Code(S, Read.Checkpoint);
  auto &B = Code.B;
  Code.require(Code.given(Read.Checkpoint->getCondition()));
  SmallVector<Table> Tables;
  for (auto [Row, Element] : Rows) {
    std::optional<Form> Address = S.rowOf(Row) ? std::nullopt : Code.address(S.SE.getSCEV(Row->getPointerOperand()));
    if (!Address || !Code.isTable(*Row, *Address)) continue;
    const Loop *Over = Address->Steps.front().first;
    Value *Last = Code.last(Over), *Size = Code.number(S.F.getDataLayout().getTypeAllocSize(Element));
    Value *First = Code.entry(*Address, Code.number(0));
    Value *Second = Code.entry(*Address, Code.min(Last, Code.number(1)));
    Value *Pitch = B.CreateFreeze(B.CreateSDiv(B.CreateSub(Second, First), Size)); // so that Polly sees one number
    Value *Bytes = B.CreateMul(Pitch, Size);
    Code.require(Code.forAll(Last, [&](Value *Index) {
      return B.CreateICmpEQ(Code.entry(*Address, Index), B.CreateAdd(First, B.CreateMul(Index, Bytes)));
    }));
    Tables.push_back({Row, Element, Over, First, Pitch});
  }
  return EvenRows{Tables, Code.finish(), Read.Checkpoint};
}

void EvenRows::emit(const Site &S) const {
  IRBuilder<> B(S.F.getContext());
  SmallVector<Value *> Counters;
  SCEVExpander Expander = S.expander();
  for (const Table &Each : Tables) {
    const SCEV *Counter =
        S.SE.getAddRecExpr(S.SE.getZero(B.getInt64Ty()), S.SE.getOne(B.getInt64Ty()), Each.Over, SCEV::FlagNSW);
    Counters.push_back(Expander.expandCodeFor(Counter, B.getInt64Ty(), Each.Row));
  }
  Expander.clear();
  Formula::Emitted Real = Check.emit(S, Checkpoint);
  Checkpoint->setCondition(Real(Check.Holds));
  for (auto [Each, Counter] : zip(Tables, Counters)) {
    // The rows may be separate allocations, so the optimiser must not learn which one this points to.
    B.SetInsertPoint(Checkpoint);
    auto *Hide = InlineAsm::get(FunctionType::get(B.getPtrTy(), B.getInt64Ty(), false), "", "=r,0", false);
    CallInst *Start = B.CreateCall(Hide, Real(Each.First));
    Start->setDoesNotThrow();
    Start->setDoesNotAccessMemory();
    B.SetInsertPoint(Each.Row);
    replace(*Each.Row, B.CreateGEP(Each.Element, Start, B.CreateNSWMul(Counter, Real(Each.Pitch))));
  }
}

} // namespace ccwrap
