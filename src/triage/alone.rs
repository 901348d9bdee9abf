//! A function that has code on the new side only: it is new, or the old compiler crashed on it.
//!
//! There is no old code that could share its hazards, so it answers for all of them.

use super::change::{Change, Class};
use super::pair::Verdict;
use super::side::Build;
use super::{Options, hazards, source};
use crate::driver::Runner;
use crate::driver::profile::Profile;

/// Each function comes with what is to be said of it if its code is sound.
pub fn verdicts(
    functions: Vec<(Profile, Change)>,
    new: &Build,
    options: &Options,
    runner: &mut Runner,
) -> Vec<Verdict> {
    let (mut profiles, changes): (Vec<_>, Vec<_>) = functions.into_iter().unzip();
    if !options.is_quick {
        source::look_at_one_side(&mut profiles, new, runner);
    }
    let both = profiles.iter().zip(changes);
    both.map(|(profile, if_sound)| verdict(profile, if_sound, options))
        .collect()
}

pub fn added(new: Profile) -> (Profile, Change) {
    let change = Change::new(Class::Added, "only the new side has the function");
    (new, change)
}

fn verdict(new: &Profile, if_sound: Change, options: &Options) -> Verdict {
    let incomparable = |title, reason| Change::new(Class::CouldNotCompare, title).because(reason);
    let plain = if let Some(reason) = &new.unchecked {
        incomparable("the checker cannot judge the new code", reason)
    } else if let Some(name) = &new.unknown_intrinsic {
        let title = "the new compiler turns an intrinsic that it does not know into a call";
        incomparable(title, name)
    } else if let Some(remark) = &new.fallback {
        incomparable(
            "the new GlobalISel gives up, and there is no old code",
            remark,
        )
    } else {
        if_sound
    };
    let mut verdict = Verdict::without_code(Some(new), plain);
    verdict.proofs = new.proofs();
    let hazards = hazards::changes(&Profile::default(), new, options);
    if let Some(class) = hazards.iter().map(|change| change.cause.class).min() {
        // A warning must not hide that a part of the code went unjudged.
        if class.is_regression() || verdict.class != Class::CouldNotCompare {
            verdict.class = class;
        }
        verdict.changes.extend(hazards);
    }
    verdict
}
