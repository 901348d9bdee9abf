//! One side of a triage: what one compiler made of one job.

use serde::{Deserialize, Serialize};

use super::{Job, Kind, Outcome, Settings};
use crate::llvm::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    /// Each function's `Profile`, as JSON. The input may be assembly already.
    Profiles,
    /// What the compiler prints.
    Text,
    /// The compiler's passes, one a line.
    Passes,
    /// The hazards in the MIR at the job's `-stop-after`.
    Hazards,
}

pub(super) fn run(_: Step, _: &Job, _: &Settings, _: Kind, _: Vec<u8>) -> Result<Outcome, Error> {
    Err(Error::Rejected("triage is not written yet".to_owned()))
}
