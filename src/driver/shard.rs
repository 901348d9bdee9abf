//! Splitting a run's jobs between machines.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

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
