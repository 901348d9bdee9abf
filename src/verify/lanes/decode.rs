//! Sorts an ALU instruction's operands into results, sources and modifiers.

use std::ops::Range;

use smallvec::SmallVec;

use super::alu::{Alu, MAX_SOURCES};
use crate::gpu::Register;
use crate::syntax::mir::{Instr, Operand, Reg, RegOperand};

const NEGATE: i64 = 1;
const ABSOLUTE: i64 = 2;

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub operand: &'a Operand,
    modifiers: i64,
    sign_bit: u64,
}

impl Source<'_> {
    pub fn modify(&self, value: u64) -> u64 {
        let cleared = if self.modifiers & ABSOLUTE != 0 {
            value & !self.sign_bit
        } else {
            value
        };
        if self.modifiers & NEGATE != 0 {
            cleared ^ self.sign_bit
        } else {
            cleared
        }
    }
}

pub struct Decoded<'a> {
    pub alu: Alu,
    pub result: Option<&'a RegOperand>,
    /// SCC, or the mask that takes each lane's carry or comparison.
    pub flag: Option<&'a RegOperand>,
    pub sources: SmallVec<[Source<'a>; MAX_SOURCES]>,
}

/// The opcode without the suffix that names its encoding.
pub fn base_name(opcode: &str) -> &str {
    ["_e32", "_e64", "_dpp"]
        .iter()
        .find_map(|suffix| opcode.strip_suffix(suffix))
        .unwrap_or(opcode)
}

/// The operands after the results and before the implicit registers.
pub fn explicit_sources(instr: &Instr) -> &[Operand] {
    let sources = &instr.operands[instr.result_count..];
    let is_explicit = |operand: &&Operand| operand.reg().is_none_or(|reg| !reg.is_implicit());
    &sources[..sources.iter().take_while(is_explicit).count()]
}

/// `None` for an opcode that is not modelled, or one with clamping or an output modifier.
pub fn decode<'a>(instr: &'a Instr, explicit: &'a [Operand]) -> Option<Decoded<'a>> {
    let name = base_name(instr.opcode);
    let with_halves = ["_opsel", "_fake16", "_t16"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix));
    // These forms could pick halves of registers, but do not while their modifiers are zero.
    let with_halves = with_halves.filter(|name| *name == "V_ALIGNBIT_B32");
    let alu = Alu::named(with_halves.unwrap_or(name))?;
    let sign_bit = if alu.result_words == 2 {
        1 << 63
    } else {
        1 << 31
    };
    let has_modifiers = (instr.opcode.ends_with("_e64") || instr.opcode.ends_with("_dpp"))
        && (alu.is_float() || with_halves.is_some() || name == "V_CNDMASK_B32");
    let mut rest = explicit.iter();
    let mut sources = SmallVec::new();
    for index in 0..alu.source_count {
        let is_flag = alu.takes_flag && index + 1 == alu.source_count;
        let modifiers = if has_modifiers && !is_flag {
            rest.next()?.imm()?
        } else {
            0
        };
        let implicit_flag = || {
            instr
                .operands
                .iter()
                .find(|operand| operand.reg().is_some_and(is_flag_source))
        };
        let operand = rest
            .next()
            .or_else(|| implicit_flag().filter(|_| is_flag))?;
        sources.push(Source {
            operand,
            modifiers,
            sign_bit,
        });
    }
    let is_plain = |source: &Source| source.modifiers & !(NEGATE | ABSOLUTE) == 0;
    if !sources.iter().all(is_plain) || rest.any(|operand| operand.imm() != Some(0)) {
        return None;
    }
    let mut defs = instr.defs();
    let result = if alu.result_words > 0 {
        Some(defs.next()?)
    } else {
        None
    };
    Some(Decoded {
        alu,
        result,
        flag: defs.next(),
        sources,
    })
}

fn is_flag_source(operand: &RegOperand) -> bool {
    operand.is_implicit() && !operand.is_def() && matches!(whole_register(operand.reg), SCC | VCC)
}

pub const SCC: Reg = Reg::special("scc");
pub const VCC: Reg = Reg::special("vcc");
pub const EXEC: Reg = Reg::special("exec");

/// In wave32 the low half of a mask register stands for all of it.
pub fn whole_register(reg: Reg) -> Reg {
    match reg {
        Reg::Physical(Register::Special("vcc_lo")) => VCC,
        Reg::Physical(Register::Special("exec_lo")) => EXEC,
        other => other,
    }
}

/// The 32-bit words that an index such as `sub2_sub3` or `%subreg.sub1` names.
pub fn words_of(index: &str) -> Option<Range<usize>> {
    let mut words = index
        .trim_start_matches("%subreg.")
        .split('_')
        .map(|word| word.strip_prefix("sub")?.parse::<u8>().ok());
    let first = words.next()??;
    let last = words.next_back().unwrap_or(Some(first))?;
    Some(first.into()..usize::from(last) + 1)
}
