//! gfx6 to gfx9, CDNA included, but for their matrix instructions. Only distance helps here.

use crate::checks::spacing::actor::Registers::*;
use crate::checks::spacing::actor::{Actor, File, Is};
use crate::checks::spacing::rule::{Measure, Pair, Rewrite, Rule, on};
use crate::code::Control;
use crate::finding::bugs;
use crate::gpu::{Span, Subtarget};
use crate::isa::{Action, Class, Unit};

const TRAP_STATUS: u8 = 3;

/// The hardware register that an `s_setreg` or an `s_getreg` names.
pub fn register_id(control: Control) -> Option<u8> {
    match control {
        Control::HardwareRegister { id, .. } => Some(id),
        _ => None,
    }
}

fn is_one_register(pair: Pair) -> u8 {
    (register_id(pair.producer.instruction.control)
        == register_id(pair.consumer.instruction.control))
    .into()
}

/// A select's mask comes in by the same way as a carry.
fn takes_as_carry(pair: Pair) -> bool {
    let is_operand = [Source(0), Source(1)]
        .into_iter()
        .any(|part| pair.consumer.touches(part, pair.span));
    pair.consumer.touches(Mask, pair.span) && !is_operand
}

fn is_one_opcode(pair: Pair) -> bool {
    pair.producer.instruction.opcode == pair.consumer.instruction.opcode
}

