//! Gives the late passes of both compilers the same MIR, so that what selection, scheduling and
//! register allocation did differently drops out.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::pair::Pair;
use super::side::{Build, Error};
use super::tally::skeleton;
use crate::driver::profile::Profile;
use crate::driver::{Runner, Step};

pub const FIRST_LATE_PASS: &str = "si-memory-legalizer";

static IMPLICIT_VCC: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(implicit(?:-def)?(?: [a-z]+)* \$vcc)_lo").expect("valid pattern")
});

/// Fills in `Pair::isolated` where waits changed along with other code, and both compilers read the MIR.
pub fn isolate(pairs: &mut [Pair], old: &Build, new: &Build, runner: &mut Runner) {
    let is_noisy = |pair: &&mut Pair| {
        !pair.wait_changes.is_empty() && !skeleton(&pair.old).eq(skeleton(&pair.new))
    };
    let pairs: Vec<_> = pairs.iter_mut().filter(is_noisy).collect();
    if pairs.is_empty() {
        return;
    }
    let names = || pairs.iter().map(|pair| pair.new.name.clone());
    let (old, new) = (old.only(names()), new.only(names()));
    // A compiler reads older MIR more often than newer, and we are not told which side is the older.
    let sides = resume_both(&old, &new, runner)
        .or_else(|_| resume_both(&new, &old, runner).map(|[new, old]| [old, new]));
    let Ok([mut before, mut after]) = sides else {
        return;
    };
    for pair in pairs {
        let both = before
            .remove(&pair.new.name)
            .zip(after.remove(&pair.new.name));
        pair.isolated = both
            .filter(|(old, new)| old.unchecked.is_none() && new.unchecked.is_none())
            .map(Box::new);
    }
}

/// LLVM prints two things that its own reader refuses. It wants all of VCC as an implicit operand, and
/// narrows that by itself. The slot for emergency spills is misnumbered, and the late passes need none.
fn readable_again(mir: &str) -> String {
    let mut readable = String::with_capacity(mir.len());
    for line in mir
        .lines()
        .filter(|line| !line.trim_start().starts_with("scavengeFI:"))
    {
        readable += &IMPLICIT_VCC.replace_all(line, "$1");
        readable.push('\n');
    }
    readable
}

/// What `author` and `reader`, in that order, make of the author's MIR.
fn resume_both(
    author: &Build,
    reader: &Build,
    runner: &mut Runner,
) -> Result<[FxHashMap<String, Profile>; 2], Error> {
    // Without its default values, MIR has fewer fields that another version spells differently.
    let printer = author.with_argument(&format!("-stop-before={FIRST_LATE_PASS}"));
    let mir = printer
        .with_argument("-simplify-mir")
        .step(Step::Text, runner)?
        .output;
    let mir = readable_again(&mir);
    // Printed MIR loses facts, so the author too must start from it, for both to lose the same.
    let mut resume = |build: &Build| {
        let profiles = build
            .of_mir(&mir)
            .with_argument(&format!("-start-before={FIRST_LATE_PASS}"))
            .profiles(runner)?;
        Ok(profiles
            .into_iter()
            .map(|profile| (profile.name.clone(), profile))
            .collect())
    };
    let read = resume(reader)?;
    Ok([resume(author)?, read])
}
