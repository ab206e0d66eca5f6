#include "Reshape/Draft.h"
#include "Reshape/LoopCopy.h"
#include "llvm/IR/Module.h"

namespace ccwrap {

Draft Draft::of(BasicBlock *Header, FunctionAnalysisManager &FAM) {
  Function &F = *Header->getParent();
  Copy Code(F, FAM);
  BasicBlock *Own = &*std::next(Code->begin(), std::distance(F.begin(), Header->getIterator()));
  return {std::move(Code), Own, &FAM};
}

Site Draft::site() {
  Site S = canonicalise(Header, *FAM);
  Header = S.L.getHeader();
  return S;
}

} // namespace ccwrap
