// Tells later passes what the guard proved, so that they can vectorise and keep values in registers.
#pragma once

#include "guard.h"
#include "llvm/IR/MDBuilder.h"

namespace ccwrap {

class Scopes {
public:
  // Opens a scope for each object that the check separated from another.
  Scopes(Nest &N, Guard &G, IRBuilderBase &At) : N(N), G(G) {
    MDNode *Domain = MDBuilder(At.getContext()).createAnonymousAliasScopeDomain("jam");
    for (auto [One, Other] : G.Separate)
      for (const SCEV *Object : {One, Other})
        if (!Objects.count(Object)) Objects[Object] = open(At, Domain);
  }

  // These hold for one group of lanes only, so they are opened where each group starts.
  void openLanes(IRBuilderBase &At, unsigned Count) {
    Lanes.clear();
    if (N.Vector) return;
    for (const SCEV *Object : G.OwnedByLanes) {
      MDNode *Domain = MDBuilder(At.getContext()).createAnonymousAliasScopeDomain("lanes");
      for (unsigned Lane = 0; Lane < Count; ++Lane) Lanes[Object].push_back(open(At, Domain));
    }
  }

  // A copy that touches more bytes than the original must not keep its type.
  void annotate(Instruction *Original, Instruction *Copy, unsigned Lane = 0, bool SameBytes = true) {
    AAMDNodes Tags = SameBytes ? N.tags(Original) : AAMDNodes();
    const SCEV *Object = G.ObjectOf[Original];
    Tags.Scope = MDNode::concatenate(Tags.Scope, Objects.lookup(Object));
    for (auto [One, Other] : G.Separate)
      if (One == Object || Other == Object)
        Tags.NoAlias = MDNode::concatenate(Tags.NoAlias, Objects[One == Object ? Other : One]);
    if (Lanes.count(Object) && N.Varying.contains(Original))
      for (auto [Index, Scope] : enumerate(Lanes[Object])) {
        MDNode *&List = Index == Lane ? Tags.Scope : Tags.NoAlias;
        List = MDNode::concatenate(List, Scope);
      }
    Copy->setAAMetadata(Tags);
  }

private:
  Nest &N;
  Guard &G;
  DenseMap<const SCEV *, MDNode *> Objects;
  DenseMap<const SCEV *, SmallVector<MDNode *>> Lanes;

  static MDNode *open(IRBuilderBase &At, MDNode *Domain) {
    MDNode *Scope = MDNode::get(At.getContext(), MDBuilder(At.getContext()).createAnonymousAliasScope(Domain));
    At.CreateNoAliasScopeDeclaration(Scope);
    return Scope;
  }
};

} // namespace ccwrap
