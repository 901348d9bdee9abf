//! What the programs of a run made the checker think about, whether or not the code was right.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::groups::selector;
use crate::driver::{self, Job, Outcome};

/// All counts are of programs.
#[derive(Default, Serialize)]
pub struct Reach {
    /// By GPU and then by selector.
    pub targets: BTreeMap<String, BTreeMap<&'static str, u64>>,
    /// Every kind of finding, with how often it was reported.
    pub rules: BTreeMap<&'static str, u64>,
    /// The hardware's rules that called for a wait.
    pub hardware_rules: BTreeMap<String, u64>,
    /// By the kind of the producer and then of the consumer.
    pub pairs: BTreeMap<String, BTreeMap<String, u64>>,
}

impl Reach {
    pub fn new() -> Reach {
        Reach {
            rules: driver::rules().map(|rule| (rule.id, 0)).collect(),
            ..Reach::default()
        }
    }

    pub fn add(&mut self, job: &Job, outcome: &Outcome) {
        let selectors = self
            .targets
            .entry(job.flags.cpu.clone().unwrap_or_default())
            .or_default();
        *selectors.entry(selector(&job.flags)).or_default() += 1;
        for (rule, count) in &mut self.rules {
            *count += u64::from(outcome.findings.iter().any(|finding| finding.rule == *rule));
        }
        let dependencies = || outcome.dependencies.iter();
        for rule in BTreeSet::from_iter(dependencies().map(|dependency| &dependency.rule)) {
            *self.hardware_rules.entry(rule.clone()).or_default() += 1;
        }
        let pairs = dependencies().map(|pair| (pair.producer.clone(), pair.consumer.clone()));
        for (producer, consumer) in BTreeSet::from_iter(pairs) {
            *self
                .pairs
                .entry(producer)
                .or_default()
                .entry(consumer)
                .or_default() += 1;
        }
    }
}
