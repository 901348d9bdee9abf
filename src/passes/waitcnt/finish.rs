//! The chores that LLVM's pass does besides waiting for results.

use super::code::{Code, Node, located, special};
use super::gap;
use super::model::Model;
use super::operation::Role;
use crate::finding::Quirk;
use crate::gpu::Counter::{Bvh, Exp, Sample};
use crate::gpu::{Feature, RegFile, RegRange, Register};
use crate::passes::Change;
use crate::syntax::mir::{
    Bundling, Encoding, Function, Instr, InstrId, OpcodeInfo, Operand, Reg, RegFlags, RegOperand,
    Traits,
};

const DEALLOC_VGPRS_MESSAGE: i64 = 3;
/// The two bits that choose the scheduling mode: `hwreg(HW_REG_SCHED_MODE, 0, 2)`.
const SCHEDULING_MODE_FIELD: i64 = 26 | 1 << 11;
/// The bit that lets several groups of accesses be replayed: `hwreg(HW_REG_WAVE_MODE, 25, 1)`.
const REPLAY_MODE_FIELD: i64 = 1 | 25 << 6;
const SCOPE_SE: i64 = 1 << 3;
const EXPERT_MODE: i64 = 2;
const IMPLICIT_DEF: RegFlags = RegFlags::IMPLICIT.union(RegFlags::DEF);

/// A callee cannot know what its caller left in flight.
pub fn drain_on_entry(code: &mut Code, model: &Model) {
    let Some(entry) = code.blocks.first_mut() else {
        return;
    };
    let mut wait = model.drain;
    if model.traits.split_counters && !model.facts.subtarget.has(Feature::Images) {
        for counter in [Exp, Sample, Bvh] {
            wait[counter] = None;
        }
    }
    let mut waits = Vec::new();
    gap::spell(wait, None, model, &mut waits);
    let start = entry
        .iter()
        .take_while(|node| match node {
            Node::Work(work) => work.operation.role == Role::AsyncMark,
            node => matches!(node, Node::Meta(_) | Node::AwaitMarks(..)),
        })
        .count();
    entry.splice(start..start, waits);
}

fn info(instr: &Instr, model: &Model) -> OpcodeInfo {
    model.facts.opcodes.get(instr.opcode).unwrap_or_default()
}

/// Lets `edit` replace each instruction that stands alone or heads a bundle. It is given the position
/// of the block, the instruction, and the code of the block so far, to which it appends.
fn rebuild(function: &mut Function, mut edit: impl FnMut(usize, Instr, &mut Vec<Instr>)) {
    for (index, block) in function.blocks.iter_mut().enumerate() {
        for instr in std::mem::take(&mut block.instrs) {
            if instr.bundling == Bundling::Member {
                block.instrs.push(instr);
            } else {
                edit(index, instr, &mut block.instrs);
            }
        }
    }
}

/// Scalar stores sit in a cache that the next wave must not find dirty.
pub fn write_back_scalar_cache(function: &mut Function, model: &Model) {
    let is_store = |instr: &Instr| {
        instr.opcode.starts_with("S_")
            && instr.bundling != Bundling::Member
            && info(instr, model).encoding.contains(Encoding::SCALAR_STORE)
    };
    if !model.facts.subtarget.has(Feature::ScalarStores) || !function.instrs().any(is_store) {
        return;
    }
    let mut clean_in = None;
    rebuild(function, |block, instr, code| {
        if instr.opcode == "S_DCACHE_WB" {
            clean_in = Some(block);
        } else if is_store(&instr) {
            clean_in = None;
        }
        if matches!(instr.opcode, "S_ENDPGM" | "SI_RETURN_TO_EPILOG") && clean_in != Some(block) {
            code.push(located(Instr::new("S_DCACHE_WB", []), Some(&instr)));
        }
        code.push(instr);
    });
}

/// The calling convention has expert mode off at every call and return.
pub fn switch_expert_mode(function: &mut Function, model: &Model) {
    if !model.is_expert {
        return;
    }
    let switch = |mode| set_register(SCHEDULING_MODE_FIELD, mode);
    rebuild(function, |_, instr, code| {
        let is_call = info(&instr, model).traits.contains(Traits::CALL);
        if is_call || Role::of(instr.opcode) == Role::Return {
            code.push(switch(0));
        }
        code.push(instr);
        if is_call {
            code.push(switch(EXPERT_MODE));
        }
    });
    if let Some(entry) = function.blocks.first_mut() {
        let start = entry
            .instrs
            .iter()
            .take_while(|instr| info(instr, model).traits.contains(Traits::META))
            .count();
        entry.instrs.insert(start, switch(EXPERT_MODE));
    }
}

