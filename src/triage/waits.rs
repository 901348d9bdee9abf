//! How a function's waits changed, by what each waits for and on whose behalf.
//!
//! Where both sides have the same instructions in the same order, waits are compared place by place,
//! and every difference shows. Elsewhere they are counted by purpose, since a new schedule moves
//! waits and changes their counts without changing what is waited for.

use std::collections::{BTreeMap, BTreeSet};

use super::change::{Change, Class};
use super::tally::{Tally, is_aligned, is_skeleton};
use crate::code::Category;
use crate::driver::profile::{CounterWait, Dependency, Profile, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    /// For the registers of an instruction of this kind.
    Registers(Category),
    /// For an instruction of the first kind, before one of the second.
    Order(Category, Category),
    Entry,
    /// Assembly shows no need for it, though a fence or a volatile access may have one.
    Before(Category),
    After(Category),
    Unexplained,
}

impl Purpose {
    fn of(profile: &Profile, wait: &CounterWait) -> Purpose {
        Purpose::all(profile, wait)
            .min()
            .unwrap_or_else(|| Purpose::by_neighbours(profile, wait.line))
    }

    /// Those that assembly shows.
    fn all(profile: &Profile, wait: &CounterWait) -> impl Iterator<Item = Purpose> {
        let kind_at = |line: usize| profile.lines[line].category;
        let purpose = move |reason: &Dependency| match reason.producer.map(kind_at) {
            None => Purpose::Entry,
            Some(producer) if reason.is_on_register => Purpose::Registers(producer),
            Some(producer) => Purpose::Order(producer, kind_at(reason.consumer)),
        };
        wait.reasons.iter().map(purpose)
    }

    fn by_neighbours(profile: &Profile, line: usize) -> Purpose {
        let work = |at: usize| {
            Some(&profile.lines[at])
                .filter(|it| it.role == Role::Work)
                .map(|it| it.category)
        };
        let previous = (0..line).rev().find_map(work);
        let next = (line..profile.lines.len())
            .find_map(work)
            .unwrap_or(Category::Return);
        match previous {
            None => Purpose::Entry,
            _ if !next.is_access() && !matches!(next, Category::Other | Category::Branch) => {
                Purpose::Before(next)
            }
            _ if matches!(next, Category::Atomic) => Purpose::Before(next),
            Some(previous) if previous.is_access() || previous.is_cache_control() => {
                Purpose::After(previous)
            }
            _ if next.is_access() => Purpose::Before(next),
            _ => Purpose::Unexplained,
        }
    }

    fn is_needed(self) -> bool {
        matches!(self, Purpose::Registers(_) | Purpose::Order(..))
    }

    fn title(self, verb: &str) -> String {
        match self {
            Purpose::Registers(producer) => {
                format!("wait {verb} for the registers of {}", producer.phrase())
            }
            Purpose::Order(first, then) => {
                format!(
                    "wait {verb} between {} and {}",
                    first.phrase(),
                    then.phrase()
                )
            }
            Purpose::Entry => format!("wait {verb} on entry"),
            Purpose::Before(next) => {
                format!("wait {verb} before {}, for no register", next.phrase())
            }
            Purpose::After(previous) => {
                format!("wait {verb} after {}, for no register", previous.phrase())
            }
            Purpose::Unexplained => format!("wait {verb} among ALU instructions, for no register"),
        }
    }
}

/// `is_reordering` says that both sides have the same operations, in some order.
pub fn changes(old: &Profile, new: &Profile, is_reordering: bool) -> Vec<Change> {
    if is_aligned(old, new) {
        by_place(old, new)
    } else {
        by_purpose(old, new, is_reordering)
    }
}

fn change(is_stronger: bool, title: String, wait: &CounterWait) -> Change {
    Change::new(
        if is_stronger {
            Class::WaitsStronger
        } else {
            Class::WaitsWeaker
        },
        title,
    )
    .of_variant(&wait.counter)
}

/// How many instructions come before a wait, and its counter.
type Place<'a> = (usize, &'a str);

fn places(profile: &Profile) -> BTreeMap<Place<'_>, &CounterWait> {
    let skeleton: Vec<_> = (0..profile.lines.len())
        .filter(|at| is_skeleton(profile.lines[*at].role))
        .collect();
    let mut places = BTreeMap::new();
    for wait in &profile.waits {
        let strictest = places
            .entry((
                skeleton.partition_point(|at| *at < wait.line),
                &*wait.counter,
            ))
            .or_insert(wait);
        if wait.count < strictest.count {
            *strictest = wait;
        }
    }
    places
}

