#include "Profile/Counting.h"
#include "Profile/Sites.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Process.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

namespace ccwrap::profile {

namespace {

class Counters {
public:
  explicit Counters(Module &M) : M(M), B(M.getContext()) {
    Start = new GlobalVariable(M, B.getInt64Ty(), false, GlobalValue::ExternalLinkage, nullptr);
    for (Function &F : M)
      if (isCountable(F) && F.hasAddressTaken() && !(F.hasLocalLinkage() && F.hasComdat()))
        Reachable[F.getFunctionType()].push_back(&F);
  }

  json::Object count(Function &F) {
    json::Object Found{{"name", json::fixUTF8(stemOf(F))}, {"key", keyOf(F)}};
    auto Sites = sitesOf(F);
    F.removeFnAttr(Attribute::Memory);
    B.SetInsertPoint(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    raise(next(1));
    json::Array Described;
    for (Instruction *Site : Sites)
      Described.push_back(isa<CallBase>(Site) ? countCall(cast<CallBase>(*Site)) : countJump(*Site));
    Found["sites"] = std::move(Described);
    return Found;
  }

  // The counters fill whole pages. Returns their bytes.
  uint64_t share(StringRef File) {
    uint64_t Page = sys::Process::getPageSizeEstimate(), Bytes = alignTo(8 * Used + 1, Page);
    auto *Pages = ArrayType::get(B.getInt8Ty(), Bytes);
    auto *All = new GlobalVariable(M, Pages, false, GlobalValue::InternalLinkage, Constant::getNullValue(Pages),
                                   "ccwrap.counts");
    All->setAlignment(Align(Page));
    Start->replaceAllUsesWith(All);
    Start->eraseFromParent();
    auto *First =
        Function::Create(FunctionType::get(B.getVoidTy(), false), GlobalValue::InternalLinkage, "ccwrap.share", M);
    B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", First));
    B.SetCurrentDebugLocation({});
    call("ccwrap_share", {All, B.getInt64(Bytes), B.CreateGlobalString(File)});
    B.CreateRetVoid();
    appendToGlobalCtors(M, First, 1);
    return Bytes;
  }

private:
  Module &M;
  IRBuilder<> B;
  GlobalVariable *Start; // stands in for the counters until their number is known
  uint64_t Used = 0;
  DenseMap<FunctionType *, SmallVector<Constant *>> Reachable;
  DenseMap<FunctionType *, GlobalVariable *> Tables;

  Value *next(unsigned Count) { return B.CreateConstGEP1_64(B.getInt64Ty(), Start, std::exchange(Used, Used + Count)); }

  // Threads may lose each other's counts, but each way loses its share, and a lock would slow the run many times.
  void raise(Value *Counter) {
    B.CreateStore(B.CreateAdd(B.CreateLoad(B.getInt64Ty(), Counter, true), B.getInt64(1)), Counter, true);
  }

  void call(StringRef Name, ArrayRef<Value *> Arguments) {
    auto Types = to_vector(map_range(Arguments, [](Value *Each) { return Each->getType(); }));
    B.CreateCall(M.getOrInsertFunction(Name, FunctionType::get(B.getVoidTy(), Types, false)), Arguments);
  }

  json::Value countJump(Instruction &Jump) {
    unsigned Ways = Jump.getNumSuccessors();
    if (auto *Branch = dyn_cast<BranchInst>(&Jump)) {
      B.SetInsertPoint(Branch);
      raise(B.CreateGEP(B.getInt64Ty(), next(Ways), B.CreateZExt(B.CreateNot(Branch->getCondition()), B.getInt64Ty())));
      return Ways;
    }
    for (unsigned Way = 0; Way < Ways; ++Way) { // a computed goto's edge cannot be split, so its label is counted
      BasicBlock *Own = isa<SwitchInst>(Jump) ? SplitKnownCriticalEdge(&Jump, Way) : Jump.getSuccessor(Way);
      B.SetInsertPoint(Own, Own->getFirstInsertionPt());
      raise(next(1));
    }
    return Ways;
  }

  json::Value countCall(CallBase &Call) {
    ArrayRef<Constant *> Callees = Reachable[Call.getFunctionType()];
    GlobalVariable *&Table = Tables[Call.getFunctionType()];
    if (auto *Row = ArrayType::get(B.getPtrTy(), Callees.size()); !Table)
      Table = new GlobalVariable(M, Row, true, GlobalValue::PrivateLinkage, ConstantArray::get(Row, Callees));
    B.SetInsertPoint(&Call);
    call("ccwrap_called", {next(Callees.size() + 1), Table, B.getInt64(Callees.size()), Call.getCalledOperand()});
    return json::Array(map_range(Callees, [](Constant *Each) { return json::fixUTF8(stemOf(*cast<Function>(Each))); }));
  }
};

} // namespace

json::Object addCounters(Module &M, StringRef File, FunctionAnalysisManager &FAM) {
  Counters All(M);
  json::Array Functions;
  for (Function &F : M)
    if (isCountable(F)) Functions.push_back(All.count(F)), FAM.clear(F, F.getName());
  return json::Object{{"functions", std::move(Functions)}, {"bytes", All.share(File)}};
}

} // namespace ccwrap::profile
