//! The part of a late difference that the wait checker cannot vouch for.

use crate::syntax::mir::{Function, Instr, Operand};

/// The first instruction in which the two sides differ by more than their waits. A cache control
/// that only LLVM has costs time and no more, so it does not count; one that LLVM lacks does.
pub fn unjudged_change<'a>(ours: &'a Function, llvm: &'a Function) -> Option<&'a Instr> {
    let mut ours = ours.instrs().filter(|instr| !is_judged(instr)).peekable();
    for instr in llvm.instrs().filter(|instr| !is_judged(instr)) {
        if ours.next_if(|own| does_the_same(own, instr)).is_none() && !is_cache_control(instr) {
            return ours.next().or(Some(instr));
        }
    }
    ours.next()
}

/// Whether the checker finds a hazard wherever this instruction is wrongly there or missing.
/// The head of a bundle emits no code.
fn is_judged(instr: &Instr) -> bool {
    const DEALLOC_VGPRS_MESSAGE: i64 = 3;
    match instr.opcode {
        "BUNDLE" | "S_NOP" | "S_DCACHE_WB" | "S_WAITCNT_lds_direct" => true,
        "S_SENDMSG" => instr.immediates().next() == Some(DEALLOC_VGPRS_MESSAGE),
        // A move of vcc to itself refreshes vccz.
        "S_MOV_B32" | "S_MOV_B64" => match &instr.operands[..] {
            [Operand::Reg(to), Operand::Reg(from)] => to.reg == from.reg,
            _ => false,
        },
        _ => instr.as_wait().is_some(),
    }
}

fn is_cache_control(instr: &Instr) -> bool {
    const PREFIXES: [&str; 5] = [
        "BUFFER_WB",
        "BUFFER_INV",
        "BUFFER_GL",
        "GLOBAL_INV",
        "GLOBAL_WB",
    ];
    PREFIXES
        .iter()
        .any(|prefix| instr.opcode.starts_with(prefix))
}

/// The flags of a register change with bundling, and say nothing of what the instruction does.
fn does_the_same(ours: &Instr, llvm: &Instr) -> bool {
    let is_same = |pair: (&Operand, &Operand)| match pair {
        (Operand::Reg(ours), Operand::Reg(llvm)) => ours.reg == llvm.reg,
        (ours, llvm) => ours == llvm,
    };
    ours.opcode == llvm.opcode
        && ours.operands.len() == llvm.operands.len()
        && ours.operands.iter().zip(llvm.operands.iter()).all(is_same)
}
