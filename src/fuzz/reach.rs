//! What the programs of a run made the checker think about, whether or not the code was right.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::check::{self, Job, Outcome};
use crate::reduce::instruction_kind;

/// All counts are of programs.
#[derive(Serialize)]
pub struct Reach {
    /// By GPU and then by selector.
    pub targets: BTreeMap<String, BTreeMap<&'static str, u64>>,
    /// Every rule, with how often it was reported.
    pub rules: BTreeMap<&'static str, u64>,
    /// By the kind of the producer and then of the consumer.
    pub pairs: BTreeMap<String, BTreeMap<String, u64>>,
}

impl Reach {
    pub fn new() -> Reach {
        let rules = check::rules().map(|rule| (rule.id, 0)).collect();
        Reach { targets: BTreeMap::new(), rules, pairs: BTreeMap::new() }
    }

    pub fn add(&mut self, job: &Job, outcome: &Outcome) {
        let selector = if job.flags.global_isel { "global-isel" } else { "selection-dag" };
        *self
            .targets
            .entry(job.flags.cpu.clone().unwrap_or_default())
            .or_default()
            .entry(selector)
            .or_default() += 1;
        for (rule, count) in &mut self.rules {
            *count += u64::from(outcome.findings.iter().any(|finding| finding.rule == *rule));
        }
        let reported = outcome
            .findings
            .iter()
            .filter_map(|finding| finding.producer.as_ref().zip(finding.consumer.as_ref()));
        let pairs: std::collections::BTreeSet<_> = reported
            .map(|(producer, consumer)| (instruction_kind(producer), instruction_kind(consumer)))
            .collect();
        for (producer, consumer) in pairs {
            *self.pairs.entry(producer).or_default().entry(consumer).or_default() += 1;
        }
    }
}
