//! Finds the instruction at which a work-item's run first goes astray.
//!
//! It starts where the wrong value leaves the function, and walks back through the instructions
//! whose results match no value of the IR. The last of those got only right values. This is a guess
//! that helps the reader, as an expansion's inner values match nothing either. No verdict rests on it.

use rustc_hash::FxHashSet;

use super::compare::{Difference, Place};
use crate::run::effects::{Line, TraceStep};

pub struct Blame {
    /// Where the value leaves the function.
    pub exit: Line,
    pub astray: Line,
    /// That instruction reads these registers or this memory, which nothing has set.
    pub unset: Option<String>,
}

/// The step through which the value leaves. A store that missed its place counts too.
fn exit_of(
    trace: &[TraceStep],
    difference: &Difference,
    is_expected: &dyn Fn(&TraceStep) -> bool,
) -> Option<usize> {
    match difference.place {
        Place::Memory { space, address } => {
            let writes = |step: &TraceStep| {
                step.touches.iter().any(|touch| {
                    touch.is_write && touch.bytes().any(|byte| byte == (space, address))
                })
            };
            trace
                .iter()
                .rposition(writes)
                .or_else(|| trace.iter().position(|step| !is_expected(step)))
        }
        Place::Export { .. } => trace.iter().rposition(|step| step.is_export),
        Place::Result { .. } | Place::Extension => trace.iter().rposition(|step| step.hands_over),
        Place::Argument { .. } | Place::Calls { .. } => {
            trace.iter().position(|step| step.hands_over)
        }
    }
}

/// `other` is the same run with other junk, and `known` has each value that the IR computed.
/// `is_expected` tells whether the IR makes all of a step's writes too.
pub fn blame(
    trace: &[TraceStep],
    other: &[TraceStep],
    known: &[u64],
    difference: &Difference,
    is_expected: &dyn Fn(&TraceStep) -> bool,
) -> Option<Blame> {
    let exit = exit_of(trace, difference, is_expected)?;
    let varies = |position: usize| {
        other.get(position).is_none_or(|twin| {
            twin.results != trace[position].results
                || twin.touches != trace[position].touches
                || twin.stored != trace[position].stored
        })
    };
    let words: FxHashSet<u32> = known
        .iter()
        .flat_map(|value| {
            [
                *value as u32,
                (value >> 32) as u32,
                *value as i32 as u32 >> 16,
            ]
        })
        .collect();
    let matches_ir = |position: usize| {
        trace[position]
            .results
            .iter()
            .all(|word| words.contains(word))
    };
    let gives_wrong_value = |position: usize| {
        difference
            .found
            .is_some_and(|found| trace[position].results.first() == Some(&(found as u32)))
    };
    let is_junk = varies(exit)
        || trace[exit]
            .sources
            .iter()
            .any(|source| varies(*source) && gives_wrong_value(*source));
    let mut astray = exit;
    loop {
        let sources = || trace[astray].sources.iter().copied();
        let next = if is_junk {
            sources().find(|source| varies(*source))
        } else {
            let is_copy = |source: &usize| {
                gives_wrong_value(*source) && (astray == exit || trace[astray].sources.len() == 1)
            };
            sources().find(is_copy).or_else(|| {
                sources()
                    .filter(|source| !matches_ir(*source) && !trace[*source].sources.is_empty())
                    .max()
            })
        };
        match next {
            Some(source) => astray = source,
            None => break,
        }
    }
    let step = &trace[astray];
    let reads_memory = step.touches.iter().any(|touch| !touch.is_write);
    let unset = if reads_memory {
        "memory".to_owned()
    } else {
        step.inputs.join(" or ")
    };
    Some(Blame {
        exit: trace[exit].line,
        astray: step.line,
        unset: (is_junk && !unset.is_empty()).then_some(unset),
    })
}
