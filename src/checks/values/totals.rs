//! How much was run, which is what a verdict of "passed" rests on.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunTotals {
    /// The trials in which something was compared, and the values compared in them.
    pub trials: u64,
    pub compared: u64,
    /// The blocks in the IR of the functions that were run, and those that some trial reached.
    pub blocks: u64,
    pub blocks_reached: u64,
    /// For each reason, the functions that could not be run.
    pub not_run: BTreeMap<String, u64>,
}

impl RunTotals {
    pub fn add(&mut self, other: &RunTotals) {
        self.trials += other.trials;
        self.compared += other.compared;
        self.blocks += other.blocks;
        self.blocks_reached += other.blocks_reached;
        for (reason, count) in &other.not_run {
            *self.not_run.entry(reason.clone()).or_default() += count;
        }
    }
}
