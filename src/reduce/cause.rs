//! When two findings are the same one: what stays equal as an input shrinks, and across inputs.

use std::sync::LazyLock;

use regex::Regex;

use crate::driver::{FailureKind, Outcome};
use crate::finding::{Finding, Rule, Severity, Side};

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
                format!("{} {counters}", instruction_kind(producer))
            }
            (None, Some(line)) if line.text.trim_start().to_lowercase().starts_with("s_wait") => {
                words(&line.text)
            }
            (None, Some(line)) => instruction_kind(&line.text),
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

/// An instruction's family and action, such as `global_load`, from assembly or from MIR.
pub fn instruction_kind(instruction: &str) -> String {
    const SCALAR_ACTIONS: [&str; 12] = [
        "barrier",
        "buffer",
        "cbranch",
        "dcache",
        "endpgm",
        "load",
        "memrealtime",
        "memtime",
        "sendmsg",
        "setpc",
        "store",
        "swappc",
    ];
    let text = instruction.to_lowercase();
    // What emits no code shows as a comment.
    if let Some(comment) = text.strip_prefix(';') {
        let first_word = comment
            .split(|c: char| !c.is_alphabetic() && c != '_')
            .find(|word| !word.is_empty());
        return first_word
            .unwrap_or("comment")
            .replace("asmstart", "inlineasm");
    }
    let operation = text
        .split_once(" = ")
        .map_or(&*text, |(_, operation)| operation);
    let is_opcode = |word: &&str| {
        word.contains('_') || word.starts_with("exp") || word.starts_with("inlineasm")
    };
    let opcode = operation
        .split_whitespace()
        .find(is_opcode)
        .or(operation.split_whitespace().next());
    let parts: Vec<_> = opcode.unwrap_or_default().split('_').collect();
    let is_direct = parts.iter().skip(1).any(|part| *part == "lds") || operation.ends_with(" lds");
    match parts[..] {
        ["v", "interp", ..] => "v_interp".to_owned(),
        ["v", ..] => "VALU".to_owned(),
        ["s", action, ..] if !SCALAR_ACTIONS.contains(&action) => "SALU".to_owned(),
        ["exp" | "export", ..] => "export".to_owned(),
        ["ds", "read" | "read2" | "read2st64", ..] => "ds_load".to_owned(),
        ["ds", "write" | "write2" | "write2st64", ..] => "ds_store".to_owned(),
        [
            "ds",
            "add" | "cmpst" | "cmpstore" | "max" | "or" | "storexchg" | "wrxchg",
            ..,
        ] => "ds_atomic".to_owned(),
        [family, action, ..] if is_direct => format!("{family}_{action}_lds"),
        [family, action, ..] => format!("{family}_{action}"),
        _ => parts.concat(),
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
                "buffer_load_dword v0, s[0:3], 0 offen lds",
                "BUFFER_LOAD_DWORD_LDS_OFFEN $vgpr0",
                "buffer_load_lds",
            ),
            (
                "s_add_u32 s0, s1, 4",
                "$sgpr0 = S_ADD_U32 $sgpr1, 4",
                "SALU",
            ),
            ("exp mrt0 v0, off, off, off", "EXP_DONE 0, $vgpr0", "export"),
        ] {
            assert_eq!(
                [instruction_kind(assembly), instruction_kind(mir)],
                [kind, kind]
            );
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
