//! gfx10 to gfx1250. Most rules count VALU instructions or need a cure, and `s_nop` does nothing for them.

use super::gcn::register_id;
use crate::checks::spacing::actor::Registers::*;
use crate::checks::spacing::actor::{File, Is};
use crate::checks::spacing::matrix::overlapped_valus;
use crate::checks::spacing::rule::{Measure, Pair, Prelude, Remedy, Rewrite, Rule, VALUS, on};
use crate::code::{Builtin, Field, Value};
use crate::finding::bugs;
use crate::gpu::{RegFile, Span, Subtarget};

const SA_SDST: Remedy = Remedy::Fields(&["sa_sdst"]);
const VA_SDST: Remedy = Remedy::Fields(&["va_sdst"]);
const VA_VCC: Remedy = Remedy::Fields(&["va_vcc"]);
const VA_VDST: Remedy = Remedy::Fields(&["va_vdst"]);
const VM_VSRC: Remedy = Remedy::Fields(&["vm_vsrc"]);

fn is_wave64(subtarget: &Subtarget) -> bool {
    subtarget.wave_size() == 64
}

#[rustfmt::skip]
pub fn gfx10_rows() -> Vec<Rule> {
    let exec = File::Just(Span::EXEC);
    let store_wait = Remedy::Instruction("s_waitcnt_vscnt null, 0");
    let overwritten = |kinds, counter| {
        on("1010-1013", "a scalar instruction overwrites an SGPR that an access reads", "LLVM, ACO")
            .from(kinds, Read, File::Scalar).to(Is::SALU | Is::SMEM, Results).remedy(VM_VSRC)
            .cured_by(Is::VALU | Is::VM_VSRC | Is::EVERY_COUNTER).perhaps_cured_by(counter)
    };
    vec![
        overwritten(Is::VMEM, Is::VSCNT | Is::VMCNT),
        overwritten(Is::LDS, Is::LGKMCNT),
        overwritten(Is::VMEM | Is::LDS, Is::empty()).to(Is::SALU, Written).omitted_by(bugs::SAVEEXEC_AFTER_ACCESS)
            .exactly(|pair| (!pair.consumer.touches(Results, pair.span)).into())
            .disputed("LLVM waits only if the instruction names the register, as `s_and_saveexec` does not name EXEC"),
        on("1010-1013", "a VALU overwrites an SGPR that a scalar access reads", "LLVM, ACO")
            .from(Is::SMEM, Read, File::Scalar).to(Is::VALU, Written)
            .cured_by(Is::LGKMCNT | Is::SALU).remedy(Remedy::Instruction("s_mov_b32 null, 0")),
        on("1010-1013", "a VALU overwrites the EXEC that another kind of instruction reads", "LLVM, ACO")
            .from(Is::NOT_VALU, Read, exec).to(Is::VALU, Written)
            .cured_by(Is::SA_SDST | Is::VALU_WRITES_SGPR).remedy(SA_SDST),
        // A generic flat access between the two is enough for LLVM, and not for ACO.
        on("1010-1013", "a vector access follows an LDS access across a branch", "LLVM, ACO")
            .between(Is::LDS, Is::VMEM_BUT_FLAT).across(Is::BRANCH, 1..=u8::MAX)
            .exactly(|pair| (!pair.consumer.is.contains(Is::INDEXES_BY_M0)).into())
            .cured_by(Is::VSCNT | Is::LDS | Is::VMEM_BUT_FLAT).perhaps_cured_by(Is::VMEM).remedy(store_wait),
        on("1010-1013", "a direct load follows an LDS access across a branch", "LLVM")
            .between(Is::LDS, Is::VMEM_BUT_FLAT).across(Is::BRANCH, 1..=u8::MAX)
            .exactly(|pair| pair.consumer.is.contains(Is::INDEXES_BY_M0).into())
            .cured_by(Is::VSCNT | Is::LDS | Is::VMEM_BUT_FLAT).remedy(store_wait)
            .disputed("LLVM 24 takes a direct load for an LDS access itself"),
        on("1010-1013", "an LDS access follows a vector access across a branch", "LLVM, ACO")
            .between(Is::VMEM_BUT_FLAT, Is::LDS).across(Is::BRANCH, 1..=u8::MAX)
            .exactly(|pair| (!pair.producer.is.contains(Is::INDEXES_BY_M0)).into())
            .cured_by(Is::VSCNT | Is::LDS | Is::VMEM_BUT_FLAT).perhaps_cured_by(Is::VMEM).remedy(store_wait),
        on("1010-1013", "an LDS access follows a direct load across a branch", "LLVM")
            .between(Is::VMEM_BUT_FLAT, Is::LDS).across(Is::BRANCH, 1..=u8::MAX)
            .exactly(|pair| pair.producer.is.contains(Is::INDEXES_BY_M0).into())
            .cured_by(Is::VSCNT | Is::LDS | Is::VMEM_BUT_FLAT).remedy(store_wait)
            .disputed("LLVM 24 takes a direct load for an LDS access itself"),
        on("1010-1013", "a buffer access with an odd offset follows a long image instruction", "LLVM, ACO")
            .between(Is::LONG_NSA, Is::UNALIGNED_BUFFER).states(1),
        on("1010-1013", "an image access with separate addresses follows the write of a lane", "ACO")
            .from(Is::PICKS_LANE, Written, File::Vector).to(Is::NSA, Any).states(1).disputed("LLVM has no such rule"),
        on("1010-1030", "a long image instruction follows a SALU's write of EXEC", "ACO")
            .from(Is::SALU, Written, exec).to(Is::LONG_NSA, Any).states(1).disputed("LLVM has no such rule"),
        on("1010-1030", "the denormal mode changes after a floating-point atomic", "LLVM, ACO")
            .between(Is::FLOAT_ATOMIC, Is::DENORM_MODE).states(3).cured_by(Is::VALU | Is::COUNTER_WAIT),
        on("1010-1013", "a lane permutation follows a compare that writes EXEC", "ISA, LLVM, ACO")
            .between(Is::CMPX, Is::PERMLANE).cured_by(Is::VALU_BUT_NOP).remedy(Remedy::IdleMove),
    ]
}

