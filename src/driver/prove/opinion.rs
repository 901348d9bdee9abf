//! What the checker thinks of each side of a difference.

use super::late::with_late_program;
use crate::checks::waits::findings::wording;
use crate::checks::waits::{Cause, Depth, Identity, Level, Program, Requirement, analyze};
use crate::finding::Severity;
use crate::llvm::{Stage, Trace};
use crate::passes::compare::Opinion;
use crate::syntax::mir::{Facts, Function};

/// What the checker thinks of LLVM's code at `stage`, and of `ours` in its place. The instructions
/// of `ours` carry the ids of the stage before.
pub fn second_opinion(trace: &Trace, stage: Stage, ours: &Function) -> Opinion {
    let before = if stage == Stage::AfterWaitcnt {
        Stage::BeforeWaitcnt
    } else {
        Stage::BeforeMemoryModel
    };
    let Some((input, answer)) = trace.at(before).zip(trace.at(stage)) else {
        return Opinion {
            severity: Severity::Error,
            notes: Vec::new(),
        };
    };
    let llvm = judge(trace, stage, "LLVM's", &answer.function, &answer.facts);
    let ours = judge(trace, stage, "wavediff's", ours, &input.facts);
    let mut severity = Severity::Error;
    if let (Some(llvm), Some(ours)) = (&llvm.hazards, &ours.hazards) {
        let gained = llvm.iter().filter(|hazard| !ours.contains(hazard));
        severity = match gained.map(|hazard| hazard.level).max() {
            None => Severity::Note,
            Some(Level::Error) => Severity::Error,
            Some(_) => Severity::Warning,
        };
    }
    Opinion {
        severity,
        notes: vec![llvm.sentence, ours.sentence],
    }
}

struct Side {
    /// Those that are due at the stage; `None` if the code could not be read.
    hazards: Option<Vec<Identity>>,
    sentence: String,
}

fn judge(trace: &Trace, stage: Stage, owner: &str, function: &Function, facts: &Facts) -> Side {
    let judge = |program: Program| judge_program(&program, stage, owner);
    with_late_program(trace, function, facts, judge).unwrap_or_else(|gap| Side {
        hazards: None,
        sentence: format!("the checker leaves {owner} code unchecked: {}", gap.reason),
    })
}

fn judge_program(program: &Program, stage: Stage, owner: &str) -> Side {
    let mut hazards = analyze(program, Depth::Hazards).hazards;
    hazards.retain(|hazard| stage == Stage::AfterWaitcnt || is_memory_models(hazard.cause));
    let worst = hazards
        .iter()
        .min_by_key(|hazard| hazard.level != Level::Error);
    let verdict = match worst {
        Some(hazard) => {
            let word = if hazard.level == Level::Error {
                "unsafe"
            } else {
                "unproved"
            };
            let message = wording::message(program, hazard);
            format!(
                "{word}: {message}; it needs {}",
                wording::remedy(program, hazard)
            )
        }
        None if stage == Stage::AfterWaitcnt => "safe in its waits".to_owned(),
        None => "safe in its waits; cache controls and cache bits are not its to judge".to_owned(),
    };
    Side {
        hazards: Some(program.identities(&hazards)),
        sentence: format!("the checker finds {owner} code {verdict}"),
    }
}

/// Before wait insertion, only these waits are due.
pub fn is_memory_models(cause: Cause) -> bool {
    matches!(
        cause,
        Cause::WriteBack
            | Cause::BeforeWriteBack
            | Cause::Invalidate
            | Cause::SystemStore
            | Cause::Replay
    ) || matches!(cause, Cause::Order(requirement) if requirement != Requirement::AlwaysGds)
}
