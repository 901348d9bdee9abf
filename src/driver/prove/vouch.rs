//! Decides whether a known bug really explains a hazard in code that was compiled from IR.
//!
//! A new fault can have an old bug's shape. So a finding keeps the bug's name only if our passes,
//! with the quirks of the compiler's version, give the compiler's code; if the hazard comes and
//! goes with the bug's quirks; and if the assembly has lost nothing that the MIR had.

use super::late::with_late_program;
use crate::checks::waits::findings::known_bugs::set_bug;
use crate::checks::waits::{Depth, Hazard, Identity, Level, Program, analyze};
use crate::code::Item;
use crate::finding::{BUGS, Bug, Finding, Quirks, bugs};
use crate::gpu::{Feature, Wait};
use crate::isa::{Class, Effects};
use crate::llvm::{Stage, Trace};
use crate::passes::Pass;
use crate::passes::compare::{fixed_quirks, same_code};
use crate::passes::waitcnt::without_removable_branches;
use crate::syntax::mir::{Facts, Function, Snapshot};

/// The snapshots that the evidence comes from.
pub const STAGES: [Stage; 4] = [
    Stage::BeforeMemoryModel,
    Stage::AfterMemoryModel,
    Stage::BeforeWaitcnt,
    Stage::AfterWaitcnt,
];

const LATE_PASSES: [(Pass, Stage, Stage); 2] = [
    (Pass::MemoryModel, STAGES[0], STAGES[1]),
    (Pass::Waitcnt, STAGES[2], STAGES[3]),
];

/// These come from code that LLVM makes after wait insertion, which the MIR may not show.
const LATER_BUGS: [&Bug; 2] = [bugs::EARLY_EXIT_EXEC, bugs::CHAIN_CALL_EXEC];

/// What one function's MIR says about the causes of its hazards.
pub struct Evidence {
    version: u32,
    /// Whether our passes give the compiler's code. `None` if the MIR gave no cause to ask.
    is_predicted: Option<bool>,
    /// Each hazard of the MIR, with the bugs that it comes and goes with.
    hazards: Vec<(Identity, Vec<&'static Bug>)>,
    waits: Vec<Wait>,
}

impl Evidence {
    /// `program` is the compiler's code after wait insertion, and has these hazards.
    pub fn gather(trace: &Trace, program: &Program, hazards: &[Hazard]) -> Evidence {
        let answer = trace.at(Stage::AfterWaitcnt);
        let version = answer.map_or(0, |answer| answer.facts.options.llvm_major);
        let mut evidence = Evidence {
            version,
            is_predicted: None,
            hazards: Vec::new(),
            waits: Vec::new(),
        };
        let may_gain_hazard = program.code.items.iter().any(is_expanded_later);
        let own = program.identities(hazards);
        let mut without_branches = hazards_without_branches(trace).unwrap_or_default();
        without_branches.retain(|hazard| hazard.level == Level::Error && !own.contains(hazard));
        if hazards.is_empty() && !may_gain_hazard && without_branches.is_empty() {
            return evidence;
        }
        evidence.is_predicted = Some(false);
        let Some(quirks) = reproducing_quirks(trace, version) else {
            return evidence;
        };
        evidence.is_predicted = Some(true);
        evidence.waits = waits_of(program);
        evidence.hazards = causes(trace, quirks, version, &own);
        for hazard in without_branches {
            evidence
                .hazards
                .push((hazard, vec![bugs::XCNT_REMOVED_BRANCH]));
        }
        evidence
    }

    /// Corrects or withdraws the bug of each finding, which stands for the hazard at its position.
    /// `program` is the MIR again, or the assembly that became of it.
    pub fn review(&self, program: &Program, hazards: &[Hazard], findings: &mut [Finding]) {
        if findings.iter().all(|finding| finding.known_bug.is_none()) && self.hazards.is_empty() {
            return;
        }
        let keeps_waits = keeps_waits(&self.waits, &waits_of(program));
        let judged = hazards.iter().zip(program.identities(hazards));
        for (finding, (hazard, identity)) in findings.iter_mut().zip(judged) {
            let shape = finding.known_bug.as_deref().and_then(Bug::named);
            let cause = self.cause(identity, shape, keeps_waits);
            if let (Some(shape), Err(objection)) = (shape, &cause) {
                let name = shape.name;
                let note = format!("it has the shape of the known bug {name}, but {objection}");
                finding.notes.push(note);
            }
            set_bug(finding, hazard, cause.ok());
        }
    }

    /// The bug behind a hazard, or why none can be named.
    fn cause(
        &self,
        hazard: Identity,
        shape: Option<&'static Bug>,
        keeps_waits: bool,
    ) -> Result<&'static Bug, String> {
        if self.is_predicted == Some(false) {
            let version = self.version;
            return Err(format!(
                "this is not the code that wavediff predicts for LLVM {version}"
            ));
        }
        if !keeps_waits {
            return Err("the assembly lacks a wait that the MIR had".to_owned());
        }
        if let Some(bug) = shape
            && LATER_BUGS.contains(&bug)
            && self.is_predicted.is_some()
        {
            return Ok(bug);
        }
        let at_consumer =
            |(own, _): &&(Identity, _)| own.without_producer() == hazard.without_producer();
        let nearest = self
            .hazards
            .iter()
            .filter(at_consumer)
            .max_by_key(|(own, _)| *own == hazard);
        let Some((_, causes)) = nearest else {
            return Err("the code did not have this hazard after wait insertion".to_owned());
        };
        // A warning rests on unknown addresses, which a fix leaves as unknown as they were.
        let is_warning = hazard.level != Level::Error;
        match (shape, &causes[..]) {
            (Some(bug), _) if is_warning || causes.contains(&bug) => Ok(bug),
            (_, [bug, ..]) if !is_warning => Ok(bug),
            _ => Err("a fix of that bug leaves this hazard".to_owned()),
        }
    }
}

