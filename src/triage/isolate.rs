//! Gives the late passes of both compilers the same MIR, so that what selection, scheduling and
//! register allocation did differently drops out.

use rustc_hash::FxHashMap;

use super::handover::Handover;
use super::pair::Pair;
use super::side::{Build, Error};
use super::source::Contents;
use super::tally::skeleton;
use crate::checks::Check;
use crate::driver::Runner;
use crate::driver::profile::Profile;

pub const FIRST_LATE_PASS: &str = "si-memory-legalizer";

pub const WAIT_INSERTION: &str = "si-insert-waitcnts";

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
    // This code only explains a change of waits, so no other check is worth its time.
    let [old, new] = [old, new].map(|build| build.only(names()).checking(&[Check::Waits]));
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

/// What `author` and `reader`, in that order, make of the author's MIR.
fn resume_both(
    author: &Build,
    reader: &Build,
    runner: &mut Runner,
) -> Result<[FxHashMap<String, Profile>; 2], Error> {
    // The tags of fences cannot be read back, so each must have been heeded before the handover.
    let first_pass = if Contents::of(&author.job.input).has_fence_tags {
        WAIT_INSERTION
    } else {
        FIRST_LATE_PASS
    };
    let handover = Handover::before(first_pass, author, runner)?;
    // Printed MIR loses facts, so the author too must start from it, for both to lose the same.
    let mut resume = |build: &Build| {
        let profiles = handover.finish(build, runner)?.into_iter();
        Ok(profiles
            .map(|profile| (profile.name.clone(), profile))
            .collect())
    };
    let read = resume(reader)?;
    Ok([resume(author)?, read])
}
