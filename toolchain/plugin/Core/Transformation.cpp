#include "Core/Transformation.h"
#include "Exact/Strangers.h"

namespace ccwrap {

bool Task::isFree(const Loop &L) const {
  auto IsAsked = [&](const Loop *Each) {
    return nameOf(*Each) < 0 ||
           any_of(Whole, [&](const Part &Other) { return is_contained(Other.Loops, nameOf(*Each)); });
  };
  auto Directs = [](StringRef Name) {
    return Name.starts_with("llvm.loop.") && Name != "llvm.loop.mustprogress" && Name != "llvm.loop.peeled.count";
  };
  for (const Loop *Around = &L; Around; Around = Around->getParentLoop())
    if (IsAsked(Around)) return false;
  return none_of(L.getLoopsInPreorder(), [&](const Loop *Each) {
    return IsAsked(Each) || followsStranger(*Each) || hasProperty(Each->getLoopID(), Directs);
  });
}

} // namespace ccwrap
