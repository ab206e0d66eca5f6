// The pass `ccwrap-jam`: order-preserving unroll-and-jam, behind a run-time check.
//
// It holds no policy. A loop asks for it with the property !{"ccwrap.jam", i32 ID, i32 LANES, i1 VECTOR},
// and the function's attribute "ccwrap.jam.ID" answers with the refusal, or with "done".
#pragma once

#include "lanes.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

namespace ccwrap {

// Puts jammed loops ahead of the original, which runs what they leave, or everything if the check fails.
class Rewriter {
public:
  Rewriter(Nest &N, Guard &G, const Recipe &R) : N(N), G(G), R(R), B(N.L.getHeader()->getContext()) {}

  // The check's code stands in the preheader, and `Entry` is the block before it.
  void rewrite(BasicBlock *Entry, Value *Trips, Value *Allowed, ArrayRef<unsigned> LaneCounts) {
    BasicBlock *Header = N.L.getHeader(), *Latch = N.L.getLoopLatch(), *Check = N.L.getLoopPreheader();
    BasicBlock *Exit = N.L.getExitBlock(), *Resume = newBlock(), *Start = newBlock();
    B.SetCurrentDebugLocation(Latch->getTerminator()->getDebugLoc());
    State Initial{Trips, {}};
    for (PHINode &Phi : Header->phis()) Initial.Values.push_back(Phi.getIncomingValueForBlock(Check));

    Entry->getTerminator()->eraseFromParent();
    B.SetInsertPoint(Entry);
    B.CreateCondBr(atLeast(Trips, LaneCounts.front()), Check, Resume);
    Check->getTerminator()->eraseFromParent();
    B.SetInsertPoint(Check);
    B.CreateCondBr(Allowed, Start, Resume);

    B.SetInsertPoint(Start);
    G.declareScopes(B);
    State Now = Initial;
    for (unsigned Lanes : LaneCounts) Now = emitLoop(Now, Lanes, Exit);
    BasicBlock *After = B.GetInsertBlock();
    B.CreateBr(Resume);

    B.SetInsertPoint(Resume);
    State Left = merge({{Entry, Initial}, {Check, Initial}, {After, Now}});
    B.CreateBr(Header);
    for (auto [Phi, Resumed] : zip(Header->phis(), Left.Values)) {
      Phi.setIncomingValueForBlock(Check, Resumed);
      Phi.replaceIncomingBlockWith(Check, Resume);
    }
  }

private:
  struct State {
    Value *Remaining;            // iterations, never 0
    SmallVector<Value *> Values; // of the header's phis
  };

  Nest &N;
  Guard &G;
  const Recipe &R;
  IRBuilder<> B;

  BasicBlock *newBlock() { return BasicBlock::Create(B.getContext(), "jam", N.L.getHeader()->getParent()); }
  Value *atLeast(Value *Count, unsigned Lanes) { return B.CreateICmpUGE(Count, B.getInt64(Lanes)); }

  static void addIncoming(State &Phis, BasicBlock *From, const State &Incoming) {
    cast<PHINode>(Phis.Remaining)->addIncoming(Incoming.Remaining, From);
    for (auto [Phi, V] : zip(Phis.Values, Incoming.Values)) cast<PHINode>(Phi)->addIncoming(V, From);
  }

  State merge(ArrayRef<std::pair<BasicBlock *, State>> Sources) {
    State Phis{B.CreatePHI(B.getInt64Ty(), 2), {}};
    for (PHINode &Phi : N.L.getHeader()->phis()) Phis.Values.push_back(B.CreatePHI(Phi.getType(), 2));
    for (auto &[From, Incoming] : Sources) addIncoming(Phis, From, Incoming);
    return Phis;
  }

