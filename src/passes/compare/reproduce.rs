//! Finds the quirks with which one of our late passes gives the compiler's code.

use super::same_code;
use crate::finding::{BUGS, Finding, MODELLED_VERSIONS, Quirk, Quirks, Rule, Severity};
use crate::passes::Pass;
use crate::syntax::mir::{Function, Snapshot};

pub const FIXES_BUG: Rule = Rule {
    id: "fixes-bug",
    severity: Severity::Note,
    summary: "The compiler departs from the prediction for its version exactly as a fix of a known fault would.",
};

pub const NEWER_LLVM: Rule = Rule {
    id: "newer-llvm",
    severity: Severity::Note,
    summary: "The compiler is newer than any that wavediff knows, so it is predicted as the newest.",
};

/// The quirks of the compiler's version that `answer` shows to be gone, if turning them off is all
/// that it takes to turn the prediction `ours` into `answer`.
pub fn fixed_quirks(
    pass: Pass,
    input: &Snapshot,
    ours: &Function,
    answer: &Function,
) -> Option<Vec<Quirk>> {
    let quirks = Quirks::of_version(input.facts.options.llvm_major);
    let gives = |off: &[Quirk], wanted: &Function| {
        let output = pass.run(input, quirks.without(off));
        output.is_ok_and(|output| same_code(&output, wanted))
    };
    let mut relevant: Vec<_> = quirks.iter().collect();
    relevant.retain(|quirk| !gives(&[*quirk], ours));
    // Few quirks bear on any one function, so there are few sets to try. The smallest come first.
    const MAX_RELEVANT: usize = 6;
    relevant.truncate(MAX_RELEVANT);
    let mut sets = vec![Vec::new()];
    for quirk in relevant {
        for index in 0..sets.len() {
            sets.push([&sets[index][..], &[quirk]].concat());
        }
    }
    sets.sort_by_key(Vec::len);
    sets.into_iter().skip(1).find(|off| gives(off, answer))
}

/// The note for a compiler that lacks these quirks. Each goes by the names of its bugs, if any.
/// A version from before those that we model has fixed nothing: it never had them.
pub fn fix_note(fixed: &[Quirk], version: u32) -> Option<Finding> {
    if version < *MODELLED_VERSIONS.start() {
        return None;
    }
    let mut names = Vec::new();
    for quirk in fixed {
        let bugs = BUGS.iter().filter(|bug| bug.quirks.contains(quirk));
        let mut own: Vec<_> = bugs.map(|bug| bug.name).collect();
        if own.is_empty() {
            own.push(quirk.name());
        }
        own.retain(|name| !names.contains(name));
        names.extend(own);
    }
    let reason = |quirk: &Quirk| format!("no longer so: {}", quirk.reason());
    Some(Finding {
        notes: fixed.iter().map(reason).collect(),
        ..FIXES_BUG.finding(format!("this fixes {}", names.join(", ")))
    })
}

/// The note for a compiler that is newer than any that we have rules for.
pub fn newer_version_note(version: u32) -> Option<Finding> {
    let newest = *MODELLED_VERSIONS.end();
    let message =
        format!("LLVM {version} is newer than wavediff knows, so it is predicted as LLVM {newest}");
    (version > newest).then(|| NEWER_LLVM.finding(message))
}
