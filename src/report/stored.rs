//! Reading back what an earlier run wrote.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::driver::Input;

#[derive(Deserialize)]
struct Versioned {
    schema: u32,
}

/// `what` is "report" or "baseline"; `newest` is the last version of its format that we know.
pub fn read<T: DeserializeOwned>(path: &Path, what: &str, newest: u32) -> Result<T> {
    let parse = || {
        let bytes = Input::File(path.into())
            .read()
            .map_err(|reason| anyhow!(reason))?;
        let malformed = || format!("it is not a {what} of `wavediff check` or `verify`");
        let Versioned { schema } = serde_json::from_slice(&bytes).with_context(malformed)?;
        ensure!(
            schema <= newest,
            "its format is version {schema}, and this wavediff knows only up to {newest}: upgrade"
        );
        serde_json::from_slice(&bytes).with_context(malformed)
    };
    parse().with_context(|| format!("cannot use the {what} {}", path.display()))
}
