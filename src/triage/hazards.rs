//! Which hazards are new, and which are gone.

use super::Options;
use super::change::{Change, Class};
use super::tally::{Places, Tally, is_aligned, is_skeleton, lines_of};
use crate::checks::{Check, CheckVerdict, values};
use crate::code::Category;
use crate::driver::profile::{Hazard, Profile, Role};
use crate::finding::{Bug, Finding, Severity};
use crate::isa::Opcode;

/// What a hazard is, apart from registers, counts and places, so that it can be known again in
/// another compiler's code or at another point of the pipeline.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signature {
    rule: String,
    severity: Severity,
    producer: Option<Category>,
    /// Only where the kind of consumer is the point: any instruction can misuse a register.
    consumer: Option<Category>,
    /// What is missing, if that is an instruction other than a wait.
    remedy: Option<&'static str>,
}

impl Signature {
    pub fn of(finding: &Finding) -> Signature {
        let is_particular = |kind: &Category| {
            !kind.is_access()
                && !matches!(
                    kind,
                    Category::Other
                        | Category::InlineAssembly
                        | Category::Branch
                        | Category::Export
                )
        };
        Signature {
            rule: finding.rule.clone(),
            severity: finding.severity,
            producer: finding.producer_kind,
            consumer: finding.consumer_kind.filter(is_particular),
            remedy: finding
                .needs
                .as_deref()
                .and_then(Opcode::first_in)
                .map(|opcode| opcode.mnemonic),
        }
    }

    /// `verb` says what became of the remedy.
    fn title(&self, verb: &str) -> String {
        let place = match (
            self.producer.map(Category::phrase),
            self.consumer.map(Category::phrase),
        ) {
            (_, Some(consumer)) if self.remedy.is_some() => format!("before {consumer}"),
            (Some(producer), Some(consumer)) => format!("between {producer} and {consumer}"),
            (Some(producer), None) => format!("after {producer}"),
            (None, Some(consumer)) => format!("before {consumer}"),
            (None, None) => String::new(),
        };
        let remedy = self
            .remedy
            .as_ref()
            .map_or("wait".to_owned(), |remedy| format!("`{remedy}`"));
        format!("{remedy} {verb} {place}").trim_end().to_owned()
    }
}

/// One for each signature.
pub fn changes(old: &Profile, new: &Profile, options: &Options) -> Vec<Change> {
    let tally = Tally::of(old, new, |profile| {
        profile
            .hazards
            .iter()
            .map(|hazard| Signature::of(&hazard.finding))
            .zip(0..)
    });
    let mut changes = Vec::new();
    for (signature, places) in &tally.0 {
        let is_error = signature.severity == Severity::Error;
        if let Some(hazard) = fresh(old, new, places, options) {
            let class = if is_error {
                Class::NewlyUnsafe
            } else {
                Class::NewlyUnproved
            };
            let change = describe(class, signature, hazard, old, ["missing", "now there"]);
            changes.push(Change {
                hazard: Some(Box::new(hazard.finding.clone())),
                ..change.at(None, hazard.consumer)
            });
        } else if is_error
            && places.new.len() < places.old.len()
            && let Some(hazard) = unmatched(old, &places.old, new, &places.new)
            && !options.allows(&hazard.finding)
            && could_have_shown(new, &hazard.finding)
        {
            let change = describe(Class::NewlyFixed, signature, hazard, new, ["added", "gone"]);
            changes.push(change.at(hazard.consumer, None));
        }
    }
    changes
}

/// A fault that only a run can find is not gone because the new code could not be run.
fn could_have_shown(new: &Profile, finding: &Finding) -> bool {
    if values::has_made(finding) && finding.rule != values::ILLEGAL_INSTRUCTION.id {
        new.values == Some(CheckVerdict::Passed)
    } else if Check::Sharing.has_made(finding) {
        new.sharing != Some(CheckVerdict::Unchecked)
    } else {
        true
    }
}

