#include "Profile/Counts.h"
#include "Profile/Sites.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include <numeric>

namespace ccwrap::profile {

static uint64_t sumOf(ArrayRef<uint64_t> Ways) { return std::accumulate(Ways.begin(), Ways.end(), uint64_t(0)); }

static auto jumpsOf(Function &F) {
  auto Found = sitesOf(F);
  erase_if(Found, IsaPred<CallBase>);
  return Found;
}

// The ways that were never taken keep a thousandth between them, so that their own loops still count for something.
MDNode *weightsFrom(LLVMContext &Context, ArrayRef<uint64_t> Ways) {
  uint64_t Sum = sumOf(Ways), Scale = Sum / (UINT32_MAX / 2) + 1;
  SmallVector<uint32_t> Weights;
  for (uint64_t Each : Ways) Weights.push_back(std::max<uint64_t>((Each ? Each : Sum / 1000 / Ways.size()) / Scale, 1));
  return MDBuilder(Context).createBranchWeights(Weights);
}

std::optional<Counts> Counts::of(Function &F, const json::Array &Listed, const StringMap<Function *> &ByStem) {
  auto Sites = sitesOf(F);
  if (Listed.size() != Sites.size() + 1) return {};
  auto Number = [](const json::Value &Each) { return Each.getAsUINT64().value_or(0); };
  Counts Found;
  Found.Entries = Number(Listed[0]);
  DenseMap<Instruction *, const json::Array *> Pointed;
  for (auto [Site, Each] : zip(Sites, drop_begin(Listed))) {
    const json::Array *Own = Each.getAsArray();
    if (!Own || Own->size() != (isa<CallBase>(Site) ? 3 : Site->getNumSuccessors())) return {};
    if (isa<CallBase>(Site))
      Pointed[Site] = Own;
    else
      Found.Jumps.push_back(to_vector<2>(map_range(*Own, Number)));
  }
  auto Blocks = Found.ofBlocks(F);
  unsigned Place = 0;
  for (Instruction &I : instructions(F)) {
    CallCount Own{Place++, isa<CallBase>(I) ? cast<CallBase>(I).getCalledFunction() : nullptr, Blocks[I.getParent()],
                  0};
    if (const json::Array *Seen = Pointed.lookup(&I))
      Own = {Own.Place, ByStem.lookup((*Seen)[0].getAsString().value_or("")), Number((*Seen)[1]), Number((*Seen)[2])};
    if (Own.Callee && !Own.Callee->isDeclaration() && Own.Count > Own.Others) Found.Calls.push_back(Own);
  }
  stable_sort(Found.Calls, [](auto &A, auto &B) { return A.Count > B.Count; });
  return Found;
}

// A block that ends in no counted jump runs as often as it is reached. The second round takes in the back edges.
DenseMap<BasicBlock *, uint64_t> Counts::ofBlocks(Function &F) const {
  DenseMap<BasicBlock *, uint64_t> Found;
  DenseMap<BasicBlock *, ArrayRef<uint64_t>> Ways;
  for (auto [Jump, Own] : zip(jumpsOf(F), Jumps)) Ways[Jump->getParent()] = Own;
  ReversePostOrderTraversal<Function *> Order(&F);
  for (int Round = 0; Round < 2; ++Round)
    for (BasicBlock *Block : Order) {
      uint64_t Sum = Block->isEntryBlock() ? Entries : 0;
      for (BasicBlock *From : SmallPtrSet<BasicBlock *, 4>(pred_begin(Block), pred_end(Block)))
        for (auto [Way, To] : enumerate(successors(From)))
          if (To == Block) Sum += Ways.count(From) ? Ways[From][Way] : Way ? 0 : Found.lookup(From);
      Found[Block] = Ways.count(Block) ? sumOf(Ways[Block]) : Sum;
    }
  return Found;
}

void Counts::weigh(Function &F, unsigned Kind) const {
  for (auto [Jump, Ways] : zip(jumpsOf(F), Jumps))
    if (sumOf(Ways)) Jump->setMetadata(Kind, weightsFrom(F.getContext(), Ways));
}

} // namespace ccwrap::profile
