#include "Tile/Tile.h"
#include "Exact/Modes.h"
#include "Exact/Strangers.h"
#include "Analysis/Effects.h"
#include "Analysis/Site.h"
#include "Compat.h"
#include "Core/Copy.h"
#include "Core/Failure.h"
#include "Core/Loops.h"
#include "Core/Plan.h"
#include "Reshape/Counters.h"
#include "Reshape/Draft.h"
#include "Reshape/Fields.h"
#include "Reshape/LoopCopy.h"
#include "Tile/EvenRows.h"
#include "Tile/Exits.h"
#include "Tile/Fence.h"
#include "Worth/Work.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Support/CommandLine.h"
#include <mutex>

namespace ccwrap {

namespace {

struct Tiled {
  Copy Code;
  Copy emit() { return std::move(Code); }
};

} // namespace

// Left alone Polly takes the largest region that it can, and gives up on all of it for one flaw, such as the copy
// of a nest that -O3 makes for a zero trip count and turns into a memset.
static void confine(Function &F, ArrayRef<int> Nests) {
  Loops All(F);
  for (BasicBlock &Block : F) {
    Loop *Around = All.getLoopFor(&Block);
    while (Around && !is_contained(Nests, nameOf(*Around))) Around = Around->getParentLoop();
    if (!Around && isa<BranchInst>(Block.getTerminator())) fence(Block.getTerminator());
  }
}

// Polly copes with the tests around inner loops, unless they hide how far a pointer moves.
static bool hidesAddresses(const Site &S) {
  Effects E;
  E.collect(S);
  auto IsHidden = [&](PHINode &Phi) { return Phi.getType()->isPointerTy() && !S.step(Phi); };
  return any_of(E.Accesses, [&](Instruction *I) { return S.rowOf(I); }) ||
         any_of(S.L.getLoopsInPreorder(), [&](Loop *Each) { return any_of(Each->getHeader()->phis(), IsHidden); });
}

// Gives the nest a version whose sizes and rows Polly can follow.
static void showAddresses(Draft &Work) {
  if (Site S = Work.site(); checkMovable(S) || !(hidesAddresses(S) || hasFields(S))) return;
  std::optional<FieldsAhead> Read = readFieldsAhead(Work);
  if (!Read) return;
  Site Fast = Work.site();
  for (Loop *Each : Fast.LI.getLoopFor(Read->SlowHeader)->getLoopsInPreorder())
    fence(Each->getHeader()->getTerminator());
  fence(Fast.L.getLoopPreheader()->getTerminator());
  if (std::optional<EvenRows> Rows = EvenRows::find(Fast, *Read)) Rows->emit(Fast);
  closeInnerCounters(Work.site());
}

static void settleExitsOf(Function &F, ArrayRef<int> Nests, FunctionAnalysisManager &FAM) {
  auto IsChosen = [&](Loop *L) { return L && is_contained(Nests, nameOf(*L)); };
  SmallVector<BasicBlock *> Headers;
  Loops All(F);
  for (Loop *L : All.getLoopsInPreorder())
    if (IsChosen(L) && !IsChosen(L->getParentLoop())) Headers.push_back(L->getHeader());
  for (BasicBlock *Header : Headers)
    if (Loop &Nest = canonicalise(Header, FAM).L; Nest.getLoopPreheader()) settleExits(Nest);
}

static void setOption(StringRef Name, ArrayRef<std::string> Values) {
  cl::Option *Option = cl::getRegisteredOptions().lookup(Name);
  if (!Option) giveUp("Polly has no option " + Name);
  Option->reset();
  for (const std::string &Value : Values) Option->addOccurrence(0, Name, Value);
}

// Polly splits a block into statements. In a loop of one block it then joins the use of a carried value with what
// computes the next one. Unless they were joined already, that moves the latter ahead of any store between them.
static bool carriesPastStore(BasicBlock &Block) {
  auto IsApart = [&](PHINode &Phi) {
    SmallPtrSet<Value *, 16> Joined{&Phi};
    for (Instruction &I : Block)
      if (!isa<PHINode>(I) && any_of(I.operands(), [&](Value *V) { return Joined.contains(V); })) Joined.insert(&I);
    return !Joined.contains(Phi.getIncomingValueForBlock(&Block));
  };
  return is_contained(successors(&Block), &Block) && any_of(Block.phis(), IsApart) &&
         any_of(Block, [](Instruction &I) { return I.mayWriteToMemory(); });
}

static void configurePolly(Function &F, const Part &Asked) {
  SmallVector<std::string> Sizes;
  for (auto &Each : list(Asked.Values, "sizes")) Sizes.push_back(utostr(*Each.getAsInteger()));
  unsigned Strip = number(Asked.Values, "strip");
  assert(!Sizes.empty() && "a tiling has a size");
  // Matching matrix products can take minutes on a plain triple loop with `int` indices.
  setOption("polly-pattern-matching-based-opts", {"false"});
  // Otherwise an unroll hint makes Polly skip its own scheduling.
  setOption("polly-pragma-based-opts", {"false"});
  setOption("polly-stmt-granularity", {any_of(F, carriesPastStore) ? "bb" : "scalar-indep"});
  setOption("polly-tile-sizes", Sizes);
  setOption("polly-default-tile-size", {Sizes.back()});
  setOption("polly-vectorizer", {Strip > 1 ? "stripmine" : "none"});
  setOption("polly-prevect-width", {utostr(Strip)});
}

// Returns whether it has made any loop.
static bool runPolly(Function &F, const Task &T) {
  static std::mutex Alone; // Polly's options are global, and a linker has threads
  std::lock_guard Held(Alone);
  configurePolly(F, T.Asked);
  FunctionPassManager Polly;
  if (Error Failure = T.Builder.parsePassPipeline(Polly, PollyPasses)) giveUp(toString(std::move(Failure)));
  LLVMContext &Context = F.getContext();
  bool Discards = Context.shouldDiscardValueNames();
  Context.setDiscardValueNames(false); // only their names tell Polly's loops
  T.FAM.invalidate(F, PreservedAnalyses::none());
  Polly.run(F, T.FAM);
  Context.setDiscardValueNames(Discards);
  T.FAM.clear(F, F.getName());
  return any_of(F, [](BasicBlock &Block) { return Block.getName().starts_with("polly.loop_header"); });
}

// Polly keeps each nest as it was, for when its own checks fail. That one also gets the calls with little work or
// another floating-point mode, and so LLVM must be free to vectorise it.
static void spareShortNests(Function &F, FunctionAnalysisManager &FAM) {
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  for (BasicBlock &Block : F) {
    auto *Choice = dyn_cast<BranchInst>(Block.getTerminator());
    if (!Choice || !Choice->isConditional() || !Choice->getSuccessor(0)->getName().starts_with("polly.start")) continue;
    auto Kept = LI.getLoopsInPreorder();
    erase_if(Kept, [&](Loop *L) { return !DT.dominates(Choice->getSuccessor(1), L->getHeader()); });
    for (Loop *L : Kept)
      if (getOptionalBoolLoopAttribute(L, "llvm.loop.vectorize.enable") == false)
        change(*L, {}, {"llvm.loop.vectorize.enable"});
    if (IRBuilder<> B(Choice); any_of(Kept, [](Loop *L) { return followsStranger(*L); }))
      Choice->setCondition(B.CreateAnd(Choice->getCondition(), Mode::isWhollyDefault(B)));
    erase_if(Kept, [&](Loop *L) { return L->getParentLoop() != LI.getLoopFor(&Block); });
    const SCEV *Work = Kept.size() == 1 ? workOf(*Kept.front(), SE) : nullptr;
    SCEVExpander Expander = expanderFor(SE, F.getDataLayout(), false);
    if (!Work || isa<SCEVConstant>(Work) || !Expander.isSafeToExpandAt(Work, Choice)) continue;
    IRBuilder<> B(Choice);
    Value *Amount = B.CreateFreeze(Expander.expandCodeFor(Work, B.getInt64Ty(), Choice));
    Choice->setCondition(B.CreateAnd(Choice->getCondition(), B.CreateICmpUGE(Amount, B.getInt64(LeastNestWork))));
  }
  FAM.clear(F, F.getName());
}

// Polly has no budget for strip-mining, and with a quotient or a remainder in its model that can take an hour. It makes
// a remainder of a mask below 8 bits.
static bool divides(Function &F, const Task &T) {
  T.FAM.invalidate(F, PreservedAnalyses::none());
  auto &SE = T.FAM.getResult<ScalarEvolutionAnalysis>(F);
  auto HasDivision = [&](const SCEV *Modelled) {
    auto IsOne = [&](const SCEV *Term) { return isa<SCEVUDivExpr>(Term) || SE.getTypeSizeInBits(Term->getType()) < 8; };
    return !isa<SCEVCouldNotCompute>(Modelled) && SCEVExprContains(Modelled, IsOne);
  };
  auto InAddress = [&](Instruction &I) {
    return isa<LoadInst, StoreInst>(I) && HasDivision(SE.getSCEV(getLoadStorePointerOperand(&I)));
  };
  auto InCount = [&](Loop *L) { return HasDivision(SE.getBackedgeTakenCount(L)); };
  return any_of(T.FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder(), [&](Loop *Nest) {
    return is_contained(T.Asked.Loops, nameOf(*Nest)) &&
           (any_of(Nest->getLoopsInPreorder(), InCount) || anyInstruction(*Nest, InAddress));
  });
}

Verdict analyseTiling(const Task &T) {
  if (!cl::getRegisteredOptions().count("polly-tile-sizes")) return "this LLVM has no Polly";
  Draft Work{Copy(T.F, T.FAM), nullptr, &T.FAM};
  confine(*Work.Code, T.Asked.Loops);
  for (int Name : T.Asked.Loops)
    if ((Work.Header = headerNamed(*Work.Code, Name))) showAddresses(Work);
  settleExitsOf(*Work.Code, T.Asked.Loops, T.FAM);
  if (number(T.Asked.Values, "strip") > 1 && divides(*Work.Code, T))
    return "it steps by more than 1 or masks a subscript, which takes Polly too long to strip-mine";
  if (!runPolly(*Work.Code, T)) return "Polly cannot model the nest, or sees no gain";
  spareShortNests(*Work.Code, T.FAM);
  return Tiled{std::move(Work.Code)};
}

} // namespace ccwrap
