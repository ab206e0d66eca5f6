#include "Exact/Rounding.h"
#include "Analysis/Likeness.h"
#include "Core/Loops.h"
#include "Exact/Delicate.h"
#include "Exact/FastMath.h"
#include "Exact/Minus.h"
#include "Exact/Numbers.h"
#include "Exact/Zeros.h"
#include "Target.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include <set>

namespace ccwrap {

namespace {

class Rounding {
public:
  Rounding(Function &Real, Copy Before, Late &Passes, FunctionAnalysisManager &FAM)
      : Real(Real), Before(std::move(Before)), Passes(Passes), FAM(FAM),
        TLI(FAM.getResult<TargetLibraryAnalysis>(Real)) {}

  Settled settle() {
    auto Calls = delicateCalls(*Before, TLI);
    findPackedExtremes();
    bool Folds = any_of(Calls, [](auto Each) { return Each.second != Delicacy::EitherZero; }) && observe();
    nameLoops(*Before);
    keepByKind(Calls);
    if (Folds) keepFolding();
    bool Rounded = !isLoose(Real) && Numbers(*Before).areRoundedIn(Real);
    if (Rounded) keepRounded(false);
    if (Folds || Rounded || !Result.Kept.empty() || NeedsPacker)
      finishKept(Folds);
    else
      Result.Code = std::move(Before);
    auto Misses = [&] { return Rounded && Result.Code && Numbers(*Result.Code).areRoundedIn(Real); };
    if (Misses()) NeedsPacker = true, keepRounded(true), finishKept(Folds);
    if (Misses()) Result.Code = {}, Result.Refusal = "what clang rounds in it at compile time cannot be kept apart";
    if (Refusal Why = Result.Code ? fixMinuses(*Result.Code, Real, TLI) : nullptr)
      Result.Code = {}, Result.Refusal = Why;
    if (Result.Code) fix(*Result.Code);
    return std::move(Result);
  }

private:
  static constexpr int NoLoop = -1, MostRuns = 24;
  using Names = std::set<int>;

  Function &Real;
  Copy Before;
  Late &Passes;
  FunctionAnalysisManager &FAM;
  TargetLibraryInfo TLI;
  Settled Result;
  bool IsPacked = false, IsHalfPacked = false; // clang's code has fmin or fmax in a vector; in one that is too short
  bool NeedsPacker = false;
  int Runs = 0;

  // The vectorisers hand on only a few kinds of metadata. This one means nothing to a processor.
  static void tag(CallBase &Call, int Name) {
    Constant *Tag = ConstantFP::get(Type::getFloatTy(Call.getContext()), Name - NoLoop + 1);
    Call.setMetadata(LLVMContext::MD_fpmath, MDNode::get(Call.getContext(), ConstantAsMetadata::get(Tag)));
  }

  static int tagOf(CallBase &Call) {
    MDNode *Tag = Call.getMetadata(LLVMContext::MD_fpmath);
    return Tag ? mdconst::extract<ConstantFP>(Tag->getOperand(0))->getValueAPF().convertToFloat() + NoLoop - 1 : NoLoop;
  }

  // Keeps the calls from being folded, at the same cost to LLVM's heuristics: all, or those of these loops.
  void block(Function &F, const Names *Only) {
    for (auto [Call, Kind] : delicateCalls(F, TLI)) {
      if (Kind == Delicacy::EitherZero || Call->isNoBuiltin() || (Only && !Only->count(tagOf(*Call)))) continue;
      if (Kind == Delicacy::MulAdd && fusion(F, Call->getType()) != Fusion::Never)
        fuse(*Call);
      else
        Call->addFnAttr(Attribute::NoBuiltin);
    }
  }

  Copy finished(Copy Code, bool Blocked, const Names *Only = nullptr, bool WithPacker = true) {
    Function &F = *Code;
    Code.optimise([&] {
      StringRef Last = Vectoriser;
      Passes.run(F, FAM, [&](StringRef Next) {
        if (Blocked && (Last.contains("Vector") || Last.contains("Combine"))) block(F, Only); // these make new calls
        Last = Next;
        return WithPacker || Next != Packer;
      });
    });
    return Code;
  }

