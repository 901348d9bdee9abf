//! What a finding is known by from one run to the next.
//!
//! A key names no line or register, so it survives edits and a new register allocation. It belongs
//! to one job, so each shard can judge its own entries of a baseline.

use serde::{Deserialize, Serialize};

use crate::driver::FailureKind;
use crate::finding::Finding;
use crate::isa;

/// What is accepted. Its order is the file's.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    /// Relative to the baseline's folder.
    pub file: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub flags: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// For compiled code, which may hold several GPUs' code under no flags at all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu: Option<String>,
    pub rule: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
    /// Mnemonics only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub producer: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub consumer: Option<String>,
    /// How a failed job failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<FailureKind>,
    /// The gist of the message of a failure or a crash, which has nothing else to be known by.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub key: Key,
    pub count: u64,
}

impl Key {
    pub fn of(finding: &Finding, file: String, flags: &str) -> Key {
        let mnemonic = |text: &Option<String>| {
            let word = text.as_deref()?.split_whitespace().next()?;
            Some(isa::without_encoding(word).to_owned())
        };
        Key {
            file,
            flags: flags.to_owned(),
            function: finding.function.clone(),
            cpu: if flags.contains("-mcpu=") {
                None
            } else {
                finding.cpu.clone()
            },
            rule: finding.rule.clone(),
            pass: finding.pass.clone(),
            producer: mnemonic(&finding.producer),
            consumer: mnemonic(&finding.consumer),
            kind: None,
            cause: None,
        }
    }

    /// The first release recorded no causes, so its entry for a job stands for any.
    pub(super) fn without_cause(&self) -> Key {
        Key {
            kind: None,
            cause: None,
            ..self.clone()
        }
    }
}
