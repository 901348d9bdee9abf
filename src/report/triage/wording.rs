//! The sentences and headings that the formats of a triage share.

use std::cmp::Reverse;

use indicatif::HumanCount;

use crate::checks::{Check, CheckCounts};
use crate::report::{counted, coverage, no_such_function};
use crate::triage::{Class, Group, Triage};

/// Groups are shown under these headings, in this order.
const SECTIONS: [(&str, &[Class]); 6] = [
    ("Regressions", &[Class::NewlyCrashes, Class::NewlyUnsafe]),
    ("Newly unproved", &[Class::NewlyUnproved]),
    ("Fixes", &[Class::NewlyFixed]),
    ("Waits", &[Class::WaitsWeaker, Class::WaitsStronger]),
    (
        "Other changes",
        &[
            Class::InstructionsChanged,
            Class::RegistersOrOrder,
            Class::Added,
        ],
    ),
    ("Could not compare", &[Class::CouldNotCompare]),
];
const MAX_VARIANTS: usize = 3;

pub struct Section<'a> {
    pub title: &'static str,
    /// The largest first.
    pub groups: Vec<&'a Group>,
}

/// Those that have any groups.
pub fn sections(triage: &Triage) -> Vec<Section<'_>> {
    let section = |(title, classes): (&'static str, &[Class])| {
        let mut groups: Vec<_> = triage
            .groups
            .iter()
            .filter(|group| classes.contains(&group.class))
            .collect();
        groups.sort_by_key(|group| Reverse(group.members.len()));
        (!groups.is_empty()).then_some(Section { title, groups })
    };
    SECTIONS.into_iter().filter_map(section).collect()
}

pub fn count(number: usize, noun: &str) -> String {
    counted(number as u64, noun)
}

pub fn number(number: usize) -> String {
    HumanCount(number as u64).to_string()
}

fn shortened(names: &[String]) -> String {
    let more = if names.len() > MAX_VARIANTS {
        ", ..."
    } else {
        ""
    };
    names[..names.len().min(MAX_VARIANTS)].join(", ") + more
}

/// Such as `412 functions in 97 files (vmcnt, loadcnt)`.
pub fn extent(group: &Group) -> String {
    let jobs = group.members.len() - group.functions;
    let parts = [(group.functions, "function"), (jobs, "job")]
        .into_iter()
        .filter(|(number, _)| *number > 0);
    let parts: Vec<_> = parts.map(|(number, noun)| count(number, noun)).collect();
    let mut text = format!("{} in {}", parts.join(" and "), count(group.files, "file"));
    if !group.variants.is_empty() {
        text += &format!(" ({})", shortened(&group.variants));
    }
    if !group.passes.is_empty() {
        text += &format!("; first after {}", shortened(&group.passes));
    }
    text
}

pub fn scope(triage: &Triage) -> String {
    let summary = &triage.summary;
    let (functions, jobs) = (
        count(summary.functions, "function"),
        count(summary.jobs, "job"),
    );
    format!(
        "{functions} in {jobs} from {}",
        counted(summary.files, "file")
    )
}

/// What the comparison does not cover, and the hazards that it is not about.
pub fn caveats(triage: &Triage) -> Option<String> {
    let summary = &triage.summary;
    let caveats = [
        (summary.still_unsafe, "function", "unsafe on both sides"),
        (summary.jobs_not_compared, "job", "without code to compare"),
        (summary.not_run, "job", "not run after the interrupt"),
        (summary.skipped, "RUN line", "skipped"),
        (summary.passed_over, "file", "passed over"),
    ];
    let caveats = caveats.into_iter().filter(|(number, ..)| *number > 0);
    let caveats: Vec<_> = caveats
        .map(|(number, noun, fate)| format!("{} {fate}", count(number, noun)))
        .collect();
    (!caveats.is_empty()).then(|| format!("Also: {}.", caveats.join(", ")))
}

/// A sentence for each reason why functions are unjudged, the commonest first.
pub fn unjudged(triage: &Triage) -> Vec<String> {
    let mut reasons: Vec<_> = triage.unjudged.iter().collect();
    reasons.sort_by_key(|(_, functions)| Reverse(**functions));
    let sentence = |(reason, functions): (&String, &usize)| {
        format!("{} unjudged: {reason}.", count(*functions, "function"))
    };
    reasons.into_iter().map(sentence).collect()
}

/// Sentences on the questions that were not asked.
pub fn limits(triage: &Triage) -> Vec<String> {
    let checks: Vec<_> = triage.checks.keys().copied().collect();
    if triage.assembly_only {
        // The code may still have been run: against its IR in a quick triage, or against the old code.
        let has_run = triage
            .checks
            .get(&Check::Values)
            .is_some_and(|counts| *counts != CheckCounts::default());
        let mut limits = coverage::limits(
            &checks,
            if has_run {
                0
            } else {
                triage.summary.functions as u64
            },
        );
        if has_run {
            limits.insert(
                0,
                "Only assembly was read for waits: fences and caches were not checked.".to_owned(),
            );
        }
        return limits;
    }
    let mut limits = vec!["Fences were checked only where a change could bear on them.".to_owned()];
    limits.extend(coverage::limits(&checks, 0));
    limits
}

/// The last word: did anything get worse?
pub fn conclusion(triage: &Triage) -> String {
    let summary = &triage.summary;
    let (compared, unproved) = (triage.compared(), triage.count(Class::NewlyUnproved));
    let gaps = triage.count(Class::CouldNotCompare) + summary.jobs_not_compared;
    let is_whole = gaps == 0 && !triage.interrupted && triage.unmatched_functions.is_empty();
    let limit = if is_whole {
        ""
    } else {
        " in what could be compared"
    };
    let mut sentences: Vec<_> = triage
        .unmatched_functions
        .iter()
        .map(|name| no_such_function(name))
        .collect();
    if triage.interrupted {
        sentences.push("The run was interrupted.".to_owned());
    }
    if summary.uncompared > 0 {
        sentences.push(format!(
            "{} could not be compared.",
            count(summary.uncompared, "result")
        ));
    }
    let changed = &triage.changed;
    let verdict = match summary.regressions {
        0 if compared == 0 => "Nothing was compared".to_owned(),
        0 if unproved > 0 => format!("{} newly unproved", count(unproved, "function")),
        0 if triage.count(Class::Unchanged) == compared && triage.count(Class::Added) == 0 => {
            format!("No change{limit}")
        }
        0 if changed.unjudged > 0 => "No regression in what could be judged".to_owned(),
        0 => format!("No regression{limit}"),
        regressions => count(regressions, "regression"),
    };
    sentences.push(verdict + ".");
    let counts = [
        changed.regressed,
        changed.fixed,
        changed.judged,
        changed.unjudged,
    ];
    if counts != [0; 4] {
        let [regressed, fixed, judged, unjudged] = counts.map(number);
        sentences.push(format!("Changed functions: {regressed} regressed, {fixed} fixed, {judged} judged, {unjudged} unjudged."));
    }
    sentences.join(" ")
}
