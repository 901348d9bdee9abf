//! An external `llc`, set up for one input.

use std::collections::BTreeMap;
use std::path::Path;

use inkwell::context::Context;

use super::process::{self, Listener, SKIP_MIR_VERIFIER};
use crate::gpu::{Feature, Gpu};
use crate::llvm::session::{Session, scope_names};
use crate::llvm::spelling::{TG_SPLIT, TG_SPLIT_IS_ATTRIBUTE, Target};
use crate::llvm::text_facts::{MirFunction, Reader, scopes_named_in, unreadable};
use crate::llvm::{Compiled, Error, Flags, Language, MAJOR, Source, reprint, retarget, tables};
use crate::syntax::ir;
use crate::syntax::mir::{Documents, Function, Snapshot, UnreadableFunction, parse_documents};

pub struct Invocation<'a> {
    /// In the `amdgcn` spelling, whichever the compiler is given.
    pub triple: String,
    pub cpu: String,
    pub llvm_major: u32,
    pub(super) flags: &'a Flags,
    /// The synchronisation scopes that the input names, in LLVM's numbering.
    scopes: Vec<String>,
    llc: &'a Path,
    input: Vec<u8>,
    arguments: Vec<String>,
}

impl<'a> Invocation<'a> {
    pub fn new(llc: &'a Path, source: &Source, flags: &'a Flags) -> Result<Self, Error> {
        let version = process::version(llc)?;
        let llvm_major = version.major;
        let needs_attribute =
            flags.setting_of(Feature::TgSplit) == Some(true) && llvm_major >= TG_SPLIT_IS_ATTRIBUTE;
        let input = if source.language != Language::Bitcode {
            Input::of_text(&source.text(), flags)?
        } else if !needs_attribute && let Some(input) = Input::of_bitcode(source, flags)? {
            input
        } else {
            Input::of_text(&disassemble(llc, source)?, flags)?
        };
        let Input {
            mut bytes,
            target,
            scopes,
            has_one_gpu,
        } = input;
        if needs_attribute {
            bytes =
                ir::text::with_attribute(&String::from_utf8_lossy(&bytes), TG_SPLIT).into_bytes();
        }
        if version.flags_domains && source.language == Language::Ir {
            bytes = ir::text::with_domain_flags(&String::from_utf8_lossy(&bytes)).into_bytes();
        }
        let mut arguments = target.arguments(flags, llvm_major, has_one_gpu);
        arguments.extend([format!("-O{}", flags.opt_level()), "-o=-".to_owned()]);
        arguments.extend(flags.selector_option().map(str::to_owned));
        if source.language == Language::Mir {
            arguments.push("-x=mir".to_owned());
        }
        // The verifier rejects some valid code in the half-finished states at which we stop.
        if version.verifies_mir {
            arguments.push(SKIP_MIR_VERIFIER.to_owned());
        }
        arguments.extend(flags.arguments.iter().cloned());
        Ok(Invocation {
            triple: target.triple,
            cpu: target.cpu,
            llvm_major,
            flags,
            scopes,
            llc,
            input: bytes,
            arguments,
        })
    }

    /// The result of a compile that printed this assembly, or none.
    pub fn compiled(&self, source: &Source, assembly: Option<String>) -> Result<Compiled, Error> {
        let is_bitcode = source.language == Language::Bitcode && assembly.is_some();
        Ok(Compiled {
            assembly,
            triple: self.triple.clone(),
            cpu: self.cpu.clone(),
            llvm_major: self.llvm_major,
            disassembled: is_bitcode
                .then(|| disassemble(self.llc, source))
                .transpose()?,
        })
    }

