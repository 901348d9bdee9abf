// Prints a function's MIR in a fraction of printMIR's time.
//
// printMIR numbers the whole module's metadata for each function, which is quadratic, lowers each
// register's name letter by letter, and writes some ninety lines of YAML that no pass reads. This
// gives the same body, but for metadata, which goes by its address, and only the useful header.

#include "shim.h"

#include "llvm/ADT/SmallBitVector.h"
#include "llvm/CodeGen/MIRYamlMapping.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

// What is worth keeping from one function of a module to the next.
struct Printer {
  ModuleSlotTracker Slots;
};

namespace {

const std::pair<MachineInstr::MIFlag, StringRef> InstrFlags[] = {
    {MachineInstr::FrameSetup, "frame-setup"},
    {MachineInstr::FrameDestroy, "frame-destroy"},
    {MachineInstr::FmNoNans, "nnan"},
    {MachineInstr::FmNoInfs, "ninf"},
    {MachineInstr::FmNsz, "nsz"},
    {MachineInstr::FmArcp, "arcp"},
    {MachineInstr::FmContract, "contract"},
    {MachineInstr::FmAfn, "afn"},
    {MachineInstr::FmReassoc, "reassoc"},
    {MachineInstr::NoUWrap, "nuw"},
    {MachineInstr::NoSWrap, "nsw"},
    {MachineInstr::IsExact, "exact"},
    {MachineInstr::NoFPExcept, "nofpexcept"},
    {MachineInstr::NoMerge, "nomerge"},
    {MachineInstr::Unpredictable, "unpredictable"},
    {MachineInstr::NoConvergent, "noconvergent"},
    {MachineInstr::NonNeg, "nneg"},
    {MachineInstr::Disjoint, "disjoint"},
    {MachineInstr::NoUSWrap, "nusw"},
    {MachineInstr::SameSign, "samesign"},
    {MachineInstr::InBounds, "inbounds"},
};

// Register numbers are the same for every subtarget.
StringRef physicalName(MCRegister Reg, const TargetRegisterInfo &Registers) {
  static std::vector<std::string> Names(Registers.getNumRegs());
  if (Names[Reg].empty())
    Names[Reg] = "$" + StringRef(Registers.getName(Reg)).lower();
  return Names[Reg];
}

class Listing {
  raw_ostream &OS;
  ModuleSlotTracker &Slots;
  const MachineFunction &MF;
  const TargetInstrInfo &Opcodes = *MF.getSubtarget().getInstrInfo();
  const TargetRegisterInfo &Registers = *MF.getSubtarget().getRegisterInfo();
  SmallVector<StringRef, 8> ScopeNames;

  // Nearly all operands are these, so they do without LLVM's general routine.
  void physical(const MachineOperand &Op, bool IsResult) {
    const std::pair<bool, StringRef> Words[] = {
        {Op.isImplicit(), Op.isDef() ? "implicit-def " : "implicit "},
        {!Op.isImplicit() && Op.isDef() && !IsResult, "def "},
        {Op.isInternalRead(), "internal "},
        {Op.isDead(), "dead "},
        {Op.isKill(), "killed "},
        {Op.isUndef(), "undef "},
        {Op.isEarlyClobber(), "early-clobber "},
        {Op.isRenamable(), "renamable "},
    };
    for (auto [Applies, Word] : Words)
      if (Applies)
        OS << Word;
    OS << physicalName(Op.getReg(), Registers);
  }

  void operand(const MachineInstr &MI, unsigned Index, bool IsResult, bool ShowTies, SmallBitVector &TypesShown) {
    const MachineOperand &Op = MI.getOperand(Index);
    bool ShowsTie = ShowTies && Op.isReg() && Op.isTied() && !Op.isDef();
    if (Op.isReg() && Op.getReg().isPhysical() && !Op.getSubReg() && !ShowsTie) {
      physical(Op, IsResult);
    } else if (Op.isImm() && MI.isOperandSubregIdx(Index)) {
      MachineOperand::printSubRegIdx(OS, Op.getImm(), &Registers);
    } else if (Op.isImm() && !Op.getTargetFlags()) {
      OS << Op.getImm();
    } else if (Op.isRegMask()) {
      size_t Named = find(Registers.getRegMasks(), Op.getRegMask()) - Registers.getRegMasks().begin();
      OS << (Named < Registers.getRegMasks().size() ? StringRef(Registers.getRegMaskNames()[Named]).lower()
                                                    : "CustomRegMask()");
    } else {
      Op.print(OS, Slots, MI.getTypeToPrint(Index, TypesShown, MF.getRegInfo()), Index, /*PrintDef=*/!IsResult,
               /*IsStandalone=*/false, ShowTies, ShowsTie ? MI.findTiedOperandIdx(Index) : 0, &Registers);
    }
    if (MI.isInlineAsm())
      if (std::string Comment = Opcodes.createMIROperandComment(MI, Op, Index, &Registers); !Comment.empty())
        OS << " /* " << Comment << " */";
  }

