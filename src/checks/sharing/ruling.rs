//! What the check made of one function, and how that joins the findings on its waits.

use rustc_hash::FxHashSet;

use super::conflict::{Conflict, Gap};
use crate::checks::CheckVerdict;
use crate::checks::waits::{Cause, Hazard, Level};
use crate::code::ItemId;
use crate::finding::{Finding, Severity};

#[derive(Default)]
pub struct Ruling {
    /// The accesses to LDS whose addresses the runs have held against those of all pending copies.
    pub decided: FxHashSet<ItemId>,
    pub(super) faults: Vec<Fault>,
    /// Some races could not have shown.
    pub(super) is_incomplete: bool,
}

pub(super) struct Fault {
    pub finding: Finding,
    /// If a run showed it.
    pub conflict: Option<Conflict>,
    pub is_compilers: bool,
}

impl Fault {
    pub fn new(finding: Finding) -> Fault {
        Fault {
            finding,
            conflict: None,
            is_compilers: false,
        }
    }

    fn is_same_as(&self, hazard: &Hazard) -> bool {
        self.conflict
            .is_some_and(|conflict| match (conflict.gap, hazard.cause) {
                (Gap::Wait, Cause::DirectLoad | Cause::LdsReuse) => {
                    hazard.consumer == conflict.later.item
                }
                (Gap::WaitAtBarrier, Cause::Order(_) | Cause::Barrier) => {
                    hazard.level == Level::Error
                }
                _ => false,
            })
    }
}

impl Ruling {
    /// For random programs, which make no effort to be free of races.
    pub fn keep_compilers_faults(&mut self) {
        self.faults.retain(|fault| fault.is_compilers);
    }

    /// Gives the verdict and the findings. One fault is one finding: where the `waits` check has
    /// seen it too, that finding stays, and learns what the run has shown. `theirs` stand for
    /// `hazards`, in their order.
    pub fn finish(
        self,
        hazards: &[Hazard],
        theirs: &mut [Finding],
    ) -> (CheckVerdict, Vec<Finding>) {
        let verdict = match self.faults.iter().map(|fault| fault.finding.severity).max() {
            Some(Severity::Error) => CheckVerdict::Failed,
            Some(Severity::Warning) => CheckVerdict::Unproved,
            _ if self.is_incomplete => CheckVerdict::Unchecked,
            _ => CheckVerdict::Passed,
        };
        let mut findings = Vec::new();
        for fault in self.faults {
            let Some(position) = hazards.iter().position(|hazard| fault.is_same_as(hazard)) else {
                findings.push(fault.finding);
                continue;
            };
            let same = &mut theirs[position];
            if same.known_bug.is_none() && fault.finding.severity > same.severity {
                *same = fault.finding;
            } else {
                same.notes
                    .push(format!("a run shows it: {}", fault.finding.message));
            }
        }
        (verdict, findings)
    }
}
