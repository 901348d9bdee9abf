// Loads a module and compiles it as llc would, pausing around the passes that Rust names.

#include "shim.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/CodeGen/MIRParser/MIRParser.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/InitializePasses.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetLoweringObjectFile.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

// Gives this process llc's options, such as -denormal-fp-math.
static codegen::RegisterCodeGenFlags CodeGenFlags;

struct TargetSpec {
  Str Triple, Cpu, Features;
  uint8_t OptLevel;
  bool GlobalISel;
  bool NamesSelector;
  // GlobalISel gives up on a function quietly.
  bool Tolerant;
  bool VerboseAsm;
};

struct TapSpec {
  Str Pass;
  bool After;
  bool Edits;
  // Leave LLVM's pass out: the tap does its work.
  bool Replaces;
  // Leave out all that follows.
  bool Last;
};

using OnTap = void (*)(void *Observer, size_t Tap, const Live *Function);

struct Session {
  std::unique_ptr<MIRParser> Mir;
  std::shared_ptr<TargetMachine> Machine;
  std::string MachineKey;
  // The value of -global-isel; empty if it was not given.
  StringRef Selector;
  std::string Errors;
  // The errors are those of LLVM's verifier for IR.
  bool HasInvalidIR = false;
};

namespace {

// A machine and its subtargets take longer to build than a small file takes to compile, so the
// last few are kept, most recently used last. A session has its own to itself until it ends.
constexpr size_t SpareMachineCount = 24;
thread_local std::vector<std::pair<std::string, std::shared_ptr<TargetMachine>>> SpareMachines;

// Unlike the other options this one changes from job to job, since half of them have it. Returns
// the old value, as one compile may run inside another.
StringRef exchangeSelector(StringRef Value) {
  static StringRef Current;
  static cl::Option *Option = cl::getRegisteredOptions().lookup("global-isel");
  Option->reset();
  if (!Value.empty())
    Option->addOccurrence(0, "global-isel", Value);
  return std::exchange(Current, Value);
}

struct ErrorCollector : DiagnosticHandler {
  std::string &Errors;
  explicit ErrorCollector(std::string &Errors) : Errors(Errors) {}

  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (Info.getSeverity() == DS_Error) {
      raw_string_ostream OS(Errors);
      DiagnosticPrinterRawOStream Printer(OS);
      Info.print(Printer);
      OS << '\n';
    }
    return true;
  }
};

struct Tap : MachineFunctionPass {
  static inline char ID = 0;
  std::function<void(const Live &)> Visit;
  bool Edits;

  Tap(std::function<void(const Live &)> Visit, bool Edits)
      : MachineFunctionPass(ID), Visit(std::move(Visit)), Edits(Edits) {}

  StringRef getPassName() const override { return "wavediff"; }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    if (!Edits)
      Usage.setPreservesAll();
    Usage.addUsedIfAvailable<AAResultsWrapperPass>();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    auto *Aliases = getAnalysisIfAvailable<AAResultsWrapperPass>();
    Visit({MF, getAnalysis<MachineModuleInfoWrapperPass>().getMMI(), Aliases ? &Aliases->getAAResults() : nullptr});
    return Edits;
  }
};

struct TappedPassManager : legacy::PassManager {
  ArrayRef<TapSpec> Taps;
  std::function<void(size_t, const Live &)> Visit;
  bool Stopped = false;

  void add(Pass *P) override {
    const PassInfo *Info = PassRegistry::getPassRegistry()->getPassInfo(P->getPassID());
    StringRef Name = Info ? Info->getPassArgument() : "";
    bool Replaced = addTaps(Name, /*After=*/false);
    if (Replaced || (Stopped && !P->getAsImmutablePass()))
      delete P;
    else
      legacy::PassManager::add(P);
    addTaps(Name, /*After=*/true);
  }