/// What must open a kernel or a shader on gfx1250, before anything else.
pub fn open_entry_point(function: &mut Function, model: &Model) {
    if !model.is_entry_point || !model.has_xcnt {
        return;
    }
    let exec = || special("exec", RegFlags::IMPLICIT);
    let nop = || Instr::new("V_NOP_e32", [exec()]);
    let mut opening = Vec::new();
    if model.has(Change::EntryReplayMode) && !model.facts.subtarget.gpu.name.ends_with("generic") {
        opening.push(set_register(REPLAY_MODE_FIELD, 1));
    }
    if model.has(Change::EntryWriteBack) {
        opening.extend([Instr::new("GLOBAL_WB", [Operand::Imm(0), exec()]), nop()]);
    }
    if model.has(Change::EntryPrefetch) {
        let register = |file, first, len, flags| {
            let range = RegRange {
                file,
                first,
                len,
                half: None,
            };
            Operand::Reg(RegOperand::new(
                Reg::Physical(Register::Range(range)),
                flags,
            ))
        };
        let base = |flags| register(RegFile::Sgpr, 64, 2, flags);
        let offset = register(RegFile::Vgpr, 0, 1, RegFlags::UNDEF);
        let prefetch = [
            base(RegFlags::empty()),
            offset,
            Operand::Imm(0),
            Operand::Imm(SCOPE_SE),
            exec(),
        ];
        opening.extend([
            Instr::new("S_MOV_B64", [base(RegFlags::DEF), Operand::Imm(0)]),
            nop(),
            Instr::new("GLOBAL_PREFETCH_B8_SADDR", prefetch),
        ]);
    }
    if let Some(entry) = function.blocks.first_mut() {
        entry.instrs.splice(..0, opening);
    }
}

fn set_register(field: i64, value: i64) -> Instr {
    let operands = [
        Operand::Imm(value),
        Operand::Imm(field),
        special("mode", IMPLICIT_DEF),
        special("mode", RegFlags::IMPLICIT),
    ];
    Instr::new("S_SETREG_IMM32_B32", operands)
}

/// The source may send the message that frees the VGPRs itself.
pub fn pad_own_releases(function: &mut Function, model: &Model) {
    if !model.traits.can_release_vgprs
        || !model.traits.release_needs_nop
        || model.quirks.has(Quirk::SendmsgDeallocNop)
    {
        return;
    }
    let mut follows_nop = false;
    rebuild(function, |_, instr, code| {
        let is_release =
            instr.opcode == "S_SENDMSG" && instr.immediates().next() == Some(DEALLOC_VGPRS_MESSAGE);
        if is_release && !follows_nop {
            code.push(located(
                Instr::new("S_NOP", [Operand::Imm(0)]),
                Some(&instr),
            ));
        }
        follows_nop = instr.opcode == "S_NOP";
        code.push(instr);
    });
}

/// Lets another wave start while this one's last stores are in flight.
pub fn release_vgprs(function: &mut Function, model: &Model, ends: &[Option<InstrId>]) {
    if ends.is_empty() || !model.has_dynamic_vgprs && !vgprs_limit_occupancy(function, model) {
        return;
    }
    let release = if model.has_dynamic_vgprs {
        vec![Instr::new(
            "S_ALLOC_VGPR",
            [Operand::Imm(0), special("scc", IMPLICIT_DEF)],
        )]
    } else {
        let operands = [
            Operand::Imm(DEALLOC_VGPRS_MESSAGE),
            special("exec", RegFlags::IMPLICIT),
            special("m0", RegFlags::IMPLICIT),
        ];
        let nop = model
            .traits
            .release_needs_nop
            .then(|| Instr::new("S_NOP", [Operand::Imm(0)]));
        nop.into_iter()
            .chain([Instr::new("S_SENDMSG", operands)])
            .collect()
    };
    rebuild(function, |_, instr, code| {
        if instr.id.is_some() && ends.contains(&instr.id) {
            for added in &release {
                code.push(located(added.clone(), Some(&instr)));
            }
        }
        code.push(instr);
    });
}

/// Where wave slots run out first, the message only costs time.
fn vgprs_limit_occupancy(function: &Function, model: &Model) -> bool {
    const WAVE_SLOTS: u32 = 16;
    let subtarget = &model.facts.subtarget;
    let wave32_file = if subtarget.has(Feature::LargeVgprFile) {
        1536
    } else {
        1024
    };
    let per_wave = wave32_file * 32 / subtarget.wave_size() / WAVE_SLOTS;
    let is_beyond = |register| matches!(register, Register::Range(range) if range.file == RegFile::Vgpr && u32::from(range.indices().end) > per_wave);
    let mut operands = function
        .instrs()
        .filter(|instr| !instr.is_debug())
        .flat_map(Instr::regs);
    let has_callee = |instr: &Instr| info(instr, model).traits.contains(Traits::CALL);
    function.property("hasCalls") == Some("true")
        || operands.any(|operand| operand.physical().is_some_and(is_beyond))
        || function.instrs().any(has_callee)
}