/// An LDS direct or parameter load waits until at most this many VALU results are outstanding.
fn results_left(pair: Pair) -> u8 {
    pair.consumer.instruction.modifiers.field(Field::WaitVaVdst) as u8
}

/// A transcendental finishes out of order, so no count but 0 says anything beside one.
fn unless_drained(pair: Pair) -> u8 {
    if results_left(pair) == 0 { 0 } else { 15 }
}

#[rustfmt::skip]
pub fn gfx11_rows() -> Vec<Rule> {
    let drains_valu = Is::VA_VDST | Is::VMEM | Is::LDS | Is::EXPORT;
    let mut rows = vec![
        // `v_nop` is enough by the RDNA3 manual and by ACO, and not for LLVM.
        on("1100-1200", "a lane permutation follows a compare that writes EXEC", "ISA, LLVM, ACO")
            .between(Is::CMPX, Is::PERMLANE).cured_by(Is::VALU_BUT_NOP).perhaps_cured_by(Is::VALU).remedy(Remedy::IdleMove),
        on("1100", "a VALU reads a transcendental's result", "LLVM, ACO")
            .from(Is::TRANS, Written, File::Vector).to(Is::VALU, Read).needs(6, VALUS).across(Is::TRANS, 0..=1)
            .cured_by(drains_valu).remedy(VA_VDST),

        // This row only prepares the next: a VALU writes X, a SALU writes EXEC, and a VALU soon writes Y.
        on("1100-1170", "", "").only_if(is_wave64)
            .from(Is::VALU, Written, File::Vector).needs(3, VALUS).across(Is::SALU_WRITES_EXEC, 1..=u8::MAX)
            .cured_by(drains_valu).rewrite(Rewrite::Ends(Is::VALU)),
        on("1100-1170", "a VALU reads two results from either side of a write of EXEC", "LLVM, ACO").only_if(is_wave64)
            .after(Prelude::RowBefore).from(Is::VALU, Written, File::Vector).to(Is::VALU, Sources).needs(5, VALUS)
            .exactly(|pair| if pair.producer.registers(Written).any(|other| other.is_vector() && pair.consumer.touches(Sources, other)) { 5 } else { 0 })
            .cured_by(drains_valu).rewrite(Rewrite::Ends(Is::VALU)).remedy(VA_VDST),

        on("1100-1200", "a parameter load overwrites a VGPR that a VALU uses", "LLVM, ACO")
            .from(Is::VALU, Used, File::Vector).to(Is::PARAMETER_LOAD, Written).needs(15, VALUS)
            .exactly(|pair| if pair.producer.is.contains(Is::TRANS) { unless_drained(pair) } else { results_left(pair) })
            .cured_by(drains_valu).remedy(VA_VDST),
        on("1100-1200", "a parameter load overwrites a VGPR that a VALU uses, with a transcendental between", "LLVM, ACO")
            .from(Is::VALU, Used, File::Vector).to(Is::PARAMETER_LOAD, Written).needs(15, VALUS)
            .across(Is::TRANS, 1..=u8::MAX).exactly(unless_drained).cured_by(drains_valu).remedy(VA_VDST),
        on("1100-1200", "a parameter load overwrites a VGPR that an access uses", "LLVM, ACO")
            .from(Is::VMEM | Is::LDS, Used, File::Vector).to(Is::PARAMETER_LOAD, Written)
            .exactly(|pair| (!pair.consumer.is.contains(Is::VM_VSRC)).into())
            .cured_by(Is::VALU | Is::EXPORT | Is::VM_VSRC | Is::EVERY_COUNTER).remedy(VM_VSRC),

        on("1100-1200", "a WMMA's result is another's A, B or index", "ISA, LLVM, ACO")
            .from(Is::WMMA, Written, File::Vector).to(Is::WMMA, Factors).valus(1),
        on("1150", "a wave keeps its priority after its exports", "llvm-project#99273")
            .between(Is::EXPORT, Is::ENDS_EXPORTS).cured_by(Is::LOWERS_PRIORITY | Is::ENDS_EXPORTS)
            .remedy(Remedy::Instruction("s_setprio 0")),
        on("1150", "a wave goes on at once after its exports", "llvm-project#99273")
            .between(Is::EXPORT, Is::ENDS_EXPORTS).needs(2, Measure::Instructions(Is::NOP, "`s_nop` instructions"))
            .cured_by(Is::EXPORT | Is::ENDS_EXPORTS).remedy(Remedy::Instruction("s_nop 0")),
    ];
    let writers = [
        (Is::SALU, File::SgprOrVcc, Is::VALU | Is::ANY_SALU, Is::SA_SDST, SA_SDST),
        (Is::VALU, File::Sgpr, Is::VALU, Is::VA_SDST, VA_SDST),
        (Is::VALU, File::Just(Span::VCC), Is::VALU, Is::VA_VCC, VA_VCC),
    ];
    for (writer, file, readers, cure, remedy) in writers {
        let row = |sources, prelude| {
            on("1100-1170", "an SGPR that served as a lane mask is rewritten and read", sources).only_if(is_wave64)
                .after(prelude).from(writer, Written, file).to(readers, Read).cured_by(cure).remedy(remedy)
        };
        rows.push(row("LLVM, ACO", Prelude::MaskWasJustRead));
        rows.push(row("LLVM", Prelude::MaskWasRead).disputed("for ACO, a VALU's read of any SGPR before the write ends this"));
    }
    rows
}

