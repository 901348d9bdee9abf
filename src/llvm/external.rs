//! Snapshots from an external `llc`. Each is a compile of its own from the original input, since
//! handing MIR back to LLVM is lossy.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::rc::Rc;
use std::sync::LazyLock;

use inkwell::context::Context;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::isolate::{Death, explain_death};
use super::session::{Session, scope_names};
use super::source::into_text;
use super::text_facts::{Reader, scopes_named_in, unreadable};
use super::{Compiled, Error, Flags, Language, Observer, Source, Stage, Trace, retarget};
use crate::ir::SelectionInput;
use crate::syntax::mir::{IrText, Operand, Snapshot, TextKind, parse_module};

pub(super) fn compile(
    llc: &Path,
    source: &Source,
    flags: &Flags,
    observer: &mut dyn Observer,
) -> Result<Compiled, Error> {
    let llvm_major = major_version(llc)?;
    let invocation = Invocation::new(llc, source, flags)?;
    let reader = invocation.reader(llvm_major);

    let last_stage = observer.last_stage();
    for late in [false, true] {
        let wanted = observer.stages(None);
        let in_half =
            |stage: &Stage| stage.is_late() == late && last_stage.is_none_or(|last| *stage <= last);
        let mut traces = Traces::default();
        for stage in Stage::ALL
            .into_iter()
            .filter(in_half)
            .filter(|stage| wanted.contains(*stage))
        {
            let Some(stop) = invocation.stop_at(stage) else {
                continue;
            };
            if stage == Stage::BeforeWaitcnt
                && flags.only_passes.is_empty()
                && wanted.contains(Stage::AfterMemoryModel)
            {
                traces.repeat(Stage::AfterMemoryModel, stage);
                continue;
            }
            let tolerance = last_stage.map(|_| "-global-isel-abort=0".to_owned());
            let text = invocation.run(std::iter::once(stop).chain(tolerance))?;
            let module = parse_module(&text).map_err(|error| unreadable(&text, &error))?;
            let ir = module
                .ir
                .clone()
                .filter(|_| stage == Stage::BeforeFinalize && wanted.has_selection_input());
            traces.add(
                stage,
                reader.snapshots(module, &[])?,
                ir.as_deref().filter(|_| source.language != Language::Mir),
            );
        }
        for trace in traces.in_order {
            if let Some(snapshot) = trace.any().filter(|_| late) {
                report_unknown_intrinsics(&trace.name, snapshot, observer);
            }
            observer.observe(trace);
        }
    }
    let reaches_assembly = flags.only_passes.is_empty() && last_stage.is_none();
    Ok(Compiled {
        assembly: reaches_assembly.then(|| invocation.run([])).transpose()?,
    })
}

fn common_arguments(triple: &str, cpu: &str, source: &Source, flags: &Flags) -> Vec<String> {
    let mut arguments = vec![
        format!("-mtriple={triple}"),
        format!("-O{}", flags.opt_level()),
        "-o=-".to_owned(),
    ];
    arguments.extend((!cpu.is_empty()).then(|| format!("-mcpu={cpu}")));
    arguments.extend(
        (!flags.features.is_empty()).then(|| format!("-mattr={}", flags.features.join(","))),
    );
    arguments.extend(flags.selector_option().map(str::to_owned));
    arguments.extend((source.language == Language::Mir).then(|| "-x=mir".to_owned()));
    arguments.extend(flags.arguments.iter().cloned());
    arguments
}

/// What the input itself names.
struct Survey {
    triple: Option<String>,
    cpu: Option<String>,
    /// In LLVM's numbering.
    scopes: Vec<String>,
}

fn survey(source: &Source) -> Result<Survey, Error> {
    if source.language != Language::Bitcode {
        let text = source.text();
        return Ok(Survey {
            triple: IrText::new(&text).triple.map(str::to_owned),
            cpu: retarget::cpu_in_text(&text).map(str::to_owned),
            scopes: scopes_named_in(&text),
        });
    }
    let context = Context::create();
    let session = Session::new(&context);
    let module = session.load(source)?;
    Ok(Survey {
        triple: Some(module.get_triple().as_str().to_string_lossy().into_owned()),
        cpu: module
            .get_functions()
            .find_map(|function| retarget::attribute(function, retarget::CPU)),
        scopes: scope_names(&context),
    })
}

