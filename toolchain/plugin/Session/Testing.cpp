#include "Session/Testing.h"
#include "Core/LatePasses.h"
#include "Core/Plan.h"
#include "Pipeline/Subjects.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/raw_ostream.h"

namespace ccwrap {

static json::Value valueFrom(StringRef Word) {
  if (int64_t Number; to_integer(Word, Number)) return Number;
  return Word.empty() ? json::Value(true) : json::Value(Word.str());
}

static json::Array listFrom(StringRef Word) {
  json::Array Items;
  for (StringRef Each : split(Word, '+')) Items.push_back(valueFrom(Each));
  return Items;
}

// Null if the part is not for this function.
static std::optional<json::Object> partFrom(StringRef Text, Function &F) {
  SmallVector<StringRef> Words;
  Text.split(Words, ' ', -1, false);
  json::Object Order{{"key", Words.front()}};
  for (StringRef Word : drop_begin(Words)) {
    auto [Name, Value] = Word.split('=');
    if (Name == "in") {
      if (F.getName() != Value) return {};
    } else if (Name == "loop") {
      auto Header = find_if(F, [Label = Value](BasicBlock &Block) { return Block.getName() == Label; });
      if (Header == F.end()) return {};
      Order["loops"] = json::Array{std::distance(F.begin(), Header)};
    } else {
      Order[Name] = Name == "sizes" || Words.front() == "passes" ? listFrom(Value) : valueFrom(Value);
    }
  }
  return Order;
}

namespace {

struct TestPass : PassInfoMixin<TestPass> {
  PassBuilder &Builder;
  std::string Text;
  TestPass(PassBuilder &Builder, StringRef Text) : Builder(Builder), Text(Text) {}

  PreservedAnalyses run(Module &M, ModuleAnalysisManager &MAM) {
    auto Parts = to_vector(map_range(split(Text, ';'), [](StringRef Each) { return Each.trim(); }));
    auto Take = [&](StringRef Word) {
      size_t Before = Parts.size();
      llvm::erase(Parts, Word);
      return Parts.size() != Before;
    };
    Take("");
    bool Finishes = Take("finish"), OnlyWhereAsked = Take("pipeline_only_where_asked");
    FunctionPassManager Last;
    if (Finishes)
      cantFail(Builder.parsePassPipeline(Last,
                                         "loop-vectorize,instcombine<no-verify-fixpoint>,simplifycfg,slp-vectorizer,"
                                         "loop-unroll,instcombine<no-verify-fixpoint>,simplifycfg"));
    Late Passes(std::move(Last));
    Subjects Held(M, {Builder, Passes, MAM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager(), Finishes});
    json::Array Places, Plans, Users;
    SmallVector<std::string> Names; // by their places among the module's definitions
    for (Function &F : M) {
      if (F.isDeclaration()) continue;
      size_t Place = Names.size();
      Names.push_back(F.getName().str());
      if (F.hasOptNone()) continue;
      json::Array Own;
      for (StringRef Each : Parts)
        if (auto Order = partFrom(Each, F)) Own.push_back(std::move(*Order));
      Places.push_back(Place);
      Plans.push_back(json::Object{{"function", Place}, {"parts", std::move(Own)}});
      Users.push_back(json::Object{{"function", Place}, {"refusal", ""}});
    }
    Held.hold(Places);
    json::Object Answer = Held.apply(json::Object{
        {"plans", std::move(Plans)}, {"sharers", std::move(Users)}, {"pipeline_only_where_asked", OnlyWhereAsked}});
    for (auto [Place, Name] : enumerate(Names))
      for (auto &Each : list(*Answer.getObject("declined"), utostr(Place)))
        outs() << "; " << Name << " declines " << text(*Each.getAsObject(), "key") << ": "
               << text(*Each.getAsObject(), "why") << '\n';
    outs().flush();
    return PreservedAnalyses::none();
  }
};

} // namespace

void addTestPass(PassBuilder &Builder) {
  Builder.registerPipelineParsingCallback([&Builder](StringRef Name, ModulePassManager &Passes, auto) {
    if (!Name.consume_front("ccwrap<") || !Name.consume_back(">")) return false;
    Passes.addPass(TestPass(Builder, Name));
    return true;
  });
}

} // namespace ccwrap
