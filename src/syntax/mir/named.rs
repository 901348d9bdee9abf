//! The immediates that LLVM 23 and later print as words: waits, and the flags of inline assembly.

use std::fmt::Write;

use super::cursor::{Cursor, Parsed, ends_operand};
use super::{Function, Instr, Operand, ParseError, TextKind};
use crate::gpu::{Counter, Generation, Wait, WaitOpcode};

/// The counters that a wait's operand names, in the order in which they are printed.
fn counter_names(opcode: WaitOpcode) -> &'static [(&'static str, Counter)] {
    use Counter::*;
    match opcode {
        WaitOpcode::Combined => &[("Vmcnt", Load), ("Expcnt", Exp), ("Lgkmcnt", Ds)],
        WaitOpcode::LoadAndDs => &[("Loadcnt", Load), ("Dscnt", Ds)],
        _ => &[],
    }
}

/// The name, shift and all-ones value of each field of `S_WAITCNT_DEPCTR`, in the order in which
/// they are printed. Most of them are no counters of ours.
const DEPENDENCY_FIELDS: [(&str, u8, u8); 7] = [
    ("VaVdst", 12, 15),
    ("VaSdst", 9, 7),
    ("VaSsrc", 8, 1),
    ("HoldCnt", 7, 1),
    ("VmVsrc", 2, 7),
    ("VaVcc", 1, 1),
    ("SaSdst", 0, 1),
];

const NO_WAIT: &str = ".AllOff";

/// ```text
/// named-wait := ".AllOff" | "." name "_" count {"_" name "_" count}
/// ```
fn wait_immediate(opcode: WaitOpcode, generation: Generation, text: &str) -> Option<i64> {
    let mut immediate = opcode.encode(generation, Wait::NONE);
    if text == NO_WAIT {
        return Some(immediate);
    }
    let mut wait = Wait::NONE;
    let mut words = text.strip_prefix('.')?.split('_');
    while let Some(name) = words.next() {
        let count: u8 = words.next()?.parse().ok()?;
        if opcode == WaitOpcode::Dependency {
            let &(_, shift, max) = DEPENDENCY_FIELDS.iter().find(|field| field.0 == name)?;
            if count >= max {
                return None;
            }
            immediate = immediate & !(i64::from(max) << shift) | i64::from(count) << shift;
        } else {
            let &(_, counter) = counter_names(opcode).iter().find(|row| row.0 == name)?;
            if count >= counter.max(generation)? {
                return None;
            }
            wait[counter] = Some(count);
            immediate = opcode.encode(generation, wait);
        }
    }
    Some(immediate)
}

/// `None` for the waits that LLVM prints as numbers.
fn wait_name(opcode: WaitOpcode, generation: Generation, immediate: i64) -> Option<String> {
    let mut counts = Vec::new();
    if opcode == WaitOpcode::Dependency {
        for (name, shift, max) in DEPENDENCY_FIELDS {
            let count = (immediate >> shift) as u8 & max;
            // The first RDNA GPUs have no such field, and LLVM leaves its bit clear for them.
            let is_absent = name == "HoldCnt" && generation == Generation::Gfx10;
            if count != max && !is_absent {
                counts.push((name, count));
            }
        }
    } else if counter_names(opcode).is_empty() {
        return None;
    }
    let wait = opcode.decode(generation, immediate);
    for &(name, counter) in counter_names(opcode) {
        if let Some(count) = wait[counter] {
            counts.push((name, count));
        }
    }
    if counts.is_empty() {
        return Some(NO_WAIT.to_owned());
    }
    let mut text = String::new();
    for (name, count) in counts {
        let separator = if text.is_empty() { '.' } else { '_' };
        write!(text, "{separator}{name}_{count}").ok()?;
    }
    Some(text)
}

