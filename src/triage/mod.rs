//! What changed between two compilers, and whether it is safe.
//!
//! Each side compiles a job to assembly once, and the checker judges it alone. Only functions whose
//! assembly differs cost more: a look at the source's fences (`source`), a compile of the same MIR by
//! both sides (`isolate`), and for a new hazard a search for the pass (`blame`).

mod blame;
mod cases;
mod change;
mod collect;
mod failure;
mod groups;
mod hazards;
mod instructions;
mod isolate;
mod kind;
pub mod listing;
mod pair;
mod result;
mod side;
mod source;
mod tally;
mod totals;
mod waits;

pub use cases::Cases;
pub use change::Class;
pub use result::{Entry, Example, Group, Triage};
pub use side::Side;
pub use totals::Total;

use crate::check::profile::{Profile, Step};
use crate::check::{Job, Settings, Task, shell_word};
use crate::driver::{self, Limits, Runner};
use crate::llvm::{Compiler, Error};
use cases::Case;
use collect::Collector;
use pair::{Pair, Verdict};
use side::Build;

pub struct Options {
    pub old: Side,
    pub new: Side,
    /// The sides are compilers, as opposed to their output.
    pub compiles: bool,
    /// Empty for all.
    pub functions: Vec<String>,
    /// Rules and known bugs to overlook on both sides.
    pub allowed: Vec<String>,
    /// Each side compiles a job once at most, so nothing but its assembly is known.
    pub is_quick: bool,
}

/// What one case came to.
#[derive(Default)]
struct Judged {
    file: String,
    cpu: Option<String>,
    run_line: Option<u32>,
    replay: String,
    /// For a reason that may be the new side's fault.
    has_failed: bool,
    verdicts: Vec<Verdict>,
}

/// `progress` hears the file of each case that is done.
pub fn run(
    cases: Cases,
    options: &Options,
    limits: Limits,
    mut progress: impl FnMut(&str),
) -> Triage {
    let mut collector = Collector::new(options, cases.files, cases.skipped);
    cases
        .unreadable
        .into_iter()
        .for_each(|input| collector.add_unreadable(input));
    let work = |case, runner: &mut Runner| judge(case, options, runner);
    driver::run_each(cases.cases.into_iter(), limits, work, |judged| {
        progress(&judged.file);
        collector.add(judged);
    });
    collector.finish()
}

fn judge(case: Case, options: &Options, runner: &mut Runner) -> Judged {
    let (old, new) = match (case.old, case.new) {
        (Some(old), Some(new)) => (old, new),
        (old, _) => {
            let verdicts = vec![failure::unpaired_file(if old.is_some() {
                "old"
            } else {
                "new"
            })];
            return Judged {
                file: case.file,
                verdicts,
                ..Judged::default()
            };
        }
    };
    let judged = Judged {
        file: case.file,
        cpu: new.flags.cpu.clone().filter(|cpu| !cpu.is_empty()),
        run_line: new.run_line,
        replay: replay(&old, &new, options),
        ..Judged::default()
    };
    let (old, new) = (
        Build::new(&options.old, old, &options.functions),
        Build::new(&options.new, new, &options.functions),
    );
    let (has_failed, verdicts) = match (old.profiles(runner), new.profiles(runner)) {
        (Ok(before), Ok(after)) => (false, compare([before, after], &old, &new, options, runner)),
        (Ok(before), Err(error)) => (
            matches!(error, Error::Rejected(_)),
            failure::new_side_failed(&before, &error),
        ),
        (Err(error), Ok(after)) => (false, failure::old_side_failed(&error, &after)),
        (Err(_), Err(error)) => (false, vec![failure::both_sides_failed(&error)]),
    };
    Judged {
        has_failed,
        verdicts,
        ..judged
    }
}

fn compare(
    [before, after]: [Vec<Profile>; 2],
    old: &Build,
    new: &Build,
    options: &Options,
    runner: &mut Runner,
) -> Vec<Verdict> {
    let (mut pairs, singles) = pair::pair_up(before, after);
    if !options.is_quick {
        source::look_closer(&mut pairs, old, new, runner);
        isolate::isolate(&mut pairs, old, new, runner);
    }
    for profile in pairs
        .iter_mut()
        .flat_map(|pair| [&mut pair.old, &mut pair.new])
    {
        profile.hazards.retain(|hazard| {
            let finding = &hazard.finding;
            !options
                .allowed
                .iter()
                .any(|name| *name == finding.rule || Some(name) == finding.known_bug.as_ref())
        });
    }
    let mut verdicts: Vec<_> = pairs
        .into_iter()
        .map(Pair::into_verdict)
        .chain(singles)
        .collect();
    if !options.is_quick {
        let changes = verdicts.iter_mut().flat_map(|verdict| &mut verdict.changes);
        let unsafe_changes = changes.filter(|change| change.cause.class == Class::NewlyUnsafe);
        blame::blame(
            unsafe_changes
                .filter_map(|change| change.hazard.as_deref_mut())
                .collect(),
            new,
            runner,
        );
    }
    verdicts
}

/// A shell command that runs this case again, alone.
fn replay(old: &Job, new: &Job, options: &Options) -> String {
    let mut words = Vec::new();
    for (name, side, job) in [("old", &options.old, old), ("new", &options.new, new)] {
        let path = if options.compiles {
            side.path.to_string_lossy().into_owned()
        } else {
            job.input.name()
        };
        words.push(format!("--{name}={path}"));
        words.extend(
            side.arguments
                .iter()
                .map(|argument| format!("--{name}-arg={argument}")),
        );
    }
    let command = match options.compiles {
        true => {
            let settings = Build::new(&options.new, new.clone(), &[])
                .settings(Task::Profile(Step::Profiles), &[]);
            new.replay(
                &Settings {
                    compiler: Compiler::Linked,
                    ..settings
                },
                None,
                None,
            )
        }
        false => {
            words.extend(new.flags.cpu.iter().map(|cpu| format!("--mcpu={cpu}")));
            words.extend(
                new.flags
                    .features
                    .iter()
                    .map(|feature| format!("--mattr={feature}")),
            );
            "wavediff triage".to_owned()
        }
    };
    words.iter().fold(command, |command, word| {
        format!("{command} {}", shell_word(word))
    })
}
