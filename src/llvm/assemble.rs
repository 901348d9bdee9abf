//! Asks a compiler's own assembler which instructions it refuses.
#![allow(unsafe_code)]

use super::ffi::{self, Bytes, Str};
use super::{Compiler, external, tables};

unsafe extern "C" {
    fn wavediff_assemble(cpu: Str, features: Str, text: Str, messages: Bytes);
}

/// `text` has one instruction a line. Gives the number of each that is refused, from 1, and why.
///
/// Starting an external compiler is slow, so it is asked only if the linked one has an objection.
pub fn refused_instructions(
    compiler: &Compiler,
    cpu: &str,
    features: &str,
    text: &str,
) -> Vec<(usize, String)> {
    let mut refused = Vec::new();
    let is_known = tables::require_known(cpu, "").is_ok();
    if is_known {
        let known: Vec<_> = features
            .split(',')
            .filter(|feature| tables::is_known_feature(feature))
            .collect();
        let known = known.join(",");
        // SAFETY: the strings outlive the call, and `require_known` has registered the target.
        refused = errors_in(&ffi::collect(|messages| unsafe {
            wavediff_assemble(Str::new(cpu), Str::new(&known), Str::new(text), messages)
        }));
    }
    match compiler {
        Compiler::External(llc) if !is_known || !refused.is_empty() => {
            errors_in(&external::assembler_messages(llc, cpu, features, text))
        }
        _ => refused,
    }
}

fn errors_in(messages: &str) -> Vec<(usize, String)> {
    let error = |line: &str| {
        let (place, reason) = line
            .strip_prefix("<inline asm>:")?
            .split_once(": error: ")?;
        Some((
            place.split(':').next()?.parse().ok()?,
            reason.trim_end().to_owned(),
        ))
    };
    let errors = messages.lines().filter_map(error);
    // The text has no labels, which an assembler that goes on to make an object then misses.
    errors
        .filter(|(_, reason): &(usize, String)| !reason.starts_with("undefined label"))
        .collect()
}
