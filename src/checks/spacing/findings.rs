//! An analysis as findings, and as remarks for `explain`.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::actor::Registers;
use super::rule::Measure;
use super::violation::Violation;
use super::{Analysis, fix, known_bugs, solve};
use crate::checks::site::{Site, mark, primary};
use crate::code::{Category, Function, ItemId};
use crate::finding::{Finding, Rule, Severity};

pub const MISSING_WAIT_STATE: Rule = Rule {
    id: "missing-wait-state",
    severity: Severity::Error,
    summary: "On some path, an instruction comes too soon after one that it depends on.",
};

pub const RULES: &[Rule] = &[MISSING_WAIT_STATE];

/// A doubt about one row is raised once for a function.
pub fn findings(site: Site, analysis: &Analysis) -> Vec<Finding> {
    // A subroutine has a copy for each call.
    let (code, mut pairs) = (site.code, FxHashSet::default());
    let is_first_copy = |each: &&Violation| {
        let ends = [each.producer, each.consumer].map(|id| code.original(id));
        pairs.insert((ends, each.rule.subject, each.doubt))
            || ends == [each.producer, each.consumer]
    };
    let mut doubts = FxHashSet::default();
    let is_news = |each: &&Violation| {
        each.doubt
            .is_none_or(|doubt| doubts.insert((each.rule.subject, doubt)))
    };
    analysis
        .violations
        .iter()
        .filter(is_first_copy)
        .filter(is_news)
        .map(|violation| finding(site, violation))
        .collect()
}

fn finding(site: Site, violation: &Violation) -> Finding {
    let (code, rule) = (site.code, violation.rule);
    let needs = remedy(code, violation);
    let mut ends = [violation.producer, violation.consumer].map(|id| code.text(id).into_owned());
    let mut labels = [producer_label(violation), format!("needs {needs} first")];
    if let Some(in_callee) = &violation.in_callee {
        let end = usize::from(!in_callee.is_producer);
        ends[end].clone_from(&in_callee.text);
        labels[end] = format!("{}: the callee has `{}`", labels[end], in_callee.text);
    }
    let [producer, consumer] = ends;
    let message = format!(
        "{} comes too soon after {}: {}",
        name(&consumer),
        name(&producer),
        rule.subject
    );

    let mut notes = Vec::from_iter(site.path(&violation.path));
    notes.push(needed_and_present(violation));
    notes.push(format!("sources: {}", rule.sources));
    notes.extend(violation.doubt.map(str::to_owned));
    let [producer_label, consumer_label] = labels;
    let marks = vec![
        mark(violation.producer, producer_label),
        primary(violation.consumer, consumer_label),
    ];
    Finding {
        severity: if violation.doubt.is_some() {
            Severity::Warning
        } else {
            Severity::Error
        },
        producer: Some(producer),
        consumer: Some(consumer),
        producer_kind: Some(Category::of_item(code.item(violation.producer))),
        consumer_kind: Some(Category::of_item(code.item(violation.consumer))),
        needs: Some(needs),
        distance: Some(violation.present.into()),
        cause: Some(rule.subject.to_owned()),
        known_bug: known_bugs::name(site, violation),
        ..site.locate(MISSING_WAIT_STATE.finding(message), marks, notes)
    }
}

/// Only a comment stands where a shader part ends.
fn name(text: &str) -> String {
    match text.split_whitespace().next() {
        Some(mnemonic) if !mnemonic.starts_with(';') => format!("`{mnemonic}`"),
        _ => "the next shader part".to_owned(),
    }
}

fn producer_label(violation: &Violation) -> String {
    match violation.rule.producer.1 {
        Registers::Any => "starts the hazard".to_owned(),
        Registers::Written => format!("writes {}", violation.span),
        _ => format!("uses {}", violation.span),
    }
}

/// Such as `s_nop 15; s_nop 2`, or `v_nop (4 times)`.
fn remedy(code: &Function, violation: &Violation) -> String {
    let instructions = fix::instructions(code, violation);
    let runs = instructions
        .chunk_by(|one, next| one == next)
        .map(|run| match run.len() {
            1 => run[0].clone(),
            count => format!("{} ({count} times)", run[0]),
        });
    runs.collect::<Vec<_>>().join("; ")
}

fn needed_and_present(violation: &Violation) -> String {
    let Violation {
        needed, present, ..
    } = violation;
    let unit = match violation.rule.measure {
        Measure::WaitStates => "wait states",
        Measure::Instructions(_, plural) => plural,
        Measure::Outside(_) => "instructions of another kind",
        Measure::Nothing => {
            return "no distance is enough, and nothing between the two cures it".to_owned();
        }
    };
    format!("{unit} needed: {needed}; present: {present}")
}

/// What `explain` says under each piece of padding, and under each consumer that lacks some.
pub fn remarks(site: Site, analysis: &Analysis) -> BTreeMap<ItemId, Vec<String>> {
    let code = site.code;
    let ends = |violation: &Violation| {
        let end = |id| format!("{} (line {})", name(&code.text(id)), site.number(id));
        format!(
            "{}: {} before {}",
            violation.rule.subject,
            end(violation.producer),
            end(violation.consumer)
        )
    };
    let mut reasons: Vec<_> = analysis.reasons.iter().collect();
    reasons.sort_by_key(|(_, reason)| (reason.doubt.is_some(), reason.consumer, reason.present));
    let mut remarks = BTreeMap::new();
    for (padding, reason) in reasons {
        let kind = if reason.doubt.is_some() {
            "perhaps spacing"
        } else {
            "spacing"
        };
        remarks
            .entry(*padding)
            .or_insert_with(|| vec![format!("{kind}: {}", ends(reason))]);
    }
    for id in 0..code.items.len() as ItemId {
        if solve::is_padding(code.item(id)) {
            remarks
                .entry(id)
                .or_insert_with(|| vec![other_purpose(code, id).to_owned()]);
        }
    }
    for violation in &analysis.violations {
        let verdict = if violation.doubt.is_some() {
            "UNPROVED"
        } else {
            "MISSING"
        };
        let remark = format!("{verdict} {}: {}", remedy(code, violation), ends(violation));
        remarks.entry(violation.consumer).or_default().push(remark);
    }
    remarks
}

/// The remark on padding that no row of the table needs.
fn other_purpose(code: &Function, id: ItemId) -> &'static str {
    match code
        .next_instruction(id)
        .map(|next| Category::of_item(code.item(next)))
    {
        Some(Category::Dealloc) => "message: MSG_DEALLOC_VGPRS needs an `s_nop` directly before it",
        _ => NO_REASON,
    }
}

pub const NO_REASON: &str = "none: no source on spacing asks for this alone";
