//! A function as `llc -print-before` shows it, which is not quite MIR.
//!
//! A dump has the same blocks and instructions, but no YAML. It repeats a virtual register's class at
//! each use, shows every tie, spells out register masks, and brackets the flags of inline assembly.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::FxHashSet;

use super::cursor::Cursor;
use super::parse::Body;
use super::{Block, Operand, ParseError, Reg};

/// The blocks of a dump, as the parser would give them for the function's MIR.
pub fn parse_dump(text: &str) -> Result<Vec<Block>, ParseError> {
    // The frame, the constants and the function's live-in registers come before the first block.
    let lines = (1..).zip(text.lines());
    let lines: Vec<_> = lines
        .skip_while(|(_, line)| !line.starts_with("bb."))
        .map(|(number, line)| (number, as_mir(line)))
        .collect();
    let mut body = Body::default();
    for (number, line) in &lines {
        body.line(Cursor::new(line, *number))?;
    }
    let mut blocks = body.finish()?;
    drop_repetitions(&mut blocks);
    Ok(blocks)
}

fn as_mir(line: &str) -> Cow<'_, str> {
    // The brace that opens a bundle comes after the comment that gives the place in the source.
    if let Some(head) = line.strip_suffix(" {")
        && let Some((code, _comment)) = head.rsplit_once("; ")
        && code.contains("debug-location")
    {
        return Cow::Owned(format!("{} {{", with_asm_flags_as_words(code)));
    }
    with_asm_flags_as_words(line)
}

/// From `&"" [sideeffect] [attdialect], $0:[imm], 3` to `&"", sideeffect attdialect, imm, 3`.
fn with_asm_flags_as_words(line: &str) -> Cow<'_, str> {
    static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^([^"]*INLINEASM\w* &(?:"[^"]*"|\S*))((?: \[\w+\])+)(.*)"#)
            .expect("valid pattern")
    });
    static FLAG_WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\d+:\[([^\]]*)\]").expect("valid pattern"));
    if !line.contains("INLINEASM") {
        return Cow::Borrowed(line);
    }
    INSTRUCTION.replace(line, |found: &Captures| {
        let properties = found[2].replace(['[', ']'], "");
        format!(
            "{},{properties}{}",
            &found[1],
            FLAG_WORD.replace_all(&found[3], "$1")
        )
    })
}

/// Leaves each class and tie only where MIR would print it.
fn drop_repetitions(blocks: &mut [Block]) {
    let is_virtual = |reg: &Reg| matches!(reg, Reg::Virtual(_) | Reg::Named(_));
    let instrs = blocks.iter().flat_map(|block| &block.instrs);
    let defined = instrs.flat_map(|instr| instr.defs()).map(|def| def.reg);
    let defined: FxHashSet<Reg> = defined.filter(is_virtual).collect();
    for block in blocks {
        block.successors.get_or_insert_default();
        for instr in &mut block.instrs {
            // MIR omits the ties that the opcode implies, and an opcode ties only explicit operands.
            let shows_ties = instr.is_inline_asm()
                || instr
                    .regs()
                    .any(|reg| reg.tied_def.is_some() && reg.is_implicit());
            let result_count = instr.result_count;
            for operand in &mut instr.operands_mut()[result_count..] {
                let Operand::Reg(operand) = operand else {
                    continue;
                };
                if !shows_ties {
                    operand.tied_def = None;
                }
                if defined.contains(&operand.reg) {
                    operand.class = None;
                }
            }
        }
    }
}
