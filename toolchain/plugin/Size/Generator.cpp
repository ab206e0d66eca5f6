#include "Size/Generator.h"
#include "Core/Failure.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FormatVariadic.h"
#include <fcntl.h>
#include <map>
#include <set>
#include <unistd.h>

namespace ccwrap {

namespace {

struct Lowered {
  std::set<std::string> Calls, Jumps;
  std::vector<int64_t> Counts;
  int Bytes = 0, Outlined = 0, Expanded = 0;
};

struct Probe : MachineFunctionPass {
  inline static char ID;
  std::map<std::string, Lowered> &All;
  bool HasSizes; // which only the targets that outline can tell
  Probe(std::map<std::string, Lowered> &All, bool HasSizes) : MachineFunctionPass(ID), All(All), HasSizes(HasSizes) {}

  StringRef getPassName() const override { return "ccwrap's probe"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  static std::string calleeOf(const MachineInstr &Call) {
    for (const MachineOperand &Each : Call.explicit_operands()) {
      if (Each.isGlobal()) return GlobalValue::dropLLVMManglingEscape(Each.getGlobal()->getName()).str();
      if (Each.isSymbol()) return Each.getSymbolName();
    }
    return "*";
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    Lowered &Own = All[GlobalValue::dropLLVMManglingEscape(MF.getName()).str()];
    bool IsFirst = Own.Counts.empty();
    const TargetInstrInfo &Info = *MF.getSubtarget().getInstrInfo();
    bool IsRelaxed = MF.getTarget().getTargetTriple().isRISCV(); // the linker halves its calls
    int Bytes = 0, Count = 0, Branches = 0, Jumps = 0, Calls = 0, Moves = 0, Constants = 0, Stack = 0;
    for (MachineBasicBlock &Block : MF)
      for (MachineInstr &I : Block.instrs()) {
        if (I.isMetaInstruction() || I.isBundle()) continue;
        bool IsCall = I.isCall(MachineInstr::IgnoreBundle);
        if (unsigned Size = HasSizes ? Info.getInstSizeInBytes(I) : 0)
          Bytes += IsRelaxed && IsCall ? std::min(Size, 4u) : Size;
        if (!IsFirst) continue;
        if (IsCall) (I.isReturn(MachineInstr::IgnoreBundle) ? Own.Jumps : Own.Calls).insert(calleeOf(I));
        ++Count, Calls += IsCall;
        if (I.isBranch(MachineInstr::IgnoreBundle))
          ++(I.isUnconditionalBranch(MachineInstr::IgnoreBundle) ? Jumps : Branches);
        Moves += Info.isCopyInstr(I).has_value(), Constants += I.isMoveImmediate(MachineInstr::IgnoreBundle);
        Stack += any_of(I.memoperands(), [](const MachineMemOperand *Each) { return Each->getPseudoValue(); });
      }
    if (!IsFirst) return Own.Outlined = Own.Bytes - Bytes, false;
    const MachineFrameInfo &Frame = MF.getFrameInfo();
    Own.Bytes = Bytes;
    Own.Counts = {Count,
                  Branches,
                  Jumps,
                  Calls,
                  Moves,
                  Constants,
                  Stack,
                  int64_t(Frame.getStackSize()),
                  int64_t(Frame.getCalleeSavedInfo().size())};
    return false;
  }
};

// A select that the processor has no instruction for is still one instruction here, and a branch after the next pass.
struct EarlyProbe : Probe {
  using Probe::Probe;

  bool runOnMachineFunction(MachineFunction &MF) override {
    int &Count = All[GlobalValue::dropLLVMManglingEscape(MF.getName()).str()].Expanded;
    for (MachineBasicBlock &Block : MF)
      for (MachineInstr &I : Block) Count += I.usesCustomInsertionHook() && !I.mayLoadOrStore() && !I.isCall();
    return false;
  }
};

// Sees each pass as the target adds it.
struct ProbedPasses : legacy::PassManager {
  std::map<std::string, Lowered> All;
  bool Outlines, IsProbed = false;
  explicit ProbedPasses(bool Outlines) : Outlines(Outlines) {}