  // The order of a value's uses, which a copy does not keep, can sway a pass. So a difference is checked on a copy.
  bool observe() {
    auto Unfolded = fingerprint(*finished(Before.again(), true));
    return Unfolded != fingerprint(Real) && Unfolded != fingerprint(*finished(Before.again(), false));
  }

  void findPackedExtremes() {
    for (auto [Call, Kind] : delicateCalls(Real, TLI))
      if (Kind == Delicacy::EitherZero && Call->getType()->isVectorTy())
        IsPacked = true, IsHalfPacked |= Call->getType()->getPrimitiveSizeInBits().getKnownMinValue() % 128 != 0;
  }

  void keep(Loop *L, StringRef Why) {
    for (; L; L = L->getParentLoop()) Result.Kept.emplace(nameOf(*L), Why);
  }

  Zeros zerosOf(Function &F) const { return Zeros(F, fusion(F, Type::getFloatTy(F.getContext())) != Fusion::Never); }

  void keepByKind(ArrayRef<std::pair<CallBase *, Delicacy>> Calls) {
    Loops All(*Before);
    std::optional<Zeros> Signs;
    for (auto [Call, Kind] : Calls) {
      Loop *Around = All.getLoopFor(Call->getParent());
      if (Kind == Delicacy::MulAdd && fusion(*Before, Call->getType()) == Fusion::Unknown)
        keep(Around, "on this target a multiply-add is fused or not according to the plan; try -ffp-contract=off");
      if (Kind != Delicacy::EitherZero || (literalZero(*Call) && !IsHalfPacked)) continue;
      if (!Signs) Signs = zerosOf(*Before);
      if (Signs->hasOneAnswer(*Call)) continue;
      keep(Around, "fmin or fmax may return either sign of zero; try -fno-signed-zeros");
      NeedsPacker |= IsPacked;
    }
    auto IsStrictFloat = [](PHINode &Phi) { return Phi.getType()->isFPOrFPVectorTy() && !Phi.hasAllowReassoc(); };
    for (Loop *L : All.getLoopsInPreorder()) {
      bool Reorders = getBooleanLoopAttribute(L, "llvm.loop.vectorize.enable") ||
                      getIntLoopAttribute(L, "llvm.loop.vectorize.width") > 1;
      if (Reorders && any_of(L->getHeader()->phis(), IsStrictFloat))
        keep(L, "a pragma of yours lets the vector's width decide the order of its sum");
    }
  }

  void keepFolding() {
    Copy Tagged = Before.again();
    Names Sites;
    {
      Loops All(*Tagged);
      for (auto [Call, Kind] : delicateCalls(*Tagged, TLI)) {
        Loop *Around = All.getLoopFor(Call->getParent());
        tag(*Call, *Sites.insert(Around ? nameOf(*Around) : NoLoop).first);
      }
    }
    Names Folding = foldingAmong(Sites, Tagged, fingerprint(*finished(Tagged.again(), false)));
    Loops All(*Before);
    for (int Name : Folding)
      if (Name != NoLoop)
        keep(named(All, Name),
             "clang's own result for it comes from folding or rewriting a multiply-add or a maths function");
  }

  // A loop that clang unrolls away leaves its numbers outside of it. So may the first or last trips of any other.
  void keepRounded(bool WithPeeled) {
    Copy Whole = finished(Before.again(), false);
    Numbers Known(*Before);
    Loops All(*Before), Left(*Whole);
    Names Holders;
    for (BasicBlock &Block : *Whole)
      if (Loop *Around = Left.getLoopFor(&Block); Known.areRoundedIn(Block))
        Holders.insert(Around ? nameOf(*Around) : NoLoop);
    for (Loop *L : All.getLoopsInPreorder()) {
      Loop *Holder = WithPeeled ? L->getParentLoop() : L;
      while (Holder && !named(Left, nameOf(*Holder))) Holder = Holder->getParentLoop();
      if (Holders.count(Holder ? nameOf(*Holder) : NoLoop))
        keep(L, "clang rounds arithmetic on constants in it at compile time");
    }
  }