/// Once a VALU has read a pair of SGPRs on gfx120x, later writes to that pair are not forwarded.
#[rustfmt::skip]
pub fn gfx12_rows() -> Vec<Rule> {
    let (sgprs, vcc) = (File::Sgpr, File::Just(Span::VCC));
    let settles = Is::SMEM | Is::BUFFER_OR_IMAGE;
    let writers = [
        (Is::SALU, sgprs, Is::VALU | Is::ANY_SALU, Is::SA_SDST, SA_SDST),
        (Is::SALU, vcc, Is::VALU | Is::ANY_SALU, Is::SA_SDST, SA_SDST),
        (Is::VALU, sgprs, Is::VALU, Is::VA_SDST | Is::SALU_READS_EXPOSED_SGPR, VA_SDST),
        (Is::VALU, vcc, Is::VALU, Is::VA_VCC | Is::SALU_READS_EXPOSED_VCC, VA_VCC),
    ];
    let mut rows = Vec::new();
    for (writer, file, readers, cures, remedy) in writers {
        let row = |subject, sources| {
            let row = on("1200", subject, sources).after(Prelude::PairWasRead).from(writer, Written, file)
                .cured_by(cures | settles).remedy(remedy).omitted_by(bugs::GFX12_SGPR_REUSE);
            // VCC has one writer at a time.
            if file == vcc { row.rewrite(Rewrite::Ends(Is::SALU | Is::VALU)) } else { row }
        };
        let read = |sources| row("an SGPR whose pair a VALU has read is written and then read", sources).to(readers, Read);
        if writer == Is::SALU {
            rows.push(read("LLVM, ACO").needs(10, Measure::Instructions(Is::ANY_SALU, "SALU instructions")));
            rows.push(read("LLVM").disputed("for ACO, ten SALU instructions after the write end this"));
        } else {
            rows.push(read("LLVM, ACO"));
        }
        rows.push(row("such a write is not settled before a call, a return or the next shader part", "LLVM").to(Is::LEAVES, Any).rewrite(Rewrite::Ends(if file == vcc { Is::SALU | Is::VALU } else { writer }))
            .exactly(|pair| (!pair.consumer.is.intersects(Is::SALU_READS_EXPOSED_SGPR) || !pair.producer.is.contains(Is::VALU) || pair.span.overlaps(Span::VCC)).into())
            .disputed("it does harm only if the code on the other side reads that SGPR"));
    }
    rows
}

