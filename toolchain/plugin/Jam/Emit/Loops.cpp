#include "Jam/Emit/Loops.h"
#include "Exact/Strangers.h"
#include "Analysis/Formula.h"
#include "Core/Loops.h"
#include "Exact/Modes.h"
#include "Jam/Emit/Blocks.h"
#include "Jam/Emit/Scopes.h"
#include "Jam/Nest.h"
#include "Reshape/LoopCopy.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

namespace ccwrap {

namespace {

class Rewriter {
public:
  explicit Rewriter(const LaneRecipe &R) : N(R.N), R(R), B(N.F.getContext()) {}

  void rewrite() {
    BasicBlock *Entry = N.L.getLoopPreheader();
    Instruction *Last = Entry->getTerminator();
    Formula::Emitted Count = R.Count.emit(N, Last);
    SplitBlock(Entry, Last->getIterator(), &N.DT, &N.LI);
    Value *IsDefault = R.NeedsDefaultMode ? Mode::isDefault(N, followsStranger(N.L)) : B.getTrue();
    Formula::Emitted Real = R.Check.emit(N, Last);
    for (auto [Phi, Step] : R.Steps) Steps[Phi] = Real(Step);
    emitLoops(Entry, Count(R.Trips), Count(R.IsWorthIt), IRBuilder<>(Last).CreateAnd(Real(R.Check.Holds), IsDefault));
  }

private:
  struct State {
    Value *Remaining;            // iterations, never 0
    SmallVector<Value *> Values; // of the header's phis
  };

  const Nest &N;
  const LaneRecipe &R;
  LaneSteps Steps;
  IRBuilder<> B;

  // The check's code follows `Entry`, and ends in the preheader.
  void emitLoops(BasicBlock *Entry, Value *Trips, Value *IsWorthIt, Value *Allowed) {
    BasicBlock *Header = N.L.getHeader(), *Latch = N.L.getLoopLatch(), *Check = N.L.getLoopPreheader();
    BasicBlock *Exit = N.L.getExitBlock(), *Resume = newBlock(N.F), *Start = newBlock(N.F);
    B.SetCurrentDebugLocation(Latch->getTerminator()->getDebugLoc());
    State Initial{Trips, {}};
    for (PHINode &Phi : Header->phis()) Initial.Values.push_back(Phi.getIncomingValueForBlock(Check));

    BasicBlock *FirstCheck = Entry->getSingleSuccessor();
    Entry->getTerminator()->eraseFromParent();
    B.SetInsertPoint(Entry);
    B.CreateCondBr(B.CreateAnd(atLeast(Trips, R.LaneCounts.back()), IsWorthIt), FirstCheck, Resume);
    Check->getTerminator()->eraseFromParent();
    B.SetInsertPoint(Check);
    B.CreateCondBr(Allowed, Start, Resume);

    B.SetInsertPoint(Start);
    Scopes Proved(N, R.Proved, B);
    State Now = Initial;
    for (unsigned Lanes : R.LaneCounts) Now = emitLoop(Now, Lanes, Exit, Proved);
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
    LaneEmitter Emitter(R, Steps, Proved, Lanes);
    BasicBlock *End = Emitter.emit(Body, Current.Values), *Latch = N.L.getLoopLatch();

    B.SetInsertPoint(End);
    State Next{B.CreateSub(Current.Remaining, B.getInt64(Lanes)), {}};
    for (PHINode &Phi : N.L.getHeader()->phis())
      Next.Values.push_back(Emitter.scalar(Phi.getIncomingValueForBlock(Latch), Lanes - 1));
    addIncoming(Current, End, Next);
    MDNode *ID = makePostTransformationMetadata(B.getContext(), nullptr, {}, property(B.getContext(), TestsMode));
    B.CreateCondBr(atLeast(Next.Remaining, Lanes), Body, Done)->setMetadata(LLVMContext::MD_loop, ID);

    B.SetInsertPoint(Done);
    B.CreateCondBr(atLeast(Next.Remaining, 1), After, Exit);
    for (PHINode &Phi : Exit->phis())
      Phi.addIncoming(Emitter.scalar(Phi.getIncomingValueForBlock(Latch), Lanes - 1), Done);
    B.SetInsertPoint(After);
    return merge({{From, Before}, {Done, Next}});
  }
};

} // namespace

void emitLanes(const LaneRecipe &R) { Rewriter(R).rewrite(); }

} // namespace ccwrap