fn major_version(llc: &Path) -> Result<u32, Error> {
    static VERSION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"LLVM version (\d+)").expect("valid pattern"));
    let text = run(llc, &["--version".to_owned()], &[])?.stdout;
    let major = VERSION
        .captures(&text)
        .and_then(|found| found[1].parse().ok());
    major.ok_or_else(|| {
        Error::Rejected(format!(
            "{} --version names no LLVM version: is it llc?",
            llc.display()
        ))
    })
}

/// The compiler turns an intrinsic that it does not know into an ordinary call.
fn report_unknown_intrinsics(caller: &str, snapshot: &Snapshot, observer: &mut dyn Observer) {
    for operand in snapshot
        .function
        .instrs()
        .flat_map(|instr| instr.operands.iter())
    {
        if let Operand::Text(TextKind::Global, text) = operand
            && let Some(callee) = text.split(' ').find_map(|word| word.strip_prefix('@'))
            && is_unknown_intrinsic(callee)
        {
            observer.unknown_intrinsic(caller, callee);
        }
    }
}

/// Whether a symbol that compiled code refers to is an intrinsic, and not one of the back end's own variables.
pub fn is_unknown_intrinsic(symbol: &str) -> bool {
    let is_variable = [".lds", ".dynlds", ".table"]
        .iter()
        .any(|own| symbol.contains(own));
    symbol.starts_with("llvm.") && (!is_variable || symbol.contains(".load."))
}

/// An external `llc`, set up for one input.
pub struct Invocation<'a> {
    pub triple: String,
    pub cpu: String,
    scopes: Vec<String>,
    llc: &'a Path,
    input: Vec<u8>,
    arguments: Vec<String>,
    flags: &'a Flags,
}

impl<'a> Invocation<'a> {
    pub fn new(llc: &'a Path, source: &Source, flags: &'a Flags) -> Result<Self, Error> {
        let Survey {
            triple: own_triple,
            cpu: own_cpu,
            scopes,
        } = survey(source)?;
        let (triple, cpu) = flags.resolve(own_triple.as_deref(), own_cpu.as_deref())?;
        let input = match flags.overrides_functions && source.language != Language::Bitcode {
            true => retarget::retarget_text(&source.text(), &cpu).into_bytes(),
            false => source.bytes().to_vec(),
        };
        let arguments = common_arguments(&triple, &cpu, source, flags);
        Ok(Invocation {
            triple,
            cpu,
            scopes,
            llc,
            input,
            arguments,
            flags,
        })
    }

    /// Each function as it is where an argument such as `-stop-after=PASS` ends the compile.
    pub fn snapshots(&self, stop: String) -> Result<Vec<Snapshot>, Error> {
        let text = self.run([stop])?;
        let module = parse_module(&text).map_err(|error| unreadable(&text, &error))?;
        self.reader(major_version(self.llc)?).snapshots(module, &[])
    }

    fn reader(&self, llvm_major: u32) -> Reader {
        Reader::new(
            self.triple.clone(),
            self.cpu.clone(),
            self.flags,
            llvm_major,
            self.scopes.clone(),
        )
    }

    /// The passes that this compile runs, in order, by the names that `-stop-after` takes.
    pub fn passes(&self) -> Result<Vec<String>, Error> {
        let arguments = [&self.arguments[..], &["-debug-pass=Arguments".to_owned()]].concat();
        let listing = run(self.llc, &arguments, &self.input)?.stderr;
        let pipeline = listing
            .lines()
            .find_map(|line| line.strip_prefix("Pass Arguments:"));
        Ok(pipeline
            .unwrap_or("")
            .split(" -")
            .skip(1)
            .map(str::to_owned)
            .collect())
    }

