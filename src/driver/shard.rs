//! Splitting a run's jobs between machines.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Input, Plan};

/// Shard `index` of `count`, from 1, takes every `count`th job, so neighbours of like cost spread.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
    pub total_jobs: u64,
    /// Equal for the shards of one run.
    pub run: String,
    /// A digest of the contents of the whole run's inputs, as this shard saw them.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub inputs: String,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Shard, Self::Err> {
        let numbers = text
            .split_once('/')
            .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
        match numbers {
            Some((index, count)) if (1..=count).contains(&index) => Ok(Shard {
                index,
                count,
                ..Shard::default()
            }),
            _ => Err("expected K/N with K from 1 to N, such as 2/8"),
        }
    }
}

impl Shard {
    pub fn takes(&self, place_in_whole: u64) -> bool {
        place_in_whole % self.count == self.index - 1
    }

    pub fn place_in_whole(&self, place_in_shard: u64) -> u64 {
        place_in_shard * self.count + self.index - 1
    }
}

/// SHA-256, so that it is the same on every machine and in every build.
fn digest(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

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
        }
        self.shard = Some(shard);
    }
}
