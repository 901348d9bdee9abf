//! What the checker thinks of each side of a difference.

use super::compiled::late_program;
use super::wording;
use crate::checks::waits::{Cause, Depth, Level, analyze};
use crate::llvm::{Stage, Trace};
use crate::syntax::mir::{Facts, Function};

pub(in crate::check) struct Opinion {
    pub both_safe: bool,
    /// A sentence on each side.
    pub notes: Vec<String>,
}

/// What the checker thinks of LLVM's code at `stage`, and of `ours` in its place. The instructions
/// of `ours` carry the ids of the stage before.
pub(in crate::check) fn second_opinion(trace: &Trace, stage: Stage, ours: &Function) -> Opinion {
    let before = if stage == Stage::AfterWaitcnt {
        Stage::BeforeWaitcnt
    } else {
        Stage::BeforeMemoryModel
    };
    let Some((input, answer)) = trace.at(before).zip(trace.at(stage)) else {
        return Opinion {
            both_safe: false,
            notes: Vec::new(),
        };
    };
    let sides = [
        ("LLVM's", &answer.function, &answer.facts),
        ("wavediff's", ours, &input.facts),
    ];
    let [llvm, ours] = sides.map(|(owner, function, facts)| {
        let (is_safe, verdict) = judge(trace, stage, function, facts);
        (
            is_safe,
            format!(
                "the checker {} {owner} code {verdict}",
                if is_safe.is_some() { "finds" } else { "leaves" }
            ),
        )
    });
    Opinion {
        both_safe: llvm.0 == Some(true) && ours.0 == Some(true),
        notes: vec![llvm.1, ours.1],
    }
}

/// Whether it is free of errors, if that can be told, and the verdict in words.
fn judge(
    trace: &Trace,
    stage: Stage,
    function: &Function,
    facts: &Facts,
) -> (Option<bool>, String) {
    let program = match late_program(trace, function, facts) {
        Ok(program) => program,
        Err(gap) => return (None, format!("unchecked: {}", gap.reason)),
    };
    let hazards = analyze(&program, Depth::Hazards).hazards;
    let is_due = |cause| stage == Stage::AfterWaitcnt || is_memory_models(cause);
    let worst = hazards
        .iter()
        .filter(|hazard| is_due(hazard.cause))
        .min_by_key(|hazard| hazard.level != Level::Error);
    match worst {
        Some(hazard) => {
            let (is_safe, word) = if hazard.level == Level::Error {
                (false, "unsafe")
            } else {
                (true, "unproved")
            };
            (
                Some(is_safe),
                format!(
                    "{word}: {}; it needs {}",
                    wording::message(&program, hazard),
                    wording::remedy(&program, hazard)
                ),
            )
        }
        None if stage == Stage::AfterWaitcnt => (Some(true), "safe".to_owned()),
        None => (
            Some(true),
            "safe in its waits; cache controls and cache bits are not its to judge".to_owned(),
        ),
    }
}

/// Before wait insertion, only these waits are due.
pub(in crate::check) fn is_memory_models(cause: Cause) -> bool {
    matches!(
        cause,
        Cause::WriteBack
            | Cause::BeforeWriteBack
            | Cause::Invalidate
            | Cause::SystemStore
            | Cause::Replay
    ) || matches!(cause, Cause::Order(duty) if duty != crate::checks::waits::Duty::AlwaysGds)
}