  bool addTaps(StringRef Name, bool After) {
    bool Replaced = false;
    for (size_t I = 0; I < Taps.size() && !Stopped; ++I) {
      if (Taps[I].After != After || Taps[I].Pass.ref() != Name)
        continue;
      legacy::PassManager::add(new Tap([this, I](const Live &F) { Visit(I, F); }, Taps[I].Edits));
      Replaced |= Taps[I].Replaces;
      Stopped = Taps[I].Last;
    }
    return Replaced;
  }
};

bool addNamedPasses(Session &S, TappedPassManager &PM, MachineModuleInfoWrapperPass *Info, StringRef Names) {
  TargetPassConfig *Config = S.Machine->createPassConfig(PM);
  PM.add(Config);
  PM.add(Info);
  for (StringRef Name : split(Names, ',')) {
    if (Name == "none")
      continue;
    const PassInfo *Known = PassRegistry::getPassRegistry()->getPassInfo(Name);
    if (!Known || !Known->getNormalCtor()) {
      S.Errors = ("-run-pass: LLVM has no pass named " + Name).str();
      return false;
    }
    PM.add(Known->getNormalCtor()());
    Config->addMachinePostPasses(("After " + Name).str());
  }
  Config->setInitialized();
  return true;
}

} // namespace

extern "C" {

void wavediff_register_passes() {
  PassRegistry &Registry = *PassRegistry::getPassRegistry();
  for (auto Initialize : {initializeCore, initializeCodeGen, initializeScalarOpts, initializeVectorization,
                          initializeTransformUtils, initializeGlobalISel})
    Initialize(Registry);
}

bool wavediff_set_options(const char *const *Arguments, int Count, Bytes *Errors) {
  BytesStream OS(Errors);
  SpareMachines.clear();
  return cl::ParseCommandLineOptions(Count, Arguments, "", &OS);
}

Session *wavediff_new_session(LLVMContextRef Context) {
  auto *S = new Session;
  unwrap(Context)->setDiagnosticHandler(std::make_unique<ErrorCollector>(S->Errors));
  return S;
}

void wavediff_free_session(Session *S) {
  if (S->Machine && !S->MachineKey.empty())
    SpareMachines.emplace_back(S->MachineKey, S->Machine);
  if (SpareMachines.size() > SpareMachineCount)
    SpareMachines.erase(SpareMachines.begin());
  delete S;
}

Str wavediff_errors(const Session *S) { return str(S->Errors); }

bool wavediff_has_invalid_ir(const Session *S) { return S->HasInvalidIR; }

void wavediff_set_target(Session *S, const TargetSpec *Spec) {
  S->Selector = !Spec->NamesSelector ? "" : Spec->GlobalISel ? "1" : "0";
  S->MachineKey = formatv("{0} {1} {2} {3} {4} {5} {6}", Spec->Triple.ref(), Spec->Cpu.ref(), Spec->Features.ref(),
                          int(Spec->OptLevel), Spec->GlobalISel, Spec->Tolerant, Spec->VerboseAsm);
  auto Spare = find_if(SpareMachines, [&](auto &Entry) { return Entry.first == S->MachineKey; });
  if (Spare != SpareMachines.end()) {
    S->Machine = std::move(Spare->second);
    SpareMachines.erase(Spare);
    return;
  }
  Triple T(Spec->Triple.ref());
  const Target *Found = TargetRegistry::lookupTarget(T, S->Errors);
  if (!Found)
    return;
  TargetOptions Options = codegen::InitTargetOptionsFromCodeGenFlags(T);
  Options.MCOptions.AsmVerbose = Spec->VerboseAsm;
  Options.MCOptions.PreserveAsmComments = true;
  Options.VerifyArgABICompliance = false;
  Options.EnableGlobalISel = Spec->GlobalISel;
  if (Spec->Tolerant)
    Options.GlobalISelAbort = GlobalISelAbortMode::Disable;
  S->Machine.reset(Found->createTargetMachine(T, Spec->Cpu.ref(), Spec->Features.ref(), Options,
                                              codegen::getExplicitRelocModel(), codegen::getExplicitCodeModel(),
                                              CodeGenOptLevel(Spec->OptLevel)));
}

const TargetMachine *wavediff_machine(const Session *S) { return S->Machine.get(); }

// The C API's parser cannot be given a data layout, and a load's default alignment depends on it.
// `Source` ends in a NUL, which is not part of it.
LLVMModuleRef wavediff_load(Session *S, LLVMContextRef ContextRef, Str Name, Str Source, bool IsMir) {
  LLVMContext &Context = *unwrap(ContextRef);
  auto Layout = [](StringRef, StringRef) { return Triple("amdgcn--").computeDataLayout(); };
  MemoryBufferRef Buffer(Source.ref().drop_back(), Name.ref());
  std::unique_ptr<Module> M;
  if (IsMir) {
    S->Mir = createMIRParser(MemoryBuffer::getMemBuffer(Buffer), Context, [S](Function &F) {
      codegen::setFunctionAttributes(S->Machine->getTargetCPU(), S->Machine->getTargetFeatureString(), F);
    });
    if (S->Mir)
      M = S->Mir->parseIRModule(Layout);
  } else {
    SMDiagnostic Problem;
    M = parseIR(Buffer, Problem, Context, ParserCallbacks(Layout));
    raw_string_ostream OS(S->Errors);
    if (!M)
      Problem.print(nullptr, OS, /*ShowColors=*/false, /*ShowKindLabel=*/false);
  }
  return wrap(M.release());
}

void wavediff_run(Session *S, LLVMModuleRef ModuleRef, Str OnlyPasses, const TapSpec *Taps, size_t TapCount,
                  OnTap Callback, void *Observer, Bytes *Assembly) {
  Module &M = *unwrap(ModuleRef);
  TargetMachine &Machine = *S->Machine;
  M.setTargetTriple(Machine.getTargetTriple());
  if (M.getCodeModel() && !codegen::getExplicitCodeModel()) {
    Machine.setCodeModel(*M.getCodeModel());
    S->MachineKey.clear();
  }
  raw_string_ostream Problems(S->Errors);
  if (verifyModule(M, &Problems)) {
    S->HasInvalidIR = true;
    return;
  }
  codegen::setFunctionAttributes(Machine.getTargetCPU(), Machine.getTargetFeatureString(), M);

  scope_exit Restore([Outer = exchangeSelector(S->Selector)] { exchangeSelector(Outer); });
  BytesStream Out(Assembly);
  TappedPassManager PM;
  PM.Taps = {Taps, TapCount};
  // After an error LLVM goes on with code that means nothing.
  PM.Visit = [&](size_t Index, const Live &F) {
    if (S->Errors.empty())
      Callback(Observer, Index, &F);
  };
  const TargetOptions &Options = Machine.Options;
  PM.add(new TargetLibraryInfoWrapperPass(TargetLibraryInfoImpl(M.getTargetTriple(), Options.VecLib)));
  PM.add(new RuntimeLibraryInfoWrapper(M.getTargetTriple(), Options.ExceptionModel, Options.FloatABIType,
                                       Options.EABIVersion, Options.MCOptions.ABIName, Options.VecLib));
  auto *Info = new MachineModuleInfoWrapperPass(&Machine);
  if (OnlyPasses.Size > 0) {
    if (!addNamedPasses(*S, PM, Info, OnlyPasses.ref()))
      return;
  } else if (Machine.addPassesToEmitFile(PM, Out, nullptr, CodeGenFileType::AssemblyFile,
                                         /*DisableVerify=*/true, Info)) {
    Problems << "LLVM cannot make assembly for this target";
    return;
  }
  Machine.getObjFileLowering()->Initialize(Info->getMMI().getContext(), Machine);
  // Compiling a function overwrites the options with its attributes.
  TargetOptions Pristine = Options;
  if (!S->Mir || !S->Mir->parseMachineFunctions(M, Info->getMMI()))
    PM.run(M);
  Machine.Options = Pristine;
}

} // extern "C"