  void add(Pass *Next) override {
    if (Next->getPassName().starts_with("Finalize ISel")) legacy::PassManager::add(new EarlyProbe(All, false));
    bool IsOutliner = Next->getPassName() == "Machine Outliner";
    if (!IsProbed && (IsOutliner || Next->getPassName().ends_with("Assembly Printer")))
      IsProbed = true, legacy::PassManager::add(new Probe(All, IsOutliner && Outlines));
    if (IsOutliner && !Outlines) return delete Next;
    legacy::PassManager::add(Next);
    if (IsOutliner) legacy::PassManager::add(new Probe(All, true));
  }
};

struct Muffler : DiagnosticHandler {
  bool Spoke = false;
  bool handleDiagnostics(const DiagnosticInfo &Said) override {
    return Spoke |= Said.getSeverity() <= DS_Warning, true;
  }
};

// Assembly can print.
struct Hush {
  int Kept = dup(STDOUT_FILENO);
  Hush() {
    int Nowhere = open("/dev/null", O_WRONLY);
    outs().flush(), dup2(Nowhere, STDOUT_FILENO), close(Nowhere);
  }
  ~Hush() { outs().flush(), dup2(Kept, STDOUT_FILENO), close(Kept); }
};

} // namespace

Generator::Generator(TargetMachine &Own)
    : Machine(Own.getTarget().createTargetMachine(forTarget(Own.getTargetTriple()), Own.getTargetCPU(),
                                                  Own.getTargetFeatureString(), Own.Options, Own.getRelocationModel(),
                                                  Own.getCodeModel(), Own.getOptLevel())) {
  Machine->setLargeDataThreshold(Own.LargeDataThreshold);
}

static json::Array namesIn(const std::set<std::string> &Names) {
  json::Array Found;
  for (const std::string &Name : Names) Found.push_back(json::isUTF8(Name) ? Name : json::fixUTF8(Name));
  return Found;
}

std::string Generator::generate(Module &M, Directions &Steps, bool Outlines) {
  LLVMContext &Context = M.getContext();
  OptPassGate &Gate = Context.getOptPassGate();
  std::unique_ptr<DiagnosticHandler> Handler = Context.getDiagnosticHandler();
  auto *Heard = new Muffler;
  Context.setDiagnosticHandler(std::unique_ptr<DiagnosticHandler>(Heard), true);
  Context.setOptPassGate(Steps);

  SmallVector<char, 0> Object;
  json::Object Functions;
  {
    Hush Quiet;
    raw_svector_ostream Stream(Object);
    ProbedPasses Passes(Outlines);
    Passes.add(createTargetTransformInfoWrapperPass(Machine->getTargetIRAnalysis()));
    Passes.add(new TargetLibraryInfoWrapperPass(Machine->getTargetTriple()));
    if (Machine->addPassesToEmitFile(Passes, Stream, nullptr, CodeGenFileType::ObjectFile)) giveUp("no code generator");
    Passes.run(M);
    for (auto &[Name, Own] : Passes.All)
      if (json::isUTF8(Name))
        Functions[Name] = json::Object{{"calls", namesIn(Own.Calls)},
                                       {"jumps", namesIn(Own.Jumps)},
                                       {"outlined", Own.Outlined},
                                       {"expanded", Own.Expanded},
                                       {"counts", Own.Counts}};
  }
  json::Value Facts = json::Object{{"spoke", Heard->Spoke}, {"functions", std::move(Functions)}};
  Directions::leave();
  Context.setOptPassGate(Gate);
  Context.setDiagnosticHandler(std::move(Handler), true);
  return formatv("{0}\n", Facts).str().append(Object.begin(), Object.end());
}

} // namespace ccwrap
