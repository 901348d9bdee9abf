//! A MIR instruction as assembly would spell it, near enough to find it there.

use super::opcode::{Action, Kind, Unit};
use crate::gpu::{Generation, Register};
use crate::syntax::mir::{Instr, Operand, TextKind};

/// Words by which MIR tells apart the forms of one mnemonic.
const FORM_WORDS: &str =
    "addr64 agpr bothen ec exact fake16 idxen imm nsa offen offset saddr sgpr st svs t16 vbuffer";
/// How gfx11 renamed the words of memory mnemonics.
const NEW_WORDS: [(&str, &str); 14] = [
    ("dword", "b32"),
    ("dwordx2", "b64"),
    ("dwordx3", "b96"),
    ("dwordx4", "b128"),
    ("dwordx8", "b256"),
    ("dwordx16", "b512"),
    ("byte", "b8"),
    ("ubyte", "u8"),
    ("sbyte", "i8"),
    ("short", "b16"),
    ("ushort", "u16"),
    ("sshort", "i16"),
    ("read", "load"),
    ("write", "store"),
];

pub(super) fn as_assembly(instr: &Instr, kind: Kind, generation: Generation) -> String {
    let operands = match kind {
        Kind::Wait => return instr.readable(generation),
        Kind::InlineAssembly => return "; inline assembly".to_owned(),
        Kind::Return => return "s_setpc_b64 s[30:31]".to_owned(),
        Kind::Epilog => return "; return to shader part epilog".to_owned(),
        Kind::Message
            if instr.immediates().next() == Some(3) && generation >= Generation::Gfx11 =>
        {
            return "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)".to_owned();
        }
        Kind::End | Kind::Cache(_) => Vec::new(),
        Kind::Memory(unit, _) => memory_operands(instr, unit),
        _ => alu_operands(instr),
    };
    let suffix = if kind == Kind::Memory(Unit::Buffer, Action::DirectLoad) {
        " lds"
    } else {
        ""
    };
    format!(
        "{} {}",
        mnemonic(instr.opcode, kind, generation),
        operands.join(", ")
    )
    .trim_end()
    .to_owned()
        + suffix
}

fn mnemonic(opcode: &str, kind: Kind, generation: Generation) -> String {
    let lower = opcode.to_ascii_lowercase();
    let is_size = |word: &str| {
        word.strip_prefix('v')
            .is_some_and(|size| size.parse::<u8>().is_ok())
    };
    let is_form = |word: &&str| {
        FORM_WORDS.split(' ').any(|form| form == *word)
            || word.starts_with("gfx")
            || is_size(word)
            || *word == "lds" && kind == Kind::Memory(Unit::Buffer, Action::DirectLoad)
    };
    let is_renamed = generation >= Generation::Gfx11 && matches!(kind, Kind::Memory(..));
    let new_word = |word: &str| {
        NEW_WORDS
            .iter()
            .find(|(old, _)| is_renamed && *old == word)
            .map(|(_, new)| *new)
    };
    let words = lower.split('_').filter(|word| !is_form(word));
    words
        .map(|word| new_word(word).unwrap_or(word))
        .collect::<Vec<_>>()
        .join("_")
}

fn spell(register: Register) -> String {
    match register {
        Register::Range(range) => range.to_string(),
        Register::Special(name) => name.to_owned(),
    }
}

/// Registers only, with scalar addresses last.
fn memory_operands(instr: &Instr, unit: Unit) -> Vec<String> {
    let explicit = instr.regs().filter(|operand| !operand.is_implicit());
    let mut registers: Vec<_> = explicit.filter_map(|operand| operand.physical()).collect();
    let is_vector =
        |register: &Register| matches!(register, Register::Range(range) if range.file.is_vector());
    registers.sort_by_key(|register| !is_vector(register));
    let lacks_base = unit == Unit::Global && registers.iter().all(is_vector);
    registers
        .into_iter()
        .map(spell)
        .chain(lacks_base.then(|| "off".to_owned()))
        .collect()
}

/// The long encodings mix modifiers in among their sources, so their zeros are left out.
fn alu_operands(instr: &Instr) -> Vec<String> {
    let has_modifiers = instr.opcode.starts_with("V_") && !instr.opcode.ends_with("_e32");
    let shown = |operand: &Operand| match operand {
        Operand::Reg(register) => register
            .physical()
            .filter(|_| !register.is_implicit())
            .map(spell),
        Operand::Imm(0) if has_modifiers => None,
        Operand::Text(TextKind::RegMask, _) => None,
        Operand::Block(number) => Some(format!("bb.{number}")),
        other => Some(other.to_string()),
    };
    instr.operands.iter().filter_map(shown).collect()
}