  State emitLoop(const State &Before, unsigned Lanes, BasicBlock *Exit) {
    BasicBlock *From = B.GetInsertBlock(), *Body = newBlock();
    BasicBlock *Done = newBlock(), *After = newBlock();
    B.CreateCondBr(atLeast(Before.Remaining, Lanes), Body, After);
    B.SetInsertPoint(Body);
    State Current = merge({{From, Before}});
    LaneEmitter Emitter(N, G, R, Lanes);
    BasicBlock *End = Emitter.emit(Body, Current.Values), *Latch = N.L.getLoopLatch();

    B.SetInsertPoint(End);
    State Next{B.CreateSub(Current.Remaining, B.getInt64(Lanes)), {}};
    for (PHINode &Phi : N.L.getHeader()->phis())
      Next.Values.push_back(Emitter.scalar(Phi.getIncomingValueForBlock(Latch), Lanes - 1));
    addIncoming(Current, End, Next);
    B.CreateCondBr(atLeast(Next.Remaining, Lanes), Body, Done);

    B.SetInsertPoint(Done);
    B.CreateCondBr(atLeast(Next.Remaining, 1), After, Exit);
    for (PHINode &Phi : Exit->phis())
      Phi.addIncoming(Emitter.scalar(Phi.getIncomingValueForBlock(Latch), Lanes - 1), Done);
    B.SetInsertPoint(After);
    return merge({{From, Before}, {Done, Next}});
  }
};

static Refusal jam(Loop &L, unsigned Lanes, bool Vector, Function &F, FunctionAnalysisManager &FAM) {
  if (F.getDataLayout().getPointerSizeInBits() != 64) return "the target's pointers are not 64 bits wide";
  if (F.hasFnAttribute(Attribute::StrictFP)) return "floating point is strict";
  Vector &= !F.hasFnAttribute(Attribute::NoImplicitFloat);
  auto &LI = FAM.getResult<LoopAnalysis>(F);
  auto &DT = FAM.getResult<DominatorTreeAnalysis>(F);
  auto &SE = FAM.getResult<ScalarEvolutionAnalysis>(F);
  simplifyLoop(&L, &DT, &LI, &SE, &FAM.getResult<AssumptionAnalysis>(F), nullptr, false);
  formLCSSARecursively(L, DT, &LI, &SE);
  Nest N(L, LI, SE);
  if (Refusal Why = N.analyse(DT, FAM.getResult<TargetLibraryAnalysis>(F))) return Why;

  // The trip count is tested first, so that a short loop does not pay for the rest of the check.
  BasicBlock *Entry = L.getLoopPreheader();
  BasicBlock *Check = SplitBlock(Entry, Entry->getTerminator()->getIterator(), &DT, &LI);
  Bounds Early(N, Entry->getTerminator()), Code(N, Check->getTerminator());
  Value *Last = Early.last(&L);
  if (!Last) return "its trip count cannot be computed ahead of it";
  Value *Trips = Early.B.CreateAdd(Last, Early.number(1));
  Code.require(Early.Required);

  Guard G(N, Code, FAM.getResult<AAManager>(F), Lanes, Vector);
  if (Refusal Why = G.build()) return Why;
  Recipe R;
  R.Vector = Vector;
  for (PHINode &Phi : L.getHeader()->phis())
    if (N.Steps.count(&Phi) && !(R.Steps[&Phi] = Code.expand(N.Steps[&Phi])))
      return "a counter's step cannot be computed ahead of it";
  for (Instruction *I : N.Accesses) R.Directions[I] = G.direction(I);

  // Left-over iterations run at the original's speed, so a narrower loop takes most of them.
  SmallVector<unsigned> LaneCounts{Lanes};
  if (Lanes >= 8) LaneCounts.push_back(Lanes >= 16 ? 4 : 2);
  Rewriter(N, G, R).rewrite(Entry, Trips, Code.Required, LaneCounts);
  return nullptr;
}

struct JamPass : PassInfoMixin<JamPass> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &FAM) {
    while (answerOne(F, FAM)) FAM.invalidate(F, PreservedAnalyses::none());
    return PreservedAnalyses::none();
  }

  static bool answerOne(Function &F, FunctionAnalysisManager &FAM) {
    for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder()) {
      MDNode *Request = findOptionMDForLoop(L, "ccwrap.jam");
      if (!Request) continue;
      auto Field = [&](unsigned Index) {
        return mdconst::extract<ConstantInt>(Request->getOperand(Index))->getZExtValue();
      };
      std::string Key = "ccwrap.jam." + std::to_string(Field(1));
      if (F.hasFnAttribute(Key)) continue;
      Refusal Why = jam(*L, Field(2), Field(3), F, FAM);
      F.addFnAttr(Key, Why ? Why : "done");
      return true;
    }
    return false;
  }
};

} // namespace ccwrap
