//! One self-contained page.

use std::io::{self, Write};

use super::Report;

pub(super) fn write(_report: &Report, _out: &mut dyn Write) -> io::Result<()> {
    Err(io::Error::other("this format is not written yet"))
}