  void instr(const MachineInstr &MI) {
    SmallBitVector TypesShown(8);
    bool ShowTies = MI.hasComplexRegisterTies();
    auto IsResult = [](const MachineOperand &Op) { return Op.isReg() && Op.isDef() && !Op.isImplicit(); };
    unsigned Results = find_if_not(MI.operands(), IsResult) - MI.operands_begin();
    for (unsigned I = 0; I < Results; ++I) {
      operand(MI, I, /*IsResult=*/true, ShowTies, TypesShown);
      OS << (I + 1 < Results ? ", " : " = ");
    }
    for (auto [Flag, Word] : InstrFlags)
      if (MI.getFlag(Flag))
        OS << Word << ' ';
    OS << Opcodes.getName(MI.getOpcode());
    StringRef Separator = " ";
    for (unsigned I = Results; I < MI.getNumOperands(); ++I) {
      OS << std::exchange(Separator, ", ");
      operand(MI, I, /*IsResult=*/false, ShowTies, TypesShown);
    }
    const std::pair<StringRef, const void *> Nodes[] = {
        {"pcsections", MI.getPCSections()}, {"mmra", MI.getMMRAMetadata()}, {"debug-location", MI.getDebugLoc().get()}};
    for (auto [Keyword, Node] : Nodes)
      if (Node)
        OS << std::exchange(Separator, ", ") << Keyword << " <" << Node << '>';
    Separator = " :: ";
    for (const MachineMemOperand *Memory : MI.memoperands()) {
      OS << std::exchange(Separator, ", ");
      Memory->print(OS, Slots, ScopeNames, MF.getFunction().getContext(), &MF.getFrameInfo(), &Opcodes);
    }
  }

public:
  Listing(raw_ostream &OS, ModuleSlotTracker &Slots, const MachineFunction &MF) : OS(OS), Slots(Slots), MF(MF) {}

  // Only the passes before register allocation read these.
  void registersAndInfo() {
    const MachineRegisterInfo &Info = MF.getRegInfo();
    OS << "registers:\n";
    for (unsigned I = 0; I < Info.getNumVirtRegs(); ++I)
      OS << "  - { id: " << I << ", class: " << printRegClassOrBank(Register::index2VirtReg(I), Info, &Registers) << " }\n";
    std::unique_ptr<yaml::MachineFunctionInfo> Target(MF.getTarget().convertFuncInfoToYAML(MF));
    yaml::Output Out(OS);
    Out.setWriteDefaultValues(true);
    yaml::EmptyContext Context;
    yaml::yamlize(Out, Target, /*Required=*/true, Context);
    OS << '\n';
  }

  void block(const MachineBasicBlock &Block) {
    OS << "  ";
    Block.printName(OS, MachineBasicBlock::PrintNameIr | MachineBasicBlock::PrintNameAttributes, &Slots);
    OS << ":\n    successors:";
    for (auto Next = Block.succ_begin(); Next != Block.succ_end(); ++Next)
      OS << (Next == Block.succ_begin() ? " %bb." : ", %bb.") << (*Next)->getNumber() << '('
         << Block.getSuccProbability(Next).getNumerator() << ')';
    StringRef Separator = "\n    liveins: ";
    for (const auto &LiveIn : Block.liveins_dbg())
      OS << std::exchange(Separator, ", ") << physicalName(LiveIn.PhysReg, Registers);
    OS << '\n';
    for (const MachineInstr &MI : Block.instrs()) {
      OS << "    ";
      instr(MI);
      bool Continues = MI.isBundledWithSucc();
      OS << (MI.isBundledWithPred() == Continues ? "\n" : Continues ? " {\n" : "\n    }\n");
    }
  }
};

} // namespace

extern "C" {

Printer *wavediff_new_printer(LLVMModuleRef Module) {
  return new Printer{ModuleSlotTracker(unwrap(Module), /*ShouldInitializeAllMetadata=*/false)};
}

void wavediff_free_printer(Printer *P) { delete P; }

void wavediff_print_quickly(Printer *P, const Live *F, bool IsLate, Bytes *Out) {
  BytesStream OS(Out);
  P->Slots.incorporateFunction(F->MF.getFunction());
  Listing Text(OS, P->Slots, F->MF);
  OS << "name:\nhasCalls: " << (F->MF.getFrameInfo().hasCalls() ? "true" : "false") << '\n';
  if (F->MF.getProperties().hasFailedISel())
    OS << "failedISel: true\n";
  if (!IsLate)
    Text.registersAndInfo();
  OS << "body: |\n";
  for (const MachineBasicBlock &Block : F->MF)
    Text.block(Block);
}

} // extern "C"
