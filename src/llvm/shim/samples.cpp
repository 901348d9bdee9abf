// Makes up one instruction for each of LLVM's opcodes, so that tests can hold wavediff's own table
// of instructions against LLVM's. The product calls nothing here.

#include "shim.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCFixup.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstPrinter.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

using namespace llvm;

namespace {

struct Sampler {
  const MCInstrInfo &Opcodes;
  const MCRegisterInfo &Registers;
  const MCSubtargetInfo &Subtarget;

  // A register of the class that no other operand overlaps. Vector registers come first, since an
  // instruction may have only few scalar sources.
  MCRegister freeRegister(const MCRegisterClass &Class, const MCInst &Inst) const {
    auto IsFree = [&](MCRegister Candidate) {
      return none_of(Inst, [&](const MCOperand &Other) {
        return Other.isReg() && Registers.regsOverlap(Candidate, Other.getReg());
      });
    };
    for (StringRef File : {"VGPR", "AGPR", "SGPR", ""})
      for (MCPhysReg Candidate : Class)
        if (StringRef(Registers.getName(Candidate)).starts_with(File) && IsFree(Candidate))
          return Candidate;
    return *Class.begin();
  }

  // Every immediate is 0.
  MCInst sample(unsigned Opcode) const {
    const MCInstrDesc &Description = Opcodes.get(Opcode);
    unsigned Mode = Subtarget.getHwMode(MCSubtargetInfo::HwMode_RegInfo);
    MCInst Inst;
    Inst.setOpcode(Opcode);
    for (auto [Index, Operand] : enumerate(Description.operands())) {
      int Class = Opcodes.getOpRegClassID(Operand, Mode);
      int Tied = Description.getOperandConstraint(Index, MCOI::TIED_TO);
      if (Tied >= 0)
        Inst.addOperand(Inst.getOperand(Tied));
      else if (Class >= 0 && Registers.getRegClass(Class).getNumRegs() > 0)
        Inst.addOperand(MCOperand::createReg(freeRegister(Registers.getRegClass(Class), Inst)));
      else
        Inst.addOperand(MCOperand::createImm(0));
    }
    return Inst;
  }

  // As MIR spells an instruction, which says of each register whether it is written.
  void printOperands(const MCInst &Inst, raw_ostream &OS) const {
    const MCInstrDesc &Description = Opcodes.get(Inst.getOpcode());
    auto Name = [&](MCRegister Register) {
      return Register ? "$" + StringRef(Registers.getName(Register)).lower() : "$noreg";
    };
    OS << Opcodes.getName(Inst.getOpcode()) << ' ';
    ListSeparator Comma;
    for (auto [Index, Operand] : enumerate(Inst)) {
      OS << Comma << (Index < Description.getNumDefs() ? "def " : "");
      if (Operand.isReg())
        OS << Name(Operand.getReg());
      else
        OS << (Operand.isImm() ? Operand.getImm() : 0);
    }
    for (MCPhysReg Register : Description.implicit_defs())
      OS << Comma << "implicit-def " << Name(Register);
    for (MCPhysReg Register : Description.implicit_uses())
      OS << Comma << "implicit " << Name(Register);
  }
};

} // namespace

// Prints a line for each opcode. With `Pseudos` these are the opcodes of MIR. Otherwise they are
// those that survive encoding and decoding for this GPU, each with a tab and its assembly.
extern "C" void wavediff_print_samples(Str Cpu, Str Features, bool Pseudos, Bytes *Out) {
  LLVMInitializeAMDGPUDisassembler();
  Triple TheTriple("amdgcn-amd-amdhsa");
  std::string Error;
  const Target &TheTarget = *TargetRegistry::lookupTarget(TheTriple, Error);
  std::unique_ptr<MCRegisterInfo> Registers(TheTarget.createMCRegInfo(TheTriple));
  std::unique_ptr<MCInstrInfo> Opcodes(TheTarget.createMCInstrInfo());
  std::unique_ptr<MCAsmInfo> Syntax(TheTarget.createMCAsmInfo(*Registers, TheTriple, MCTargetOptions()));
  std::unique_ptr<MCSubtargetInfo> Subtarget(TheTarget.createMCSubtargetInfo(TheTriple, Cpu.ref(), Features.ref()));
  MCContext Context(TheTriple, Syntax.get(), Registers.get(), Subtarget.get());
  std::unique_ptr<MCCodeEmitter> Encoder(TheTarget.createMCCodeEmitter(*Opcodes, Context));
  std::unique_ptr<MCInstPrinter> Printer(TheTarget.createMCInstPrinter(TheTriple, 0, *Syntax, *Opcodes, *Registers));
  // LLVM cannot decode for gfx6 and gfx7, whose opcodes say in their names that they are theirs.
  bool IsOld = Subtarget->checkFeatures("-gfx8-insts");
  std::unique_ptr<MCDisassembler> Decoder(IsOld ? nullptr : TheTarget.createMCDisassembler(*Subtarget, Context));

  Sampler TheSampler{*Opcodes, *Registers, *Subtarget};
  BytesStream OS(Out);
  for (unsigned Opcode = 0; Opcode < Opcodes->getNumOpcodes(); ++Opcode) {
    StringRef Name = Opcodes->getName(Opcode);
    bool IsImage = Name.starts_with("IMAGE_");
    if (Opcodes->get(Opcode).isPseudo() != Pseudos && !(Pseudos && IsImage))
      continue;
    bool IsForOld = Name.ends_with("_si") || Name.ends_with("_gfx6_gfx7") ||
                    (Subtarget->checkFeatures("+ci-insts") ? Name.ends_with("_gfx7") || Name.ends_with("_ci")
                                                           : Name.ends_with("_gfx6"));
    if (!Pseudos && IsOld && !IsForOld)
      continue;
    MCInst Inst = TheSampler.sample(Opcode);
    if (!Pseudos && !IsOld) {
      SmallString<32> Code;
      SmallVector<MCFixup> Fixups;
      Encoder->encodeInstruction(Inst, Code, Fixups, *Subtarget);
      MCInst Decoded;
      uint64_t Size;
      ArrayRef<uint8_t> Encoding = arrayRefFromStringRef(Code.str());
      if (!Decoder->getInstruction(Decoded, Size, Encoding, 0, nulls()) || Decoded.getOpcode() != Opcode)
        continue;
      Inst = Decoded;
    }
    TheSampler.printOperands(Inst, OS);
    if (!Pseudos)
      Printer->printInst(&Inst, 0, "", *Subtarget, OS);
    OS << '\n';
  }
}
