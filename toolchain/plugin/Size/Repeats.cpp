#include "Size/Repeats.h"
#include "Compat.h"
#include "llvm/CodeGen/LiveRegUnits.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/PassInfo.h"
#include "llvm/PassRegistry.h"
#include "llvm/Support/SuffixTree.h"
#include <queue>

namespace ccwrap {

static constexpr StringRef RepeatsMark = "ccwrap-repeats";

namespace {

// LLVM installs no header of a target's own, so its instructions and registers are found by name.
struct Riscv {
  const TargetInstrInfo &Info;
  unsigned Call, CallPointer, CallThrough, Jump, JumpPointer, Return, JumpRegister, FromCounter, AsCall = 0;
  Register Zero, Link, T0, T1, T2;

  explicit Riscv(const TargetSubtargetInfo &Target) : Info(*Target.getInstrInfo()) {
    auto Find = [](unsigned Count, auto NameOf, StringRef Name) {
      while (Count-- && Name != NameOf(Count)) {
      }
      assert(Count != ~0u);
      return Count;
    };
    auto Opcode = [&](StringRef Name) {
      return Find(Info.getNumOpcodes(), [&](unsigned Each) { return Info.getName(Each); }, Name);
    };
    const TargetRegisterInfo &Registers = *Target.getRegisterInfo();
    auto Named = [&](StringRef Name) {
      return Find(Registers.getNumRegs(), [&](unsigned Each) { return Registers.getName(Each); }, Name);
    };
    Call = Opcode("PseudoCALL"), CallPointer = Opcode("PseudoCALLIndirect"), CallThrough = Opcode("PseudoCALLReg");
    Jump = Opcode("PseudoTAIL"), JumpPointer = Opcode("PseudoTAILIndirect"), Return = Opcode("PseudoRET");
    JumpRegister = Opcode("JALR"), FromCounter = Opcode("AUIPC");
    Zero = Named("X0"), Link = Named("X1"), T0 = Named("X5"), T1 = Named("X6"), T2 = Named("X7");
    for (auto [Flag, Name] : Info.getSerializableDirectMachineOperandTargetFlags())
      if (StringRef(Name) == "riscv-call") AsCall = Flag;
    assert(AsCall);
  }
};

enum class Ending { None, Call, Return };

// One instruction, or a gap that no sequence crosses.
struct Cell {
  MachineInstr *I = nullptr;
  Ending Ends = Ending::None;
  unsigned Bytes = 0;
  bool IsT0Live = false, NamesLink = false, NamesScratch = false, IsTaken = false;
};

struct Repeat {
  unsigned Length;
  std::vector<unsigned> Starts;
};

class RepeatFinder {
public:
  RepeatFinder(MachineModuleInfo &Machines, MachineFunction &First) : Machines(Machines), Own(First.getSubtarget()) {}

  void read(MachineFunction &MF) {
    const TargetRegisterInfo &Registers = *MF.getSubtarget().getRegisterInfo();
    StringRef All = MF.getFunction().getFnAttribute("target-features").getValueAsString();
    All.consume_back(",+save-restore");
    Features = Targets.try_emplace(All, Targets.size()).first->second;
    for (MachineBasicBlock &Block : MF) {
      size_t From = Cells.size();
      for (MachineInstr &I : Block)
        if (I.isLabel() || !I.isMetaInstruction()) add(I, Registers);
      LiveRegUnits Live(Registers);
      Live.addLiveOuts(Block);
      size_t At = Cells.size();
      for (MachineInstr &I : reverse(Block)) {
        while (At > From && !Cells[At - 1].I) --At;
        if (At > From && Cells[At - 1].I == &I) Cells[--At].IsT0Live = !Live.available(Own.T0);
        if (!I.isDebugInstr()) Live.stepBackward(I);
      }
      addGap();
    }
  }

  // The best first, each judged again by what is left of it.
  void outlineAll() {
    std::vector<Repeat> All;
    SuffixTree Tree(Text, true);
    for (SuffixTree::RepeatedSubstring &Each : Tree) {
      All.push_back({Each.Length, {Each.StartIndices.begin(), Each.StartIndices.end()}});
      sort(All.back().Starts);
    }
    using Rank = std::tuple<int, unsigned, unsigned, size_t>;
    auto RankOf = [&](size_t At) { return Rank(gain(All[At]), All[At].Length, All[At].Starts.front(), At); };
    std::priority_queue<Rank> Waiting;
    for (size_t At = 0; At < All.size(); ++At)
      if (Rank Next = RankOf(At); std::get<0>(Next) >= LeastGain) Waiting.push(Next);
    while (!Waiting.empty()) {
      Rank Before = Waiting.top(), Now = RankOf(std::get<3>(Before));
      Waiting.pop();
      if (Now == Before)
        outline(All[std::get<3>(Now)]);
      else if (std::get<0>(Now) >= LeastGain)
        Waiting.push(Now);
    }
  }

private:
  static constexpr int CallBytes = 4, ReturnBytes = 2, LeastGain = 2;
  MachineModuleInfo &Machines;
  Riscv Own;
  std::vector<Cell> Cells;
  std::vector<unsigned> Text; // equal instructions have equal numbers
  StringMap<unsigned> Numbers, Targets;
  unsigned Features = 0, Gaps = 0, Made = 0;

