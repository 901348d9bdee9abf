//! Shrinks an input for as long as it has the same finding.

mod cause;
pub mod lit;
mod search;
pub mod signature;
pub mod survey;

use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use regex::bytes::Regex;

pub use cause::{Cause, FAILED, Symptom, is_reducible, take_symptoms};
pub use search::find_llvm_reduce;

use crate::checks::{Check, values};
use crate::driver::{self, Input, InputKind, Job, Limits, Settings, Task};
use crate::finding::Finding;
use crate::llvm::isolate::is_interrupted;
use crate::llvm::{Flags, Language};
use crate::syntax::ir;
use search::{ROUNDS_FOR_IR, Search};

/// An input with one of its findings. The flags name the whole target, so the text need not.
#[derive(Clone)]
pub struct Case {
    pub text: String,
    /// IR or MIR.
    pub language: Language,
    pub flags: Flags,
    pub finding: Finding,
}

impl Case {
    pub fn new(job: &Job, finding: Finding) -> Result<Case> {
        let bytes = job.input.read().map_err(|reason| anyhow!(reason))?;
        let (mut text, language) = match job.input.kind(&bytes) {
            InputKind::Ir => (String::from_utf8_lossy(&bytes).into_owned(), Language::Ir),
            InputKind::Mir => (String::from_utf8_lossy(&bytes).into_owned(), Language::Mir),
            InputKind::Bitcode => (disassemble(&bytes)?, Language::Ir),
            InputKind::Assembly | InputKind::Binary | InputKind::Source => {
                bail!("llvm-reduce takes only IR and MIR")
            }
        };
        let mut flags = job.flags.clone();
        flags.triple = flags
            .triple
            .or_else(|| Some(ir::text::triple(&text).unwrap_or("amdgcn--").to_owned()));
        flags.cpu = flags.cpu.or(finding.cpu.clone());
        // A RUN line cannot overrule a function's own GPU.
        if let Some(cpu) = &flags.cpu
            && flags.overrides_functions
        {
            flags.overrides_functions = false;
            text = ir::text::retarget(&text, cpu);
        }
        Ok(Case {
            text,
            language,
            flags,
            finding,
        })
    }

    fn job(&self) -> Job {
        Job {
            input: Input::Memory {
                name: format!("test.{}", self.extension()),
                bytes: self.text.as_bytes().into(),
            },
            flags: self.flags.clone(),
            run_line: None,
            object: None,
            build: Default::default(),
        }
    }

    fn extension(&self) -> &'static str {
        if self.language == Language::Mir {
            "mir"
        } else {
            "ll"
        }
    }
}

fn disassemble(bitcode: &[u8]) -> Result<String> {
    let (context, buffer) = (
        Context::create(),
        MemoryBuffer::create_from_memory_range_copy(bitcode, "input"),
    );
    let module = Module::parse_bitcode_from_buffer(&buffer, &context)
        .map_err(|problem| anyhow!("{problem}"))?;
    Ok(module.print_to_string().to_string())
}

pub struct Reducer<'a> {
    pub llvm_reduce: PathBuf,
    pub settings: &'a Settings,
    /// For each candidate.
    pub timeout: Duration,
    /// For each case.
    pub budget: Duration,
}

pub struct Reduced {
    pub case: Case,
    /// Why it may not be the smallest.
    pub cut_short: Option<String>,
}