/// Among the new side's hazards of one signature, one that is not allowed and that the old side lacks.
fn fresh<'a>(
    old: &Profile,
    new: &'a Profile,
    places: &Places,
    options: &Options,
) -> Option<&'a Hazard> {
    let barred = |profile: &Profile, indices: &[usize]| -> Vec<usize> {
        let is_barred = |index: &usize| !options.allows(&profile.hazards[*index].finding);
        indices.iter().copied().filter(is_barred).collect()
    };
    let candidates = barred(new, &places.new);
    if places.grew() && candidates.len() > barred(old, &places.old).len() {
        return unmatched(new, &candidates, old, &places.old);
    }
    // The fix of one hazard does not pay for another, after an access that used to be waited for.
    let unwaited = places.old.iter().map(|index| old.hazards[*index].producer);
    let unwaited: Vec<usize> = unwaited.collect::<Option<_>>()?;
    let is_aligned = is_aligned(old, new);
    candidates
        .iter()
        .map(|index| &new.hazards[*index])
        .find(|hazard| {
            let was = hazard
                .producer
                .and_then(|line| counterpart(old, new, line, is_aligned));
            was.is_some_and(|line| !unwaited.contains(&line))
        })
}

/// The old side's line for a line of the new side: the only one with its text, or else, if the
/// instructions are the same, the one in its place.
fn counterpart(old: &Profile, new: &Profile, line: usize, is_aligned: bool) -> Option<usize> {
    let mut same = (0..old.lines.len()).filter(|at| old.lines[*at] == new.lines[line]);
    if let (Some(only), None) = (same.next(), same.next()) {
        return Some(only);
    }
    if !is_aligned {
        return None;
    }
    let place = new.lines[..line]
        .iter()
        .filter(|line| is_skeleton(line.role))
        .count();
    (0..old.lines.len())
        .filter(|at| is_skeleton(old.lines[*at].role))
        .nth(place)
}

/// Of the hazards at `indices`, one that the other side does not have to the letter.
fn unmatched<'a>(
    profile: &'a Profile,
    indices: &[usize],
    other: &Profile,
    others: &[usize],
) -> Option<&'a Hazard> {
    let ends = |hazard: &Hazard| {
        (
            hazard.finding.producer.clone(),
            hazard.finding.consumer.clone(),
        )
    };
    let known: std::collections::BTreeSet<_> = others
        .iter()
        .map(|index| ends(&other.hazards[*index]))
        .collect();
    let mut hazards = indices.iter().map(|index| &profile.hazards[*index]);
    hazards
        .clone()
        .find(|hazard| !known.contains(&ends(hazard)))
        .or(hazards.next_back())
}

/// A hazard that comes or goes with its consumer has another cause than one whose remedy does.
fn describe(
    class: Class,
    signature: &Signature,
    hazard: &Hazard,
    safe_side: &Profile,
    [verb, fate]: [&str; 2],
) -> Change {
    let finding = &hazard.finding;
    let is_absent = |kind: &Category| {
        !matches!(kind, Category::InlineAssembly | Category::Return)
            && !lines_of(safe_side, Role::Work).any(|(line, _)| line.category == *kind)
    };
    let was_run_without_ir = safe_side.values.is_none() && !safe_side.lines.is_empty();
    let what = match signature.consumer.filter(is_absent) {
        Some(consumer) => format!("{} is {fate}", consumer.phrase()),
        None if signature.remedy.is_some() || finding.rule.ends_with("-wait") => {
            signature.title(verb)
        }
        None if was_run_without_ir && values::has_made(finding) => {
            "the kernel computes other values".to_owned()
        }
        None => crate::driver::rules()
            .find(|rule| rule.id == finding.rule)
            .map_or("", |rule| rule.summary)
            .trim_end_matches('.')
            .to_owned(),
    };
    let change = Change::new(class, format!("{what} [{}]", finding.rule)).because(&finding.message);
    Change {
        variant: finding
            .known_bug
            .as_ref()
            .map(|name| match Bug::named(name) {
                Some(bug) if !bug.is_confirmed() => {
                    format!("known bug {name}, {}", bug.status.words())
                }
                _ => format!("known bug {name}"),
            }),
        ..change
    }
}
