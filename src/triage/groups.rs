//! Gathers the changes of all functions by cause.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::change::{Cause, Change};
use super::listing;
use super::pair::Pair;
use super::result::{Entry, Example, Group};

const EXAMPLES: usize = 3;

#[derive(Default)]
pub struct Groups(BTreeMap<Cause, Gathered>);

#[derive(Default)]
struct Gathered {
    members: Vec<usize>,
    variants: BTreeMap<String, usize>,
    passes: BTreeMap<String, usize>,
    /// Only these keep their code, so memory does not grow with the corpus.
    shortest: Vec<Candidate>,
}

struct Candidate {
    member: usize,
    change: Change,
    pair: Option<Rc<Pair>>,
}

impl Candidate {
    fn length(&self) -> usize {
        self.pair
            .as_ref()
            .map_or(0, |pair| pair.old.lines.len() + pair.new.lines.len())
    }

    fn into_example(self) -> Example {
        let Change {
            focus,
            is_isolated,
            detail,
            ..
        } = self.change;
        let code = self.pair.map(|pair| match pair.isolated.as_deref() {
            Some((old, new)) if is_isolated => listing::rows(old, new, &focus),
            _ => listing::rows(&pair.old, &pair.new, &focus),
        });
        Example {
            member: self.member,
            message: detail,
            is_isolated,
            code: code.unwrap_or_default(),
        }
    }
}

impl Groups {
    pub fn add(&mut self, member: usize, change: Change, pair: Option<&Rc<Pair>>) {
        let group = self.0.entry(change.cause.clone()).or_default();
        let pass = change
            .hazard
            .as_ref()
            .and_then(|hazard| hazard.pass.as_ref());
        for (counts, name) in [
            (&mut group.variants, change.variant.as_ref()),
            (&mut group.passes, pass),
        ] {
            if let Some(name) = name {
                *counts.entry(name.clone()).or_default() += 1;
            }
        }
        if group.members.last() == Some(&member) {
            return;
        }
        group.members.push(member);
        let candidate = Candidate {
            member,
            change,
            pair: pair.cloned(),
        };
        let rank = group
            .shortest
            .partition_point(|other| other.length() <= candidate.length());
        group.shortest.insert(rank, candidate);
        group.shortest.truncate(EXAMPLES);
    }

    pub fn finish(self, entries: &[Entry]) -> Vec<Group> {
        let group = |(cause, gathered): (Cause, Gathered)| {
            let members = || gathered.members.iter().map(|member| &entries[*member]);
            Group {
                class: cause.class,
                title: cause.title,
                variants: commonest_first(gathered.variants),
                passes: commonest_first(gathered.passes),
                functions: members().filter(|entry| entry.function.is_some()).count(),
                files: members()
                    .map(|entry| &entry.file)
                    .collect::<BTreeSet<_>>()
                    .len(),
                cpus: members()
                    .filter_map(|entry| entry.cpu.clone())
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .collect(),
                examples: gathered
                    .shortest
                    .into_iter()
                    .map(Candidate::into_example)
                    .collect(),
                members: gathered.members,
            }
        };
        let mut groups: Vec<_> = self.0.into_iter().map(group).collect();
        groups.sort_by_key(|group| (group.class, Reverse(group.members.len())));
        groups
    }
}

fn commonest_first(counts: BTreeMap<String, usize>) -> Vec<String> {
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts.into_iter().map(|(name, _)| name).collect()
}