#[rustfmt::skip]
pub fn rows() -> Vec<Rule> {
    let (vcc, exec, m0) = (File::Just(Span::VCC), File::Just(Span::EXEC), File::Just(Span::M0));
    let by_salu = Rewrite::Disputed(Is::SALU);
    let accesses = Is::VMEM | Is::LDS | Is::EXPORT;
    vec![
        on("6-950", "a hardware register is set and then read", "ISA, LLVM, ACO")
            .between(Is::SETREG, Is::GETREG).states(2).exactly(|pair| 2 * is_one_register(pair)),
        on("8-950", "a hardware register is set twice", "ISA, LLVM, ACO")
            .between(Is::SETREG, Is::SETREG).states(2).exactly(|pair| 2 * is_one_register(pair)),
        on("6-7", "a hardware register is set twice", "ISA, LLVM, ACO")
            .between(Is::SETREG, Is::SETREG).states(1).exactly(is_one_register),
        on("6-7", "a hardware register is set twice", "ISA, ACO")
            .between(Is::SETREG, Is::SETREG).states(2).exactly(|pair| 2 * is_one_register(pair))
            .disputed("LLVM leaves only 1 wait state on this GPU"),
        on("8-950", "TRAPSTS is set before the return from a trap", "ISA, LLVM")
            .between(Is::SETREG, Is::RFE).states(1)
            .exactly(|pair| (register_id(pair.producer.instruction.control) == Some(TRAP_STATUS)).into()),

        on("6-950", "a VALU writes the SGPR that picks a lane", "ISA, LLVM, ACO")
            .from(Is::VALU, Written, File::Scalar).to(Is::PICKS_LANE, Source(1)).states(4).rewrite(by_salu),
        on("6-950", "a VALU writes the VCC of a division's last step", "ISA, LLVM, ACO")
            .from(Is::VALU, Written, vcc).to(Is::DIV_FMAS, Mask).states(4).rewrite(by_salu),
        on("8-950", "a VALU writes an SGPR that a vector access reads", "ISA, LLVM, ACO")
            .from(Is::VALU, Written, File::Scalar).to(Is::VMEM, Read).states(5).rewrite(by_salu),
        on("6-7", "a VALU writes an SGPR that a vector access reads", "ACO")
            .from(Is::VALU, Written, File::Scalar).to(Is::VMEM, Read).states(5).rewrite(Rewrite::Ends(Is::SALU))
            .disputed("LLVM waits for this only from gfx8 on"),
        on("6", "a VALU writes an SGPR that a scalar load reads", "LLVM, ACO")
            .from(Is::VALU, Written, File::Scalar).to(Is::SMEM, Read).states(4).rewrite(by_salu),
        on("6", "a SALU writes what a scalar buffer load reads", "LLVM, ACO")
            .from(Is::SALU, Written, File::Scalar).to(Is::SCALAR_BUFFER, Read).states(4),
        on("6-950", "a VALU writes VCC or EXEC, and another reads VCCZ or EXECZ", "ISA")
            .from(Is::VALU, Written, File::Scalar).to(Is::READS_ZERO_FLAG, Read).states(5)
            .exactly(|pair| if pair.span.overlaps(Span::VCC) || pair.span.overlaps(Span::EXEC) { 5 } else { 0 })
            .disputed("LLVM has no such rule"),

        on("7-90a", "a VALU overwrites the data of a store of over 64 bits", "ISA, LLVM, ACO")
            .from(Is::WIDE_STORE, Data, File::Vector).to(Is::VALU, Written).states(1),
        on("7-950", "a load overwrites the data of a store of over 64 bits", "ISA")
            .from(Is::WIDE_STORE, Data, File::Vector).to(Is::VMEM | Is::LDS, Written).states(1)
            .disputed("LLVM and ACO do not wait before a load"),

        on("8-950", "a VALU writes the VGPR that DPP moves", "ISA, LLVM, ACO")
            .from(Is::VALU, Written, File::Vector).to(Is::DPP, Source(0)).states(2),
        on("8-950", "a VGPR is written, and a DPP instruction reads it", "LLVM")
            .from(Is::WORK, Written, File::Vector).to(Is::DPP, Used).states(2)
            .disputed("ACO waits only for a VALU's write of the first source"),
        on("8-950", "a VALU writes EXEC before DPP", "ISA, LLVM, ACO")
            .from(Is::VALU, Written, exec).to(Is::DPP, Any).states(5),

        on("8-950", "a SALU writes the M0 of a message, a trace or a GDS access", "ISA, LLVM, ACO")
            .from(Is::SALU, Written, m0).to(Is::SENDS_M0, Any).states(1),
        on("6-7", "a SALU writes the M0 of a message, a trace or a GDS access", "ACO")
            .from(Is::SALU, Written, m0).to(Is::SENDS_M0, Any).states(1)
            .disputed("LLVM waits for this only from gfx8 on"),
        on("900-950", "a SALU writes the M0 that serves as an index or an address", "ISA, LLVM, ACO")
            .from(Is::SALU, Written, m0).to(Is::INDEXES_BY_M0, Any).states(1)
            .exactly(|pair| (!is_direct_buffer_load(pair.consumer)).into()),
        on("900-950", "a SALU writes the M0 of a direct load from a buffer", "LLVM, ACO")
            .from(Is::SALU, Written, m0).to(Is::INDEXES_BY_M0, Any).states(1)
            .exactly(|pair| is_direct_buffer_load(pair.consumer).into())
            .disputed("the ISA asks this only of global and scratch loads, and AMD's own kernels leave it out"),
        on("6", "a lane of an interpolated value is read", "ACO")
            .from(Is::INTERPOLATES, Written, File::Vector).to(Is::READS_LANE, Source(0)).states(1)
            .disputed("LLVM has no such rule"),

        on("90a-950", "the result of a dot product is read", "ISA, LLVM")
            .from(Is::DOT, Written, File::Vector).to(Is::VALU_BUT_MATRIX | accesses, Read).states(3)
            .exactly(|pair| if is_one_opcode(pair) && !pair.consumer.touches(Factors, pair.span) { 0 } else { 3 }),
        on("90a-950", "another opcode overwrites the result of a dot product", "ISA, LLVM")
            .from(Is::DOT, Written, File::Vector).to(Is::VALU_BUT_MATRIX | accesses, Written).states(3)
            .exactly(|pair| if is_one_opcode(pair) { 0 } else { 3 }),
    ]
}

