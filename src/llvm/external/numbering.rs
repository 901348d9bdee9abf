//! The numbers of metadata in dumps.
//!
//! From LLVM 24 on, a dump calls a node by the number that it got when it was made, whereas printed
//! MIR numbers all nodes afresh (llvm-project#220390). So we have the module dumped too, and add its
//! nodes to the printed IR, under numbers that are out of the way of the others.

use std::borrow::Cow;

use super::invocation::Invocation;
use super::route::Route;
use crate::llvm::Error;
use crate::llvm::isolate::is_diagnostic;
use crate::syntax::ir::text::with_metadata_shifted;

const SHIFT: u64 = 1_000_000_000;
/// The last pass over the whole module before instruction selection.
const LAST_MODULE_PASS: &str = "amdgpu-lower-intrinsics";
/// The kinds of metadata that we read through a dump.
const KINDS: [&str; 5] = ["!mmra", "!alias.scope", "!noalias", "!tbaa", "!dbg"];

/// `ir`, which the compiler printed, with the nodes that its dumps will refer to.
pub(super) fn with_dumped_nodes<'a>(
    ir: &'a str,
    invocation: &Invocation,
    route: &Route,
) -> Result<Cow<'a, str>, Error> {
    let is_needed = route.dumps_keep_first_numbers() && KINDS.iter().any(|kind| ir.contains(kind));
    let stop = match route.stop_before_selection() {
        Some(stop) if is_needed => stop,
        _ => return Ok(Cow::Borrowed(ir)),
    };
    let mut whole = ir.to_owned();
    let arguments = vec![stop, format!("-print-after={LAST_MODULE_PASS}")];
    invocation.run_listening(arguments, &mut |line| {
        if line.starts_with('!') && line[1..].starts_with(|c: char| c.is_ascii_digit()) {
            // The IR of a MIR file is indented.
            whole += "  ";
            whole += &with_metadata_shifted(line, SHIFT);
        }
        Ok(!is_diagnostic(line))
    })?;
    Ok(Cow::Owned(whole))
}

/// A function's dump, with the numbers that `with_dumped_nodes` gives.
pub(super) fn of_dump<'a>(text: &'a str, route: &Route) -> Cow<'a, str> {
    if route.dumps_keep_first_numbers() {
        Cow::Owned(with_metadata_shifted(text, SHIFT))
    } else {
        Cow::Borrowed(text)
    }
}
