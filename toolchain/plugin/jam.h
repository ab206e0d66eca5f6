// Order-preserving unroll-and-jam, behind a run-time check.
#pragma once

#include "fields.h"
#include "interior.h"
#include "lanes.h"

namespace ccwrap {

// Puts jammed loops ahead of the original, which runs what they leave, or everything if the check fails.
class Rewriter {
public:
  Rewriter(Nest &N, Guard &G, const Recipe &R) : N(N), G(G), R(R), B(N.L.getHeader()->getContext()) {}

  // The check's code follows `Entry`, and ends in the preheader.
  void rewrite(BasicBlock *Entry, Value *Trips, Value *Allowed, ArrayRef<unsigned> LaneCounts) {
    BasicBlock *Header = N.L.getHeader(), *Latch = N.L.getLoopLatch(), *Check = N.L.getLoopPreheader();
    BasicBlock *Exit = N.L.getExitBlock(), *Resume = newBlock(N.F), *Start = newBlock(N.F);
    B.SetCurrentDebugLocation(Latch->getTerminator()->getDebugLoc());
    State Initial{Trips, {}};
    for (PHINode &Phi : Header->phis()) Initial.Values.push_back(Phi.getIncomingValueForBlock(Check));

    BasicBlock *FirstCheck = Entry->getSingleSuccessor();
    Entry->getTerminator()->eraseFromParent();
    B.SetInsertPoint(Entry);
    B.CreateCondBr(atLeast(Trips, LaneCounts.back()), FirstCheck, Resume);
    Check->getTerminator()->eraseFromParent();
    B.SetInsertPoint(Check);
    B.CreateCondBr(Allowed, Start, Resume);

    B.SetInsertPoint(Start);
    Scopes Proved(N, G, B);
    State Now = Initial;
    for (unsigned Lanes : LaneCounts) Now = emitLoop(Now, Lanes, Exit, Proved);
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

  State emitLoop(const State &Before, unsigned Lanes, BasicBlock *Exit, Scopes &Proved) {
    BasicBlock *From = B.GetInsertBlock(), *Body = newBlock(N.F, "lanes");
    BasicBlock *Done = newBlock(N.F), *After = newBlock(N.F);
    B.CreateCondBr(atLeast(Before.Remaining, Lanes), Body, After);
    B.SetInsertPoint(Body);
    State Current = merge({{From, Before}});
    LaneEmitter Emitter(N, Proved, R, Lanes);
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

inline Refusal runInLanes(const Site &S, unsigned Lanes, bool Vector) {
  if (Refusal Why = S.checkShape()) return Why;
  Nest N(S, Vector);
  if (Refusal Why = N.analyse()) return Why;
  if (N.Staggered && Lanes > 8) return "an iteration uses the row before it, which at most 8 lanes can do";

  // The trip count is tested first, so that a short loop does not pay for the rest of the check.
  BasicBlock *Entry = N.L.getLoopPreheader();
  BasicBlock *Check = SplitBlock(Entry, Entry->getTerminator()->getIterator(), &N.DT, &N.LI);
  Bounds Early(N, Entry->getTerminator()), Code(N, Check->getTerminator());
  Value *Last = Early.last(&N.L);
  if (!Last) return "its trip count cannot be computed ahead of it";
  Value *Trips = Early.B.CreateAdd(Last, Early.number(1));
  Code.require(Early.Required);

  Guard G(N, Code, Lanes);
  if (Refusal Why = G.build()) return Why;
  if (Mode::mattersTo(N)) Code.require(Mode::isDefault(N));
  Recipe R;
  for (PHINode &Phi : N.L.getHeader()->phis())
    if (N.Steps.count(&Phi) && !(R.Steps[&Phi] = Code.expand(N.Steps[&Phi])))
      return "a counter's step cannot be computed ahead of it";
  for (Instruction *I : N.Accesses) R.Strides[I] = G.stride(I);
  if (Vector) R.Records = RecordFinder(N, G).find(), findShort(N, R);

  // Left-over iterations run at the original's speed, so a narrower loop takes most of them.
  if (N.isLone()) Lanes = 1;
  SmallVector<unsigned> LaneCounts{Lanes};
  if (Lanes >= 8) LaneCounts.push_back(Lanes >= 16 || N.L.isInnermost() ? 4 : 2);
  Rewriter(N, G, R).rewrite(Entry, Trips, Code.Required, LaneCounts);
  return nullptr;
}

inline Refusal checkMovable(const Site &S) {
  if (S.F.getDataLayout().getPointerSizeInBits() != 64) return "the target's pointers are not 64 bits wide";
  if (S.F.hasFnAttribute(Attribute::StrictFP)) return "floating point is strict";
  if (Refusal Why = Effects().collect(S)) return Why;
  return S.checkShape();
}

inline Refusal jam(BasicBlock *Header, unsigned Lanes, bool Vector, FunctionAnalysisManager &FAM) {
  Site Original = Site::at(Header, FAM);
  if (Refusal Why = checkMovable(Original)) return Why;
  Vector &= !Original.F.hasFnAttribute(Attribute::NoImplicitFloat);
  bool Innermost = Original.L.isInnermost();
  Gates Opened;
  Header = readFieldsAhead(Original.L.getHeader(), FAM, Opened, false);
  Header = splitOffInterior(Site::at(Header, FAM), Opened);
  Refusal Why = runInLanes(Site::at(Header, FAM), Lanes, Vector);
  if (Innermost && !Vector && !Opened.empty()) return nullptr; // LLVM's own vectoriser may now take it
  if (Why) Opened.close();
  return Why;
}

inline Refusal prepareToTile(BasicBlock *Header, FunctionAnalysisManager &FAM) {
  Site Original = Site::at(Header, FAM);
  if (Refusal Why = checkMovable(Original)) return Why;
  Gates Opened;
  Header = readFieldsAhead(Original.L.getHeader(), FAM, Opened, true);
  if (Opened.empty()) return "it has no fields that can be read ahead of it";
  Site::at(Header, FAM).closeInnerCounters();
  return nullptr;
}

} // namespace ccwrap