fn by_place(old: &Profile, new: &Profile) -> Vec<Change> {
    let (before, after) = (places(old), places(new));
    let mut changes = Vec::new();
    let mut unmatched: BTreeMap<_, [Vec<(usize, &CounterWait)>; 2]> = BTreeMap::new();
    for place @ (position, counter) in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let mut note = |side: usize, profile, wait| {
            unmatched
                .entry((Purpose::of(profile, wait), *counter))
                .or_default()[side]
                .push((*position, wait));
        };
        match (before.get(place).copied(), after.get(place).copied()) {
            (Some(was), Some(is)) if was.count != is.count => {
                let is_stronger = is.count < was.count;
                let title = if is_stronger {
                    Purpose::of(new, is).title("tightened")
                } else {
                    Purpose::of(old, was).title("relaxed")
                };
                changes.push(change(is_stronger, title, is).at(Some(was.line), Some(is.line)));
            }
            (Some(was), None) => note(0, old, was),
            (None, Some(is)) => note(1, new, is),
            _ => {}
        }
    }
    for ((purpose, _), [removed, added]) in unmatched {
        let moved = removed.len().min(added.len());
        for ((from, was), (to, is)) in removed.iter().zip(&added) {
            let title = purpose.title(if to < from { "moved up" } else { "moved down" });
            changes.push(change(to < from, title, is).at(Some(was.line), Some(is.line)));
        }
        let gone = removed[moved..]
            .iter()
            .map(|(_, was)| change(false, purpose.title("removed"), was).at(Some(was.line), None));
        let come = added[moved..]
            .iter()
            .map(|(_, is)| change(true, purpose.title("added"), is).at(None, Some(is.line)));
        changes.extend(gone.chain(come));
    }
    changes
}

fn by_purpose<'a>(old: &'a Profile, new: &'a Profile, is_reordering: bool) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut add = |grew: bool, title, (was, is): (Vec<usize>, Vec<usize>)| {
        let lines = |profile: &'a Profile, waits: Vec<usize>| {
            waits.into_iter().map(|index| profile.waits[index].line)
        };
        let any = if grew {
            &new.waits[is[0]]
        } else {
            &old.waits[was[0]]
        };
        changes.push(change(grew, title, any).at(lines(old, was), lines(new, is)));
    };
    let purposes = Tally::of(old, new, |profile| {
        profile
            .waits
            .iter()
            .map(move |wait| (Purpose::of(profile, wait), &*wait.counter))
            .zip(0..)
    });
    let served = Tally::of(old, new, |profile| {
        let purposes = move |wait: &'a CounterWait| {
            Purpose::all(profile, wait).map(|it| ((it, &*wait.counter), 0))
        };
        profile.waits.iter().flat_map(purposes)
    });
    let counters = Tally::of(old, new, |profile| {
        profile.waits.iter().map(|wait| &*wait.counter).zip(0..)
    });
    let mut recounted = BTreeSet::new();
    for ((purpose, counter), places) in purposes.differences() {
        let is_new_dependency = served
            .0
            .get(&(*purpose, *counter))
            .is_some_and(|it| !it.is_on_both_sides());
        // One wait may serve two loads in one schedule, and one load in another.
        let is_regrouped = is_reordering && purpose.is_needed();
        // Otherwise the same waits have merely got other neighbours, or share their work anew.
        let on_counter = &counters.0[counter];
        let follows_counter =
            on_counter.old.len() != on_counter.new.len() && on_counter.grew() == places.grew();
        if is_new_dependency && purpose.is_needed() || follows_counter && !is_regrouped {
            add(
                places.grew(),
                purpose.title(if places.grew() { "added" } else { "removed" }),
                places.surplus(),
            );
            recounted.insert((*purpose, *counter));
        }
    }
    let excesses = Tally::of(old, new, |profile| {
        let too_strong = profile
            .waits
            .iter()
            .zip(0..)
            .filter(|(wait, _)| wait.is_too_strong);
        too_strong.map(move |(wait, index)| ((Purpose::of(profile, wait), &*wait.counter), index))
    });
    for ((purpose, _), places) in excesses
        .differences()
        .filter(|(key, _)| !recounted.contains(*key))
    {
        add(
            places.grew(),
            purpose.title(if places.grew() {
                "tightened"
            } else {
                "relaxed"
            }),
            places.surplus(),
        );
    }
    changes
}

/// Whether a change is to a wait that only the source can justify.
pub fn may_serve_memory_model(change: &Change, old: &Profile, new: &Profile) -> bool {
    let is_unexplained = |profile: &Profile, lines: &[usize]| {
        profile.waits.iter().any(|wait| {
            Some(&wait.counter) == change.variant.as_ref()
                && (wait.reasons.is_empty() || wait.is_too_strong)
                && lines.binary_search(&wait.line).is_ok()
        })
    };
    is_unexplained(old, &change.focus.old) || is_unexplained(new, &change.focus.new)
}
