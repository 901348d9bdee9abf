//! Verdicts for a job that one side, or both, could not compile.

use super::change::{Change, Class};
use super::pair::Verdict;
use super::side::{Build, Error};
use super::{Options, alone};
use crate::driver::profile::Profile;
use crate::driver::{FailureKind, Runner};

/// Words in a compiler's message, and what they say about the compiler. The first that fits counts.
const REFUSALS: [(&str, &str); 7] = [
    ("is not a recognized processor", "does not know the GPU"),
    ("is not a recognized", "does not know a target feature"),
    ("Unknown command line argument", "does not know an option"),
    ("LLVM ERROR", "stops with a fatal error"),
    ("<stdin>:", "cannot read the input"),
    ("invalid IR", "cannot read the input"),
    ("error:", "rejects the input"),
];

fn incomparable(side: &str, error: &Error) -> Change {
    let what = match error {
        Error::Crashed(_) => "crashes",
        Error::Failed(failure) => match failure.kind {
            FailureKind::Rejected => REFUSALS
                .iter()
                .find(|(words, _)| failure.message.contains(words))
                .map_or("fails", |(_, what)| what),
            FailureKind::Unreadable => "cannot be given the input",
            FailureKind::TimedOut => "timed out",
            FailureKind::Interrupted => "was interrupted",
            FailureKind::Aborted => "cannot be run to its end",
            FailureKind::Internal => "meets a fault in wavediff",
        },
    };
    Change::new(Class::CouldNotCompare, format!("{side} {what}")).because(error.to_string())
}

/// Whether a compiler looked at the input and would not take it.
pub fn is_refusal(error: &Error) -> bool {
    matches!(error, Error::Failed(failure) if failure.kind == FailureKind::Rejected)
}

/// The pass and the function that LLVM's stack dump names.
fn crash_site(message: &str) -> (Option<&str>, Option<&str>) {
    let quoted_after = |words| Some(message.split_once(words)?.1.split_once('\'')?.0);
    (
        quoted_after("Running pass '"),
        quoted_after("on function '@").map(|name| name.trim_matches('"')),
    )
}

/// A crash ends a whole compile, so the other functions of its module are left uncompared. Gives
/// their verdicts, and the functions that it crashed on: all, if LLVM names none that we know.
fn split_at_crash(
    side: &str,
    message: &str,
    survivors: Vec<Profile>,
    options: &Options,
) -> (Vec<Profile>, Vec<Verdict>) {
    let (_, function) = crash_site(message);
    let is_named = |profile: &Profile| Some(&*profile.name) == function;
    let is_left_out = function.is_some_and(|name| {
        !options.functions.is_empty() && !options.functions.iter().any(|chosen| chosen == name)
    });
    if !is_left_out && !survivors.iter().any(is_named) {
        return (survivors, Vec::new());
    }
    let (culprits, others): (Vec<_>, Vec<_>) = survivors.into_iter().partition(is_named);
    let title = format!("the {side} side crashes on another function of the file");
    let change = Change::new(Class::CouldNotCompare, title).because(message);
    let others = others
        .iter()
        .map(|profile| Verdict::without_code(Some(profile), change.clone()));
    (culprits, others.collect())
}

fn crash(class: Class, words: &str, message: &str) -> Change {
    let title = match crash_site(message) {
        (Some(pass), _) => format!("{words} in the pass '{pass}'"),
        (None, _) => words.to_owned(),
    };
    Change::new(class, title).because(message)
}

fn for_each_function(profiles: &[Profile], change: &Change) -> Vec<Verdict> {
    let verdicts = profiles
        .iter()
        .map(|profile| Verdict::without_code(Some(profile), change.clone()));
    verdicts
        .chain(
            profiles
                .is_empty()
                .then(|| Verdict::without_code(None, change.clone())),
        )
        .collect()
}

pub fn new_side_failed(old: Vec<Profile>, error: &Error, options: &Options) -> Vec<Verdict> {
    let Error::Crashed(message) = error else {
        return for_each_function(&old, &incomparable("the new side", error));
    };
    let (culprits, others) = split_at_crash("new", message, old, options);
    if culprits.is_empty() && !others.is_empty() {
        return others;
    }
    let mut verdicts = for_each_function(&culprits, &crash(Class::NewlyCrashes, "crash", message));
    verdicts.extend(others);
    verdicts
}

pub fn old_side_failed(
    error: &Error,
    profiles: Vec<Profile>,
    new: &Build,
    options: &Options,
    runner: &mut Runner,
) -> Vec<Verdict> {
    let Error::Crashed(message) = error else {
        return for_each_function(&profiles, &incomparable("the old side", error));
    };
    let fix = crash(Class::NewlyFixed, "no more crash", message);
    if profiles.is_empty() {
        return vec![Verdict::without_code(None, fix)];
    }
    let (culprits, others) = split_at_crash("old", message, profiles, options);
    let culprits = culprits.into_iter().map(|profile| (profile, fix.clone()));
    let mut verdicts = alone::verdicts(culprits.collect(), new, options, runner);
    verdicts.extend(others);
    verdicts
}

pub fn both_sides_failed(new_error: &Error) -> Verdict {
    Verdict::without_code(
        None,
        incomparable("neither side has code: the new one", new_error),
    )
}

pub fn lost_file() -> Verdict {
    Verdict::without_code(
        None,
        Change::new(Class::CouldNotCompare, "only the old side has the file"),
    )
}
