//! When two findings are the same one: what stays equal as an input shrinks, and across inputs.

use std::sync::LazyLock;

use regex::Regex;

use crate::code::Category;
use crate::driver::{FailureKind, Outcome};
use crate::finding::{Finding, Rule, Severity, Side};
use crate::isa::{Class, Opcode};

/// Stands for a failed job, so that it can be grouped and reduced like a finding.
pub const FAILED: Rule = Rule {
    id: "failed",
    severity: Severity::Error,
    summary: "The job could not be finished.",
};

/// A finding, or a failed job in the form of one.
pub struct Symptom {
    pub finding: Finding,
    pub failure: Option<FailureKind>,
}

/// Takes out the findings of a job, and its failure as one more.
pub fn take_symptoms(outcome: &mut Outcome) -> Vec<Symptom> {
    let findings = outcome.findings.drain(..);
    let mut symptoms: Vec<_> = findings
        .map(|finding| Symptom {
            finding,
            failure: None,
        })
        .collect();
    if let Some(failure) = outcome.failure.take() {
        symptoms.push(Symptom {
            finding: FAILED.finding(failure.message),
            failure: Some(failure.kind),
        });
    }
    symptoms
}

/// A mistyped flag fails on any input, and a time-out would be paid again at every step.
pub fn is_reducible(finding: &Finding, failure: Option<FailureKind>) -> bool {
    match failure {
        None | Some(FailureKind::Internal) => true,
        // This is how LLVM starts the message of a fatal error in its back end.
        Some(FailureKind::Rejected) => finding.message.contains("LLVM ERROR"),
        Some(_) => false,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    /// The known bug, or else the rule.
    pub name: String,
    /// What tells apart the findings of one rule that no known bug explains.
    pub detail: String,
}

impl Cause {
    pub fn of(finding: &Finding) -> Cause {
        if let Some(bug) = &finding.known_bug {
            return Cause {
                name: bug.clone(),
                detail: String::new(),
            };
        }
        let first_difference = finding.diff.iter().find(|line| line.side != Side::Both);
        let detail = match (&finding.producer, first_difference) {
            (Some(producer), _) => {
                let counters = words(finding.needs.as_deref().unwrap_or_default());
                match finding.producer_kind {
                    Some(
                        kind @ (Category::Caller | Category::InlineAssembly | Category::LoadToLds),
                    ) => {
                        format!("{} {counters}", kind.phrase())
                    }
                    _ => format!("{} {counters}", family_in(producer)),
                }
            }
            (None, Some(line)) => family_in(&line.text),
            (None, None) => words(&without_names(&finding.message)),
        };
        let parts = finding
            .pass
            .iter()
            .map(String::as_str)
            .chain(detail.split_whitespace());
        Cause {
            name: finding.rule.clone(),
            detail: parts.collect::<Vec<_>>().join(" "),
        }
    }
}

/// The first line, less what names one input: its functions, registers, operands and mnemonics.
fn without_names(message: &str) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"`[^`]*`|(on|in) function.*|\S+:\d+:\d+:? in |[%$@]\S+|\bt\d+\b|0x[0-9a-f]+|\b[a-z]+_\w+")
            .expect("valid pattern")
    });
    NAME.replace_all(message.lines().next().unwrap_or_default(), " ")
        .into_owned()
}

/// Without numbers and punctuation.
fn words(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_alphabetic() && c != '_')
        .filter(|word| word.len() > 1);
    words.take(12).collect::<Vec<_>>().join(" ")
}

/// The family of the instruction on a line of assembly or of MIR. A wait goes by its counters.
fn family_in(line: &str) -> String {
    match Opcode::first_in(line) {
        Some(opcode) if opcode.class != Class::Wait => opcode.family(opcode.class),
        _ => words(line),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn assembly_and_mir_have_the_same_kinds() {
        for (assembly, mir, kind) in [
            (
                "ds_read_b32 v2, v0",
                "renamable $vgpr2 = DS_READ_B32_gfx9 $vgpr0",
                "ds_load",
            ),
            (
                "v_mul_f32_e32 v0, v1, v2",
                "$vgpr0 = nofpexcept V_MUL_F32_e32 $vgpr1",
                "VALU",
            ),
            (
                "s_add_u32 s0, s1, 4",
                "$sgpr0 = S_ADD_U32 $sgpr1, 4",
                "SALU",
            ),
            ("exp mrt0 v0, off, off, off", "EXP_DONE 0, $vgpr0", "export"),
        ] {
            assert_eq!([family_in(assembly), family_in(mir)], [kind, kind]);
        }
    }

    #[test]
    fn a_cause_ignores_registers_counts_and_names() {
        let hazard = |producer: &str, needs: &str| {
            Cause::of(&Finding {
                producer: Some(producer.into()),
                needs: Some(needs.into()),
                ..Finding::default()
            })
        };
        assert_eq!(
            hazard("ds_read_b32 v2, v0", "lgkmcnt(0)"),
            hazard("ds_read_b64 v[4:5], v1", "lgkmcnt(3)")
        );
        assert_ne!(
            hazard("flat_load_dword v2", "lgkmcnt(0)"),
            hazard("flat_load_dword v2", "vmcnt(0)")
        );
        let crash = |message: &str| Cause::of(&FAILED.finding(message));
        assert_eq!(
            crash("Running pass 'A b' on function '@f'"),
            crash("Running pass 'A b' on function '@other'")
        );
        assert_ne!(
            crash("Running pass 'One' on function '@f'"),
            crash("Running pass 'Two' on function '@f'")
        );
    }
}
