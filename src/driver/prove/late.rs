//! Late MIR, with what the source asked for before the memory legalizer.

use crate::checks::waits::Program;
use crate::code::{Function, Gap};
use crate::isa::{Class, MirOpcode};
use crate::llvm::{Stage, Trace};
use crate::syntax::mir::{self, Facts, Snapshot};

/// Lifts `function`, which is from a late stage of `trace`, and hands it to `judge`.
pub fn with_late_program<T>(
    trace: &Trace,
    function: &mir::Function,
    facts: &Facts,
    judge: impl FnOnce(Program) -> T,
) -> Result<T, Gap> {
    let code = Function::from_mir(function, facts)?;
    let mut program = Program::with_intent(&code, facts)?;
    match trace.at(Stage::BeforeMemoryModel) {
        None => program.forget_orderings(),
        Some(early) if has_fences_or_waits(early) => {
            let early_code = Function::from_mir(&early.function, &early.facts)?;
            let mut source = Program::with_intent(&early_code, &early.facts)?;
            source.own_all_waits();
            if !program.adopt(source.into_intent()) {
                let reason =
                    "its memory accesses are not those that it had before the memory legalizer";
                return Err(Gap {
                    reason: reason.to_owned(),
                    line: None,
                });
            }
        }
        Some(_) => {}
    }
    Ok(judge(program))
}

fn has_fences_or_waits(snapshot: &Snapshot) -> bool {
    let gpu = snapshot.facts.subtarget.gpu;
    let mut opcodes = snapshot
        .function
        .instrs()
        .filter_map(|instr| MirOpcode::named(instr.opcode, gpu));
    opcodes.any(|named| matches!(named.opcode.class, Class::Fence | Class::Wait))
}