/// The hardware registers of gfx1250 that the rules name.
const MODE: u8 = 1;
const STATUS_REGISTERS: [u8; 4] = [2, 4, 17, 18];
const SCRATCH_BASE: [u8; 2] = [20, 21];

/// The two halves of the base of flat scratch are kept in s102 and s103.
fn reads_that_base(pair: Pair) -> bool {
    let (range, consumer) = (pair.span.range(), pair.consumer.instruction);
    let halves = [Builtin::FlatScratchBaseLow, Builtin::FlatScratchBaseHigh];
    (102..)
        .zip(halves)
        .zip(SCRATCH_BASE)
        .any(|((sgpr, half), id)| {
            let is_operand = consumer
                .operands
                .iter()
                .any(|operand| operand.value == Value::Builtin(half));
            range.file == RegFile::Sgpr
                && range.indices().contains(&sgpr)
                && (is_operand || register_id(consumer.control) == Some(id))
        })
}

#[rustfmt::skip]
pub fn gfx1250_rows() -> Vec<Rule> {
    let row = |subject| on("1250-1251", subject, "LLVM");
    let beside = |pair: Pair| overlapped_valus(pair.producer);
    vec![
        row("another kind of VALU reads a transcendental's result")
            .from(Is::TRANS, Written, File::VectorOrSgpr).to(Is::VALU_BUT_TRANS, Sources).valus(1),
        row("another kind of VALU overwrites a transcendental's source")
            .from(Is::TRANS, Sources, File::VectorOrSgpr).to(Is::VALU_BUT_TRANS, Written).valus(1),

        row("a VALU reads or overwrites a WMMA's result")
            .from(Is::WMMA, Written, File::Vector).to(Is::VALU_BUT_MATRIX, Used).valus(8).exactly(beside),
        row("a VALU overwrites a WMMA's A, B or index")
            .from(Is::WMMA, Factors, File::Vector).to(Is::VALU_BUT_MATRIX, Written).valus(8).exactly(beside),
        on("1250-1251", "a VALU overwrites a WMMA's C", "llvm-project#222932")
            .from(Is::WMMA, Accumulator, File::Vector).to(Is::VALU_BUT_MATRIX, Written).valus(8).exactly(beside)
            .disputed("LLVM does not wait for this, and the report is still open").omitted_by(bugs::WMMA_C_OVERWRITTEN),
        row("a WMMA's result is another's A, B or index")
            .from(Is::WMMA, Written, File::Vector).to(Is::WMMA, Factors).valus(9)
            .exactly(|pair| match overlapped_valus(pair.producer) { 0 => 0, valus => valus + 1 }),

        row("the base of flat scratch is read after a write of s102 or s103")
            .from(Is::WRITES_SGPR, Written, File::Sgpr).to(Is::READS_SCRATCH_BASE | Is::GETREG, Any)
            .needs(10, Measure::Instructions(Is::WRITES_SGPR, "writes of an SGPR"))
            .exactly(|pair| if reads_that_base(pair) { 10 } else { 0 })
            .cured_by(Is::BOTH_SDST).remedy(Remedy::Fields(&["sa_sdst", "va_sdst"])),
        row("a status register is read while earlier instructions are unfinished")
            .between(Is::WORK, Is::GETREG).cured_by(Is::EVERY_FIELD | Is::WORK).remedy(Remedy::Instruction("s_wait_alu 0"))
            .exactly(|pair| register_id(pair.consumer.instruction.control).is_some_and(|id| STATUS_REGISTERS.contains(&id)).into()),
        row("an asynchronous arrival at a barrier has no wait for sources before it")
            .between(Is::WORK, Is::ASYNC_ARRIVE).cured_by(Is::VM_VSRC).remedy(VM_VSRC),
        row("an asynchronous arrival at a barrier has no wait for sources after it")
            .between(Is::ASYNC_ARRIVE, Is::WORK).cured_by(Is::VM_VSRC | Is::WORK).remedy(VM_VSRC),
        on("1250-1251", "a change of VGPR banks just after a constant is put in MODE is lost", "llvm-project#184904")
            .between(Is::SETREG, Is::SETS_BANKS).states(1)
            .exactly(|pair| (register_id(pair.producer.instruction.control) == Some(MODE) && pair.producer.instruction.constant().is_some()).into()),
    ]
}
