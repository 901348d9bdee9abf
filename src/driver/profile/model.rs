//! What one compiler made of one function, in the form that crosses from a worker to the parent.

use serde::{Deserialize, Serialize};

use super::descriptor::Descriptor;
use super::line::Line;
use crate::checks::{Check, CheckVerdict};
use crate::finding::Finding;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Profile {
    pub name: String,
    pub cpu: String,
    /// Instructions and the labels that they name. Labels are numbered afresh in each function, so
    /// that a change to one function does not show in the next.
    pub lines: Vec<Line>,
    /// A second compile speaks for this code only if it comes to the same digest.
    pub code_digest: String,
    /// For compiled code with no IR: a digest of the data that it may read, and of the symbols that it names.
    pub data_digest: Option<u64>,
    /// For a kernel with no IR: its symbol is not exported, or not aligned as the hardware needs.
    pub is_unlaunchable: bool,
    /// For a kernel with no IR: the name by which its metadata offers it to the host.
    pub host_name: Option<String>,
    /// It takes its own address or makes a call, so what it does rests on the rest of its file.
    pub reaches_outside: bool,
    /// For each line, its number in the checker's listing of the function.
    pub(super) numbers: Vec<u32>,
    /// One for each counter of each wait, in the order of `lines`.
    pub waits: Vec<CounterWait>,
    /// The checker's errors and warnings.
    pub hazards: Vec<Hazard>,
    /// The verdict of the `values` check, if it applies. Its finding is among the hazards.
    pub values: Option<CheckVerdict>,
    /// Why that check compared nothing.
    pub not_run: Option<String>,
    /// Each trial ended in the trap for an unplaced LDS variable, or left nothing.
    pub only_traps: bool,
    /// What GlobalISel said when it left the function to SelectionDAG.
    pub fallback: Option<String>,
    /// The `caches` check applies, and a look at the source has put its findings among the hazards.
    pub has_cache_proof: bool,
    /// That of the `sharing` check, if it applies.
    pub sharing: Option<CheckVerdict>,
    /// Why the checker could not judge the function.
    pub unchecked: Option<String>,
    /// An `llvm.*` function that the compiler did not know, and so called.
    pub unknown_intrinsic: Option<String>,
    /// One more than the highest register that an instruction names; AGPRs add to the VGPRs.
    pub vgprs: u32,
    pub sgprs: u32,
    pub descriptor: Descriptor,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CounterWait {
    pub line: usize,
    /// As the GPU's assembly names it.
    pub counter: String,
    pub count: u8,
    pub is_in_loop: bool,
    /// A higher count would do for all of its reasons.
    pub is_too_strong: bool,
    /// Empty if nothing that assembly shows needs the wait.
    pub reasons: Vec<Dependency>,
}

/// Two lines, of which the second must not start before the first is done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dependency {
    /// `None` for what the caller left in flight.
    pub producer: Option<usize>,
    pub consumer: usize,
    /// They share a register, as opposed to memory or a rule about the consumer.
    pub is_on_register: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hazard {
    pub finding: Finding,
    /// In `Profile::lines`, where known.
    pub producer: Option<usize>,
    pub consumer: Option<usize>,
}

impl Profile {
    /// What one proof made of it.
    pub fn verdict_of(&self, check: Check) -> CheckVerdict {
        let verdict = check.verdict(self.hazards.iter().map(|hazard| &hazard.finding));
        if check == Check::Sharing {
            verdict.max(self.sharing.unwrap_or(verdict))
        } else if self.unchecked.is_some() {
            verdict.max(CheckVerdict::Unchecked)
        } else {
            verdict
        }
    }

    /// The verdict of each proof.
    pub fn proofs(&self) -> Vec<(Check, CheckVerdict)> {
        let applies = |check: &&Check| match check {
            Check::Waits | Check::Spacing => true,
            Check::Caches => self.has_cache_proof,
            Check::Sharing => self.sharing.is_some(),
            Check::Values => false,
        };
        let proofs = Check::all().iter().filter(applies);
        proofs
            .map(|check| (*check, self.verdict_of(*check)))
            .collect()
    }

    pub(super) fn line_numbered(&self, number: u32) -> Option<usize> {
        self.numbers.binary_search(&number).ok()
    }
}

impl Hazard {
    /// A finding that was seen only in MIR has no place in the assembly.
    pub fn locate(finding: Finding, profile: &Profile) -> Hazard {
        let place = |text: &Option<String>, is_primary: bool| {
            let text = text.as_deref()?;
            let marked = finding
                .excerpt
                .iter()
                .filter(|line| line.label.is_some() && line.text.trim() == text);
            let line = profile
                .line_numbered(marked.max_by_key(|line| line.primary == is_primary)?.number)?;
            text.split_ascii_whitespace()
                .take(1)
                .eq(profile.lines[line].text.split(' ').take(1))
                .then_some(line)
        };
        Hazard {
            producer: place(&finding.producer, false),
            consumer: place(&finding.consumer, true),
            finding,
        }
    }
}
