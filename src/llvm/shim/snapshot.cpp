// Prints a live function, and exports as JSON what the printed form lacks.

#include "shim.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/CodeGen/MIRPrinter.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/MemoryModelRelaxationAnnotations.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/JSON.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace {

std::string text(StringRef Bytes) { return json::isUTF8(Bytes) ? Bytes.str() : json::fixUTF8(Bytes); }

uint64_t identity(const void *Object) { return reinterpret_cast<uintptr_t>(Object); }

void writeScopes(json::OStream &J, StringRef Key, const MDNode *List) {
  if (!List)
    return;
  J.attributeArray(Key, [&] {
    for (const MDOperand &Element : List->operands())
      if (auto *Scope = dyn_cast<MDNode>(Element))
        J.object([&] {
          J.attribute("scope", identity(Scope));
          J.attribute("domain", identity(AliasScopeNode(Scope).getDomain()));
        });
  });
}

bool listsPrivate(const MDNode &Ranges) {
  auto Bound = [&](unsigned I) { return mdconst::extract<ConstantInt>(Ranges.getOperand(I))->getZExtValue(); };
  for (unsigned I = 0; I + 1 < Ranges.getNumOperands(); I += 2)
    if (Bound(I) <= AMDGPUAS::PRIVATE_ADDRESS && AMDGPUAS::PRIVATE_ADDRESS < Bound(I + 1))
      return true;
  return false;
}

void writeAccess(json::OStream &J, const MachineMemOperand &Operand, const DataLayout &Layout) {
  const Value *Pointer = Operand.getValue();
  if (Pointer && Pointer->getType()->isPointerTy()) {
    const Value *Object = getUnderlyingObject(Pointer);
    J.attribute("object", identity(Object));
    J.attribute("object_is_distinct", isIdentifiedObject(Object));
    int64_t Offset = 0;
    if (GetPointerBaseWithConstantOffset(Pointer, Offset, Layout) == Object)
      J.attribute("offset", Offset + Operand.getOffset());
  }
  if (const MDNode *Spaces = Operand.getAAInfo().NoAliasAddrSpace)
    J.attribute("is_never_private", listsPrivate(*Spaces));
  writeScopes(J, "scopes", Operand.getAAInfo().Scope);
  writeScopes(J, "excluded_scopes", Operand.getAAInfo().NoAlias);
}

// These two are as `AliasAnswers` in mir/facts.rs says.
constexpr size_t MostDirectLoads = 256;
constexpr size_t NearestDirectLoads = 32;

using Numbered = std::pair<unsigned, const MachineInstr *>;

// The writes that `AliasAnswers` covers, with their ids, in order.
struct LdsWrites {
  SmallVector<Numbered> Direct, FirstOfScope;

  // The direct loads that the instruction with this id is held against.
  ArrayRef<Numbered> directFor(unsigned Id) const {
    if (Direct.size() <= MostDirectLoads)
      return Direct;
    return ArrayRef(Direct.begin(), partition_point(Direct, [&](Numbered Load) { return Load.first < Id; }))
        .take_back(NearestDirectLoads);
  }
};

LdsWrites ldsWrites(const MachineFunction &MF) {
  LdsWrites Writes;
  const TargetInstrInfo &Opcodes = *MF.getSubtarget().getInstrInfo();
  unsigned Id = 0;
  for (const MachineBasicBlock &Block : MF) {
    SmallDenseSet<AAMDNodes> Seen;
    for (const MachineInstr &MI : Block.instrs()) {
      bool IsDirect = false, IsFirst = false;
      for (const MachineMemOperand *Operand : MI.memoperands()) {
        if (Operand->getAddrSpace() != AMDGPUAS::LOCAL_ADDRESS || MI.isBundle())
          continue;
        IsDirect |= Opcodes.getName(MI.getOpcode()).contains("_LDS");
        IsFirst |= Operand->isStore() && Operand->getAAInfo().Scope && Seen.insert(Operand->getAAInfo()).second;
      }
      if (IsDirect)
        Writes.Direct.push_back({Id, &MI});
      if (IsFirst)
        Writes.FirstOfScope.push_back({Id, &MI});
      ++Id;
    }
  }
  return Writes;
}

} // namespace

