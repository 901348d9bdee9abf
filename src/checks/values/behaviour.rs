//! Runs a kernel that has no IR, so that two builds of it can be held against each other.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::blind_trials::{TRIALS, signature_of};
use super::findings::DOUBTFUL_VALUE;
use crate::finding::{Finding, WRONG_VALUE};
use crate::gpu::{Feature, Subtarget};
use crate::run::effects::{Contract, Effects, Stop};
use crate::run::launch::{Conditions, Launch};
use crate::run::machine::{Executable, Listing, Target};
use crate::syntax::asm::{Kernels, Metadata, Passed};

const STEP_BUDGET: u64 = 200_000;
/// More of a run's words would cost more to send than they could tell.
const KEPT_WORDS: usize = 1024;
const UNSET: &str = "registers or memory which nothing has set";

/// What one build of a kernel did in each of the trials.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Behaviour {
    /// Each with a digest of its launch. Runs that were launched otherwise cannot be compared.
    runs: Vec<(u64, Run)>,
    /// Two builds may round differently, and both be right.
    has_floats: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Run {
    Left(Trace),
    /// What the code does that no right kernel would, as a clause.
    Broke(String),
    /// It writes the same places each time, but some get junk, as padding and poison may.
    LeftJunk,
    /// It says nothing of the code.
    Unknown,
}

/// What a run left in global memory.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Trace {
    digest: u64,
    /// The first words, by their addresses. Bytes that were not written count as 0.
    words: BTreeMap<u64, u32>,
    group_size: [u32; 3],
    /// Nothing in it rests on the order of work-items, or on pointers that were made of numbers.
    is_certain: bool,
    /// It writes LDS beyond what its descriptor asks for, which the launch then has to add.
    needs_added_lds: bool,
    /// A digest of the addresses alone.
    places: u64,
}

pub enum Comparison {
    /// No trial showed anything on both sides.
    NotRun,
    Same,
    Differs(Box<Finding>),
}

/// Those of the kernels that can be run.
pub fn of_kernels<'n>(
    assembly: &str,
    kernels: &Kernels,
    names: impl Iterator<Item = &'n str>,
    subtarget: &Subtarget,
) -> BTreeMap<String, Behaviour> {
    let listing = Listing::new(assembly);
    let of_kernel = |name: &str| {
        let (metadata, function) = (kernels.metadata(name)?, listing.function(name)?);
        let mut target = Target::plain(subtarget);
        if let Some(is_wave64) = function.is_wave64 {
            target.subtarget.set(Feature::Wave32, !is_wave64);
        }
        let signature = signature_of(metadata);
        let code = Executable::new(&listing, name, &signature, &FxHashMap::default(), &target);
        // In an object, such an address leads to data that was left behind.
        if code.as_ref().is_ok_and(Executable::reads_own_address)
            && function.statements.iter().any(|it| it.address.is_some())
        {
            return None;
        }
        let runs = TRIALS.map(|trial| {
            let launch = trial.launch(metadata, target.wave_size());
            let digest = trial.digest(metadata);
            match &code {
                Ok(code) => (digest, run(code, metadata, launch)),
                Err(stop) => (digest, Run::of_stop(stop.clone())),
            }
        });
        let behaviour = Behaviour {
            runs: runs.into(),
            has_floats: code.is_ok_and(|code| code.calculates_with_floats()),
        };
        Some((name.to_owned(), behaviour))
    };
    names.filter_map(of_kernel).collect()
}

/// The launch adds LDS only if the kernel cannot do without.
fn run(code: &Executable, metadata: &Metadata, mut launch: Launch) -> Run {
    let outcome = run_twice(code, metadata, &launch);
    if !matches!(
        outcome,
        Err(Stop::Broke {
            rule: Contract::Descriptor,
            ..
        })
    ) {
        return outcome.unwrap_or_else(Run::of_stop);
    }
    launch.has_dynamic_lds = true;
    run_twice(code, metadata, &launch).unwrap_or_else(Run::of_stop)
}

/// The second run has other junk in what nothing has set.
fn run_twice(code: &Executable, metadata: &Metadata, launch: &Launch) -> Result<Run, Stop> {
    let has_struct = metadata
        .arguments
        .iter()
        .any(|it| it.kind() == Passed::Number && it.size > 8);
    let attempt = |junk_seed| {
        let conditions = Conditions {
            junk_seed,
            approximation_ulps: 0,
            step_budget: STEP_BUDGET,
        };
        let effects = code.run(launch, conditions)?;
        Ok(trace_of(&effects, launch, has_struct))
    };
    let (first, second) = (attempt(1)?, attempt(2)?);
    Ok(if first.digest == second.digest {
        Run::Left(first)
    } else if first.places == second.places {
        Run::LeftJunk
    } else {
        Run::Broke(format!("writes to places that rest on {UNSET}"))
    })
}

