// Runs LLVM's assembler, and tells where each statement came from and where its bytes went.
// The Rust side is in ../expand.rs.

#include "shim.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCAsmBackend.h"
#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCAssembler.h"
#include "llvm/MC/MCCodeEmitter.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCObjectFileInfo.h"
#include "llvm/MC/MCObjectStreamer.h"
#include "llvm/MC/MCObjectWriter.h"
#include "llvm/MC/MCParser/MCAsmParser.h"
#include "llvm/MC/MCParser/MCTargetAsmParser.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/VirtualFileSystem.h"

#include <map>

using namespace llvm;

struct Definition {
  Str Name;
  int64_t Value;
};

struct AssemblyRequest {
  Str Triple, Cpu, Features, Name, Text;
  const Str *Folders;
  size_t FolderCount;
  const Definition *Definitions;
  size_t DefinitionCount;
};

// A byte of one of the assembler's buffers, which count from 1. Buffer 0 stands for none.
struct Spot {
  uint32_t Buffer = 0, Offset = 0;
};

enum class StatementKind : uint8_t { Label, Directive, Instruction, Refused };

struct StatementRow {
  StatementKind Kind;
  Spot Start;
  uint32_t Length;
  // The object's section, or 0 if it holds no code.
  uint32_t Section;
  uint64_t Address;
  // A `.set` line for each symbol that it uses.
  Str Symbols;
};

struct BufferRow {
  // Empty for an expansion.
  Str Path;
  Str Text;
  // What included or expanded it; and for a macro, where its body is written.
  Spot Parent, Body;
};

// Rust's collector.
struct Assembled;
extern "C" void wavediff_add_buffer(Assembled *Out, const BufferRow *Buffer);
extern "C" void wavediff_add_statement(Assembled *Out, const StatementRow *Statement);

namespace {

constexpr StringRef ExpansionName = "<instantiation>";

// Finds the buffer of a location, and how each buffer came to be read.
class Buffers {
  SourceMgr &Sources;
  std::map<const char *, unsigned> ByStart;

public:
  struct Origin {
    Spot Parent, Body;
  };
  std::map<unsigned, Origin> Origins;
  // While this is set, the diagnostic handler collects the open expansions here, innermost first.
  SmallVector<SMLoc> *OpenExpansions = nullptr;

  explicit Buffers(SourceMgr &Sources) : Sources(Sources) {}

  Spot spotOf(SMLoc Loc) {
    for (unsigned Id = ByStart.size() + 1; Id <= Sources.getNumBuffers(); ++Id)
      ByStart[Sources.getMemoryBuffer(Id)->getBufferStart()] = Id;
    auto After = ByStart.upper_bound(Loc.getPointer());
    if (After == ByStart.begin())
      return {};
    auto [Start, Id] = *std::prev(After);
    return {Id, uint32_t(Loc.getPointer() - Start)};
  }

  // Call this while the statement at `Loc` is being parsed.
  Spot visit(SMLoc Loc, MCAsmParser &Parser) {
    Spot Own = spotOf(Loc);
    if (Origins.count(Own.Buffer))
      return Own;
    // The parser keeps its stack of expansions to itself, but lists it under every note.
    SmallVector<SMLoc> Stack;
    OpenExpansions = &Stack;
    Parser.Note(SMLoc::getFromPointer(Sources.getMemoryBuffer(1)->getBufferStart()), "");
    OpenExpansions = nullptr;
    size_t Next = 1;
    for (unsigned Id = Own.Buffer; Id && !Origins.count(Id); Id = Origins[Id].Parent.Buffer) {
      Origin &New = Origins[Id];
      if (Sources.getMemoryBuffer(Id)->getBufferIdentifier() != ExpansionName) {
        // The location of an include is behind its line.
        if (SMLoc Include = Sources.getParentIncludeLoc(Id); Include.isValid())
          New.Parent = spotOf(SMLoc::getFromPointer(Include.getPointer() - 1));
      } else if (Next < Stack.size()) {
        SMLoc Use = Stack[Next++];
        New.Parent = spotOf(Use);
        if (const MCAsmMacro *Macro = Parser.getContext().lookupMacro(nameAt(Use.getPointer())))
          New.Body = spotOf(SMLoc::getFromPointer(Macro->Body.data()));
      }
    }
    return Own;
  }

  // Each buffer ends in a NUL.
  static StringRef nameAt(const char *Start) {
    const char *End = Start;
    while (isAlnum(*End) || *End == '_' || *End == '.' || *End == '$')
      ++End;
    return {Start, size_t(End - Start)};
  }
};

// Stands between LLVM's parser and the AMDGPU target's, and so sees each statement that takes effect.
class Watcher : public MCTargetAsmParser {
  MCTargetAsmParser &Target;
  Buffers &Places;

public:
  struct Statement {
    StatementKind Kind;
    Spot Start;
    StringRef Text;
    // Marks its address, if it is in a code section.
    MCSymbol *Marker;
    std::string Symbols;
  };
  std::vector<Statement> Statements;

