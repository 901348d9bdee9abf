// Makes a live function what one of our passes made of its snapshot. ../edit.rs writes the script.

#include "shim.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace {

// MIR's names, which are the same for every subtarget.
struct Names {
  StringMap<unsigned> Opcodes, Registers, SubRegisters, Classes;

  explicit Names(const TargetSubtargetInfo &Subtarget) {
    const TargetInstrInfo &TII = *Subtarget.getInstrInfo();
    const TargetRegisterInfo &TRI = *Subtarget.getRegisterInfo();
    for (unsigned I = 0; I < TII.getNumOpcodes(); ++I)
      Opcodes[TII.getName(I)] = I;
    Registers["noreg"] = 0;
    for (unsigned I = 1; I < TRI.getNumRegs(); ++I)
      Registers[StringRef(TRI.getName(I)).lower()] = I;
    for (unsigned I = 1; I < TRI.getNumSubRegIndices(); ++I)
      SubRegisters[TRI.getSubRegIndexName(I)] = I;
    for (const TargetRegisterClass *Class : TRI.regclasses())
      Classes[StringRef(TRI.getRegClassName(Class)).lower()] = Class->getID();
  }
};

unsigned lookUp(const StringMap<unsigned> &Table, StringRef Name) {
  auto Found = Table.find(Name);
  if (Found == Table.end())
    reportFatalUsageError("wavediff's pass used a name that LLVM does not know: " + Name);
  return Found->second;
}

class Editor {
  MachineFunction &MF;
  const Names &Known;
  std::vector<MachineInstr *> Instrs;
  DenseMap<int64_t, MachineBasicBlock *> Blocks;

  MachineOperand operand(const json::Object &Spec) {
    if (auto Value = Spec.getInteger("imm"))
      return MachineOperand::CreateImm(*Value);
    if (auto Number = Spec.getInteger("block"))
      return MachineOperand::CreateMBB(Blocks.at(*Number));
    if (auto Name = Spec.getString("sub_index"))
      return MachineOperand::CreateImm(lookUp(Known.SubRegisters, *Name));
    auto Virtual = Spec.getInteger("virtual");
    Register Reg = Virtual ? Register::index2VirtReg(*Virtual)
                           : Register(lookUp(Known.Registers, *Spec.getString("physical")));
    auto Sub = Spec.getString("sub");
    auto Has = [&](StringRef Flag) { return is_contained(*Spec.getArray("flags"), json::Value(Flag)); };
    return MachineOperand::CreateReg(Reg, Has("DEF"), Has("IMPLICIT"), Has("KILLED"), Has("DEAD"), Has("UNDEF"),
                                     Has("EARLY_CLOBBER"), Sub ? lookUp(Known.SubRegisters, *Sub) : 0,
                                     Has("DEBUG_USE"), Has("INTERNAL"), Has("RENAMABLE"));
  }

  void change(MachineOperand &Old, const MachineOperand &New) {
    if (New.isImm() && Old.isImm()) {
      Old.setImm(New.getImm());
    } else if (New.isMBB() && Old.isMBB()) {
      Old.setMBB(New.getMBB());
    } else if (New.isReg() && Old.isReg()) {
      Old.setReg(New.getReg());
      Old.setIsInternalRead(New.isInternalRead());
      if (Old.isUse())
        Old.setIsKill(New.isKill());
    } else {
      reportFatalUsageError("wavediff's pass changed the kind of an operand");
    }
  }

  // Splicing, unlike removing and inserting, keeps the order of each register's list of uses.
  MachineInstr &append(MachineBasicBlock &Block, const json::Object &Spec) {
    const MCInstrDesc &Desc = MF.getSubtarget().getInstrInfo()->get(lookUp(Known.Opcodes, *Spec.getString("opcode")));
    MachineInstr *MI;
    if (auto Id = Spec.getInteger("id")) {
      MI = std::exchange(Instrs.at(*Id), nullptr);
      Block.splice(Block.end(), MI->getParent(), MI);
      MI->setDesc(Desc);
    } else {
      auto Like = Spec.getInteger("located_like");
      MI = MF.CreateMachineInstr(Desc, Like ? Locations.at(*Like) : DebugLoc(), /*NoImplicit=*/true);
      Block.insert(Block.instr_end(), MI);
    }
    for (const json::Value &Entry : *Spec.getArray("operands")) {
      const json::Object &Operand = *Entry.getAsObject();
      if (size_t Index = *Operand.getInteger("index"); Index < MI->getNumOperands())
        change(MI->getOperand(Index), operand(Operand));
      else
        MI->addOperand(MF, operand(Operand));
    }
    return *MI;
  }

  void setSuccessors(MachineBasicBlock &Block, const json::Array &Successors) {
    while (!Block.succ_empty())
      Block.removeSuccessor(Block.succ_begin());
    for (const json::Value &Entry : Successors) {
      auto Probability = Entry.getAsObject()->getInteger("probability");
      Block.addSuccessor(Blocks.at(*Entry.getAsObject()->getInteger("block")),
                         Probability ? BranchProbability::getRaw(*Probability) : BranchProbability::getUnknown());
    }
  }

  std::vector<DebugLoc> Locations;

public:
  Editor(MachineFunction &MF, const Names &Known) : MF(MF), Known(Known) {
    for (MachineBasicBlock &Block : MF) {
      Blocks[Block.getNumber()] = &Block;
      for (MachineInstr &MI : Block.instrs()) {
        Instrs.push_back(&MI);
        Locations.push_back(MI.getDebugLoc());
        if (MI.isBundledWithPred())
          MI.unbundleFromPred();
      }
    }
  }

  void apply(const json::Object &Script) {
    MachineRegisterInfo &Registers = MF.getRegInfo();
    for (const json::Value &Entry : *Script.getArray("new_registers")) {
      const json::Array &Pair = *Entry.getAsArray();
      auto *Class = MF.getSubtarget().getRegisterInfo()->getRegClass(lookUp(Known.Classes, *Pair[1].getAsString()));
      while (Registers.getNumVirtRegs() <= *Pair[0].getAsInteger())
        Registers.createVirtualRegister(Class);
    }
    for (const json::Value &Number : *Script.getArray("new_blocks")) {
      Blocks[*Number.getAsInteger()] = MF.CreateMachineBasicBlock();
      MF.push_back(Blocks[*Number.getAsInteger()]);
    }
    SmallVector<MachineInstr *> Members;
    for (const json::Value &Entry : *Script.getArray("blocks")) {
      const json::Object &Spec = *Entry.getAsObject();
      MachineBasicBlock &Block = *Blocks.at(*Spec.getInteger("number"));
      if (&Block != &MF.back())
        Block.moveAfter(&MF.back());
      if (const json::Array *Successors = Spec.getArray("successors"))
        setSuccessors(Block, *Successors);
      for (const json::Value &Instr : *Spec.getArray("instrs")) {
        MachineInstr &MI = append(Block, *Instr.getAsObject());
        if (*Instr.getAsObject()->getBoolean("is_member"))
          Members.push_back(&MI);
      }
    }
    for (MachineInstr *Dropped : Instrs)
      if (Dropped)
        Dropped->eraseFromParent();
    for (MachineInstr *Member : Members)
      Member->bundleWithPred();
    if (!Script.getArray("new_blocks")->empty())
      MF.getProperties().resetNoPHIs();
  }
};

} // namespace

extern "C" void wavediff_edit(const Live *F, Str Script) {
  static const Names Known(F->MF.getSubtarget());
  Editor(F->MF, Known).apply(*cantFail(json::parse(Script.ref())).getAsObject());
}
