//! Makes many findings few: one for each fault, the likeliest to bite first, and the best advice.
//!
//! `--allow` and baselines come before all this, so they go by single findings.

use std::cmp::Reverse;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::key::Key;
use crate::finding::Finding;

/// Of the findings that stand under another, the rest lose their notes and their context.
const MAX_IN_FULL: usize = 20;

/// Puts together the items with equal keys, in the order of each key's first. An item with no key
/// stays alone.
fn groups<T, K: Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> Option<K>,
) -> Vec<Vec<T>> {
    let (mut groups, mut positions) = (Vec::<Vec<T>>::new(), FxHashMap::default());
    for item in items {
        let fresh = groups.len();
        let position = key(&item).map_or(fresh, |key| *positions.entry(key).or_insert(fresh));
        match groups.get_mut(position) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

/// Makes one finding of those of a function that one wait would cure, or that have one
/// cause. The nearest to its producer stands for all.
pub fn fold(findings: Vec<Finding>) -> Vec<Finding> {
    let key = |it: &Finding| {
        let function = (
            it.job,
            it.member.clone(),
            it.function.clone(),
            it.cpu.clone(),
        );
        let kind = (it.rule.clone(), it.severity as u8, it.known_bug.clone());
        let fault = (it.cure.clone(), it.cause.clone());
        (fault != (None, None)).then_some((fault, function, kind))
    };
    let folded = |mut group: Vec<Finding>| {
        let nearest = (0..group.len()).min_by_key(|index| group[*index].distance);
        let first = group.remove(nearest.unwrap_or(0));
        for other in group.iter_mut().skip(MAX_IN_FULL) {
            other.excerpt.retain(|line| line.primary);
            other.notes.clear();
        }
        Finding {
            also: group,
            ..first
        }
    };
    groups(findings, key).into_iter().map(folded).collect()
}

pub(super) fn unfold(findings: Vec<Finding>) -> Vec<Finding> {
    let mut all = Vec::with_capacity(findings.len());
    for mut finding in findings {
        let (job, also) = (finding.job, std::mem::take(&mut finding.also));
        all.push(finding);
        all.extend(also.into_iter().map(|other| Finding { job, ..other }));
    }
    all
}

/// The gravest first. Among equals, what is wrong on every run comes before what depends on timing,
/// and that by the time that the producer has.
pub(super) fn urgency(finding: &Finding) -> impl Ord + use<> {
    let is_advice = finding.worth.is_some();
    let order = (finding.distance, is_advice, Reverse(finding.worth));
    (Reverse(finding.severity), order)
}

/// In order of urgency, with the findings of one known bug together, and so too those that have one
/// cause in kernels of one family.
pub(super) fn by_cause<'a>(findings: &[&'a Finding]) -> Vec<Vec<&'a Finding>> {
    let mut findings = findings.to_vec();
    findings.sort_by_key(|finding| urgency(finding));
    let cause = |finding: &&'a Finding| {
        if finding.known_bug.is_some() {
            return Some((&finding.known_bug, None));
        }
        let key = Key::of(finding, String::new(), "");
        let pair = (key.producer?, key.consumer?);
        let family = family(finding.function.as_deref()?);
        let kind = (&finding.rule, finding.severity as u8, &finding.cpu);
        Some((&None, Some((family, kind, pair))))
    };
    groups(findings, cause)
}

/// The start of the first word of a kernel's name, which the variants of a template share.
fn family(name: &str) -> &str {
    const LETTERS: usize = 6;
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
    // A mangled name starts with `_ZN` or `_ZL`.
    let word = words.find(|word| word.len() > 3).unwrap_or(name);
    word.get(..LETTERS).unwrap_or(word)
}

/// Drops all but the `most` pieces of advice that are worth the most, and returns how many it
/// dropped. Among equals each function has its turn.
pub(super) fn cap_advice(findings: &mut Vec<Finding>, most: usize) -> u64 {
    let mut advice: Vec<usize> = (0..findings.len()).collect();
    advice.retain(|index| findings[*index].worth.is_some());
    advice.sort_by_key(|index| Reverse(findings[*index].worth));
    let mut turns = FxHashMap::default();
    let mut ranked = Vec::new();
    for index in advice {
        let note = &findings[index];
        let turn = turns.entry((note.job, &note.function)).or_insert(0);
        ranked.push((Reverse(note.worth), *turn, index));
        *turn += 1;
    }
    ranked.sort_unstable();
    let mut is_dropped = vec![false; findings.len()];
    for (.., index) in ranked.iter().skip(most) {
        is_dropped[*index] = true;
    }
    let mut is_dropped = is_dropped.into_iter();
    findings.retain(|_| is_dropped.next() == Some(false));
    ranked.len().saturating_sub(most) as u64
}
