#include "Pad/Pad.h"
#include "Compat.h"
#include "Core/Copy.h"
#include "Exact/Wraps.h"
#include "Pad/Rows.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

namespace ccwrap {

// Null unless this is a variable whose type is an array of arrays.
static ArrayType *matrixType(Value *V) {
  Type *T = nullptr;
  if (auto *Global = dyn_cast<GlobalVariable>(V)) T = Global->getValueType();
  if (auto *Local = dyn_cast<AllocaInst>(V); Local && !Local->isArrayAllocation()) T = Local->getAllocatedType();
  return T && T->isArrayTy() && T->getArrayElementType()->isArrayTy() ? cast<ArrayType>(T) : nullptr;
}

namespace {

class Padder {
public:
  Padder(Value *Array, unsigned Elements, Sharers &Users, const DataLayout &DL, FunctionAnalysisManager &FAM)
      : Array(Array), Elements(Elements), Users(Users), DL(DL), FAM(FAM), Whole(matrixType(Array)), Row(Whole) {
    while (auto *Inner = dyn_cast<ArrayType>(Row->getElementType())) Row = Inner;
    RowBytes = DL.getTypeAllocSize(Row);
    PadBytes = DL.getTypeAllocSize(padded(Row)) - RowBytes;
  }

  // Finds every access and its subscripts. Returns what is wrong with the array, to follow its name, or nothing.
  std::string analyse() {
    int64_t Size = DL.getTypeAllocSize(Whole), Growth = DL.getTypeAllocSize(padded(Whole)) - Size;
    if (DL.getPointerSizeInBits() != 64 || Array->getType()->getPointerAddressSpace())
      return "has addresses that are not 64 bits wide";
    auto *Global = dyn_cast<GlobalVariable>(Array);
    if (Global && !Global->hasLocalLinkage()) return "is visible to other files";
    if (Global && (Global->hasSection() || Global->hasImplicitSection() || Global->hasComdat() ||
                   Global->isExternallyInitialized() || Global->isThreadLocal()))
      return "is thread-local or has a section of its own";
    // A stack is small, and static data must stay within reach of 32-bit offsets.
    if (!Size || Size > 1 << 30 || Growth > (Global ? std::clamp<int64_t>(Size, 1 << 20, 64 << 20) : 64 << 10))
      return "would grow too much";
    if (!Global && !cast<AllocaInst>(Array)->getFunction()->doesNotRecurse() && Growth > Size / 8)
      return "would grow too much for a function that may be recursive";
    Pointers.insert(Array);
    for (unsigned Next = 0; Next < Pointers.size(); ++Next)
      for (Use &U : Pointers[Next]->uses())
        if (std::string Why = follow(U); !Why.empty()) return Why;
    return "";
  }

  // Returns the new array.
  Value *emit() {
    assert(!Pointers.empty() && "the array is analysed first");
    for (Function *F : Functions) keepWrapsScalar(*F), Users[F].IsRewritten = true;
    Value *Padded = allocate();
    // The debugger's type would no longer describe the layout.
    for (Value *Pointer : Pointers)
      if (Pointer->isUsedByMetadata()) ValueAsMetadata::handleRAUW(Pointer, PoisonValue::get(Pointer->getType()));
    SmallVector<WeakTrackingVH> Old;
    for (Value *Pointer : drop_begin(Pointers))
      if (isa<Instruction>(Pointer)) Old.push_back(Pointer);
    for (Access &A : Accesses) redirect(A, Padded);
    for (IntrinsicInst *Marker : Lifetimes)
      if (Marker->arg_size() == 2)
        Marker->setArgOperand(
            0, ConstantInt::get(Marker->getArgOperand(0)->getType(), DL.getTypeAllocSize(padded(Whole))));
    if (auto *Global = dyn_cast<GlobalVariable>(Array)) Global->removeDeadConstantUsers();
    Array->replaceAllUsesWith(Padded);
    for (WeakTrackingVH &Pointer : Old)
      if (auto *Phi = dyn_cast_or_null<PHINode>(Pointer))
        RecursivelyDeleteDeadPHINode(Phi);
      else if (Pointer)
        RecursivelyDeleteTriviallyDeadInstructions(Pointer);
    for (Function *F : Functions) FAM.invalidate(*F, PreservedAnalyses::none());
    Padded->takeName(Array);
    if (auto *Global = dyn_cast<GlobalVariable>(Array))
      Global->eraseFromParent();
    else
      cast<Instruction>(Array)->eraseFromParent();
    return Padded;
  }

private:
  struct Access {
    Use *Address;
    Place At;
    const SCEV *RowsCrossed; // by a memset; otherwise null
  };

