//! Changes to instructions other than waits: cache operations, buffer forms, fused operations,
//! reductions, messages and padding.

use std::collections::BTreeSet;

use super::change::{Change, Class};
use super::kind::{Kind, mnemonic};
use super::tally::{Places, Tally, is_aligned, lines_of, operands, operations, without_registers};
use crate::driver::profile::{Profile, Role};

const FUSED: [&str; 12] = [
    "v_add3_",
    "v_lshl_add_",
    "v_add_lshl_",
    "v_lshl_or_",
    "v_and_or_",
    "v_or3_",
    "v_xor3_",
    "v_xad_",
    "v_min3_",
    "v_max3_",
    "v_med3_",
    "v_bitop3_",
];
const CACHE_POLICIES: [&str; 8] = ["glc", "slc", "dlc", "scc", "sc0", "sc1", "nt", "nv"];

pub fn is_fused(text: &str) -> bool {
    FUSED.iter().any(|prefix| text.starts_with(prefix))
}

pub fn has_cache_policy(text: &str) -> bool {
    operands(text).any(|word| CACHE_POLICIES.contains(&word) || word.starts_with("scope:"))
}

pub fn is_buffer_access(text: &str) -> bool {
    (text.starts_with("buffer_") || text.starts_with("tbuffer_")) && Kind::of(text).is_access()
}

/// Both sides have the same operations on the same constants, in some order and on some registers.
pub fn is_reordering(old: &Profile, new: &Profile) -> bool {
    first_other_operation(old, new).is_none()
}

fn first_other_operation(old: &Profile, new: &Profile) -> Option<(Option<usize>, Option<usize>)> {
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
            .flat_map(move |(text, at)| text.split("::").map(move |half| (shape(half), at)))
    });
    tally
        .differences()
        .next()
        .map(|(_, places)| places.surplus())
}

/// The changes that get a group of their own, whatever else changed.
pub fn notable_changes(old: &Profile, new: &Profile) -> Vec<Change> {
    let mut changes = cache_controls(old, new);
    changes.extend(counted(
        old,
        new,
        ["added", "removed"],
        |text| match Kind::of(text) {
            Kind::Barrier => Some(("barrier", operations(text).next())),
            Kind::Dealloc => Some(("dealloc message", None)),
            _ => None,
        },
    ));
    changes.extend(counted(old, new, ["formed", "no longer formed"], |text| {
        is_fused(text).then(|| ("fused operation", operations(text).next()))
    }));
    changes.extend(counted(old, new, ["added", "removed"], |text| {
        lane_step(text).map(|step| {
            (
                "step of a reduction or lane exchange",
                Some(step.to_owned()),
            )
        })
    }));
    changes.extend(cache_policies(old, new));
    changes.extend(buffer_forms(old, new));
    changes
}

/// What to say of a function that changed in no notable way.
pub fn other_changes(old: &Profile, new: &Profile) -> Vec<Change> {
    if let Some((was, is)) = first_other_operation(old, new) {
        return vec![
            Change::new(
                Class::InstructionsChanged,
                "other instructions or constants",
            )
            .at(was, is),
        ];
    }
    let work = |profile| lines_of(profile, Role::Work);
    if let Some(((_, was), (_, is))) = work(old).zip(work(new)).find(|(was, is)| was.0 != is.0) {
        let title = if is_aligned(old, new) {
            "other registers"
        } else {
            "another order"
        };
        return vec![Change::new(Class::RegistersOrOrder, title).at(Some(was), Some(is))];
    }
    let padding = Tally::of(old, new, |profile| {
        lines_of(profile, Role::Padding).map(|(text, at)| (mnemonic(text), at))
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
    key: impl Fn(&str) -> Option<(&'static str, Option<String>)>,
) -> Vec<Change> {
    let key = &key;
    let tally = Tally::of(old, new, |profile| {
        lines_of(profile, Role::Work).filter_map(move |(text, at)| Some((key(text)?, at)))
    });
    let change = |((subject, variant), places): (&(&str, Option<String>), &Places)| Change {
        variant: variant.clone(),
        ..surplus(subject, verbs, places)
    };
    tally.differences().map(change).collect()
}

/// The instructions by which a reduction counts lanes, walks over them, or moves data among them.
fn lane_step(text: &str) -> Option<&'static str> {
    let name = mnemonic(text);
    let steps = [
        ("s_bcnt1", "lane count"),
        ("s_bitset0", "lane loop"),
        ("v_permlane", "permlane"),
        ("v_mbcnt", "lane rank"),
    ];
    let step = steps
        .into_iter()
        .find(|(prefix, _)| name.starts_with(prefix))
        .map(|(_, step)| step);
    step.or(name.ends_with("_dpp").then_some("DPP"))
}

/// The checker judges waits, not which caches need flushing, so it cannot vouch for the loss of one.
fn cache_controls(old: &Profile, new: &Profile) -> Vec<Change> {
    let mut changes = Vec::new();
    for (kind, subject) in [
        (Kind::Invalidate, "cache invalidate"),
        (Kind::WriteBack, "cache write-back"),
    ] {
        let tally = Tally::of(old, new, |profile| {
            lines_of(profile, Role::Work).filter(|(text, _)| Kind::of(text) == kind)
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
            lost.and_then(|(_, places)| places.surplus().0),
            gained.and_then(|(_, places)| places.surplus().1),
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
        |profile| lines_of(profile, Role::Work).map(|(text, at)| (Kind::of(text), text, at));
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
    let change = |((kind, word), places): (&(Kind, &str), &Places)| {
        surplus(
            &format!("cache policy of {}", kind.phrase()),
            ["added", "removed"],
            places,
        )
        .of_variant(*word)
    };
    changed.map(change).collect()
}

/// Such as `offen, soffset, offset`: the parts of which the address is made.
fn buffer_form(text: &str) -> String {
    let words: Vec<_> = operands(text).collect();
    let mut parts: Vec<_> = ["addr64", "idxen", "offen"]
        .into_iter()
        .filter(|mode| words.contains(mode))
        .collect();
    let after_resource = words
        .iter()
        .skip_while(|word| !word.starts_with("s[") && !word.starts_with("ttmp["))
        .nth(1);
    parts.extend(
        after_resource
            .filter(|soffset| !matches!(**soffset, "0" | "null"))
            .map(|_| "soffset"),
    );
    parts.extend(
        words
            .iter()
            .any(|word| word.starts_with("offset:"))
            .then_some("offset"),
    );
    if parts.is_empty() {
        "base alone".to_owned()
    } else {
        parts.join("+")
    }
}

fn buffer_forms(old: &Profile, new: &Profile) -> Option<Change> {
    let forms = Tally::of(old, new, |profile| {
        lines_of(profile, Role::Work)
            .filter(|(text, _)| is_buffer_access(text))
            .map(|(text, at)| (buffer_form(text), at))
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
