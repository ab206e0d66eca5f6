#include "Size/Similar.h"
#include "Compat.h"
#include "Size/Merge.h"
#include "Size/Traits.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include <map>

namespace ccwrap {

// The offset of an address whose indices are all constant. It then has two operands, whatever its type.
static Constant *fixedOffset(const Instruction &I) {
  auto *Address = dyn_cast<GetElementPtrInst>(&I);
  if (!Address || !I.getType()->isPointerTy()) return nullptr;
  APInt Offset(I.getDataLayout().getIndexTypeSizeInBits(I.getType()), 0);
  return Address->accumulateConstantOffset(I.getDataLayout(), Offset) ? ConstantInt::get(I.getContext(), Offset)
                                                                      : nullptr;
}

static SmallVector<Value *, 4> inputsOf(Instruction &I) {
  if (Constant *Offset = fixedOffset(I)) return {I.getOperand(0), Offset};
  SmallVector<Value *, 4> Found(I.operand_values());
  if (auto *Phi = dyn_cast<PHINode>(&I)) append_range(Found, Phi->blocks());
  return Found;
}

static bool doTheSame(Instruction &A, Instruction &B) {
  if (fixedOffset(A) || fixedOffset(B)) return fixedOffset(A) && fixedOffset(B) && A.getType() == B.getType();
  if (!A.isSameOperationAs(&B)) return false;
  if (auto *Pad = dyn_cast<LandingPadInst>(&A)) return Pad->isCleanup() == cast<LandingPadInst>(B).isCleanup();
  auto *Call = dyn_cast<CallBase>(&A);
  if (!Call) return true;
  auto *Plain = dyn_cast<CallInst>(Call);
  return !Call->cannotMerge() && Call->getFunctionType() == cast<CallBase>(B).getFunctionType() &&
         (!Plain || Plain->getTailCallKind() == cast<CallInst>(B).getTailCallKind());
}

// Whether this input may be any of several values, which only the way to it decides.
static bool mayVary(Instruction &I, unsigned Place, Value *Input) {
  const DataLayout &Layout = I.getDataLayout();
  Type *Kind = Input->getType();
  if (!Kind->isIntOrPtrTy() || Layout.getTypeSizeInBits(Kind) > Layout.getPointerSizeInBits()) return false;
  if (auto *Fixed = dyn_cast<Constant>(Input)) {
    if (isa<BlockAddress, UndefValue>(Fixed) || Fixed->isThreadDependent() || Kind->isIntegerTy(1)) return false;
  }
  if (auto *Call = dyn_cast<CallBase>(&I)) {
    if (isa<IntrinsicInst>(Call) || Call->isInlineAsm() || Call->hasOperandBundles()) return false;
    auto *Callee = dyn_cast<Function>(Call->getCalledOperand());
    // The code generator may know a function of the C library, and put code of its own in the place of such a call.
    static const TargetLibraryInfoImpl Library(tripleOf(*I.getModule()));
    LibFunc Which;
    bool MayBeKnown = Callee && Library.getLibFunc(Callee->getName(), Which) &&
                      (Callee->onlyReadsMemory() || Callee->onlyAccessesArgMemory() || Callee->onlyWritesMemory());
    if (Place < Call->arg_size()) return !MayBeKnown && !Call->isPassPointeeByValueArgument(Place);
    return Callee == Input && !MayBeKnown && !Callee->hasExternalWeakLinkage() && !Call->getType()->isFPOrFPVectorTy();
  }
  switch (I.getOpcode()) {
  case Instruction::GetElementPtr:
    return Place == 0 || fixedOffset(I);
  case Instruction::Load:
  case Instruction::Store:
    return !I.isAtomic();
  case Instruction::ICmp:
    return all_of(I.users(), [](User *Each) { return isa<BranchInst>(Each); });
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::And:
  case Instruction::Or:
  case Instruction::Xor:
  case Instruction::Shl:
  case Instruction::LShr:
  case Instruction::AShr:
  case Instruction::PHI:
  case Instruction::Ret:
    return true;
  default:
    return false;
  }
}

// Makes `Kept` stand for `Other` too.
static void standFor(Instruction &Kept, Instruction &Other) {
  Kept.andIRFlags(&Other);
  CarefulMerge::forgetFacts(Kept);
  Kept.applyMergedLocation(Kept.getDebugLoc(), Other.getDebugLoc());
}

// Returns the instruction that has taken its place, if one had to.
static Instruction *setInput(Instruction *I, unsigned Place, Value *Input) {
  if (Place == 0 || !fixedOffset(*I)) return I->setOperand(Place, Input), I;
  auto *Address =
      GetElementPtrInst::Create(Type::getInt8Ty(I->getContext()), I->getOperand(0), Input, "", I->getIterator());
  Address->setDebugLoc(I->getDebugLoc());
  I->replaceAllUsesWith(Address);
  I->eraseFromParent();
  return Address;
}

namespace {

// The instructions of a function or a block, with a number for each value that it makes.
struct Listing {
  std::vector<Instruction *> Code;
  DenseMap<Value *, unsigned> Numbers;
  hash_code Shape = hash_value(0);

