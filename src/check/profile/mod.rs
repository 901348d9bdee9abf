//! One side of a triage: what one compiler made of one job.

use super::{Job, Kind, Outcome, Settings};
use crate::llvm::Error;

pub(super) fn run(_job: &Job, _settings: &Settings, _kind: Kind, _bytes: Vec<u8>) -> Result<Outcome, Error> {
    Err(Error::Rejected("triage is not written yet".to_owned()))
}
