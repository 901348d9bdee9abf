//! A self-check, on when `WAVEDIFF_CHECK_REPRINT` is set, that each snapshot is what LLVM's own
//! printer gives, and that our parser and printer give that text back.

use std::sync::LazyLock;

use regex::Regex;

use super::Error;
use super::text_facts::{NAMES_WAITS, unreadable};
use crate::syntax::mir::{Facts, Function, Instr, parse_function};

pub(super) fn is_wanted() -> bool {
    std::env::var_os("WAVEDIFF_CHECK_REPRINT").is_some()
}

pub(super) fn check(llvm_text: &str, snapshot: &Function) -> Result<(), Error> {
    let official = parse_function(llvm_text)
        .map_err(|error| unreadable("", llvm_text, &error).into_error())?;
    require_same("reprints", llvm_text, &official.to_string())?;
    require_same("takes", &outline(&official), &outline(snapshot))
}

/// For an external compiler's MIR: `function` must print as it stands in `text`, also after its named
/// waits have been turned into numbers and back.
pub(super) fn check_external(text: &str, function: &Function, facts: &Facts) -> Result<(), Error> {
    let mut function = function.clone();
    if facts.options.llvm_major >= NAMES_WAITS {
        function.name_waits(facts.subtarget.generation());
    }
    let ours = function.to_string();
    let opening: String = ours.split_inclusive('\n').take(2).collect();
    // Unnamed functions all open alike.
    if function.name.is_empty() || text.contains(&ours) {
        return Ok(());
    }
    let start = text.find(&opening).unwrap_or(0);
    require_same("reprints", &text[start..], &ours)
}

/// The blocks, edges and instructions, without what the quick printer spells its own way.
fn outline(function: &Function) -> String {
    static SPELLING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"![0-9]+|<0x[0-9a-f]+>|(CustomRegMask)\(.*?\)").expect("valid pattern")
    });
    let mut text = String::new();
    for (block, successors) in function.blocks.iter().zip(function.successor_indices()) {
        text += &format!("bb.{}{} {successors:?}\n", block.number, block.label);
        for instr in &block.instrs {
            let bare = Instr {
                annotations: Vec::new(),
                ..instr.clone()
            };
            text += &format!(
                "{bare} {:?} {}\n",
                instr.bundling,
                instr.annotation("debug-location").is_some()
            );
        }
    }
    SPELLING.replace_all(&text, "!$1").into_owned()
}

fn require_same(verb: &str, llvm: &str, ours: &str) -> Result<(), Error> {
    if llvm == ours {
        return Ok(());
    }
    let (llvm, ours) = llvm
        .lines()
        .zip(ours.lines())
        .find(|(llvm, ours)| llvm != ours)
        .unwrap_or_default();
    Err(Error::Rejected(format!(
        "wavediff {verb} `{llvm}` as `{ours}`"
    )))
}