  // These are known to hold a loop that folds.
  Names foldingAmong(const Names &Sites, const Copy &Tagged, const std::vector<uintptr_t> &Free) {
    if (Sites.size() == 1 || Runs >= MostRuns) return Sites;
    auto Middle = std::next(Sites.begin(), Sites.size() / 2);
    Names Found;
    for (const Names &Half : {Names(Sites.begin(), Middle), Names(Middle, Sites.end())})
      if (++Runs, fingerprint(*finished(Tagged.again(), true, &Half)) != Free)
        Found.merge(foldingAmong(Half, Tagged, Free));
    return Found.empty() ? Sites : Found;
  }

  // A copy in which the vectoriser and the unroller pass over all but these loops.
  Copy shielded(const Names &Open) {
    Copy Code = Before.again();
    Loops All(*Code);
    for (Loop *L : All.getLoopsInPreorder())
      if (!Open.count(nameOf(*L)) && !hasDisableAllTransformsHint(L))
        change(*L, {property(Code->getContext(), "llvm.loop.disable_nonforced"),
                    property(Code->getContext(), "ccwrap.shield")});
    return Code;
  }

  // The constants that are folded may come from other loops, which clang unrolls away. So the result stands only if
  // it shows the same folds as the whole run, and else those loops go first as well.
  void finishKept(bool Folds) {
    Names Open;
    for (auto &Each : Result.Kept) Open.insert(Each.first);
    Copy Code = finished(shielded(Open), false, nullptr, NeedsPacker);
    if (Folds) {
      Copy Whole = finished(Before.again(), false);
      Difference Wanted(*Whole, *finished(Before.again(), true));
      auto Agrees = [&] { return Difference(*Code, *finished(shielded(Open), true, nullptr, NeedsPacker)) == Wanted; };
      if (!Agrees()) {
        Loops All(*Before), Left(*Whole);
        for (Loop *L : All.getLoopsInPreorder())
          if (!named(Left, nameOf(*L))) Open.insert(nameOf(*L));
        Code = finished(shielded(Open), false, nullptr, NeedsPacker);
        if (!Agrees())
          return void(Result.Refusal = "what clang folds in it cannot be kept apart; try -ffp-contract=off");
      }
    }
    Loops All(*Code);
    for (Loop *L : All.getLoopsInPreorder())
      if (findOptionMDForLoop(L, "ccwrap.shield")) change(*L, {}, {"llvm.loop.disable_nonforced", "ccwrap.shield"});
    Result.Code = std::move(Code);
  }

  void fix(Function &F) {
    auto Calls = delicateCalls(F, TLI);
    if (any_of(Calls, [](auto Each) { return Each.second == Delicacy::EitherZero; })) {
      Zeros Signs = zerosOf(F);
      erase_if(Calls,
               [&](auto Each) { return Each.second == Delicacy::EitherZero && Signs.hasOneAnswer(*Each.first); });
    }
    for (auto [Call, Kind] : Calls) {
      Fusion How = Kind == Delicacy::MulAdd ? fusion(F, Call->getType()) : Fusion::Unknown;
      Constant *Zero = Kind == Delicacy::EitherZero && !IsHalfPacked ? literalZero(*Call) : nullptr;
      if (How == Fusion::Always)
        fuse(*Call);
      else if (How == Fusion::Never)
        unfuse(*Call);
      else if (Zero)
        compareWith(*Call, Zero);
      else
        hide(*Call);
    }
    FAM.invalidate(F, PreservedAnalyses::none());
  }
};

} // namespace

Settled settle(Function &Real, Copy Before, Late &Passes, FunctionAnalysisManager &FAM) {
  return Rounding(Real, std::move(Before), Passes, FAM).settle();
}

} // namespace ccwrap
