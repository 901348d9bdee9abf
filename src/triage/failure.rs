//! Verdicts for a job that one side, or both, could not compile.

use super::change::{Change, Class};
use super::pair::Verdict;
use super::side::Error;

use crate::driver::FailureKind;
use crate::driver::profile::Profile;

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

/// A crash ends a whole compile, so the other functions of its module are left uncompared.
fn crash_verdicts(
    side: &str,
    message: &str,
    survivors: &[Profile],
    verdict: impl Fn(&str, Option<&Profile>) -> Change,
) -> Vec<Verdict> {
    let (pass, function) = crash_site(message);
    let site = pass
        .map(|pass| format!(" in the pass '{pass}'"))
        .unwrap_or_default();
    let culprit = survivors
        .iter()
        .position(|profile| Some(&*profile.name) == function);
    let bystander = Change::new(
        Class::CouldNotCompare,
        format!("the {side} side crashes on another function of the file"),
    );
    let each = survivors.iter().enumerate().map(|(index, profile)| {
        let is_culprit = culprit.is_none_or(|culprit| culprit == index);
        let change = if is_culprit {
            verdict(&site, Some(profile))
        } else {
            bystander.clone()
        };
        Verdict::without_code(Some(profile), change.because(message))
    });
    let nameless = survivors
        .is_empty()
        .then(|| Verdict::without_code(None, verdict(&site, None).because(message)));
    each.chain(nameless).collect()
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

pub fn new_side_failed(old: &[Profile], error: &Error) -> Vec<Verdict> {
    let Error::Crashed(message) = error else {
        return for_each_function(old, &incomparable("the new side", error));
    };
    crash_verdicts("new", message, old, |site, _| {
        Change::new(Class::NewlyCrashes, format!("crash{site}"))
    })
}

pub fn old_side_failed(error: &Error, new: &[Profile]) -> Vec<Verdict> {
    let Error::Crashed(message) = error else {
        return for_each_function(new, &incomparable("the old side", error));
    };
    crash_verdicts("old", message, new, |site, profile| match profile {
        Some(profile) if !profile.is_proved() || profile.unknown_intrinsic.is_some() => {
            Change::new(
                Class::CouldNotCompare,
                "the old side crashes, and the new code is not proved to have its waits",
            )
        }
        _ => Change::new(Class::NewlyFixed, format!("no more crash{site}")),
    })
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