impl Function {
    /// Turns each named wait into its number. The parser cannot, as that depends on the GPU.
    /// Afterwards every wait instruction has an immediate.
    pub fn number_waits(&mut self, generation: Generation) -> Result<(), ParseError> {
        for instr in self.blocks.iter_mut().flat_map(|block| &mut block.instrs) {
            let Some(opcode) = WaitOpcode::from_mir_name(instr.opcode) else {
                continue;
            };
            if instr.immediates().next().is_some() {
                continue;
            }
            let text = instr
                .operands
                .first()
                .map(Operand::to_string)
                .unwrap_or_default();
            let Some(immediate) = wait_immediate(opcode, generation, &text) else {
                let cause = format!("`{text}` is no operand of {} on this GPU", instr.opcode);
                return Cursor::new("", instr.line.unwrap_or(1)).error(cause);
            };
            instr.operands_mut()[0] = Operand::Imm(immediate);
        }
        Ok(())
    }

    /// The reverse of `number_waits`, for printing as LLVM 23 does.
    pub fn name_waits(&mut self, generation: Generation) {
        for instr in self.blocks.iter_mut().flat_map(|block| &mut block.instrs) {
            if let Some((opcode, immediate)) = instr.as_wait()
                && let Some(name) = wait_name(opcode, generation, immediate)
            {
                instr.operands_mut()[0] = Operand::Text(TextKind::Other, name.into());
            }
        }
    }

    pub fn has_named_waits(&self) -> bool {
        self.instrs().any(|instr| {
            WaitOpcode::from_mir_name(instr.opcode).is_some() && instr.as_wait().is_none()
        })
    }
}

/// The bits of inline assembly's second operand.
const ASM_PROPERTIES: [(&str, i64); 8] = [
    ("attdialect", 0),
    ("sideeffect", 1),
    ("alignstack", 2),
    ("inteldialect", 4),
    ("mayload", 8),
    ("maystore", 16),
    ("isconvergent", 32),
    ("unwind", 64),
];

/// The kinds of inline assembly's operands, as numbered in the low bits of their flag words.
const ASM_OPERAND_KINDS: [(&str, i64); 7] = [
    ("reguse", 1),
    ("regdef", 2),
    ("regdef-ec", 3),
    ("clobber", 4),
    ("imm", 5),
    ("mem", 6),
    ("func", 7),
];
/// Where a flag word holds the number of operands that it describes.
const ASM_COUNT_SHIFT: u8 = 3;

fn value_in(table: &[(&str, i64)], word: &str) -> Option<i64> {
    table.iter().find(|row| row.0 == word).map(|row| row.1)
}

/// A flag operand of inline assembly, if one is next. A flag word's number lacks the register class
/// and the tie, which stay in its text: the numbers of classes change with every version.
///
/// ```text
/// asm-flags := property {property} | kind [":" class] ["tiedto:$" number] ["foldable"]
/// ```
pub(super) fn asm_flags(cursor: &mut Cursor) -> Parsed<Option<Operand>> {
    let (start, first) = (*cursor, cursor.peek_word());
    let kind = value_in(&ASM_OPERAND_KINDS, first);
    if kind.is_none() && value_in(&ASM_PROPERTIES, first).is_none() {
        return Ok(None);
    }
    let text = cursor.balanced(ends_operand)?;
    let properties = || {
        let mut words = text.split_whitespace();
        words.try_fold(0, |bits, word| {
            Some(bits | value_in(&ASM_PROPERTIES, word)?)
        })
    };
    match kind.or_else(properties) {
        Some(value) => Ok(Some(Operand::NamedImm(value, text.into()))),
        None => start.error(format!(
            "`{text}` holds an unknown property of inline assembly"
        )),
    }
}

/// Adds to each named flag word the count of the operands that it describes, which its text omits.
pub(super) fn count_asm_operands(instr: &mut Instr) {
    // The text and the properties come first.
    const FIRST_FLAG_WORD: usize = 2;
    let (mut count, mut is_last_group) = (0, true);
    let operands = instr.operands_mut();
    for index in (FIRST_FLAG_WORD..operands.len()).rev() {
        let follows_flags = matches!(operands[index - 1], Operand::NamedImm(..));
        match &mut operands[index] {
            Operand::NamedImm(value, _) => {
                *value |= count << ASM_COUNT_SHIFT;
                (count, is_last_group) = (0, false);
            }
            // Metadata and the registers that later passes add come after the last group.
            Operand::Text(TextKind::Metadata, _) => count = 0,
            Operand::Reg(reg) if is_last_group && reg.is_implicit() && !follows_flags => count = 0,
            _ => count += 1,
        }
    }
}
