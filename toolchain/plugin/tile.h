// Has Polly reschedule and tile the chosen nests of one function.
#pragma once

#include "exits.h"
#include "jam.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "loops.h"
#include "plan.h"
#include <mutex>

namespace ccwrap {

class Tiler {
public:
  Tiler(Function &F, const Plan &P, FunctionAnalysisManager &FAM) : F(F), P(P), FAM(FAM) {}

  Refusal run(PassBuilder &Builder) {
    if (!cl::getRegisteredOptions().count("polly-tile-sizes")) return "this LLVM has no Polly";
    confine();
    for (int Name : P.Nests)
      if (Loop *Nest = named(FAM.getResult<LoopAnalysis>(F), Name)) {
        prepareToTile(Nest->getHeader(), FAM);
        FAM.invalidate(F, PreservedAnalyses::none());
      }
    settleExits();
    static std::mutex Alone; // Polly's options are global, and a linker has threads
    std::lock_guard Guard(Alone);
    configure();
    FunctionPassManager Polly;
    if (Error Failure = Builder.parsePassPipeline(Polly, Passes)) giveUp(toString(std::move(Failure)));
    LLVMContext &Context = F.getContext();
    bool Discards = Context.shouldDiscardValueNames();
    Context.setDiscardValueNames(false); // only their names tell Polly's loops
    Polly.run(F, FAM);
    Context.setDiscardValueNames(Discards);
    FAM.clear(F, F.getName());
    bool Tiled = any_of(F, [](BasicBlock &Block) { return Block.getName().starts_with("polly.loop_header"); });
    return Tiled ? nullptr : "Polly cannot model the nest, or sees no gain";
  }

private:
  static constexpr const char *Passes =
      LLVM_VERSION_MAJOR >= 22 ? "polly"
                               : "polly-prepare,scop(polly-simplify,polly-optree,polly-delicm,polly-simplify,"
                                 "polly-prune-unprofitable,polly-opt-isl,polly-codegen)";
  Function &F;
  const Plan &P;
  FunctionAnalysisManager &FAM;

  // Left alone Polly takes the largest region that it can, and gives up on all of it for one flaw, such as the copy
  // of a nest that -O3 makes for a zero trip count and turns into a memset.
  void confine() {
    Loops All(F);
    for (BasicBlock &Block : F) {
      Loop *Around = All.getLoopFor(&Block);
      while (Around && !is_contained(P.Nests, nameOf(*Around))) Around = Around->getParentLoop();
      if (!Around && isa<BranchInst>(Block.getTerminator())) fence(Block.getTerminator());
    }
    FAM.invalidate(F, PreservedAnalyses::none());
  }

  void settleExits() {
    auto IsChosen = [&](Loop *L) { return L && is_contained(P.Nests, nameOf(*L)); };
    SmallVector<BasicBlock *> Headers;
    for (Loop *L : FAM.getResult<LoopAnalysis>(F).getLoopsInPreorder())
      if (IsChosen(L) && !IsChosen(L->getParentLoop())) Headers.push_back(L->getHeader());
    for (BasicBlock *Header : Headers)
      if (Loop &Nest = Site::at(Header, FAM).L; Nest.getLoopPreheader()) Exits(Nest).settle();
    FAM.invalidate(F, PreservedAnalyses::none());
  }

  static void set(StringRef Name, ArrayRef<std::string> Values) {
    cl::Option *Option = cl::getRegisteredOptions().lookup(Name);
    if (!Option) giveUp("Polly has no option " + Name);
    Option->reset();
    for (const std::string &Value : Values) Option->addOccurrence(0, Name, Value);
  }

  void configure() {
    // Matching matrix products can take minutes on a plain triple loop with `int` indices.
    set("polly-pattern-matching-based-opts", {"false"});
    // Otherwise an unroll hint makes Polly skip its own scheduling.
    set("polly-pragma-based-opts", {"false"});
    set("polly-tile-sizes", to_vector(map_range(P.Tiles, [](unsigned Size) { return utostr(Size); })));
    set("polly-default-tile-size", {utostr(P.Tiles.back())});
    set("polly-vectorizer", {P.Strip > 1 ? "stripmine" : "none"});
    set("polly-prevect-width", {utostr(P.Strip)});
  }
};

} // namespace ccwrap
