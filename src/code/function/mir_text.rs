//! A MIR instruction as assembly would spell it, near enough to find it there.

use super::item::Item;
use crate::code::{Control, Message};
use crate::gpu::{Gpu, Register};
use crate::isa::{self, Action, Class, Form, MirOpcode, Unit};
use crate::syntax::mir::{Instr, Operand, TextKind};

pub(super) const EPILOG: &str = "; return to shader part epilog";

pub(super) fn as_assembly(instr: &Instr, item: &Item, gpu: &Gpu) -> String {
    let control = item.instruction.as_ref().map(|it| it.control);
    let operands = match item.class {
        Class::Wait => return instr.readable(gpu.generation),
        Class::InlineAssembly => return "; inline assembly".to_owned(),
        Class::Return => return "s_setpc_b64 s[30:31]".to_owned(),
        Class::Epilog => return EPILOG.to_owned(),
        Class::Message if control == Some(Control::Message(Message::DeallocateVgprs)) => {
            vec!["sendmsg(MSG_DEALLOC_VGPRS)".to_owned()]
        }
        Class::End | Class::Cache(_) => Vec::new(),
        Class::Memory(unit, _) => memory_operands(instr, unit),
        Class::Valu(_) => {
            let opcode = MirOpcode::named(instr.opcode, gpu);
            let is_short = opcode.is_some_and(|opcode| opcode.form == Form::SHORT);
            alu_operands(instr, !is_short)
        }
        _ => alu_operands(instr, false),
    };
    let mut text = isa::assembly_spelling(instr.opcode, item.class, gpu.generation);
    if !operands.is_empty() {
        text = format!("{text} {}", operands.join(", "));
    }
    if item.class == Class::Memory(Unit::Buffer, Action::DirectLoad) {
        text += " lds";
    }
    text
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
fn alu_operands(instr: &Instr, has_modifiers: bool) -> Vec<String> {
    let shown = |operand: &Operand| match operand {
        Operand::Reg(register) if register.is_implicit() => None,
        Operand::Reg(register) => register.physical().map(spell),
        Operand::Imm(0) if has_modifiers => None,
        Operand::Text(TextKind::RegMask, _) => None,
        Operand::Block(number) => Some(format!("bb.{number}")),
        other => Some(other.to_string()),
    };
    instr.operands.iter().filter_map(shown).collect()
}