  explicit Listing(BasicBlock &Block) { add(Block); }

  explicit Listing(Function &F) {
    for (Argument &Each : F.args()) Numbers.try_emplace(&Each, Numbers.size());
    for (BasicBlock &Block : F) Numbers.try_emplace(&Block, Numbers.size()), add(Block);
  }

  void add(BasicBlock &Block) {
    for (Instruction &I : Block.instructionsWithoutDebug()) {
      Code.push_back(&I), Numbers.try_emplace(&I, Numbers.size());
      Shape = hash_combine(Shape, I.getOpcode(), I.getType());
    }
  }

  bool isLike(const Listing &Other) const {
    if (Shape != Other.Shape || Code.size() != Other.Code.size() || Numbers.size() != Other.Numbers.size())
      return false;
    for (auto [A, B] : zip(Code, Other.Code)) {
      if (!doTheSame(*A, *B)) return false;
      auto Ours = inputsOf(*A), Theirs = inputsOf(*B);
      for (auto [Place, X, Y] : enumerate(Ours, Theirs)) {
        auto Our = Numbers.find(X), Their = Other.Numbers.find(Y);
        bool IsOurs = Our != Numbers.end(), IsTheirs = Their != Other.Numbers.end();
        if (IsOurs || IsTheirs ? !(IsOurs && IsTheirs && Our->second == Their->second)
                               : X != Y && !isScope(*A) && !(mayVary(*A, Place, X) && mayVary(*B, Place, Y)))
          return false;
      }
    }
    return true;
  }

