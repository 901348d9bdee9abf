//! Saves a job in which GlobalISel gives up on some functions, which ends the whole compile.
//!
//! That side compiles again, and may fall back on SelectionDAG. The other functions are then compared
//! as usual. A function that the same compiler takes by its other selector is no input that it refuses
//! on purpose, so the failure counts as a crash.

use super::change::{Change, Class};
use super::pair::{Pair, Verdict};
use super::side::{Build, Error};
use crate::driver::Runner;
use crate::driver::profile::Profile;

/// The build that gave the profiles, which later steps must use too.
pub fn compile<'a>(
    build: Build<'a>,
    runner: &mut Runner,
) -> (Build<'a>, Result<Vec<Profile>, Error>) {
    let mut strict = build.profiles(runner);
    // A job that asks for the fallback by itself has not failed.
    for profile in strict.iter_mut().flatten() {
        profile.fallback = None;
    }
    let is_fatal =
        matches!(&strict, Err(Error::Failed(failure)) if failure.message.contains("LLVM ERROR"));
    if is_fatal && build.job.flags.global_isel {
        let lenient = build
            .with_argument("-global-isel-abort=2")
            .with_argument("-pass-remarks-missed=gisel|regbank");
        if let Ok(profiles) = lenient.profiles(runner) {
            return (lenient, Ok(profiles));
        }
    }
    (build, strict)
}

/// Takes out the pairs that have no code of GlobalISel's on the new side.
pub fn take_failures(pairs: &mut Vec<Pair>) -> Vec<Verdict> {
    let (mut verdicts, mut refused) = (Vec::new(), None);
    pairs.retain(|pair| {
        let Some(remark) = &pair.new.fallback else {
            return true;
        };
        if pair.old.fallback.is_some() {
            refused = Some(remark.clone());
        } else {
            let change = change(Class::NewlyCrashes, "GlobalISel now gives up", remark);
            verdicts.push(Verdict::without_code(Some(&pair.new), change));
        }
        false
    });
    if let Some(remark) = refused {
        let change = Change::new(Class::CouldNotCompare, "GlobalISel gives up on both sides");
        verdicts.push(Verdict {
            is_refused_by_both: true,
            ..Verdict::without_code(None, change.because(remark))
        });
    }
    verdicts
}

/// Takes out the pairs that have no code of GlobalISel's on the old side, and gives their new sides.
pub fn take_fixes(pairs: &mut Vec<Pair>) -> Vec<(Profile, Change)> {
    let fixed = pairs.extract_if(.., |pair| pair.old.fallback.is_some());
    let with_change = |pair: Pair| {
        let title = "GlobalISel no longer gives up";
        let fix = change(Class::NewlyFixed, title, &pair.old.fallback?);
        Some((pair.new, fix))
    };
    fixed.filter_map(with_change).collect()
}

fn change(class: Class, title: &str, remark: &str) -> Change {
    // The remark prints the instruction, whose opcode follows its results.
    let instruction = remark.split_once(" = ").map(|(_, rest)| rest);
    Change {
        variant: instruction
            .and_then(|it| it.split(' ').find(|word| word.contains('_')))
            .map(str::to_owned),
        ..Change::new(class, title).because(remark)
    }
}