  void addGap() { Cells.emplace_back(), Text.push_back(~0u - 8 - Gaps++); }

  void add(MachineInstr &I, const TargetRegisterInfo &Registers) {
    Cell Next{&I};
    unsigned Opcode = I.getOpcode();
    if (Opcode == Own.Call || Opcode == Own.CallPointer) Next.Ends = Ending::Call;
    if (Opcode == Own.Jump || Opcode == Own.JumpPointer || Opcode == Own.Return) Next.Ends = Ending::Return;
    bool IsPlain = !I.isPseudo() && !I.isCall() && !I.isTerminator() && !I.isBranch() && !I.hasUnmodeledSideEffects() &&
                   !I.isNotDuplicable() && Opcode != Own.FromCounter && Opcode > TargetOpcode::GENERIC_OP_END;
    if ((Next.Ends == Ending::None && !IsPlain) || I.isBundled() || I.getPreInstrSymbol() || I.getPostInstrSymbol() ||
        I.getPCSections() || I.getCFIType())
      return addGap();
    std::string Key;
    auto Put = [&](auto Part) { Key.append(reinterpret_cast<const char *>(&Part), sizeof Part); };
    Put(Features), Put(Opcode);
    for (const MachineOperand &Each : I.operands()) {
      if (Each.isRegMask()) {
        Next.NamesScratch |= !Each.clobbersPhysReg(Own.T1) || !Each.clobbersPhysReg(Own.T2);
      } else if (Each.isReg()) {
        auto Names = [&](Register Other) { return Each.getReg() && Registers.regsOverlap(Each.getReg(), Other); };
        if (Names(Own.T0)) return addGap();
        Next.NamesScratch |= Names(Own.T1) || Names(Own.T2); // a far jump goes through one of these
        Next.NamesLink |= Names(Own.Link) && !(Each.isImplicit() && Each.isDef() && Next.Ends == Ending::Call);
        if (!Each.isImplicit()) Put('r'), Put(Each.getReg().id());
      } else if (Each.isImm()) {
        Put('i'), Put(Each.getImm());
      } else if (Each.isGlobal()) {
        Put('g'), Put(Each.getGlobal()), Put(Each.getOffset()), Put(Each.getTargetFlags());
      } else if (Each.isSymbol()) {
        Put('s'), Put(Each.getOffset()), Put(Each.getTargetFlags()), Key += Each.getSymbolName(), Put('\0');
      } else {
        return addGap();
      }
    }
    Next.Bytes = std::min<unsigned>(I.getMF()->getSubtarget().getInstrInfo()->getInstSizeInBytes(I), CallBytes);
    if (Opcode == Own.Return || Opcode == Own.CallPointer || Opcode == Own.JumpPointer) Next.Bytes = ReturnBytes;
    Cells.push_back(Next);
    Text.push_back(Numbers.try_emplace(Key, Numbers.size()).first->second);
    if (Next.Ends != Ending::None) addGap();
  }

  Ending endingOf(const Repeat &R) const { return Cells[R.Starts.front() + R.Length - 1].Ends; }

  // The places at which it can still be replaced.
  std::vector<unsigned> placesOf(const Repeat &R) const {
    std::vector<unsigned> Found;
    Ending Ends = endingOf(R);
    for (unsigned Start : R.Starts) {
      bool Fits = Found.empty() || Found.back() + R.Length <= Start;
      for (const Cell *Each = &Cells[Start], *End = Each + R.Length; Fits && Each != End; ++Each)
        Fits = !Each->IsTaken && !(Ends == Ending::None ? Each->IsT0Live : Each->NamesScratch) &&
               !(Ends == Ending::Call && Each->NamesLink);
      if (Fits) Found.push_back(Start);
    }
    return Found;
  }

  int gain(const Repeat &R) const {
    int Bytes = 0, Count = placesOf(R).size();
    for (unsigned At = 0; At < R.Length; ++At) Bytes += Cells[R.Starts.front() + At].Bytes;
    return Count < 2 ? 0 : Count * (Bytes - CallBytes) - Bytes - ReturnBytes * (endingOf(R) == Ending::None);
  }