    /// Each function as it is where an argument such as `-stop-after=PASS` ends the compile.
    pub fn snapshots(&self, stop: String) -> Result<Vec<Snapshot>, Error> {
        let text = self.run([stop])?;
        let Documents { ir, functions } = documents(&text)?;
        let mut reader = self.reader(ir.as_deref().unwrap_or(""));
        let mut snapshots = Vec::new();
        for function in functions {
            snapshots.push(
                read_function(&mut reader, &text, function)?
                    .map_err(crate::llvm::Unreadable::into_error)?,
            );
        }
        Ok(snapshots)
    }

    /// `ir` is the module as the compiler printed it.
    pub(super) fn reader<'ir>(&self, ir: &'ir str) -> Reader<'ir> {
        Reader::new(
            &self.triple,
            &self.cpu,
            self.flags,
            self.llvm_major,
            self.scopes.clone(),
            ir,
        )
    }

    /// The passes that this compile runs, in order, by the names that `-stop-after` takes.
    pub fn passes(&self) -> Result<Vec<String>, Error> {
        let mut passes = Vec::new();
        self.run_listening(vec!["-debug-pass=Arguments".to_owned()], &mut |line| {
            let Some(pipeline) = line.strip_prefix("Pass Arguments:") else {
                return Ok(false);
            };
            if passes.is_empty() {
                passes.extend(pipeline.trim_end().split(" -").skip(1).map(str::to_owned));
            }
            Ok(true)
        })?;
        Ok(passes)
    }

    /// With `-opt-bisect-limit` among the arguments: the name of each optional pass that runs.
    pub fn optional_passes(&self) -> Result<Vec<String>, Error> {
        let mut passes = Vec::new();
        self.run_listening(Vec::new(), &mut |line| {
            let name = || {
                line.strip_prefix("BISECT: running pass (")?
                    .split_once(") ")?
                    .1
                    .split(" on ")
                    .next()
            };
            passes.extend(name().map(str::to_owned));
            Ok(line.starts_with("BISECT: "))
        })?;
        Ok(passes)
    }

    /// What `llc` prints, and the remark on each function that GlobalISel left to SelectionDAG.
    pub fn run_with_fallbacks(&self) -> Result<(String, BTreeMap<String, String>), Error> {
        let (mut fallbacks, mut remark) = (BTreeMap::new(), None);
        let text = self.run_listening(Vec::new(), &mut |line| {
            let line = line.trim_end();
            if let Some(located) = line.strip_prefix("remark: ") {
                remark = located.split_once(": ").map(|(_, text)| text.to_owned());
            } else if let Some((_, function)) = line.split_once("used fallback path for ") {
                // The warning is the evidence. Not every pass gives a remark with it.
                let remark = remark.take().unwrap_or_else(|| line.to_owned());
                fallbacks.insert(function.to_owned(), remark);
            }
            Ok(false)
        })?;
        Ok((text, fallbacks))
    }

    /// What `llc` prints: assembly, or MIR if an argument stops it early.
    pub fn run(&self, extra: impl IntoIterator<Item = String>) -> Result<String, Error> {
        self.run_listening(extra.into_iter().collect(), &mut |_| Ok(false))
    }

    pub(super) fn run_listening(
        &self,
        extra: Vec<String>,
        listener: &mut Listener,
    ) -> Result<String, Error> {
        let mut arguments = self.arguments.clone();
        // The verifier rejects some valid code in the half-finished state before this pass.
        if extra
            .iter()
            .any(|argument| argument == "-stop-before=finalize-isel")
        {
            arguments.retain(|argument| !argument.ends_with("-verify-machineinstrs"));
        }
        arguments.extend(extra);
        let text = process::run(self.llc, &arguments, &self.input, &mut |line| {
            if listener(line)? {
                return Ok(true);
            }
            self.require_recognized(line)?;
            Ok(false)
        })?;
        // Even a module with no function gives some text, so this must not pass for one.
        if text.trim().is_empty() {
            let reason = "the compiler printed nothing: it is no llc, or it was killed";
            return Err(Error::Stopped(reason.to_owned()));
        }
        Ok(text)
    }

    /// `llc` only warns of a GPU or a feature that it does not know, and compiles for something else.
    /// That is as it should be for a feature that LLVM has since dropped.
    fn require_recognized(&self, message: &str) -> Result<(), Error> {
        let Some((quoted, kind)) = message.split_once(" is not a recognized ") else {
            return Ok(());
        };
        let name = quoted.trim_matches('\'');
        if kind.starts_with("feature") && self.llvm_major > MAJOR && tables::is_known_feature(name)
        {
            return Ok(());
        }
        let warning = message.split(" (ignoring").next().unwrap_or(message);
        Err(Error::Rejected(warning.trim_end().to_owned()))
    }
}

