#include "Jam/Emit/Scopes.h"
#include "llvm/IR/MDBuilder.h"

namespace ccwrap {

Scopes::Scopes(const Nest &N, const Proof &Shown, IRBuilderBase &At) : N(N), Shown(Shown) {
  MDNode *Domain = MDBuilder(At.getContext()).createAnonymousAliasScopeDomain("jam");
  for (auto [One, Other] : Shown.Separate)
    for (const SCEV *Object : {One, Other})
      if (!Objects.count(Object)) Objects[Object] = open(At, Domain);
}

void Scopes::openLanes(IRBuilderBase &At, unsigned Count) {
  Lanes.clear();
  if (N.Vector) return;
  for (const SCEV *Object : Shown.OwnedByLanes) {
    MDNode *Domain = MDBuilder(At.getContext()).createAnonymousAliasScopeDomain("lanes");
    for (unsigned Lane = 0; Lane < Count; ++Lane) Lanes[Object].push_back(open(At, Domain));
  }
}

void Scopes::annotate(Instruction *Original, Instruction *Copy, unsigned Lane, bool SameBytes) {
  AAMDNodes Tags = SameBytes ? N.tags(Original) : AAMDNodes();
  const SCEV *Object = Shown.ObjectOf.at(Original);
  Tags.Scope = MDNode::concatenate(Tags.Scope, Objects.lookup(Object));
  for (auto [One, Other] : Shown.Separate)
    if (One == Object || Other == Object)
      Tags.NoAlias = MDNode::concatenate(Tags.NoAlias, Objects[One == Object ? Other : One]);
  if (Lanes.count(Object) && N.Varying.contains(Original))
    for (auto [Index, Scope] : enumerate(Lanes[Object])) {
      MDNode *&List = Index == Lane ? Tags.Scope : Tags.NoAlias;
      List = MDNode::concatenate(List, Scope);
    }
  Copy->setAAMetadata(Tags);
}

MDNode *Scopes::open(IRBuilderBase &At, MDNode *Domain) {
  MDNode *Scope = MDNode::get(At.getContext(), MDBuilder(At.getContext()).createAnonymousAliasScope(Domain));
  At.CreateNoAliasScopeDeclaration(Scope);
  return Scope;
}

} // namespace ccwrap
