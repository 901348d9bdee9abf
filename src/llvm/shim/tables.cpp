// Exports LLVM's tables of opcodes, processors and features.

#include "shim.h"

#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

struct OpcodeRow {
  Str Name;
  uint64_t Encoding;
  uint32_t Traits;
};

extern "C" {

size_t wavediff_opcode_count(const TargetMachine *Machine) { return Machine->getMCInstrInfo()->getNumOpcodes(); }

OpcodeRow wavediff_opcode(const TargetMachine *Machine, size_t Opcode) {
  const MCInstrInfo &Table = *Machine->getMCInstrInfo();
  const MCInstrDesc &D = Table.get(Opcode);
  // In the order of `Traits` in gpu/opcode.rs.
  const bool Flags[] = {D.mayLoad(),  D.mayStore(),     D.isCall(),            D.isReturn(),
                        D.isBranch(), D.isTerminator(), D.isMetaInstruction(), D.isBarrier()};
  uint32_t Traits = 0;
  for (auto [Bit, Set] : enumerate(Flags))
    Traits |= uint32_t(Set) << Bit;
  return {str(Table.getName(Opcode)), D.TSFlags, Traits};
}

// The subtarget that a function without attributes of its own gets. The machine owns it.
const MCSubtargetInfo *wavediff_default_subtarget(const TargetMachine *Machine) {
  LLVMContext Context;
  Module M("", Context);
  auto *Type = FunctionType::get(Type::getVoidTy(Context), /*isVarArg=*/false);
  return Machine->getSubtargetImpl(*Function::Create(Type, Function::ExternalLinkage, "f", M));
}

Str wavediff_cpu_name(const MCSubtargetInfo *Subtarget) { return str(Subtarget->getCPU()); }

bool wavediff_knows_cpu(const MCSubtargetInfo *Subtarget, Str Name) {
  return Subtarget->isCPUStringValid(Name.ref());
}

void wavediff_print_features(const MCSubtargetInfo *Subtarget, bool OnlyEnabled, Bytes *Out) {
  BytesStream OS(Out);
  for (const SubtargetFeatureKV &Feature : Subtarget->getAllProcessorFeatures())
    if (!OnlyEnabled || Subtarget->hasFeature(Feature.Value))
      OS << Feature.Key << ' ';
}

} // extern "C"