pub(super) fn documents(text: &str) -> Result<Documents, Error> {
    parse_documents(text).map_err(|error| unreadable("", text, &error).into_error())
}

/// `function` is one of the documents of `text`.
pub(super) fn read_function(
    reader: &mut Reader,
    text: &str,
    function: Result<Function, UnreadableFunction>,
) -> Result<MirFunction, Error> {
    let snapshot = match function {
        Ok(function) => reader.snapshot(function)?,
        Err(unreadable) => Err(unreadable),
    };
    // Older versions lay out a function's blank lines in their own ways.
    if let Ok(snapshot) = &snapshot
        && snapshot.facts.options.llvm_major >= MAJOR
        && reprint::is_wanted()
    {
        reprint::check_external(text, &snapshot.function, &snapshot.facts)?;
    }
    Ok(snapshot.map_err(|function| unreadable(&function.name, text, &function.error)))
}

/// What the compiler is given to read, and what follows from that.
struct Input {
    bytes: Vec<u8>,
    target: Target,
    scopes: Vec<String>,
    has_one_gpu: bool,
}

impl Input {
    fn of_text(text: &str, flags: &Flags) -> Result<Input, Error> {
        let target = Target::resolve(flags, ir::text::triple(text), ir::text::gpus(text).next())?;
        let text = if flags.overrides_functions {
            ir::text::retarget(text, &target.cpu)
        } else {
            text.to_owned()
        };
        let has_one_gpu =
            ir::text::gpus(&text).all(|cpu| Gpu::named(cpu) == Gpu::named(&target.cpu));
        Ok(Input {
            scopes: scopes_named_in(&text),
            has_one_gpu,
            bytes: text.into_bytes(),
            target,
        })
    }

    /// `None` if the linked LLVM cannot read it, or if its functions must be given another GPU.
    fn of_bitcode(source: &Source, flags: &Flags) -> Result<Option<Input>, Error> {
        let context = Context::create();
        let session = Session::new(&context);
        let Ok(module) = session.load(source) else {
            return Ok(None);
        };
        let own_cpu = |function| retarget::attribute(function, ir::text::CPU);
        let cpus: Vec<_> = module.get_functions().filter_map(own_cpu).collect();
        let triple = module.get_triple();
        let target = Target::resolve(
            flags,
            triple.as_str().to_str().ok(),
            cpus.first().map(String::as_str),
        )?;
        let has_one_gpu = cpus
            .iter()
            .all(|cpu| Gpu::named(cpu) == Gpu::named(&target.cpu));
        if flags.overrides_functions && !has_one_gpu {
            return Ok(None);
        }
        Ok(Some(Input {
            bytes: source.bytes().to_vec(),
            target,
            scopes: scope_names(&context),
            has_one_gpu,
        }))
    }
}

/// Bitcode as text, in the compiler's own dialect: it prints the module if it stops at its first pass.
fn disassemble(llc: &Path, source: &Source) -> Result<String, Error> {
    let arguments = ["-stop-before=pre-isel-intrinsic-lowering", "-o=-"].map(str::to_owned);
    let text = process::run(llc, &arguments, source.bytes(), &mut |_| Ok(false))?;
    Ok(documents(&text)?.ir.unwrap_or_default())
}
