//! What changed between two compilers, and whether anything got worse.
//!
//! Each side compiles a job to assembly once, and the checker judges it alone. Only functions whose
//! assembly differs cost more: a look at the source's fences (`source`), a compile of the same MIR by
//! both sides (`isolate`), and for a new hazard a search for the pass (`blame`).

mod align;
mod alone;
mod behaviour;
mod bisect;
mod blame;
mod cases;
mod change;
mod collect;
mod descriptor;
mod failure;
mod fallback;
mod fences;
mod groups;
mod handover;
mod hazards;
mod instructions;
mod isolate;
pub mod listing;
mod mandatory;
mod pair;
mod result;
mod side;
mod source;
mod tally;
mod totals;
mod unjudged;
mod waits;

pub use bisect::pass_at_fault;
pub use cases::Cases;
pub use change::Class;
pub use result::{Entry, Example, Group, Triage};
pub use side::Side;
pub use totals::Total;

use crate::checks::{Check, values};
use crate::driver::profile::Profile;
use crate::driver::{self, Job, Limits, Runner, Settings, Step, Task, shell_word};
use crate::finding::{Finding, Severity, UNCHECKED};
use crate::llvm::Compiler;
use crate::llvm::isolate::is_interrupted;
use cases::Case;
use collect::Collector;
use pair::{Pairing, Verdict};
use side::{Build, Error};
use source::Contents;

pub struct Options {
    pub old: Side,
    pub new: Side,
    /// The sides are compilers, as opposed to their output.
    pub compiles: bool,
    /// Empty for all.
    pub functions: Vec<String>,
    pub checks: Vec<Check>,
    pub trials: u32,
    pub launch: crate::checks::sharing::Stated,
    /// Rules and known bugs to overlook.
    pub allowed: Vec<String>,
    /// Each side compiles a job once at most, so nothing but its assembly is known.
    pub is_quick: bool,
}

impl Options {
    fn allows(&self, finding: &Finding) -> bool {
        let names =
            |name: &String| *name == finding.rule || Some(name) == finding.known_bug.as_ref();
        self.allowed.iter().any(names)
    }

    /// Whether the user accepts that some things cannot be compared.
    pub fn allows_gaps(&self) -> bool {
        self.allowed.iter().any(|name| name == UNCHECKED.id)
    }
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
    let mut collector = Collector::new(options, &cases);
    for input in cases.unreadable {
        collector.add_unreadable(input);
    }
    let mut not_run = cases.cases.len();
    let work = |case, runner: &mut Runner| judge(case, options, runner);
    driver::run_each(cases.cases.into_iter(), limits, work, |judged| {
        progress(&judged.file);
        not_run -= 1;
        collector.add(judged);
    });
    collector.finish(not_run, is_interrupted())
}

fn judge(case: Case, options: &Options, runner: &mut Runner) -> Judged {
    let mut judged = Judged {
        file: case.file,
        ..Judged::default()
    };
    let Some(new) = case.new else {
        judged.verdicts.push(failure::lost_file());
        return judged;
    };
    judged.cpu = new.flags.cpu.clone().filter(|cpu| !cpu.is_empty());
    judged.run_line = new.run_line;
    let Some(old) = case.old else {
        return judge_added_file(
            judged,
            &Build::new(&options.new, new, options),
            options,
            runner,
        );
    };
    judged.replay = replay(&old, &new, options);
    let (old, before) = fallback::compile(Build::new(&options.old, old, options), runner);
    let (new, after) = fallback::compile(Build::new(&options.new, new, options), runner);
    judged.verdicts = match (before, after) {
        (Ok(before), Ok(after)) => compare([before, after], &old, &new, options, runner),
        (Ok(before), Err(error)) => {
            judged.has_failed = matches!(error, Error::Failed(_));
            failure::new_side_failed(before, &error, options)
        }
        (Err(error), Ok(after)) => failure::old_side_failed(&error, after, &new, options, runner),
        (Err(old_error), Err(error)) => {
            vec![Verdict {
                is_refused_by_both: options.compiles
                    && failure::is_refusal(&old_error)
                    && failure::is_refusal(&error),
                ..failure::both_sides_failed(&error)
            }]
        }
    };
    if !options.is_quick {
        name_passes(&mut judged.verdicts, &old, &new, runner);
    }
    judged
}