  Watcher(MCTargetAsmParser &Target, const MCInstrInfo &Instructions, Buffers &Places)
      : MCTargetAsmParser(Target.getTargetOptions(), Target.getSTI(), Instructions), Target(Target), Places(Places) {}

  void doBeforeLabelEmit(MCSymbol *, SMLoc Loc) override { add(StatementKind::Label, Loc); }

  ParseStatus parseDirective(AsmToken Name) override {
    add(StatementKind::Directive, Name.getLoc());
    StringRef Word = Name.getString();
    if (!Word.starts_with(".amd") && !Word.starts_with(".hsa") && Word != ".size")
      return Target.parseDirective(Name);
    // These lay down no code, so Rust reads them, and LLVM does not. The target's own change from
    // version to version, and LLVM aborts on a size that it cannot work out.
    std::string End = (".end_" + Word.drop_front()).str();
    bool IsBlock = Word == ".amdhsa_kernel" || Word == ".amd_kernel_code_t" || Word.ends_with("_metadata") ||
                   Word == ".amdgpu_info";
    // The old form of PAL's metadata is one line of numbers.
    IsBlock &= Word != ".amd_amdgpu_pal_metadata";
    getParser().eatToEndOfStatement();
    Statement &Own = Statements.back();
    while (IsBlock && getLexer().isNot(AsmToken::Eof)) {
      while (getTok().is(AsmToken::Comment))
        getLexer().Lex();
      IsBlock = getTok().getString() != End;
      Own.Text = StringRef(Own.Text.data(), getTok().getEndLoc().getPointer() - Own.Text.data());
      getParser().eatToEndOfStatement();
    }
    Own.Symbols = symbolsIn(Own.Text);
    return ParseStatus::Success;
  }

  bool parseInstruction(ParseInstructionInfo &Info, StringRef Name, SMLoc Loc, OperandVector &Operands) override {
    add(StatementKind::Instruction, Loc);
    Statements.back().Symbols = symbolsIn(Statements.back().Text);
    // The string would swallow the lines after it, and the target's parser never returns if it runs to the end.
    StringRef Code = Statements.back().Text.split(';').first.split("//").first.split("/*").first;
    if (Code.count('"') % 2)
      return Error(Loc, "a quotation mark is not closed");
    return refuseIf(Target.parseInstruction(Info, Name, Loc, Operands));
  }

  bool matchAndEmitInstruction(SMLoc Loc, unsigned &Opcode, OperandVector &Operands, MCStreamer &Out,
                               uint64_t &ErrorInfo, bool IsInline) override {
    return refuseIf(Target.matchAndEmitInstruction(Loc, Opcode, Operands, Out, ErrorInfo, IsInline));
  }

  bool parsePrimaryExpr(const MCExpr *&Result, SMLoc &End) override { return Target.parsePrimaryExpr(Result, End); }
  bool parseRegister(MCRegister &Register, SMLoc &Start, SMLoc &End) override {
    return Target.parseRegister(Register, Start, End);
  }
  ParseStatus tryParseRegister(MCRegister &Register, SMLoc &Start, SMLoc &End) override {
    return Target.tryParseRegister(Register, Start, End);
  }
  void convertToMapAndConstraints(unsigned, const OperandVector &) override {}
  void onBeginOfFile() override { Target.onBeginOfFile(); }

private:
  void add(StatementKind Kind, SMLoc Loc) {
    MCSymbol *Marker = nullptr;
    if (getStreamer().getCurrentSectionOnly()->isText()) {
      Marker = getContext().createTempSymbol();
      getStreamer().emitLabel(Marker);
    }
    StringRef Line(Loc.getPointer(), strcspn(Loc.getPointer(), "\r\n"));
    Statements.push_back({Kind, Places.visit(Loc, getParser()), Line, Marker, {}});
  }

  // An instruction that this LLVM does not take may be one of a newer LLVM, so it ends nothing.
  bool refuseIf(bool HasFailed) {
    if (HasFailed || getParser().hasPendingError()) {
      Statements.back().Kind = StatementKind::Refused;
      getParser().clearPendingErrors();
      return true;
    }
    return false;
  }

  std::string symbolsIn(StringRef Text) {
    std::string Lines;
    for (const char *At = Text.begin(); At < Text.end();) {
      StringRef Name = Buffers::nameAt(At);
      At += std::max<size_t>(Name.size(), 1);
      MCSymbol *Symbol = Name.empty() ? nullptr : getContext().lookupSymbol(Name);
      int64_t Value;
      if (Symbol && Symbol->isVariable() && Symbol->getVariableValue()->evaluateAsAbsolute(Value))
        Lines += (".set " + Name + ", " + Twine(Value) + "\n").str();
    }
    return Lines;
  }
};

struct Diagnostics {
  Buffers &Places;
  Spot Place;
  std::string FirstError;

  static void handle(const SMDiagnostic &Diagnostic, void *Context) {
    auto &Self = *static_cast<Diagnostics *>(Context);
    if (Self.Places.OpenExpansions) {
      Self.Places.OpenExpansions->push_back(Diagnostic.getLoc());
    } else if (Diagnostic.getKind() == SourceMgr::DK_Error && Self.FirstError.empty()) {
      Self.FirstError = Diagnostic.getMessage().str();
      Self.Place = Self.Places.spotOf(Diagnostic.getLoc());
    }
  }
};

} // namespace