    /// The argument that makes `llc` print MIR at `stage`, if this compile passes through it.
    fn stop_at(&self, stage: Stage) -> Option<String> {
        let passes = &self.flags.only_passes;
        if !passes.is_empty() {
            let count = passes.iter().position(|pass| pass == stage.pass())?
                + usize::from(stage.is_after());
            return Some(format!(
                "-run-pass={}",
                if count == 0 {
                    "none".to_owned()
                } else {
                    passes[..count].join(",")
                }
            ));
        }
        let options = self.flags.backend_options(0);
        let start = options
            .value("start-before")
            .or(options.value("start-after"));
        let first = start.map(|pass| {
            Stage::ALL
                .into_iter()
                .find(|stage| stage.pass() == pass)
                .unwrap_or(Stage::BeforeMemoryModel)
        });
        let is_reached = first.is_none_or(|first| first <= stage)
            && (self.flags.global_isel || stage >= Stage::BeforeFinalize);
        is_reached.then(|| {
            format!(
                "-stop-{}={}",
                if stage.is_after() { "after" } else { "before" },
                stage.pass()
            )
        })
    }

    /// What `llc` prints: assembly, or MIR if an argument stops it early.
    pub fn run(&self, extra: impl IntoIterator<Item = String>) -> Result<String, Error> {
        let mut arguments = self.arguments.clone();
        arguments.extend(extra);
        // The verifier rejects some valid code in the half-finished state before this pass.
        if arguments
            .iter()
            .any(|argument| argument == "-stop-before=finalize-isel")
        {
            arguments.retain(|argument| !argument.ends_with("-verify-machineinstrs"));
        }
        Ok(run(self.llc, &arguments, &self.input)?.stdout)
    }
}

struct Printed {
    stdout: String,
    stderr: String,
}

fn run(llc: &Path, arguments: &[String], input: &[u8]) -> Result<Printed, Error> {
    let cannot_run = |error| Error::Rejected(format!("cannot run {}: {error}", llc.display()));
    let mut command = Command::new(llc);
    command
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command
        .env("LLVM_DISABLE_SYMBOLIZATION", "1")
        .spawn()
        .map_err(cannot_run)?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        // A compiler that stops reading has failed, and its exit status says how.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output()
    });
    let output = output.map_err(cannot_run)?;
    let errors = into_text(output.stderr);
    if let Some(warning) = errors
        .lines()
        .find(|line| line.contains("is not a recognized"))
    {
        return Err(Error::Rejected(
            warning
                .split(" (ignoring")
                .next()
                .unwrap_or(warning)
                .to_owned(),
        ));
    }
    match output.status.success() {
        true => Ok(Printed {
            stdout: into_text(output.stdout),
            stderr: errors,
        }),
        false => Err(explain_death(Death::from(output.status), &errors)),
    }
}

#[derive(Default)]
struct Traces {
    in_order: Vec<Trace>,
    positions: FxHashMap<String, usize>,
}

impl Traces {
    fn add(&mut self, stage: Stage, snapshots: Vec<Snapshot>, selection_ir: Option<&str>) {
        let mut inputs = selection_ir
            .map(SelectionInput::of_text)
            .unwrap_or_default();
        for (index, snapshot) in snapshots.into_iter().enumerate() {
            let own_name = &snapshot.function.name;
            let name = if own_name.is_empty() {
                index.to_string()
            } else {
                own_name.clone()
            };
            let position = *self.positions.entry(name).or_insert_with_key(|name| {
                self.in_order.push(Trace::new(name));
                self.in_order.len() - 1
            });
            let trace = &mut self.in_order[position];
            if let Some(input) = inputs.remove(&trace.name) {
                trace.selection_input = Some(input);
            }
            trace.set(stage, Rc::new(snapshot));
        }
    }

    fn repeat(&mut self, earlier: Stage, stage: Stage) {
        for trace in &mut self.in_order {
            trace
                .at(earlier)
                .cloned()
                .into_iter()
                .for_each(|same| trace.set(stage, same));
        }
    }
}
