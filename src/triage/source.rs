//! A second look with the source's fences, orderings and addresses, which assembly does not show.
//!
//! It costs each side several more compiles, so it is taken only of the functions where it could
//! tell the sides apart.

use rustc_hash::FxHashMap;

use super::pair::Pair;
use super::side::Build;
use super::tally::{Tally, lines_of, without_registers};
use super::waits::may_serve_memory_model;
use crate::checks::{CheckVerdict, values};
use crate::code::Category;
use crate::driver::profile::{Hazard, Line, Profile, Role};
use crate::driver::{self, Runner, Task};
use crate::finding::{DIFFERS, Finding, Severity, UNCHECKED, is_unread_function};
use crate::passes::Pass;

/// What the input may hold. Bitcode is not searched, and may hold anything.
pub struct Contents {
    pub has_ordering: bool,
    pub has_fence_tags: bool,
    has_buffers: bool,
    has_reductions: bool,
}

impl Contents {
    pub fn of(input: &driver::Input) -> Contents {
        let bytes = input.read().unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes).to_ascii_lowercase();
        let has = |words: &[&str]| {
            !input.kind(&bytes).is_text() || words.iter().any(|word| text.contains(word))
        };
        Contents {
            has_ordering: has(&[
                "fence",
                "monotonic",
                "nontemporal",
                "acquire",
                "release",
                "acq_rel",
                "seq_cst",
                "volatile",
                ".lds",
            ]),
            has_fence_tags: has(&["mmra !"]),
            has_buffers: has(&["buffer.load", "buffer.store", "buffer.atomic"]),
            has_reductions: has(&["wave.reduce"]),
        }
    }
}

/// All that the memory model looks at: accesses, cache operations, barriers, waits and control flow.
fn memory_outline(profile: &Profile) -> impl Iterator<Item = String> {
    profile
        .lines
        .iter()
        .filter_map(|line| match (line.role, line.category) {
            (Role::Wait | Role::Label, _) => Some(line.text.clone()),
            (Role::Padding, _) | (_, Category::Other | Category::Dealloc) => None,
            (_, Category::ScalarLoad) => Some(line.mnemonic().to_owned()),
            _ => Some(without_registers(&line.text)),
        })
}

fn may_order_differently(pair: &Pair, contents: &Contents) -> bool {
    let (old, new) = (&pair.old, &pair.new);
    contents.has_ordering && !memory_outline(old).eq(memory_outline(new))
        || pair
            .wait_changes
            .iter()
            .any(|change| may_serve_memory_model(change, old, new))
}

/// The passes that check values, and whose instructions changed.
fn value_passes(pair: &Pair, contents: &Contents) -> impl Iterator<Item = Pass> {
    let differ = |is_chosen: fn(&Line) -> bool| {
        let shapes = Tally::of(&pair.old, &pair.new, |profile| {
            lines_of(profile, Role::Work)
                .filter(move |(line, _)| is_chosen(line))
                .map(|(line, at)| (without_registers(&line.text), at))
        });
        shapes.differences().next().is_some()
    };
    let passes = [
        (
            Pass::Buffer,
            contents.has_buffers && differ(Line::is_buffer_access),
        ),
        (Pass::ThreeOp, differ(Line::is_fused)),
        (
            Pass::WaveReduce,
            contents.has_reductions && differ(|_| true),
        ),
    ];
    passes
        .into_iter()
        .filter(|(_, is_needed)| *is_needed)
        .map(|(pass, _)| pass)
}

/// Replaces the hazards found in assembly with those found by following the source.
pub fn look_closer(pairs: &mut [Pair], old: &Build, new: &Build, runner: &mut Runner) {
    let mut pairs: Vec<_> = pairs
        .iter_mut()
        .filter(|pair| pair.is_worth_a_closer_look())
        .collect();
    if pairs.is_empty() {
        return;
    }
    let contents = Contents::of(&new.job.input);
    let mut passes = Vec::new();
    pairs.retain(|pair| {
        let known = passes.len();
        passes.extend(value_passes(pair, &contents));
        // Only a look at the source can lay a hazard to a known bug.
        let mut hazards = pair.old.hazards.iter().chain(&pair.new.hazards);
        let has_hazards = hazards.any(|hazard| !values::has_made(&hazard.finding));
        passes.len() > known || has_hazards || may_order_differently(pair, &contents)
    });
    if pairs.is_empty() {
        return;
    }
    passes.sort_unstable();
    passes.dedup();
    let old_sides: Vec<_> = pairs.iter().map(|pair| &pair.old).collect();
    let new_sides: Vec<_> = pairs.iter().map(|pair| &pair.new).collect();
    let before = look(&old_sides, old, &passes, runner);
    let after = look(&new_sides, new, &passes, runner);
    for (pair, looks) in pairs.into_iter().zip(before.into_iter().zip(after)) {
        // What only one side was searched for would pass for a change.
        match looks {
            (Ok(old), Ok(new)) => adopt([(&mut pair.old, old), (&mut pair.new, new)]),
            (Err(reason), _) | (_, Err(reason)) => pair.unfollowed = Some(reason),
        }
    }
}

