//! Follows the `caches` check of one function, from its MIR to its assembly.

use super::verdicts::Verdict;
use crate::checks::Check;
use crate::checks::caches::{self, SKIP_INVALIDATES, Source};
use crate::checks::site::Place;
use crate::checks::waits::Program;
use crate::driver::{Settings, Task};
use crate::finding::{Finding, UNCHECKED};
use crate::syntax::ir::Module;
use crate::syntax::mir::Facts;

/// `explain` is about waits, and has nothing to say of caches.
pub fn is_wanted(settings: &Settings) -> bool {
    settings.task != Task::Explain && settings.checks.contains(&Check::Caches)
}

#[derive(Default)]
pub struct CacheProof {
    /// `None` while the function has asked nothing of the caches.
    findings: Option<Vec<Finding>>,
    skips_invalidates: bool,
}

impl CacheProof {
    pub fn of_mir(program: &Program, place: Place, facts: &Facts) -> CacheProof {
        let skips_invalidates = facts.options.switch(SKIP_INVALIDATES) == Some(true);
        CacheProof {
            findings: caches::check(program, place, None, skips_invalidates),
            skips_invalidates,
        }
    }

    pub fn applies(&self) -> bool {
        self.findings.is_some()
    }

    /// The assembly speaks for a fault that both forms have. `ir` is the module that the user gave,
    /// or an empty one if that has no atomics or fences.
    pub fn add_assembly(&mut self, program: &Program, place: Place, ir: &Module) {
        let source = Source::of(ir, place.name).unwrap_or_else(|reason| {
            self.findings.get_or_insert_default().push(Finding {
                function: Some(place.name.to_owned()),
                ..UNCHECKED.finding(format!("the caches were not checked: {reason}"))
            });
            Source::default()
        });
        let Some(found) = caches::check(program, place, Some(&source), self.skips_invalidates)
        else {
            return;
        };
        let kind = |finding: &Finding| {
            (
                finding.needs.clone(),
                finding.severity,
                finding.known_bug.clone(),
            )
        };
        let kinds: std::collections::BTreeSet<_> = found.iter().map(kind).collect();
        let findings = self.findings.get_or_insert_default();
        findings.retain(|finding| !kinds.contains(&kind(finding)));
        findings.extend(found);
    }

    /// For a function whose code could not be read, and which has a finding that says so.
    pub fn add_gap(&mut self, name: &str, ir: &Module) {
        if !Source::of(ir, name).is_ok_and(|source| source.requests.is_empty()) {
            self.findings.get_or_insert_default();
        }
    }

    pub fn add_to(&self, verdict: &mut Verdict) {
        if let Some(findings) = &self.findings {
            verdict.proofs.push(Check::Caches);
            verdict.findings.extend_from_slice(findings);
        }
    }
}