// Returns false if the text cannot be expanded, with the message in `Object` and its place in `Error`.
// Otherwise writes the object, and `IsWhole` says whether it was laid out with no error.
extern "C" bool wavediff_expand(const AssemblyRequest *Request, Assembled *Out, Bytes *Object, Spot *Error,
                                bool *IsWhole) {
  Triple TheTriple(Request->Triple.ref());
  std::string Unused;
  const Target &TheTarget = *TargetRegistry::lookupTarget(TheTriple, Unused);
  MCTargetOptions Options;
  std::unique_ptr<MCRegisterInfo> Registers(TheTarget.createMCRegInfo(TheTriple));
  std::unique_ptr<MCAsmInfo> Syntax(TheTarget.createMCAsmInfo(*Registers, TheTriple, Options));
  std::unique_ptr<MCInstrInfo> Instructions(TheTarget.createMCInstrInfo());
  std::unique_ptr<MCSubtargetInfo> Subtarget(
      TheTarget.createMCSubtargetInfo(TheTriple, Request->Cpu.ref(), Request->Features.ref()));

  SourceMgr Sources(vfs::getRealFileSystem());
  Sources.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(Request->Text.ref(), Request->Name.ref()), SMLoc());
  std::vector<std::string> Folders;
  for (Str Folder : ArrayRef(Request->Folders, Request->FolderCount))
    Folders.push_back(Folder.ref().str());
  Sources.setIncludeDirs(Folders);
  Buffers Places(Sources);
  Diagnostics Messages{Places, {}, {}};
  Sources.setDiagHandler(Diagnostics::handle, &Messages);

  MCContext Context(TheTriple, Syntax.get(), Registers.get(), Subtarget.get(), &Sources, &Options);
  Context.setDiagnosticHandler([&](const SMDiagnostic &Diagnostic, bool, const SourceMgr &, auto &) {
    Diagnostics::handle(Diagnostic, &Messages);
  });
  std::unique_ptr<MCObjectFileInfo> Sections(TheTarget.createMCObjectFileInfo(Context, /*PIC=*/false));
  Context.setObjectFileInfo(Sections.get());

  SmallString<0> Written;
  raw_svector_ostream Stream(Written);
  std::unique_ptr<MCAsmBackend> Backend(TheTarget.createMCAsmBackend(*Subtarget, *Registers, Options));
  std::unique_ptr<MCObjectWriter> Writer = Backend->createObjectWriter(Stream);
  std::unique_ptr<MCCodeEmitter> Emitter(TheTarget.createMCCodeEmitter(*Instructions, Context));
  std::unique_ptr<MCStreamer> Streamer(TheTarget.createMCObjectStreamer(
      TheTriple, Context, std::move(Backend), std::move(Writer), std::move(Emitter), *Subtarget));

  std::unique_ptr<MCAsmParser> Parser(createMCAsmParser(Sources, Context, *Streamer, *Syntax));
  std::unique_ptr<MCTargetAsmParser> TargetParser(
      TheTarget.createMCAsmParser(*Subtarget, *Parser, *Instructions, Options));
  Watcher Watch(*TargetParser, *Instructions, Places);
  Parser->setTargetParser(Watch);
  for (const Definition &Symbol : ArrayRef(Request->Definitions, Request->DefinitionCount))
    Context.setSymbolValue(*Streamer, Symbol.Name.ref(), Symbol.Value);

  Parser->Run(/*NoInitialTextSection=*/false, /*NoFinalize=*/true);
  bool IsExpanded = Messages.FirstError.empty();
  if (IsExpanded)
    Streamer->finish();

  for (unsigned Id = 1; Id <= Sources.getNumBuffers(); ++Id) {
    const MemoryBuffer &Buffer = *Sources.getMemoryBuffer(Id);
    StringRef Path = Buffer.getBufferIdentifier();
    auto [Parent, Body] = Places.Origins[Id];
    BufferRow Row{str(Path == ExpansionName ? "" : Path), str(Buffer.getBuffer()), Parent, Body};
    wavediff_add_buffer(Out, &Row);
  }
  if (!IsExpanded) {
    *Error = Messages.Place;
    wavediff_append(Object, str(Messages.FirstError));
    return false;
  }

  const MCAssembler &Assembler = static_cast<MCObjectStreamer &>(*Streamer).getAssembler();
  for (const Watcher::Statement &Each : Watch.Statements) {
    StatementRow Row{Each.Kind, Each.Start, uint32_t(Each.Text.size()), 0, 0, str(Each.Symbols)};
    if (Each.Marker) {
      // The writer has made the ordinal the section's number in the object.
      Row.Section = Each.Marker->getSection().getOrdinal();
      Row.Address = Assembler.getSymbolOffset(*Each.Marker);
    }
    wavediff_add_statement(Out, &Row);
  }
  *IsWhole = Messages.FirstError.empty();
  wavediff_append(Object, str(Written));
  return true;
}