/// The same for functions that the other side has no code for.
pub fn look_at_one_side(profiles: &mut [Profile], build: &Build, runner: &mut Runner) {
    if profiles.is_empty() {
        return;
    }
    let passes = [Pass::Buffer, Pass::ThreeOp, Pass::WaveReduce];
    let looks = look(&Vec::from_iter(&*profiles), build, &passes, runner);
    for (profile, look) in profiles.iter_mut().zip(looks) {
        match look {
            Ok(look) => adopt([(profile, look)]),
            Err(reason) => profile.unchecked = Some(reason),
        }
    }
}

/// What the source showed of one function on one side.
struct Look {
    findings: Vec<Finding>,
    has_cache_proof: bool,
    sharing: Option<CheckVerdict>,
}

/// One for each profile, or the reason why its source could not be followed.
fn look(
    profiles: &[&Profile],
    build: &Build,
    passes: &[Pass],
    runner: &mut Runner,
) -> Vec<Result<Look, String>> {
    let for_all = |reason: &str| profiles.iter().map(|_| Err(reason.to_owned())).collect();
    let build = build.only(profiles.iter().map(|profile| profile.name.clone()));
    let outcome = match build.run(Task::Recheck, passes, runner) {
        Ok(outcome) => outcome,
        Err(error) => return for_all(&error.to_string()),
    };
    // A function that was never seen would pass for one without hazards.
    if outcome.functions != profiles.len() as u64 {
        return for_all("the MIR and the assembly name different functions");
    }
    let mut findings = by_function(outcome.findings);
    let of_function = |profile: &&Profile| {
        let name = &profile.name;
        if outcome.code_digests.get(name) != Some(&profile.code_digest) {
            return Err("a compiler gave other code when it was asked for its MIR too".to_owned());
        }
        let findings = findings.remove(name).unwrap_or_default();
        if let Some(gap) = findings.iter().find(|it| is_unread_function(it)) {
            return Err(gap.message.clone());
        }
        Ok(Look {
            findings,
            has_cache_proof: outcome.with_cache_proof.contains(name),
            sharing: outcome.sharing.get(name).copied(),
        })
    };
    profiles.iter().map(of_function).collect()
}

fn by_function(findings: Vec<Finding>) -> FxHashMap<String, Vec<Finding>> {
    let mut functions: FxHashMap<_, Vec<_>> = FxHashMap::default();
    // That a compiler differs from our passes, which follow one version of LLVM, says nothing of its safety.
    for finding in findings
        .into_iter()
        .filter(|it| it.severity > Severity::Note && it.rule != DIFFERS.id)
    {
        functions
            .entry(finding.function.clone().unwrap_or_default())
            .or_default()
            .push(finding);
    }
    functions
}

/// A pass that could not be followed on one side counts on none.
fn adopt<const SIDES: usize>(sides: [(&mut Profile, Look); SIDES]) {
    let all = sides.iter().flat_map(|(_, look)| &look.findings);
    let unfollowed: Vec<_> = all
        .filter(|finding| finding.rule == UNCHECKED.id)
        .map(|gap| gap.pass.clone())
        .collect();
    for (profile, look) in sides {
        let findings = look.findings.into_iter();
        let located: Vec<_> = findings
            .filter(|finding| !unfollowed.contains(&finding.pass))
            .map(|finding| Hazard::locate(finding, profile))
            .collect();
        profile
            .hazards
            .retain(|hazard| values::has_made(&hazard.finding));
        profile.hazards.extend(located);
        profile.has_cache_proof = look.has_cache_proof;
        profile.sharing = look.sharing;
    }
}
