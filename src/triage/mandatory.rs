//! Names the pass behind a wrong value that stays when all optional passes are skipped.
//!
//! A pass on IR is at fault if the IR before it compiles to wrong code, and the IR after it to code
//! that is right for that IR. Selection is at fault if the other selector gets it right, or if a
//! compiler that gets it right goes wrong too when it is given the selected MIR.

use super::handover::Handover;
use super::side::Build;
use crate::checks::CheckVerdict;
use crate::driver::profile::Profile;
use crate::driver::{Runner, Step};
use crate::syntax::mir::{Documents, parse_documents};

pub const SELECTION: &str = "instruction selection";
const UNKNOWN: &str = "a pass that cannot be skipped";
/// From here on the IR steers lanes with intrinsics of the back end's own, and cannot be run.
const STRUCTURING: &str = "amdgpu-unify-divergent-exit-nodes";
const AFTER_SELECTION: &str = "finalize-isel";

/// Whether the code of a function is wrong. `None` if it could not be made or run.
pub fn is_wrong(profiles: &[Profile], function: &str) -> Option<bool> {
    let profile = profiles.iter().find(|profile| profile.name == function)?;
    match profile.values? {
        CheckVerdict::Passed => Some(false),
        CheckVerdict::Failed | CheckVerdict::Unproved => Some(true),
        CheckVerdict::Unchecked => None,
    }
}

/// `build` skips the optional passes, and still gets the function wrong. `right` gets it right.
pub fn culprit(
    function: &str,
    build: &Build,
    right: Option<&Build>,
    runner: &mut Runner,
) -> String {
    let build = build.only([function.to_owned()]);
    let mut search = Search {
        function,
        build: &build,
        runner,
    };
    if let Some(pass) = search.pass_on_ir() {
        return pass;
    }
    let other_selector = format!("-global-isel={}", !build.job.flags.global_isel);
    let is_selection = search.goes_wrong(&build.with_argument(&other_selector)) == Some(false)
        || right.is_some_and(|right| search.infects(right) == Some(true));
    if is_selection { SELECTION } else { UNKNOWN }.to_owned()
}

struct Search<'a> {
    function: &'a str,
    build: &'a Build<'a>,
    runner: &'a mut Runner,
}

impl Search<'_> {
    fn goes_wrong(&mut self, build: &Build) -> Option<bool> {
        is_wrong(&build.profiles(self.runner).ok()?, self.function)
    }

    fn ir_after(&mut self, pass: &str) -> Option<String> {
        // Only arguments that are still arguments can be given values.
        let printer = self
            .build
            .with_argument("-amdgpu-ir-lower-kernel-arguments=0")
            .with_argument(&format!("-stop-after={pass}"));
        let text = printer.step(Step::Text, self.runner).ok()?.output;
        let Documents { ir, functions } = parse_documents(&text).ok()?;
        // An analysis is no place to stop, so the compile has gone on and made code.
        let has_code = functions.iter().flatten().any(|it| !it.blocks.is_empty());
        if has_code { None } else { ir }
    }

    fn pass_on_ir(&mut self) -> Option<String> {
        let mut passes = self.build.stops(self.runner);
        passes.truncate(passes.iter().position(|pass| pass == STRUCTURING)?);
        let (mut suspects, mut culprit) = (passes, None);
        while !suspects.is_empty() {
            // One look at the last pass mostly clears them all.
            let at = match culprit {
                None => suspects.len() - 1,
                Some(_) => suspects.len() / 2,
            };
            let ir = self.ir_after(&suspects[at]);
            match ir.and_then(|ir| self.goes_wrong(&self.build.of_printed("early.ll", &ir))) {
                Some(true) => suspects = suspects.split_off(at + 1),
                Some(false) => culprit = suspects.drain(at..).next(),
                None => drop(suspects.remove(at)),
            }
        }
        culprit
    }

    /// Whether `right` makes wrong code of our selected MIR, though it makes right code of its own.
    fn infects(&mut self, right: &Build) -> Option<bool> {
        let ir = String::from_utf8(self.build.job.input.read().ok()?).ok()?;
        let reader = right.only([self.function.to_owned()]).run_against(&ir);
        let mut is_wrong_from = |author: &Build| {
            let handover = Handover::before(AFTER_SELECTION, author, self.runner).ok()?;
            is_wrong(&handover.finish(&reader, self.runner).ok()?, self.function)
        };
        Some(is_wrong_from(self.build)? && !is_wrong_from(right)?)
    }
}
