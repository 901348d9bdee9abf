// Reads instructions with LLVM's assembler. The Rust side is in ../assemble.rs.

#include "shim.h"

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCStreamer.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using std::unique_ptr;

// Writes the assembler's messages as llc prints those about inline assembly.
extern "C" void wavediff_assemble(Str Cpu, Str Features, Str Text, Bytes *Out) {
  static const Triple Amdgcn("amdgcn--");
  static std::string Unused;
  static const Target *Gpus = TargetRegistry::lookupTarget(Amdgcn, Unused);
  static const MCTargetOptions Options;
  static const unique_ptr<MCRegisterInfo> Registers(Gpus->createMCRegInfo(Amdgcn));
  static const unique_ptr<MCAsmInfo> Syntax(Gpus->createMCAsmInfo(*Registers, Amdgcn, Options));
  static const unique_ptr<MCInstrInfo> Opcodes(Gpus->createMCInstrInfo());

  BytesStream Messages(Out);
  SourceMgr Sources;
  Sources.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(Text.ref(), "<inline asm>"), SMLoc());
  auto Print = [](const SMDiagnostic &Message, void *Stream) {
    Message.print(nullptr, *static_cast<BytesStream *>(Stream), /*ShowColors=*/false);
  };
  Sources.setDiagHandler(Print, &Messages);

  unique_ptr<MCSubtargetInfo> Subtarget(Gpus->createMCSubtargetInfo(Amdgcn, Cpu.ref(), Features.ref()));
  MCContext Context(Amdgcn, Syntax.get(), Registers.get(), Subtarget.get(), &Sources, &Options);
  Context.setDiagnosticHandler([&](const SMDiagnostic &Message, auto &&...) { Print(Message, &Messages); });
  unique_ptr<MCObjectFileInfo> Sections(Gpus->createMCObjectFileInfo(Context, /*PIC=*/false));
  Context.setObjectFileInfo(Sections.get());
  unique_ptr<MCStreamer> Nowhere(Gpus->createNullStreamer(Context));
  unique_ptr<MCAsmParser> Parser(createMCAsmParser(Sources, Context, *Nowhere, *Syntax));
  unique_ptr<MCTargetAsmParser> Own(Gpus->createMCAsmParser(*Subtarget, *Parser, *Opcodes, Options));
  Parser->setTargetParser(*Own);
  // The labels that the instructions name are not there, so nothing is finished.
  Parser->Run(/*NoInitialTextSection=*/false, /*NoFinalize=*/true);
}
