//! Changes to instructions other than waits: cache operations, buffer forms, fused operations,
//! reductions, messages and padding.

use std::collections::BTreeSet;

use super::change::{Change, Class};
use super::tally::{Places, Tally, lines_of, operands, operations, without_registers};
use crate::code::Category;
use crate::driver::profile::{Line, Notable, Profile, Role};

const CACHE_POLICIES: [&str; 8] = ["glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "nv"];

type Differ = fn(&Line, &Line) -> bool;

pub fn has_cache_policy(line: &Line) -> bool {
    operands(&line.text).any(|word| CACHE_POLICIES.contains(&word) || word.starts_with("scope:"))
}

/// Both sides have the same operations on the same constants, in some order and on some registers.
pub fn is_reordering(old: &Profile, new: &Profile) -> bool {
    first_other_operation(old, new).is_none()
}

fn first_other_operation(old: &Profile, new: &Profile) -> Option<(Vec<usize>, Vec<usize>)> {
    let shape = |half: &str| {
        // Commuting the sources of an operation is a matter of order too.
        let shape = without_registers(half);
        let mut words: Vec<_> = shape
            .split(' ')
            .filter(|word| !word.starts_with(".L"))
            .collect();
        words.sort_unstable();
        words.join(" ")
    };
    let tally = Tally::of(old, new, |profile| {
        lines_of(profile, Role::Work)
            .flat_map(move |(line, at)| line.text.split("::").map(move |half| (shape(half), at)))
    });
    tally
        .differences()
        .next()
        .map(|(_, places)| places.surplus())
}

/// The changes that get a group of their own, whatever else changed.
pub fn notable_changes(old: &Profile, new: &Profile) -> Vec<Change> {
    let mut changes = cache_controls(old, new);
    let operation = |line: &Line| operations(&line.text).next();
    changes.extend(counted(old, new, ["added", "removed"], |line| {
        match line.category {
            Category::Barrier => Some(("barrier", operation(line))),
            Category::Dealloc => Some(("dealloc message", None)),
            _ => None,
        }
    }));
    changes.extend(counted(old, new, ["formed", "no longer formed"], |line| {
        line.is_fused()
            .then(|| ("fused operation", operation(line)))
    }));
    changes.extend(counted(
        old,
        new,
        ["added", "removed"],
        |line| match &line.notable {
            Some(Notable::LaneStep(step)) => {
                Some(("step of a reduction or lane exchange", Some(step.clone())))
            }
            _ => None,
        },
    ));
    changes.extend(cache_policies(old, new));
    changes.extend(buffer_forms(old, new));
    changes
}

/// What to say of a function that changed in no notable way.
pub fn other_changes(old: &Profile, new: &Profile) -> Vec<Change> {
    if let Some((was, is)) = first_other_operation(old, new) {
        let constants =
            || Change::new(Class::InstructionsChanged, "other constants or modifiers").at(was, is);
        return vec![other_operations(old, new).unwrap_or_else(constants)];
    }
    let work = |profile| lines_of(profile, Role::Work);
    let first = |differ: Differ| {
        let mut both = work(old).zip(work(new));
        let ((_, was), (_, is)) = both.find(|(was, is)| differ(was.0, is.0))?;
        Some(([was], [is]))
    };
    let kinds: [(&str, Differ); 3] = [
        ("another order", |was, is| {
            !operations(&was.text).eq(operations(&is.text))
        }),
        ("other registers", |was, is| {
            !operands(&was.text).eq(operands(&is.text))
        }),
        ("other encodings", |was, is| was != is),
    ];
    for (title, differ) in kinds {
        if let Some((was, is)) = first(differ) {
            return vec![Change::new(Class::RegistersOrOrder, title).at(was, is)];
        }
    }
    let padding = Tally::of(old, new, |profile| {
        lines_of(profile, Role::Padding).map(|(line, at)| (line.mnemonic(), at))
    });
    let change = |(name, places): (&&str, &Places)| {
        surplus(&format!("`{name}`"), ["added", "removed"], places)
    };
    let mut changes: Vec<_> = padding.differences().map(change).collect();
    if changes.is_empty() {
        let first = old
            .lines
            .iter()
            .zip(&new.lines)
            .position(|(was, is)| was != is);
        changes.push(
            Change::new(
                Class::InstructionsChanged,
                "padding, labels or the spelling of waits",
            )
            .at(first, first),
        );
    }
    changes
}

/// Names the operations of which the two sides have most different numbers, as one cause mostly
/// trades the same ones in each function.
fn other_operations(old: &Profile, new: &Profile) -> Option<Change> {
    let tally = Tally::of(old, new, |profile| {
        lines_of(profile, Role::Work)
            .flat_map(|(line, at)| operations(&line.text).map(move |name| (name, at)))
    });
    let [lost, gained] = [false, true].map(|grew| {
        let changed = tally
            .differences()
            .filter(|(_, places)| places.grew() == grew);
        changed.max_by_key(|(_, places)| places.old.len().abs_diff(places.new.len()))
    });
    let title = match (lost, gained) {
        (Some((was, _)), Some((is, _))) => format!("`{was}` gives way to `{is}`"),
        (Some((was, _)), None) => format!("`{was}` removed"),
        (None, Some((is, _))) => format!("`{is}` added"),
        (None, None) => return None,
    };
    let was = lost.into_iter().flat_map(|(_, places)| places.surplus().0);
    let is = gained
        .into_iter()
        .flat_map(|(_, places)| places.surplus().1);
    Some(Change::new(Class::InstructionsChanged, title).at(was, is))
}

fn surplus(subject: &str, [more, fewer]: [&str; 2], places: &Places) -> Change {
    let (was, is) = places.surplus();
    Change::new(
        Class::InstructionsChanged,
        format!("{subject} {}", if places.grew() { more } else { fewer }),
    )
    .at(was, is)
}

/// `key` gives the subject and the variant of the instructions to count.
fn counted(
    old: &Profile,
    new: &Profile,
    verbs: [&str; 2],
    key: impl Fn(&Line) -> Option<(&'static str, Option<String>)>,
) -> Vec<Change> {
    let key = &key;
    let tally = Tally::of(old, new, |profile| {
        lines_of(profile, Role::Work).filter_map(move |(line, at)| Some((key(line)?, at)))
    });
    let change = |((subject, variant), places): (&(&str, Option<String>), &Places)| Change {
        variant: variant.clone(),
        ..surplus(subject, verbs, places)
    };
    tally.differences().map(change).collect()
}

/// The source may have asked for one by an intrinsic, so the `caches` check cannot vouch for its loss.
fn cache_controls(old: &Profile, new: &Profile) -> Vec<Change> {
    let mut changes = Vec::new();
    for (kind, subject) in [
        (Category::Invalidate, "cache invalidate"),
        (Category::WriteBack, "cache write-back"),
    ] {
        let tally = Tally::of(old, new, |profile| {
            lines_of(profile, Role::Work)
                .filter(|(line, _)| line.category == kind)
                .map(|(line, at)| (&*line.text, at))
        });
        let [lost, gained] = [false, true].map(|grew| {
            tally
                .differences()
                .find(|(_, places)| places.grew() == grew)
        });
        let (class, verb, variant) = match (lost, gained) {
            (Some((was, _)), Some((is, _))) => (
                Class::InstructionsChanged,
                "replaced",
                format!("{was} by {is}"),
            ),
            (Some((was, _)), None) => (Class::NewlyUnproved, "removed", (*was).to_owned()),
            (None, Some((is, _))) => (Class::InstructionsChanged, "added", (*is).to_owned()),
            (None, None) => continue,
        };
        let (was, is) = (
            lost.into_iter().flat_map(|(_, places)| places.surplus().0),
            gained
                .into_iter()
                .flat_map(|(_, places)| places.surplus().1),
        );
        changes.push(
            Change::new(class, format!("{subject} {verb}"))
                .of_variant(variant)
                .at(was, is),
        );
    }
    changes
}

fn cache_policies(old: &Profile, new: &Profile) -> Vec<Change> {
    let accesses =
        |profile| lines_of(profile, Role::Work).map(|(line, at)| (line.category, &*line.text, at));
    let is_policy = |word: &&str| {
        CACHE_POLICIES.contains(word) || word.starts_with("scope:") || word.starts_with("th:")
    };
    let kinds = Tally::of(old, new, |profile| {
        accesses(profile).map(|(kind, _, at)| (kind, at))
    });
    let policies = Tally::of(old, new, |profile| {
        let accesses = accesses(profile).filter(|(kind, ..)| kind.is_access());
        accesses.flat_map(move |(kind, text, at)| {
            operands(text)
                .filter(is_policy)
                .map(move |word| ((kind, word), at))
        })
    });
    // Where accesses were merged or split, the number of their bits says nothing.
    let recounted: BTreeSet<_> = kinds.differences().map(|(kind, _)| *kind).collect();
    let changed = policies
        .differences()
        .filter(|((kind, _), places)| !(recounted.contains(kind) && places.is_on_both_sides()));
    let change = |((kind, word), places): (&(Category, &str), &Places)| {
        surplus(
            &format!("cache policy of {}", kind.phrase()),
            ["added", "removed"],
            places,
        )
        .of_variant(*word)
    };
    changed.map(change).collect()
}

fn buffer_forms(old: &Profile, new: &Profile) -> Option<Change> {
    let forms = Tally::of(old, new, |profile| {
        lines_of(profile, Role::Work).filter_map(|(line, at)| match &line.notable {
            Some(Notable::BufferAccess(form)) => Some((form, at)),
            _ => None,
        })
    });
    let (gained, is) = forms.differences().find(|(_, places)| places.grew())?;
    let (lost, was) = forms.differences().find(|(_, places)| !places.grew())?;
    let change = Change::new(Class::InstructionsChanged, "buffer addressing changed");
    Some(
        change
            .of_variant(format!("{lost} to {gained}"))
            .at(was.surplus().0, is.surplus().1),
    )
}
