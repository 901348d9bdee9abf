//! Cuts a plan down to one shard, and records what all shards of the run must agree on.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Input, Plan, Shard, digest};

fn digest_of_json(value: &impl Serialize) -> String {
    digest(&serde_json::to_vec(value).expect("the keys of its maps are strings"))
}

impl Plan {
    /// `options` and the contents of `other_inputs` must also be the same in all shards. The first
    /// shard keeps the skipped lines and the files that were passed over.
    pub fn keep_shard(
        &mut self,
        mut shard: Shard,
        options: impl Serialize,
        other_inputs: &[Input],
    ) {
        let jobs: Vec<_> = self
            .jobs
            .iter()
            .map(|job| (job.input.name(), &job.flags))
            .collect();
        shard.run = digest_of_json(&(jobs, self.unreadable.len(), options));
        let mut contents = BTreeMap::new();
        for input in self.jobs.iter().map(|job| &job.input).chain(other_inputs) {
            let read = || input.read().map(|bytes| digest(&bytes)).ok();
            contents.entry(input.name()).or_insert_with(read);
        }
        shard.inputs = digest_of_json(&contents);
        shard.total_jobs = (self.unreadable.len() + self.jobs.len()) as u64;
        let mut places = 0..;
        self.unreadable
            .retain(|_| places.next().is_some_and(|place| shard.takes(place)));
        self.jobs
            .retain(|_| places.next().is_some_and(|place| shard.takes(place)));
        if shard.index != 1 {
            self.skipped.clear();
            self.passed_over.clear();
            self.repeats.clear();
        }
        self.shard = Some(shard);
    }
}