  // It declares a fact about aliases, and those are forgotten.
  static bool isScope(Instruction &I) { return isa<NoAliasScopeDeclInst>(I); }
};

// An input in which similar listings differ.
struct Variation {
  unsigned At, Place;
  std::vector<Value *> Values;
};

} // namespace

static std::vector<Variation> differencesIn(ArrayRef<Listing> Kind) {
  std::vector<Variation> Found;
  for (auto [At, First] : enumerate(Kind.front().Code)) {
    if (Listing::isScope(*First)) continue;
    std::vector<SmallVector<Value *, 4>> Inputs;
    for (const Listing &Each : Kind) Inputs.push_back(inputsOf(*Each.Code[At]));
    for (auto [Place, Input] : enumerate(Inputs.front())) {
      if (Kind.front().Numbers.count(Input)) continue;
      Variation Next{unsigned(At), unsigned(Place), {}};
      for (auto &Each : Inputs) Next.Values.push_back(Each[Place]);
      if (!all_equal(Next.Values)) Found.push_back(std::move(Next));
    }
  }
  return Found;
}

static std::vector<std::vector<Value *>> columnsOf(ArrayRef<Variation> Differences) {
  std::vector<std::vector<Value *>> Columns;
  for (const Variation &Each : Differences)
    if (!is_contained(Columns, Each.Values)) Columns.push_back(Each.Values);
  return Columns;
}

// Sorts listings into kinds, in the order of their first members.
static std::vector<std::vector<Listing>> kindsOf(std::vector<Listing> All,
                                                 function_ref<bool(const Listing &, const Listing &)> Fits) {
  std::vector<std::vector<Listing>> Kinds;
  std::map<size_t, std::vector<size_t>> ByShape;
  for (Listing &Each : All) {
    auto &Known = ByShape[Each.Shape];
    auto Found = find_if(Known, [&](size_t At) { return Fits(Kinds[At][0], Each) && Kinds[At][0].isLike(Each); });
    size_t At = Found == Known.end() ? Kinds.size() : *Found;
    if (At == Kinds.size()) Known.push_back(At), Kinds.emplace_back();
    Kinds[At].push_back(std::move(Each));
  }
  erase_if(Kinds, [](auto &Kind) { return Kind.size() < 2; });
  return Kinds;
}

// Makes the first listing's code stand for all. `Source` gives what holds one of the values of a difference.
static void generalise(ArrayRef<Listing> Kind, ArrayRef<Variation> Differences,
                       function_ref<Value *(const std::vector<Value *> &)> Source) {
  std::vector<Instruction *> Code = Kind.front().Code;
  for (const Listing &Other : drop_begin(Kind))
    for (auto [Kept, Gone] : zip(Code, Other.Code)) standFor(*Kept, *Gone);
  for (const Variation &Each : Differences) Code[Each.At] = setInput(Code[Each.At], Each.Place, Source(Each.Values));
}

static AttributeList withoutFacts(Function &F) {
  AttributeList Own = F.getAttributes();
  for (auto Each : {Attribute::Memory, Attribute::NoRecurse, Attribute::Speculatable, Attribute::InlineHint})
    Own = Own.removeFnAttribute(F.getContext(), Each);
  return Own;
}

static Function &functionOf(const Listing &Code) { return *Code.Code.front()->getFunction(); }

json::Array similarFunctions(Module &M) {
  std::vector<Listing> All;
  // The linker keeps one copy of an inline function, but would keep each file's shared body.
  for (Function &F : M)
    if (!F.isDeclaration() && !F.isVarArg() && !F.isWeakForLinker() && !F.hasComdat() && json::isUTF8(F.getName()) &&
        !F.hasPrefixData() && !F.hasPrologueData() &&
        none_of(F.args(), [](Argument &Each) { return Each.hasPassPointeeByValueCopyAttr(); }))
      All.emplace_back(F);
  auto Fits = [](const Listing &Left, const Listing &Right) {
    Function &A = functionOf(Left), &B = functionOf(Right);
    return A.getFunctionType() == B.getFunctionType() && A.getCallingConv() == B.getCallingConv() &&
           withoutFacts(A) == withoutFacts(B) && !A.hasSection() && !B.hasSection() &&
           (A.hasPersonalityFn() ? A.getPersonalityFn() : nullptr) ==
               (B.hasPersonalityFn() ? B.getPersonalityFn() : nullptr);
  };
  json::Array Kinds;
  for (auto &Kind : kindsOf(std::move(All), Fits)) {
    Function &First = functionOf(Kind.front());
    if (!whyFrozen(First).empty() || needsOwnBody(First) || First.callsFunctionThatReturnsTwice() ||
        any_of(instructions(First), [](Instruction &I) { return isa<IndirectBrInst>(I); }))
      continue;
    std::vector<Variation> Differences = differencesIn(Kind);
    DenseMap<Value *, unsigned> Numbers;
    json::Array Rows;
    for (auto [At, Member] : enumerate(Kind)) {
      json::Array Row{functionOf(Member).getName()};
      for (Variation &Each : Differences)
        Row.push_back(Numbers.try_emplace(Each.Values[At], Numbers.size()).first->second);
      Rows.push_back(std::move(Row));
    }
    Kinds.push_back(std::move(Rows));
  }
  return Kinds;
}

// Gives it a body that passes its arguments on, and then these.
static void passOn(Function &F, Function &Shared, ArrayRef<Value *> Constants) {
  for (BasicBlock &Block : F) Block.dropAllReferences();
  while (!F.empty()) F.begin()->eraseFromParent();
  IRBuilder<> Builder(BasicBlock::Create(F.getContext(), "", &F));
  if (DISubprogram *Scope = F.getSubprogram())
    Builder.SetCurrentDebugLocation(DILocation::get(F.getContext(), Scope->getScopeLine(), 0, Scope));
  SmallVector<Value *> Arguments(make_pointer_range(F.args()));
  append_range(Arguments, Constants);
  CallInst *Call = Builder.CreateCall(&Shared, Arguments);
  Call->setCallingConv(Shared.getCallingConv());
  Call->setAttributes(Shared.getAttributes().removeFnAttributes(F.getContext()));
  Call->setTailCall();
  Call->getType()->isVoidTy() ? Builder.CreateRetVoid() : Builder.CreateRet(Call);
  F.removeFnAttr(Attribute::NoRecurse);
}

Function &shareBody(ArrayRef<Function *> Members, StringRef Name) {
  std::vector<Listing> Kind;
  for (Function *Each : Members) Kind.emplace_back(*Each);
  assert(all_of(Kind, [&](Listing &Each) { return Kind.front().isLike(Each); }));
  std::vector<Variation> Differences = differencesIn(Kind);
  auto Columns = columnsOf(Differences);

  Function &First = *Members.front();
  SmallVector<Type *> Types(First.getFunctionType()->params());
  for (auto &Column : Columns) Types.push_back(Column.front()->getType());
  Function &Shared = *Function::Create(FunctionType::get(First.getReturnType(), Types, false),
                                       GlobalValue::InternalLinkage, First.getAddressSpace(), Name, First.getParent());
  Shared.setCallingConv(First.getCallingConv());
  Shared.setAttributes(withoutFacts(First));
  Shared.setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  if (First.hasPersonalityFn()) Shared.setPersonalityFn(First.getPersonalityFn());
  Shared.setSubprogram(First.getSubprogram());
  First.setSubprogram(nullptr);
  Shared.splice(Shared.end(), &First);
  for (auto [Old, New] : zip(First.args(), Shared.args())) Old.replaceAllUsesWith(&New);

  // Each member's places are in its own function, and so cannot be merged with the first's.
  for (Listing &Other : drop_begin(Kind))
    for (auto [Kept, Gone] : zip(Kind.front().Code, Other.Code)) Gone->setDebugLoc(Kept->getDebugLoc());
  generalise(Kind, Differences, [&](const std::vector<Value *> &Column) {
    return Shared.getArg(First.arg_size() + (find(Columns, Column) - Columns.begin()));
  });
  for (auto [At, Member] : enumerate(Members)) {
    SmallVector<Value *> Own;
    for (auto &Column : Columns) Own.push_back(Column[At]);
    passOn(*Member, Shared, Own);
  }
  return Shared;
}

static bool mayBeShared(BasicBlock &Block) {
  if (Block.isEntryBlock() || Block.isEHPad() || isa<PHINode>(Block.front()) ||
      is_contained(successors(&Block), &Block) || !isa<BranchInst, ReturnInst, UnreachableInst>(Block.getTerminator()))
    return false;
  return all_of(Block, [&](Instruction &I) { return !isa<AllocaInst>(I) && !I.isUsedOutsideOfBlock(&Block); });
}

// Whether what two blocks hand to their successors' phis is the same, or else comes from before them.
static bool handOverAlike(const Listing &A, const Listing &B) {
  BasicBlock *Left = A.Code.front()->getParent(), *Right = B.Code.front()->getParent();
  if (!equal(successors(Left), successors(Right))) return false;
  for (BasicBlock *Next : successors(Left))
    for (PHINode &Phi : Next->phis()) {
      auto X = A.Numbers.find(Phi.getIncomingValueForBlock(Left)),
           Y = B.Numbers.find(Phi.getIncomingValueForBlock(Right));
      if (X == A.Numbers.end() ? Y != B.Numbers.end() : Y == B.Numbers.end() || X->second != Y->second) return false;
    }
  return true;
}

// Returns whether it has paid to make one block of these.
static bool shareBlock(ArrayRef<Listing> Kind) {
  std::vector<BasicBlock *> Members;
  for (const Listing &Each : Kind) Members.push_back(Each.Code.front()->getParent());
  BasicBlock *First = Members.front();
  std::vector<Variation> Differences = differencesIn(Kind);
  auto Columns = columnsOf(Differences);
  size_t Work = count_if(Kind.front().Code, [](Instruction *I) { return !isa<GetElementPtrInst>(I); }) - 1;
  Work += count_if(Kind.front().Code, [](Instruction *I) { return isa<CallInst>(I); });
  if ((Members.size() - 1) * Work <= Members.size() * Columns.size()) return false;

  BasicBlock *Shared = First->splitBasicBlock(First->begin());
  std::map<std::vector<Value *>, Value *> Phis;
  auto Source = [&](const std::vector<Value *> &Column) {
    Value *&Found = Phis[Column];
    if (Found) return Found;
    if (all_equal(Column)) return Found = Column.front();
    PHINode *Phi = PHINode::Create(Column.front()->getType(), Column.size(), "", Shared->begin());
    for (auto [Input, From] : zip(Column, Members)) Phi->addIncoming(Input, From);
    return Found = Phi;
  };
  for (BasicBlock *Next : successors(Shared))
    for (PHINode &Phi : Next->phis()) {
      std::vector<Value *> Column{Phi.getIncomingValueForBlock(Shared)};
      if (auto *Own = dyn_cast<Instruction>(Column.front()); Own && Own->getParent() == Shared) continue;
      for (BasicBlock *Each : drop_begin(Members)) Column.push_back(Phi.getIncomingValueForBlock(Each));
      Phi.setIncomingValueForBlock(Shared, Source(Column));
    }
  generalise(Kind, Differences, Source);
  for (BasicBlock *Each : drop_begin(Members)) {
    for (BasicBlock *Next : successors(Each)) Next->removePredecessor(Each, true);
    Each->dropAllReferences();
    while (!Each->empty()) Each->back().eraseFromParent();
    BranchInst::Create(Shared, Each)->setDebugLoc(Shared->getTerminator()->getDebugLoc());
  }
  // What the first block said of its variables does not hold on the other ways.
  for (Instruction &I : *Shared) I.dropDbgRecords();
  return true;
}

void shareBlocks(Function &F) {
  for (bool HasChanged = true; std::exchange(HasChanged, false);) {
    std::vector<Listing> All;
    for (BasicBlock &Block : F)
      if (mayBeShared(Block) && Block.sizeWithoutDebug() > 1) All.emplace_back(Block);
    HasChanged = any_of(kindsOf(std::move(All), handOverAlike), shareBlock);
  }
}

} // namespace ccwrap