/// The functions of a file that only the new folder has are judged alone.
fn judge_added_file(
    mut judged: Judged,
    new: &Build,
    options: &Options,
    runner: &mut Runner,
) -> Judged {
    let settings = Settings {
        compiler: Compiler::Linked,
        ..new.settings(Task::Verify, &[])
    };
    judged.replay = new.job.replay(&settings, None, None);
    match new.profiles(runner) {
        Ok(profiles) => {
            let added = profiles.into_iter().map(alone::added).collect();
            judged.verdicts = alone::verdicts(added, new, options, runner);
        }
        Err(error) => {
            judged.has_failed = true;
            judged.verdicts = failure::new_side_failed(Vec::new(), &error, options);
        }
    }
    judged
}

fn compare(
    [before, after]: [Vec<Profile>; 2],
    old: &Build,
    new: &Build,
    options: &Options,
    runner: &mut Runner,
) -> Vec<Verdict> {
    let Pairing {
        mut pairs,
        added,
        lost,
    } = pair::pair_up(before, after, options);
    let failures = fallback::take_failures(&mut pairs);
    let mut singles = fallback::take_fixes(&mut pairs);
    singles.extend(added.into_iter().map(alone::added));
    let singles = alone::verdicts(singles, new, options, runner);
    if options.is_quick {
        let may_have_fences = options.checks.contains(&Check::Waits)
            && (!options.compiles || Contents::of(&new.job.input).has_ordering);
        let may_differ_unseen = !options.compiles && !is_same_text(&old.job, &new.job);
        for pair in &mut pairs {
            pair.has_unseen_fences = may_have_fences;
            pair.may_differ_unseen = may_differ_unseen;
        }
        if !options.compiles && options.checks.contains(&Check::Values) {
            behaviour::run_without_ir(&mut pairs, old, new, runner);
        }
    } else {
        behaviour::run_what_ir_left_open(&mut pairs, old, new, runner);
        source::look_closer(&mut pairs, old, new, runner);
        isolate::isolate(&mut pairs, old, new, runner);
    }
    let paired = pairs.into_iter().map(|pair| pair.into_verdict(options));
    paired.chain(singles).chain(lost).chain(failures).collect()
}

/// Gives each new hazard the pass that brought it in, where that can be told.
fn name_passes(verdicts: &mut [Verdict], old: &Build, new: &Build, runner: &mut Runner) {
    let changes = verdicts.iter_mut().flat_map(|verdict| &mut verdict.changes);
    let hazards = changes.filter_map(|change| change.hazard.as_deref_mut());
    let (wrong_values, hazards): (Vec<_>, Vec<_>) =
        hazards.partition(|finding| values::has_made(finding));
    bisect::blame(wrong_values, new, Some(old), runner);
    // Wait states and races show only in final code, so no pass can be blamed for them.
    let hazards = hazards.into_iter().filter(|finding| {
        finding.severity == Severity::Error
            && !Check::Spacing.has_made(finding)
            && !Check::Sharing.has_made(finding)
    });
    blame::blame(hazards.collect(), new, runner);
}

/// Two files of assembly with the same text, which take none from other files.
fn is_same_text(old: &Job, new: &Job) -> bool {
    let (Ok(old), Ok(new)) = (old.input.read(), new.input.read()) else {
        return false;
    };
    let text = String::from_utf8_lossy(&new);
    old == new
        && [".include", ".incbin", "#include"]
            .iter()
            .all(|word| !text.contains(word))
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
    let command = if options.compiles {
        let settings = Build::new(&options.new, new.clone(), options)
            .settings(Task::Profile(Step::Profiles), &[]);
        new.replay(
            &Settings {
                compiler: Compiler::Linked,
                ..settings
            },
            None,
            None,
        )
    } else {
        words.extend(new.flags.cpu.iter().map(|cpu| format!("--mcpu={cpu}")));
        words.extend(
            new.flags
                .features
                .iter()
                .map(|feature| format!("--mattr={feature}")),
        );
        "wavediff triage".to_owned()
    };
    words.iter().fold(command, |command, word| {
        format!("{command} {}", shell_word(word))
    })
}
