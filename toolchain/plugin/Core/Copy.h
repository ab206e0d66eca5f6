// Private copies of a function, on which plans are tried and carried out while the function itself stays clang's.
#pragma once

#include "Core/Replace.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace ccwrap {

// The tables of a function's labels, for computed gotos. A process only ever runs one copy of the function, so each
// can have tables of its own if nothing else sees them.
class LabelTables : public SmallSetVector<GlobalVariable *, 2> {
public:
  bool ArePrivate = true;

  explicit LabelTables(Function &F);

private:
  Function &F;

  bool follow(Constant *C);
};

// It is erased unless it is released. It shares the original's debug information, which is quick, and valid only
// once one of the two has gone; `Apart` gives it its own.
class Copy {
public:
  Copy() = default;
  Copy(Function &Original, FunctionAnalysisManager &FAM, bool Apart = false);
  Copy(Copy &&Other) { *this = std::move(Other); }
  Copy &operator=(Copy &&Other);
  ~Copy();

  static bool isOne(const Function &F) { return F.getName().starts_with(Name); }
  explicit operator bool() const { return F; }
  Function &operator*() const { return *F; }
  Function *operator->() const { return F; }

  Copy again(bool Apart = false) const;

  // Goes on with a later form of the same function.
  void become(Copy Later) { std::swap(F, Later.F); }

  // Passes raise the alignment of variables to suit their vectors. That must show only if the copy is used.
  void optimise(function_ref<void()> Passes);
  Function &release();

  // Takes the place of the function that it was copied from.
  Function &replace(Function &Original);

private:
  static constexpr StringRef Name = "ccwrap.copy";
  Function *F = nullptr;
  FunctionAnalysisManager *FAM = nullptr;
  SmallVector<std::pair<WeakTrackingVH, Align>, 0> Raised;

  static Function *sharing(Function &Original, ValueToValueMapTy &Map);
};

} // namespace ccwrap
