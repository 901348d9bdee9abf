//! A second look with the source's fences, orderings and addresses, which assembly does not show.
//!
//! It costs each side several more compiles, so it is taken only of the functions where it could
//! tell the sides apart.

use rustc_hash::FxHashMap;

use super::pair::Pair;
use super::side::Build;
use super::tally::{Tally, lines_of, without_registers};
use super::waits::may_serve_memory_model;
use crate::checks::values;
use crate::code::Category;
use crate::driver::profile::{Hazard, Line, Profile, Role};
use crate::driver::{self, Runner, Task};
use crate::finding::{Finding, Severity};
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
    let mut check = |build: &Build| {
        let build = build.only(pairs.iter().map(|pair| pair.new.name.clone()));
        let mut outcome = build
            .run(Task::Recheck, &passes, runner)
            .map_err(|error| error.to_string())?;
        // A function that was never seen would pass for one without hazards.
        if outcome.functions != pairs.len() as u64 {
            return Err("the MIR and the assembly name different functions".to_owned());
        }
        Ok((by_function(std::mem::take(&mut outcome.findings)), outcome))
    };
    // What only one side was searched for would pass for a change.
    let mut sides = check(old).and_then(|old| Ok([old, check(new)?]));
    for pair in pairs {
        let name = &pair.new.name;
        match &mut sides {
            Err(error) => pair.unfollowed = Some(error.clone()),
            Ok([(_, old), (_, new)])
                if old.code_digests.get(name) != Some(&pair.old.code_digest)
                    || new.code_digests.get(name) != Some(&pair.new.code_digest) =>
            {
                pair.unfollowed =
                    Some("a compiler gave other code when it was asked for its MIR too".to_owned());
            }
            Ok(sides) => {
                let [_, (_, new)] = &sides;
                pair.new.has_cache_proof = new.with_cache_proof.contains(name);
                pair.new.sharing = new.sharing.get(name).copied();
                let findings = sides
                    .each_mut()
                    .map(|(findings, _)| findings.remove(name).unwrap_or_default());
                adopt(pair, findings);
            }
        }
    }
}

fn by_function(findings: Vec<Finding>) -> FxHashMap<String, Vec<Finding>> {
    let mut functions: FxHashMap<_, Vec<_>> = FxHashMap::default();
    // That a compiler differs from our passes, which follow one version of LLVM, says nothing of its safety.
    for finding in findings
        .into_iter()
        .filter(|it| it.severity > Severity::Note && it.rule != crate::finding::DIFFERS.id)
    {
        functions
            .entry(finding.function.clone().unwrap_or_default())
            .or_default()
            .push(finding);
    }
    functions
}

fn adopt(pair: &mut Pair, sides: [Vec<Finding>; 2]) {
    let gaps: Vec<_> = sides
        .iter()
        .flatten()
        .filter(|finding| finding.rule == crate::finding::UNCHECKED.id)
        .cloned()
        .collect();
    if let Some(gap) = gaps
        .iter()
        .find(|gap| crate::finding::is_unread_function(gap))
    {
        pair.unfollowed = Some(gap.message.clone());
        return;
    }
    for (profile, findings) in [&mut pair.old, &mut pair.new].into_iter().zip(sides) {
        let judged = findings
            .into_iter()
            .filter(|finding| gaps.iter().all(|gap| gap.pass != finding.pass));
        let located: Vec<_> = judged
            .map(|finding| Hazard::locate(finding, profile))
            .collect();
        profile
            .hazards
            .retain(|hazard| values::has_made(&hazard.finding));
        profile.hazards.extend(located);
    }
}
