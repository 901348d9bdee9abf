use super::{Quirk, Quirks, Unsupported};
use crate::mir::{Function, Snapshot};

pub const QUIRKS: &[Quirk] = &[];

pub fn run(_input: &Snapshot, _quirks: Quirks) -> Result<Function, Unsupported> {
    Err(Unsupported("this pass is not written yet".to_owned()))
}