fn is_expanded_later(item: &Item) -> bool {
    item.instruction
        .as_ref()
        .is_some_and(|it| it.opcode.has(Effects::EXPANDED_LATE))
}

/// The hazards of the compiler's code once it has lost the branches that a later pass may remove.
/// `None` unless the compiler relies on such branches.
fn hazards_without_branches(trace: &Trace) -> Option<Vec<Identity>> {
    let Snapshot { function, facts } = &**trace.at(Stage::AfterWaitcnt)?;
    if !facts.subtarget.has(Feature::Xcnt)
        || !bugs::XCNT_REMOVED_BRANCH.is_in(facts.options.llvm_major)
    {
        return None;
    }
    let function = without_removable_branches(function)?;
    hazards_of(trace, &function, facts)
}

fn hazards_of(trace: &Trace, function: &Function, facts: &Facts) -> Option<Vec<Identity>> {
    let identities =
        |program: Program| program.identities(&analyze(&program, Depth::Hazards).hazards);
    with_late_program(trace, function, facts, identities).ok()
}

/// The quirks with which our passes give the compiler's code: its version's, less any it has fixed.
fn reproducing_quirks(trace: &Trace, version: u32) -> Option<Quirks> {
    let mut quirks = Quirks::of_version(version);
    trace.at(Stage::BeforeWaitcnt)?;
    for (pass, before, after) in LATE_PASSES {
        // A RUN line may ask for wait insertion alone.
        let Some(input) = trace.at(before) else {
            continue;
        };
        let answer = &trace.at(after)?.function;
        let ours = pass.predict(input).ok()?;
        if !same_code(&ours, answer) {
            quirks = quirks.without(&fixed_quirks(pass, input, &ours, answer)?);
        }
    }
    Some(quirks)
}

/// The hazards of the code that our passes make with these quirks.
fn hazards_with(trace: &Trace, quirks: Quirks) -> Option<Vec<Identity>> {
    let mut code: Option<Snapshot> = None;
    for (pass, before, _) in LATE_PASSES {
        let Some(input) = code.as_ref().or(trace.at(before).map(|input| &**input)) else {
            continue;
        };
        code = Some(Snapshot {
            function: pass.run(input, quirks).ok()?,
            facts: input.facts.clone(),
        });
    }
    let code = code?;
    hazards_of(trace, &code.function, &code.facts)
}

/// A bug causes a hazard that goes when it alone is fixed. Where several bugs each suffice, a bug
/// also causes one that goes when all are fixed, and comes back with it alone.
fn causes(
    trace: &Trace,
    quirks: Quirks,
    version: u32,
    hazards: &[Identity],
) -> Vec<(Identity, Vec<&'static Bug>)> {
    let mut causes: Vec<_> = hazards.iter().map(|hazard| (*hazard, Vec::new())).collect();
    let is_present =
        |bug: &&Bug| bug.is_in(version) && bug.quirks.iter().any(|quirk| quirks.has(*quirk));
    if hazards.iter().all(|hazard| hazard.level != Level::Error) {
        return causes;
    }
    for bug in BUGS.iter().copied().filter(is_present) {
        let Some(left) = hazards_with(trace, quirks.without(bug.quirks)) else {
            continue;
        };
        for (_, bugs) in causes.iter_mut().filter(|(own, _)| !left.contains(own)) {
            bugs.push(bug);
        }
    }
    let mut unexplained: Vec<_> = causes
        .iter_mut()
        .filter(|(_, bugs)| bugs.is_empty())
        .collect();
    if unexplained.is_empty() {
        return causes;
    }
    let Some(incurable) = hazards_with(trace, Quirks::NONE) else {
        return causes;
    };
    unexplained.retain(|(own, _)| !incurable.contains(own));
    for bug in BUGS.iter().copied().filter(is_present) {
        let alone = hazards_with(trace, bug.quirks.iter().copied().collect()).unwrap_or_default();
        for (_, bugs) in unexplained
            .iter_mut()
            .filter(|(own, _)| alone.contains(own))
        {
            bugs.push(bug);
        }
    }
    causes
}

fn waits_of(program: &Program) -> Vec<Wait> {
    let waits = program.ops.iter().filter(|op| op.class == Class::Wait);
    waits
        .map(|op| op.wait)
        .filter(|wait| !wait.is_none())
        .collect()
}

/// Later passes add waits, but they drop none and keep their order.
fn keeps_waits(earlier: &[Wait], later: &[Wait]) -> bool {
    let mut later = later.iter();
    earlier
        .iter()
        .all(|wait| later.any(|kept| kept.covers(*wait)))
}