impl Reducer<'_> {
    /// `progress` hears of each smaller case.
    pub fn reduce(&self, mut case: Case, mut progress: impl FnMut(&Case)) -> Result<Reduced> {
        let deadline = Instant::now() + self.budget;
        let rounds = match (case.language, &case.flags.triple, &case.flags.cpu) {
            (Language::Mir, Some(triple), Some(cpu)) => vec![vec![
                format!("-mtriple={triple}"),
                format!("-mcpu={cpu}"),
                "-simplify-mir".to_owned(),
            ]],
            (Language::Mir, ..) => vec![Vec::new()],
            _ => ROUNDS_FOR_IR.map(|option| vec![option.to_owned()]).into(),
        };
        let mut cut_short = None;
        for options in rounds {
            if cut_short.is_none() {
                cut_short = self.search(&mut case, &options, deadline, &mut progress)?;
            }
        }
        if case.language == Language::Ir {
            let tidied = lit::tidy(&case.text).into_bytes();
            self.try_each(&mut case, std::iter::once(tidied), |_, _| {});
        }
        Ok(Reduced { case, cut_short })
    }

    /// Runs `llvm-reduce` once. If it does not come to its end, this tells why.
    fn search(
        &self,
        case: &mut Case,
        options: &[String],
        deadline: Instant,
        progress: &mut impl FnMut(&Case),
    ) -> Result<Option<String>> {
        let is_stopped = || is_interrupted() || Instant::now() > deadline;
        let search = Search::start(
            &self.llvm_reduce,
            case.text.as_bytes(),
            case.extension(),
            options,
        )?;
        // The IR that goes with MIR is a stub, which ends in `unreachable`.
        let allowed = if case.language == Language::Mir {
            usize::MAX
        } else {
            undefined_uses(case.text.as_bytes())
        };
        let is_defined = |candidate: &Vec<u8>| {
            let is_defined = undefined_uses(candidate) <= allowed;
            if !is_defined {
                search.answer(false);
            }
            is_defined
        };
        let candidates = search
            .candidates()
            .take_while(|_| !is_stopped())
            .filter(is_defined);
        self.try_each(case, candidates, |case, is_interesting| {
            search.answer(is_interesting);
            if is_interesting {
                progress(case);
            }
        });
        Ok(if Instant::now() > deadline {
            Some(format!("its {} s ran out", self.budget.as_secs_f64()))
        } else if is_interrupted() {
            Some("it was interrupted".to_owned())
        } else {
            search.finish().err().map(|error| error.to_string())
        })
    }

    /// Makes each candidate that has the same finding the new `case`, and tells `judged` whether it did.
    fn try_each(
        &self,
        case: &mut Case,
        candidates: impl Iterator<Item = Vec<u8>> + Send,
        mut judged: impl FnMut(&Case, bool),
    ) {
        let (name, flags) = (format!("reduced.{}", case.extension()), case.flags.clone());
        let job = |bytes| Job {
            input: Input::Memory {
                name: name.clone(),
                bytes,
            },
            flags: flags.clone(),
            run_line: None,
            object: None,
            build: Default::default(),
        };
        let (settings, cause) = (
            narrowed(self.settings, &case.finding),
            Cause::of(&case.finding),
        );
        let limits = Limits {
            workers: 1,
            timeout: self.timeout,
        };
        driver::run_jobs(
            candidates.map(job),
            &settings,
            limits,
            |job, mut outcome| {
                let is_same = |other: &Finding| {
                    (&other.rule, other.severity) == (&case.finding.rule, case.finding.severity)
                        && Cause::of(other) == cause
                };
                let same = take_symptoms(&mut outcome)
                    .into_iter()
                    .map(|symptom| symptom.finding)
                    .find(is_same);
                let is_interesting = same.is_some();
                if let (Some(finding), Input::Memory { bytes, .. }) = (same, job.input) {
                    (case.text, case.finding) =
                        (String::from_utf8_lossy(&bytes).into_owned(), finding);
                }
                judged(case, is_interesting);
            },
        );
    }
}

/// Runs only what can make this finding.
fn narrowed(settings: &Settings, finding: &Finding) -> Settings {
    let mut narrowed = Settings {
        task: Task::Check,
        ..settings.clone()
    };
    if finding.rule != FAILED.id {
        narrowed
            .passes
            .retain(|pass| finding.pass.as_deref() == Some(pass.name()));
        narrowed
            .checks
            .retain(|check| (*check == Check::Values) == values::has_made(finding));
    }
    // An unnamed function's number changes as others go.
    narrowed.functions = finding
        .function
        .iter()
        .filter(|name| name.parse::<u32>().is_err())
        .cloned()
        .collect();
    narrowed
}

/// `llvm-reduce` puts `null` in place of a pointer that it removes, and `unreachable` in place of a
/// branch. Either would give a reader an excuse for the finding. In LDS and scratch, 0 is an address.
fn undefined_uses(ir: &[u8]) -> usize {
    static UNDEFINED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)ptr( addrspace\([14]\))?( \w+)* null|^ +unreachable|call .* null\(")
            .expect("valid pattern")
    });
    UNDEFINED.find_iter(ir).count()
}