extern "C" {

LLVMValueRef wavediff_ir_function(const Live *F) { return wrap(&F->MF.getFunction()); }

const MCSubtargetInfo *wavediff_subtarget(const Live *F) { return &F->MF.getSubtarget(); }

void wavediff_print_attributes(const Live *F, Bytes *Out) {
  BytesStream(Out) << F->MF.getFunction().getAttributes().getFnAttrs().getAsString();
}

void wavediff_print_convention(const Live *F, Bytes *Out) {
  static const std::pair<CallingConv::ID, StringRef> Names[] = {
      {CallingConv::AMDGPU_KERNEL, "amdgpu_kernel"},
      {CallingConv::SPIR_KERNEL, "spir_kernel"},
      {CallingConv::AMDGPU_VS, "amdgpu_vs"},
      {CallingConv::AMDGPU_GS, "amdgpu_gs"},
      {CallingConv::AMDGPU_PS, "amdgpu_ps"},
      {CallingConv::AMDGPU_CS, "amdgpu_cs"},
      {CallingConv::AMDGPU_HS, "amdgpu_hs"},
      {CallingConv::AMDGPU_ES, "amdgpu_es"},
      {CallingConv::AMDGPU_LS, "amdgpu_ls"},
      {CallingConv::AMDGPU_Gfx, "amdgpu_gfx"},
      {CallingConv::AMDGPU_Gfx_WholeWave, "amdgpu_gfx_whole_wave"},
      {CallingConv::AMDGPU_CS_Chain, "amdgpu_cs_chain"},
      {CallingConv::AMDGPU_CS_ChainPreserve, "amdgpu_cs_chain_preserve"},
      {CallingConv::Fast, "fastcc"},
      {CallingConv::Cold, "coldcc"},
  };
  auto *Found = find_if(Names, [&](auto &Row) { return Row.first == F->MF.getFunction().getCallingConv(); });
  BytesStream(Out) << (Found == std::end(Names) ? "ccc" : Found->second);
}

void wavediff_print_scope_names(LLVMContextRef Context, Bytes *Out) {
  SmallVector<StringRef> Names;
  unwrap(Context)->getSyncScopeNames(Names);
  BytesStream OS(Out);
  for (StringRef Name : Names)
    OS << Name << '\0';
}

void wavediff_print_mir(const Live *F, Bytes *Out) {
  BytesStream OS(Out);
  printMIR(OS, F->Module, F->MF);
}

// One object for each instruction that has anything to say.
void wavediff_describe_instrs(const Live *F, bool WithMemory, Bytes *Out) {
  BytesStream OS(Out);
  json::OStream J(OS);
  auto Writes = ldsWrites(F->MF);
  auto Describe = [&](const MachineInstr &MI, unsigned Id) {
    if (const DILocation *Place = MI.getDebugLoc().get(); Place && Place->getLine())
      J.attributeObject("source", [&] {
        J.attribute("file", text(Place->getFilename()));
        J.attribute("line", Place->getLine());
        J.attribute("column", Place->getColumn());
      });
    if (MI.getMMRAMetadata())
      J.attributeArray("tags", [&] {
        for (auto [Prefix, Suffix] : MMRAMetadata(MI.getMMRAMetadata()))
          J.value(json::Array{text(Prefix), text(Suffix)});
      });
    if (!WithMemory || MI.memoperands_empty())
      return;
    J.attributeArray("accesses", [&] {
      for (const MachineMemOperand *Operand : MI.memoperands())
        J.object([&] { writeAccess(J, *Operand, F->MF.getDataLayout()); });
    });
    if (!Writes.Direct.empty())
      J.attributeArray("disjoint_from", [&] {
        for (ArrayRef<Numbered> Some : {Writes.directFor(Id), ArrayRef(Writes.FirstOfScope)})
          for (auto [Other, Write] : Some)
            if (!MI.mayAlias(F->Aliases, *Write, /*UseTBAA=*/true))
              J.value(Other);
      });
  };
  unsigned Id = 0;
  J.array([&] {
    for (const MachineBasicBlock &Block : F->MF)
      for (const MachineInstr &MI : Block.instrs()) {
        if (MI.getDebugLoc() || MI.getMMRAMetadata() || (WithMemory && !MI.memoperands_empty()))
          J.object([&] {
            J.attribute("id", Id);
            Describe(MI, Id);
          });
        ++Id;
      }
  });
}

} // extern "C"
