//! Buffer intrinsics in generic MIR become selected MUBUF and MTBUF instructions.
//!
//! The rest of the function stays generic, and copies join the two. A resource or a scalar offset
//! is copied to scalar registers whatever it holds: the waterfall loop that a divergent one needs
//! is left to the passes that fix such copies.

mod call;
pub(super) mod compare;
mod emit;
mod lower;
mod offset;
mod opcode;
mod registers;

pub use call::is_buffer_intrinsic;
pub use offset::OffsetRules;
pub use registers::Shape;

use super::Unsupported;
use crate::finding::Quirks;
use crate::syntax::mir::{Classes, Function, Instr, Operand, Snapshot};
use call::Call;
use emit::Emitter;
use registers::Registers;

pub fn run(input: &Snapshot, quirks: Quirks) -> Result<Function, Unsupported> {
    let mut function = input.function.clone();
    if !applies(&function) {
        return Ok(function);
    }
    let registers = Registers::of(&input.function);
    let mut next_register = Classes::of(&input.function).first_unused;
    for block in &mut function.blocks {
        for instr in std::mem::take(&mut block.instrs) {
            match intrinsic_of(&instr) {
                Some(name) => {
                    let call = Call::parse(name, &instr, &registers)?;
                    let mut out = Emitter::new(
                        &mut block.instrs,
                        &mut next_register,
                        &instr,
                        &input.facts.subtarget,
                    );
                    lower::lower(&call, &registers, &input.facts, quirks, &mut out)?;
                }
                None => block.instrs.push(instr),
            }
        }
    }
    Ok(function)
}

pub fn applies(function: &Function) -> bool {
    function.instrs().any(|instr| intrinsic_of(instr).is_some())
}

fn intrinsic_of(instr: &Instr) -> Option<&'static str> {
    match instr.operands.get(instr.result_count) {
        Some(Operand::Intrinsic(name)) if is_buffer_intrinsic(name) => Some(name),
        _ => None,
    }
}
