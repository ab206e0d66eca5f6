#include "Jam/Recipe.h"
#include "Exact/Strangers.h"
#include "Analysis/Bounds.h"
#include "Exact/Modes.h"
#include "Worth/Work.h"

namespace ccwrap {

static void findShort(const Nest &N, LaneRecipe &R) {
  static const unsigned Truncating[] = {Instruction::Add, Instruction::Sub, Instruction::Mul};
  for (BasicBlock *Block : N.Lockstep)
    for (Instruction &I : *Block) {
      if (!is_contained(Truncating, I.getOpcode()) || !I.getType()->isIntegerTy(32)) continue;
      if (N.SE.getUnsignedRange(N.SE.getSCEV(&I)).getActiveBits() <= 16)
        R.Short[&I] = Instruction::ZExt;
      else if (N.SE.getSignedRange(N.SE.getSCEV(&I)).getMinSignedBits() <= 16)
        R.Short[&I] = Instruction::SExt;
    }
}

// Left-over iterations run at the original's speed, so a narrower loop takes most of them.
static SmallVector<unsigned> laneCounts(const Nest &N, unsigned Lanes) {
  if (N.isLone()) return {1};
  if (Lanes < 8) return {Lanes};
  return {Lanes, Lanes >= 16 || N.L.isInnermost() ? 4u : 2u};
}

Outcome<LaneRecipe> findLanes(const Nest &N, unsigned Lanes) {
  assert(Lanes >= 2 && isPowerOf2_32(Lanes));
  if (N.Staggered && Lanes > 8) return "an iteration uses the row before it, which at most 8 lanes can do";
  Bounds Early(N), Code(N);
  Value *Last = Early.last(&N.L);
  if (!Last) return "its trip count cannot be computed ahead of it";
  Value *Trips = Early.B.CreateAdd(Last, Early.number(1));
  Value *IsWorthIt = Early.B.getTrue();
  if (const SCEV *Work = N.L.isInnermost() ? nullptr : workOf(N.L, N.SE); Work && !isa<SCEVConstant>(Work))
    if (Value *Amount = Early.expand(Work)) IsWorthIt = Early.B.CreateICmpUGE(Amount, Early.number(LeastNestWork));
  Guard G(N, Code, Lanes);
  if (Refusal Why = G.build()) return Why;
  LaneSteps Steps;
  for (auto [Phi, Step] : N.Steps)
    if (!(Steps[Phi] = Code.expand(Step))) return "a counter's step cannot be computed ahead of it";
  DenseMap<Instruction *, int> Strides;
  for (Instruction *I : N.Accesses) Strides[I] = G.stride(I);
  auto Records = N.Vector ? findRecords(N, G) : DenseMap<Instruction *, Record>();
  Formula Check = Code.finish();
  if (N.L.isInnermost() && !isa<Constant>(Trips) && !N.F.hasFnAttribute(AnyWork))
    IsWorthIt = Early.B.CreateICmpUGE(Trips, Early.number(Check.hasLoops() ? LeastScannedTrips : LeastTrips));
  LaneRecipe R{N,
               laneCounts(N, Lanes),
               Early.finish(),
               Trips,
               IsWorthIt,
               std::move(Check),
               Mode::mattersTo(N) || followsStranger(N.L),
               G.Proved,
               Steps,
               Strides,
               Records};
  if (N.Vector) findShort(N, R);
  return std::move(R);
}

} // namespace ccwrap