/// What gfx942 and gfx950 add.
#[rustfmt::skip]
pub fn cdna3_rows() -> Vec<Rule> {
    let by_salu = Rewrite::Disputed(Is::SALU);
    vec![
        on("942-950", "a VALU overwrites the data of a store of over 64 bits", "ISA, LLVM, ACO")
            .from(Is::WIDE_STORE, Data, File::Vector).to(Is::VALU, Written).states(2),
        on("942-950", "a VALU overwrites the data of a wide store with an SGPR offset", "llvm-project#197267")
            .from(Is::WIDE_STORE_WITH_SOFFSET, Data, File::Vector).to(Is::VALU, Written).states(1)
            .disputed("the ISA and LLVM 22 exempt such a store, but tests on gfx950 show the hazard")
            .omitted_by(bugs::WIDE_STORE_SOFFSET),
        on("942-950", "another kind of VALU reads a transcendental's result", "ISA, LLVM")
            .from(Is::TRANS, Written, File::Vector).to(Is::VALU_BUT_TRANS, Read).states(1),

        on("942-950", "a VALU reads a result that was moved within its register", "ISA, LLVM")
            .from(Is::SHIFTS_RESULT, Written, File::Vector).to(Is::VALU, Read).states(1),
        on("942-950", "a VALU overwrites a result that was moved within its register", "LLVM")
            .from(Is::SHIFTS_RESULT, Written, File::Vector).to(Is::VALU, Written).states(1)
            .disputed("the ISA asks for this only before a read"),
        on("942-950", "a VALU uses the result of an instruction with `op_sel_hi`", "LLVM")
            .from(Is::PACKED_HIGH, Written, File::Vector).to(Is::VALU, Used).states(1)
            .disputed("the ISA asks for this only where the result is moved within its register"),

        on("942-950", "a VALU writes an SGPR that another reads", "ISA, LLVM")
            .from(Is::VALU, Written, File::SgprOrVcc).to(Is::VALU, Read).states(2).rewrite(by_salu)
            .exactly(|pair| if takes_as_carry(pair) { 0 } else { 2 }),
        on("942-950", "a VALU writes the carry or the mask that another takes", "LLVM")
            .from(Is::VALU, Written, File::SgprOrVcc).to(Is::VALU, Mask).states(2)
            .disputed("the ISA needs no wait state for a carry, and AMD's own kernels leave none for a mask"),
        on("942-950", "a VALU writes a VGPR of which a lane is read", "ISA, LLVM")
            .from(Is::VALU, Written, File::Vector).to(Is::READS_LANE, Source(0)).states(1),
        on("942-950", "a VALU writes EXEC before a lane is read or written", "ISA, LLVM")
            .from(Is::VALU, Written, File::Just(Span::EXEC)).to(Is::READS_LANE | Is::PICKS_LANE, Any).states(4).rewrite(by_salu),

        on("950", "a VALU writes an operand of a lane permutation", "ISA, LLVM")
            .from(Is::VALU, Written, File::Vector).to(Is::PERMLANE, Used).states(2),
        on("950", "a compare writes EXEC before a lane permutation", "ISA, LLVM")
            .between(Is::CMPX, Is::PERMLANE).states(4),
    ]
}

/// After a page fault a whole run of adjacent accesses starts again, so it must not have changed
/// its own sources.
#[rustfmt::skip]
pub fn replay_rows() -> Vec<Rule> {
    fn overwrites_own_source(load: Actor) -> u8 {
        load.registers(Written).any(|span| load.touches(Sources, span)).into()
    }
    let runs = [
        ("8-1013,1250-", Is::SMEM, Is::SCALAR_LOAD, Is::SCALAR_STORE),
        ("8-950", Is::VMEM, Is::VECTOR_LOAD, Is::VECTOR_STORE),
    ];
    let mut rows = Vec::new();
    for (gpus, run, load, store) in runs {
        let row = |subject, sources| on(gpus, subject, sources).only_if(Subtarget::may_replay).needs(1, Measure::Outside(run));
        rows.extend([
            row("with XNACK, a load overwrites a source of an earlier one in the same run", "LLVM, ACO")
                .from(load, Sources, File::Any).to(run, Written),
            row("with XNACK, a load that overwrites its own source is followed by another access", "LLVM, ACO")
                .between(load, run).exactly(|pair| overwrites_own_source(pair.producer)),
            row("with XNACK, a load that overwrites its own source follows another", "LLVM, ACO")
                .between(load, load).exactly(|pair| overwrites_own_source(pair.consumer)),
            row("with XNACK, a load overwrites a source of a store in the same run", "LLVM")
                .from(store, Sources, File::Any).to(load, Written).across(load, 1..=u8::MAX)
                .disputed("LLVM ends the run only if another load stands between the two"),
            row("with XNACK, a store follows a load in the same run", "LLVM")
                .between(load, store).disputed("only LLVM ends a run before a store, in case their addresses meet"),
        ]);
    }
    rows
}

fn is_direct_buffer_load(actor: Actor) -> bool {
    actor.instruction.class == Class::Memory(Unit::Buffer, Action::DirectLoad)
}