  Value *Array;
  unsigned Elements;
  Sharers &Users;
  const DataLayout &DL;
  FunctionAnalysisManager &FAM;
  ArrayType *Whole, *Row;
  int64_t RowBytes, PadBytes;
  SmallSetVector<Value *, 16> Pointers;
  SmallSetVector<Function *, 4> Functions;
  SmallVector<Access> Accesses;
  SmallVector<IntrinsicInst *> Lifetimes;

  ArrayType *padded(ArrayType *T) const {
    if (T == Row) return ArrayType::get(T->getElementType(), T->getNumElements() + Elements);
    return ArrayType::get(padded(cast<ArrayType>(T->getElementType())), T->getNumElements());
  }

  Constant *padded(Constant *C) const {
    auto *T = cast<ArrayType>(C->getType());
    if (C->isNullValue() || isa<UndefValue>(C)) return Constant::getNullValue(padded(T));
    SmallVector<Constant *> Parts;
    for (unsigned Index = 0; Index < T->getNumElements(); ++Index)
      Parts.push_back(T == Row ? C->getAggregateElement(Index) : padded(C->getAggregateElement(Index)));
    if (T == Row) Parts.append(Elements, Constant::getNullValue(T->getElementType()));
    return ConstantArray::get(padded(T), Parts);
  }

  std::string follow(Use &U) {
    User *By = U.getUser();
    if (isa<Constant>(By) && !isa<GlobalValue>(By) && !cast<Constant>(By)->isConstantUsed()) return "";
    auto *I = dyn_cast<Instruction>(By);
    if (Function *In = I ? I->getFunction() : nullptr; In && (!Users.count(In) || Users[In].IsReplaced))
      return Users.count(In) || Copy::isOne(*In) ? "" : ("is also used by " + In->getName()).str();
    if (Sharer *Own = I && Functions.insert(I->getFunction()) ? &Users[I->getFunction()] : nullptr)
      if (!Own->Refusal.empty()) return ("is also used by " + Own->Name + ", where " + Own->Refusal).str();
    if (isa<GEPOperator, PHINode, SelectInst>(By) && By->getType()->isPointerTy()) return Pointers.insert(By), "";
    if (I && I->isLifetimeStartOrEnd() && U == Array) return Lifetimes.push_back(cast<IntrinsicInst>(I)), "";
    if (I && (I->isVolatile() || I->isAtomic())) return "has a volatile or atomic access";
    if (isa<LoadInst>(By) || (isa<StoreInst>(By) && U.getOperandNo() == StoreInst::getPointerOperandIndex()))
      return locate(U, DL.getTypeStoreSize(getLoadStoreType(I)));
    if (auto *Block = dyn_cast<MemIntrinsic>(By)) {
      auto *Length = dyn_cast<ConstantInt>(Block->getLength());
      if (Block->getIntrinsicID() == Intrinsic::memset) return locate(U, 0);
      return Length ? locate(U, Length->getLimitedValue(RowBytes + 1)) : "is copied in blocks that may cross a row";
    }
    if (isa<CallBase>(By)) return "is passed to a function";
    if (isa<ICmpInst>(By)) return "has its address compared";
    return Operator::getOpcode(By) == Instruction::PtrToInt ? "has its address converted to a number"
                                                            : "has its address stored or returned";
  }

  const char *locate(Use &U, int64_t Size) {
    auto *I = cast<Instruction>(U.getUser());
    auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(*I->getFunction());
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(U, Objects, nullptr, 0);
    if (Objects.size() != 1 || Objects[0] != Array) return "is reached through a pointer that may point elsewhere";
    const SCEV *Address = SE.getSCEV(U), *Start = SE.getSCEV(Array);
    Type *Index = DL.getIndexType(Array->getType());
    const SCEV *Offset = SE.getPointerBase(Address) == Start
                             ? SE.getMinusSCEV(Address, Start)
                             : SE.getMinusSCEV(SE.getPtrToIntExpr(Address, Index), SE.getPtrToIntExpr(Start, Index));
    Rows Shape(SE, RowBytes, DL.getTypeAllocSize(Whole));
    Place Raw = Shape.split(Offset);
    if (Shape.mayCancel(Raw)) Raw = {SE.getZero(Index), Offset};
    std::optional<Place> At = Shape.confined(Raw, std::max<int64_t>(Size, 1));
    bool Fills = isa<MemSetInst>(I) && !Size;
    if (!At && !Fills) {
      // A piece that is aligned to its own size cannot straddle two rows.
      bool Divides = isPowerOf2_64(Size) && RowBytes % Size == 0;
      bool Aligned = SE.getMinTrailingZeros(Raw.Column) >= Log2_64(Size) ||
                     (!isa<CallBase>(I) && getLoadStoreAlignment(I) >= Size && Array->getPointerAlignment(DL) >= Size);
      if (!Divides || !Aligned || Shape.runsAcross(Raw.Column)) return "has an access that crosses a row";
    }
    Access A{&U, At ? *At : Shape.divided(Raw), nullptr};
    if (Shape.isHuge(Raw.Row)) A.At.Row = Shape.lowBits(A.At.Row);
    if (Fills) {
      const SCEV *Length = SE.getNoopOrZeroExtend(SE.getSCEV(cast<MemSetInst>(I)->getLength()), Index);
      A.RowsCrossed = SE.getUDivExpr(SE.getAddExpr(A.At.Column, Length), SE.getConstant(Index, RowBytes));
    }
    for (const SCEV *Part : {A.At.Row, A.At.Column, A.RowsCrossed})
      if (Part && !expanderFor(SE, DL, false).isSafeToExpand(Part)) return "has a subscript that cannot be recomputed";
    Accesses.push_back(A);
    return "";
  }