impl Run {
    fn of_stop(stop: Stop) -> Run {
        match stop {
            Stop::Trapped { what, .. } => Run::Broke(what.to_owned()),
            Stop::Broke { what, .. } => Run::Broke(format!("goes wrong: {what}")),
            Stop::Unsupported { .. } | Stop::Endless { .. } => Run::Unknown,
        }
    }
}

fn trace_of(effects: &Effects, launch: &Launch, has_struct: bool) -> Trace {
    let work_items = launch.group.work_items();
    let mut words = BTreeMap::new();
    for (_, start, page) in effects.written.pages() {
        for offset in crate::run::launch::lanes_in(page.present) {
            let address = start + offset as u64;
            *words.entry(address & !3).or_insert(0) |=
                u32::from(page.bytes[offset]) << (8 * (address & 3));
        }
    }
    Trace {
        digest: FxBuildHasher.hash_one(&words),
        places: FxBuildHasher.hash_one(Vec::from_iter(words.keys())),
        needs_added_lds: launch.has_dynamic_lds,
        words: words.into_iter().take(KEPT_WORDS).collect(),
        group_size: launch.group.size,
        is_certain: !has_struct && (work_items == 1 || !effects.has_rewritten),
    }
}

/// What the new build does where the old left `was`, if that is something else. With it comes the
/// reason why both may be right, if there is one.
fn difference(was: &Trace, new: &Run, has_floats: bool) -> Option<(String, Option<&'static str>)> {
    let race = (!was.is_certain).then_some("these inputs make a race");
    let (what, doubt) = match new {
        Run::Left(is) if is.digest != was.digest => {
            let rounding =
                has_floats.then_some("they round differently, or if these inputs make a race");
            return Some((other_values(was, is), rounding.or(race)));
        }
        Run::Left(is) if is.needs_added_lds && !was.needs_added_lds => (
            "writes more LDS than its descriptor asks for".to_owned(),
            Some("the host now adds LDS at the launch"),
        ),
        Run::LeftJunk => (
            format!("leaves a value that rests on {UNSET}"),
            Some("that value is padding, or the source leaves it undefined"),
        ),
        Run::Broke(what) => (what.clone(), race),
        Run::Left(_) | Run::Unknown => return None,
    };
    Some((format!("the new code {what}, and the old does not"), doubt))
}

fn other_values(was: &Trace, is: &Trace) -> String {
    let shown = |trace: &Trace, address| {
        trace
            .words
            .get(address)
            .map_or("nothing".to_owned(), |word| format!("{word:#x}"))
    };
    let addresses = was.words.keys().chain(is.words.keys());
    let first = addresses
        .filter(|address| was.words.get(address) != is.words.get(address))
        .min();
    match first {
        Some(address) => format!(
            "the new code leaves `{}` at `{address:#x}` where the old leaves `{}`",
            shown(is, address),
            shown(was, address)
        ),
        None => "the new code leaves other values in memory than the old".to_owned(),
    }
}

pub fn compare(old: &Behaviour, new: &Behaviour) -> Comparison {
    let mut comparison = Comparison::NotRun;
    for (runs, trial) in old.runs.iter().zip(&new.runs).zip(TRIALS) {
        let ((old_launch, Run::Left(was)), (new_launch, new_run)) = runs else {
            continue;
        };
        if old_launch != new_launch {
            continue;
        }
        let has_floats = old.has_floats || new.has_floats;
        let Some((message, doubt)) = difference(was, new_run, has_floats) else {
            let has_shown = !was.words.is_empty() && matches!(new_run, Run::Left(_));
            if has_shown && matches!(comparison, Comparison::NotRun) {
                comparison = Comparison::Same;
            }
            continue;
        };
        let mut finding = if doubt.is_none() {
            WRONG_VALUE
        } else {
            DOUBTFUL_VALUE
        }
        .finding(message);
        finding.notes.push(trial.words(was.group_size));
        let Some(doubt) = doubt else {
            return Comparison::Differs(Box::new(finding));
        };
        finding.notes.push(format!("both may be right if {doubt}"));
        comparison = Comparison::Differs(Box::new(finding));
    }
    comparison
}
