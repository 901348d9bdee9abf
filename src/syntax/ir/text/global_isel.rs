//! Rewords the IR that GlobalISel refuses, without changing how data moves through it.

use super::{Edits, is_word, lines_with, signatures, tokens};
use crate::syntax::ir::lexer::TokenKind;

/// `None` if the text will do as it is.
pub fn for_global_isel(ir: &str) -> Option<String> {
    let mut edited = without_preloads(ir);
    if ir.contains("bfloat") {
        edited = without_bfloat(&edited);
    }
    (edited != ir).then_some(edited)
}

/// A kernel's preloaded arguments are in memory too, at the same offsets.
fn without_preloads(ir: &str) -> String {
    let mut edits = Edits::new(ir);
    for signature in signatures(ir).filter(|own| own.convention == "amdgpu_kernel") {
        let parameters = signature.parameters;
        for token in tokens(&ir[..parameters.end], parameters.start) {
            if is_word(token, "inreg") {
                edits.replace(token.start..token.end, "");
            }
        }
    }
    edits.finish()
}

/// `half` takes the same registers. Intrinsics that insist on `bfloat` become ordinary calls.
fn without_bfloat(ir: &str) -> String {
    /// A callee that needs no declaration.
    const SOME_FUNCTION: &str = "inttoptr (i64 4096 to ptr)";
    let insists = |name: &str| {
        name.starts_with("llvm.") && name.contains("bf16") && !name.contains("buffer.")
    };
    let mut edits = Edits::new(ir);
    let mut is_declaring = false;
    for token in tokens(ir, 0) {
        let whole = token.start..token.end;
        match (token.kind, token.text) {
            (TokenKind::Word, "declare") => is_declaring = true,
            (TokenKind::Word, "bfloat") => edits.replace(whole, "half"),
            (TokenKind::Word, "immarg") => edits.replace(whole, ""),
            (TokenKind::Word, word) if word.starts_with("0xR") => {
                edits.replace(whole, &word.replacen('R', "H", 1))
            }
            (TokenKind::Global, name) => {
                if insists(name) && is_declaring {
                    edits.replace(whole, &format!("@unused.{name}"));
                } else if insists(name) {
                    edits.replace(whole, SOME_FUNCTION);
                }
                is_declaring = false;
            }
            _ => {}
        }
    }
    edits.finish()
}

/// Whether a function atomically adds vectors of this element type, by an instruction or an intrinsic.
pub fn has_packed_atomic_add(definition: &str, element: &str) -> bool {
    let vector = format!("x {element}>");
    lines_with(definition, "fadd")
        .any(|(line, start)| line[start..].contains("atomic") && line[start..].contains(&vector))
}