  Value *allocate() const {
    if (auto *Local = dyn_cast<AllocaInst>(Array))
      return new AllocaInst(padded(Whole), 0, nullptr, Local->getAlign(), "", Local->getIterator());
    auto *Global = cast<GlobalVariable>(Array);
    auto *Padded = new GlobalVariable(*Global->getParent(), padded(Whole), Global->isConstant(), Global->getLinkage(),
                                      padded(Global->getInitializer()), "", Global);
    Padded->copyAttributesFrom(Global);
    return Padded;
  }

  void redirect(Access &A, Value *Padded) const {
    auto *I = cast<Instruction>(A.Address->getUser());
    SCEVExpander Expander = expanderFor(FAM.getResult<ScalarEvolutionAnalysis>(*I->getFunction()), DL, false);
    auto Expand = [&](const SCEV *S) { return Expander.expandCodeFor(S, S->getType(), I); };
    Value *RowIndex = Expand(A.At.Row), *Column = Expand(A.At.Column);
    IRBuilder<> B(I);
    A.Address->set(B.CreateInBoundsPtrAdd(B.CreateInBoundsGEP(padded(Row), Padded, RowIndex), Column));
    auto Lowered = [&](MaybeAlign Old) { return commonAlignment(Old.valueOrOne(), PadBytes); };
    if (auto *Load = dyn_cast<LoadInst>(I)) return Load->setAlignment(Lowered(Load->getAlign()));
    if (auto *Store = dyn_cast<StoreInst>(I)) return Store->setAlignment(Lowered(Store->getAlign()));
    auto *Block = cast<MemIntrinsic>(I);
    unsigned Argument = A.Address->getOperandNo();
    Align Alignment = Lowered(Block->getParamAlign(Argument));
    Block->removeParamAttr(Argument, Attribute::Alignment);
    Block->addParamAttr(Argument, Attribute::getWithAlignment(I->getContext(), Alignment));
    if (!A.RowsCrossed) return;
    // It fills the padding between its rows too.
    Value *Length = Block->getLength(), *Extra = B.CreateMul(Expand(A.RowsCrossed), B.getInt64(PadBytes));
    Block->setLength(B.CreateAdd(Length, B.CreateTrunc(Extra, Length->getType())));
    Block->setAAMetadata(AAMDNodes());
  }
};

} // namespace

static SmallSetVector<Value *, 4> arraysOf(Function &F) {
  SmallSetVector<Value *, 4> Arrays;
  for (Instruction &I : instructions(F))
    for (Value *Operand : I.operands())
      if (Operand->getType()->isPointerTy())
        if (Value *Object = getUnderlyingObject(Operand); matrixType(Object)) Arrays.insert(Object);
  return Arrays;
}

std::string pad(Function &F, unsigned Elements, Sharers &Users, DenseMap<Value *, unsigned> &Padded,
                FunctionAnalysisManager &FAM) {
  std::string Reasons;
  bool Done = false;
  auto Arrays = arraysOf(F);
  for (WeakVH Array : SmallVector<WeakVH>(Arrays.begin(), Arrays.end())) {
    if (!Array) continue;
    std::string Name = isa<AllocaInst>(Array) ? "a local array" : Array->getName().str(), Why;
    if (unsigned Given = Padded.lookup(Array)) {
      if (Given != Elements) Why = "is padded by " + std::to_string(Given) + " for another function";
    } else if (Padder Pad(Array, Elements, Users, F.getDataLayout(), FAM); (Why = Pad.analyse()).empty()) {
      Padded[Pad.emit()] = Elements;
    }
    Done |= Why.empty();
    Reasons += (Reasons.empty() ? "" : "; ") + Name + " " + Why;
  }
  return Done ? "" : Reasons.empty() ? "it uses no static or local array of arrays" : Reasons;
}

} // namespace ccwrap
