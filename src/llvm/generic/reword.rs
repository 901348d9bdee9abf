//! Rewords the IR that GlobalISel refuses, without changing how data moves through it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::syntax::mir::Function;

/// `None` if the text will do as it is.
pub fn for_global_isel(text: &str) -> Option<String> {
    let (has_bfloat, has_preloads) = (
        text.contains("bfloat"),
        text.lines().any(is_preloading_kernel),
    );
    let reword = |line: &str| {
        // The arguments are in memory too, at the same offsets.
        let line = if is_preloading_kernel(line) {
            line.replace(" inreg", "")
        } else {
            line.to_owned()
        };
        if has_bfloat {
            without_bfloat(&line)
        } else {
            line
        }
    };
    (has_bfloat || has_preloads).then(|| text.split_inclusive('\n').map(reword).collect())
}

fn is_preloading_kernel(line: &str) -> bool {
    line.starts_with("define ") && line.contains(" amdgpu_kernel ") && line.contains(" inreg")
}

/// `half` takes the same registers. Intrinsics that insist on `bfloat` become ordinary calls.
fn without_bfloat(line: &str) -> String {
    /// A callee that needs no declaration.
    const SOME_FUNCTION: &str = "inttoptr (i64 4096 to ptr)";
    static WORDS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[@%][-\w$.]+|\bbfloat\b|\b0xR| immarg\b").expect("valid pattern")
    });
    let replace = |found: &Captures| match &found[0] {
        "bfloat" => "half".to_owned(),
        "0xR" => "0xH".to_owned(),
        " immarg" => String::new(),
        name if name.starts_with("@llvm.")
            && name.contains("bf16")
            && !name.contains("buffer.") =>
        {
            if line.starts_with("declare ") {
                name.replacen("llvm.", "unused.", 1)
            } else {
                SOME_FUNCTION.to_owned()
            }
        }
        name => name.to_owned(),
    };
    WORDS.replace_all(line, replace).into_owned()
}

/// A packed atomic add is the one memory access for which the two types differ. Marks its memory
/// operand as `<2 x bf16>`; `None` if the function has both kinds, which cannot be told apart.
pub fn restore_bfloat_sums(function: &mut Function, definition: &str) -> Option<()> {
    let adds = |ty| {
        definition.lines().any(|line| {
            ["atomic", "fadd", ty]
                .iter()
                .all(|word| line.contains(word))
        })
    };
    if !adds("x bfloat>") {
        return Some(());
    }
    let instrs = function
        .blocks
        .iter_mut()
        .flat_map(|block| &mut block.instrs);
    for operand in instrs.flat_map(|instr| std::sync::Arc::make_mut(&mut instr.memory)) {
        if operand.loads()
            && operand.stores()
            && matches!(operand.ty, Some("<2 x s16>" | "<2 x f16>"))
        {
            operand.ty = Some("<2 x bf16>");
        }
    }
    (!adds("x half>")).then_some(())
}
