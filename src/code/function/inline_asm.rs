//! The text of an `INLINEASM`, with its operands put in as the assembly printer would.

use crate::gpu::Register;
use crate::syntax::ir::unescape;
use crate::syntax::mir::{Instr, Operand, TextKind};

/// Bits 3 to 15 of a flag word count the operands that follow it.
fn group_length(flags: i64) -> usize {
    (flags >> 3 & 0x1fff) as usize
}

pub(super) fn expand(instr: &Instr) -> Option<String> {
    let Operand::Text(TextKind::ExternalSymbol, template) = instr.operands.first()? else {
        return None;
    };
    let template = unescape(template.strip_prefix('&')?.trim_matches('"')).into_owned();
    let mut arguments = Vec::new();
    let mut at = 2;
    while let Some(flags) = instr.operands.get(at).and_then(Operand::imm) {
        arguments.push(instr.operands.get(at + 1));
        at += 1 + group_length(flags);
    }
    let mut text = String::new();
    let mut rest = template.as_str();
    while let Some((before, after)) = rest.split_once('$') {
        text.push_str(before);
        let digits = after.bytes().take_while(u8::is_ascii_digit).count();
        let (reference, tail) = match after.strip_prefix('{') {
            Some(braced) => braced.split_once('}')?,
            None => after.split_at_checked(digits.max(1))?,
        };
        match reference.split_once(':').unwrap_or((reference, "")) {
            ("$", _) => text.push('$'),
            ("", "uid") => text.push('0'),
            ("", "comment") => text.push(';'),
            ("", "private") => text.push_str(".L"),
            (number, _) => text.push_str(&spell((*arguments.get(number.parse::<usize>().ok()?)?)?)),
        }
        rest = tail;
    }
    Some(text + rest)
}

fn spell(operand: &Operand) -> String {
    match operand.reg().and_then(|operand| operand.physical()) {
        Some(Register::Range(range)) => range.to_string(),
        Some(Register::Special(name)) => name.replace("flat_scr", "flat_scratch"),
        None => operand
            .imm()
            .map_or_else(|| "symbol".to_owned(), |value| value.to_string()),
    }
}
