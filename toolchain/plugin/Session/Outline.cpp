#include "Session/Outline.h"
#include "Compat.h"
#include "Profile/Counts.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include <map>

namespace ccwrap {

namespace {

class Outline {
public:
  static std::string of(const Module &M) { return Outline(M).Text; }

private:
  std::string Text;
  raw_string_ostream Out{Text};
  ModuleSlotTracker Slots;
  std::map<unsigned, AttributeSet> Groups;
  SmallSetVector<const MDNode *, 32> Nodes;

  explicit Outline(const Module &M) : Slots(&M, false) {
    Out << "source_filename = \"";
    printEscapedString(M.getSourceFileName(), Out);
    Out << "\"\ntarget datalayout = \"" << M.getDataLayoutStr() << "\"\ntarget triple = \"" << tripleOf(M).str()
        << "\"\n";
    for (StructType *Each : M.getIdentifiedStructTypes())
      if (Each->hasName()) Out << *Each << '\n';
    for (const GlobalVariable &Each : M.globals()) variable(Each);
    for (const Function &F : M) function(F);
    if (auto *Summary = cast_or_null<MDNode>(M.getProfileSummary(false)))
      for (const MDOperand &Row : Summary->operands()) Nodes.insert(cast<MDNode>(Row));
    for (auto &[Number, Set] : Groups) Out << "attributes #" << Number << " = { " << Set.getAsString(true) << " }\n";
    for (const MDNode *Node : Nodes) Node->print(Out, Slots, &M), Out << '\n';
  }

  void variable(const GlobalVariable &G) {
    G.printAsOperand(Out, false, Slots);
    Out << (G.hasLocalLinkage() ? " = internal " : " = external ") << (G.isThreadLocal() ? "thread_local(any) " : "");
    if (G.getAddressSpace()) Out << "addrspace(" << G.getAddressSpace() << ") ";
    Out << (G.isConstant() ? "constant " : "global ");
    G.getValueType()->isArrayTy() ? G.getValueType()->print(Out, false, true) : void(Out << "i8");
    Out << '\n';
  }

  void function(const Function &F) {
    size_t Start = Text.size();
    Out << '\n';
    static_cast<const Value &>(F).print(Out, Slots);
    if (F.isDeclaration()) return;
    if (F.getAttributes().hasFnAttrs())
      Groups[groupAt(Text.find("\ndefine ", Start) + 1)] = F.getAttributes().getFnAttrs();
    if (const MDNode *Entries = F.getMetadata(LLVMContext::MD_prof)) Nodes.insert(Entries);
    for (const BasicBlock &Block : F) {
      for (StringRef Kind : {StringRef("prof"), profile::Withheld})
        if (const MDNode *Weights = Block.getTerminator()->getMetadata(Kind)) Nodes.insert(Weights);
      if (const MDNode *Loop = Block.getTerminator()->getMetadata(LLVMContext::MD_loop)) {
        Nodes.insert(Loop);
        for (const MDOperand &Property : Loop->operands())
          if (auto *Tuple = dyn_cast_or_null<MDTuple>(Property.get())) Nodes.insert(Tuple);
      }
    }
  }

  // Only the printed header tells the number that the printer gave to a function's attributes.
  unsigned groupAt(size_t Position) const {
    for (bool Quoted = false; Quoted || Text[Position] != '#'; ++Position) Quoted ^= Text[Position] == '"';
    return strtoul(&Text[Position + 1], nullptr, 10);
  }
};

} // namespace

std::string outlineOf(const Module &M) { return Outline::of(M); }

} // namespace ccwrap