  Function &bodyFor(ArrayRef<Cell> Code) {
    Function &Like = Code.front().I->getMF()->getFunction();
    Function &F =
        *Function::Create(FunctionType::get(Type::getVoidTy(Like.getContext()), false), GlobalValue::InternalLinkage,
                          "OUTLINED_FUNCTION_R" + Twine(Made++), Like.getParent());
    F.setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
    for (auto Each : {Attribute::OptimizeForSize, Attribute::MinSize, Attribute::NoUnwind}) F.addFnAttr(Each);
    for (StringRef Each : {"target-cpu", "target-features", "nooutline"})
      if (Like.hasFnAttribute(Each)) F.addFnAttr(Like.getFnAttribute(Each));
    IRBuilder<>(BasicBlock::Create(F.getContext(), "", &F)).CreateRetVoid();

    MachineFunction &MF = Machines.getOrCreateMachineFunction(F);
    MachineBasicBlock &Block = *MF.CreateMachineBasicBlock();
    MF.push_back(&Block);
    using Property = MachineFunctionProperties::Property;
    MF.getProperties()
        .reset(Property::IsSSA)
        .reset(Property::TracksLiveness)
        .set(Property::NoPHIs)
        .set(Property::NoVRegs);
    MF.getRegInfo().freezeReservedRegs();
    for (const Cell &Each : Code) {
      unsigned Opcode = Each.I->getOpcode();
      Opcode = Opcode == Own.Call ? Own.Jump : Opcode == Own.CallPointer ? Own.JumpPointer : Opcode;
      MachineInstrBuilder Copy = BuildMI(&Block, DebugLoc(), Own.Info.get(Opcode));
      for (MachineOperand Part : Each.I->explicit_operands()) {
        if (Part.isReg()) Copy.addReg(Part.getReg(), getDefRegState(Part.isDef()));
        if (Part.isImm() || Part.isGlobal()) Copy.add(Part);
        // The name may be held by a function that is freed sooner.
        if (Part.isSymbol())
          Copy.addExternalSymbol(MF.createExternalSymbolName(Part.getSymbolName()), Part.getTargetFlags());
      }
    }
    if (Code.back().Ends == Ending::None)
      BuildMI(&Block, DebugLoc(), Own.Info.get(Own.JumpRegister), Own.Zero).addReg(Own.T0).addImm(0);
    return F;
  }

  // What describes frames and variables stays where it is, and so comes before the call.
  void replace(MutableArrayRef<Cell> Code, Function &Body) {
    MachineInstr &Last = *Code.back().I;
    Ending Ends = Code.back().Ends;
    unsigned Opcode = Ends == Ending::None ? Own.CallThrough : Ends == Ending::Call ? Own.Call : Own.Jump;
    MachineInstrBuilder Site = BuildMI(*Last.getParent(), Last, Last.getDebugLoc(), Own.Info.get(Opcode));
    if (Ends == Ending::None) Site.addReg(Own.T0, RegState::Define);
    Site.addGlobalAddress(&Body, 0, Own.AsCall);
    for (Cell &Each : Code) {
      for (const MachineOperand &Part : Each.I->operands()) {
        if (Part.isRegMask()) Site.add(Part);
        if (Part.isReg() && Part.getReg())
          Site.addReg(Part.getReg(), RegState::Implicit | getDefRegState(Part.isDef()));
      }
      Each.I->getMF()->CallSitesInfo.erase(Each.I);
      Each.I->eraseFromParent();
      Each.IsTaken = true;
    }
  }

  void outline(const Repeat &R) {
    std::vector<unsigned> Places = placesOf(R);
    Function &Body = bodyFor(ArrayRef(Cells).slice(Places.front(), R.Length));
    for (unsigned Start : Places) replace(MutableArrayRef(Cells).slice(Start, R.Length), Body);
  }
};

struct RepeatsPass : ModulePass {
  inline static char ID;
  RepeatsPass() : ModulePass(ID) {}

  StringRef getPassName() const override { return "ccwrap's outliner"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<MachineModuleInfoWrapperPass>();
    Usage.setPreservesAll();
  }

  bool runOnModule(Module &M) override {
    MachineModuleInfo &Machines = getAnalysis<MachineModuleInfoWrapperPass>().getMMI();
    std::optional<RepeatFinder> Finder;
    for (Function &F : M) {
      MachineFunction *MF = F.hasFnAttribute(RepeatsMark) ? Machines.getMachineFunction(F) : nullptr;
      if (!MF || !MF->getRegInfo().tracksLiveness()) continue;
      if (!Finder) Finder.emplace(Machines, *MF);
      Finder->read(*MF);
    }
    if (Finder) Finder->outlineAll();
    return Finder.has_value();
  }
};

} // namespace

bool mayShareRepeats(const Function &F) {
  if (tripleOf(*F.getParent()).getArch() != Triple::riscv32) return false;
  StringRef Features = F.getFnAttribute("target-features").getValueAsString();
  static const StringRef Obstacles[] = {"+zcmp,", "+xqccmp,", "+reserve-x", "+experimental-zicfi", "+zicfi"};
  return F.hasMinSize() && !F.needsUnwindTableEntry() && !F.hasSection() && !F.hasComdat() &&
         !F.hasFnAttribute(Attribute::ShadowCallStack) && Features.contains("+relax") &&
         none_of(Obstacles, [&](StringRef Each) { return Features.contains(Each); });
}

void markForRepeats(Function &F) {
  F.addFnAttr(RepeatsMark), F.addFnAttr("nooutline");
  // LLVM 19 has no way to add a pass to the code generator. Ours takes the place of one that only Windows needs.
  const PassInfo *Unused = PassRegistry::getPassRegistry()->getPassInfo(&FuncletLayoutID);
  const_cast<PassInfo *>(Unused)->setNormalCtor([]() -> Pass * { return new RepeatsPass; });
}

} // namespace ccwrap
