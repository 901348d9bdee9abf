//! Whether one of LLVM's instructions does what one of ours does.

use super::access::{Access, Operands};
use super::instruction::{Direction, Instruction};
use super::values::Value;
use super::{Aspect, Fault};
use crate::gpu::Generation;
use crate::passes::buffer::OffsetRules;
use crate::syntax::mir::{MemFlags, MemOperand};

const LDS_SPACE: u32 = 3;

#[derive(Default)]
pub struct Likeness {
    pub faults: Vec<Fault>,
    /// The part of the access that could be shown neither the same nor different.
    pub doubt: Option<&'static str>,
    /// The same opcode and immediate, as well as the same effect.
    pub is_identical: bool,
}

impl Likeness {
    fn fault(&mut self, aspect: Aspect, message: String) {
        self.faults.push(Fault { aspect, message });
    }
}

enum Agreement {
    Same,
    Unsure,
    Different { ours: u64, llvm: u64 },
}

/// The first dword in which exact bits of two values differ: its number, and those bits of each.
pub fn conflict(ours: &Value, llvm: &Value) -> Option<(u32, u64, u64)> {
    (0..ours.width().min(llvm.width()) / 32).find_map(|dword| {
        let (a, b) = (ours.get(dword * 32, 32), llvm.get(dword * 32, 32));
        let exact = a.exact & b.exact;
        (a.value & exact != b.value & exact).then_some((dword, a.value & exact, b.value & exact))
    })
}

fn first_conflict(
    ours: &Access,
    llvm: &Access,
    operand: fn(&Operands) -> &Value,
) -> Option<(u32, u64, u64)> {
    ours.trials
        .iter()
        .zip(&llvm.trials)
        .find_map(|(ours, llvm)| conflict(operand(ours), operand(llvm)))
}

fn agreement(ours: &Access, llvm: &Access, operand: fn(&Operands) -> &Value) -> Agreement {
    let values = || {
        ours.trials
            .iter()
            .zip(&llvm.trials)
            .map(|(a, b)| (operand(a).get(0, 64), operand(b).get(0, 64)))
    };
    if let Some((a, b)) = values().find(|(a, b)| (a.value ^ b.value) & a.exact & b.exact != 0) {
        return Agreement::Different {
            ours: a.value,
            llvm: b.value,
        };
    }
    // Guesses count only where all inputs are zero, as elsewhere the two sides guess differently.
    if values().next().is_some_and(|(a, b)| a.value == b.value) {
        Agreement::Same
    } else {
        Agreement::Unsure
    }
}

pub fn judge(ours: &Access, llvm: &Access, generation: Generation) -> Likeness {
    let (mine, theirs) = (&ours.instruction, &llvm.instruction);
    let is_identical =
        mine.instr.opcode == theirs.instr.opcode && mine.immediate == theirs.immediate;
    let mut likeness = Likeness {
        is_identical,
        ..Likeness::default()
    };
    let gains_a_component = generation == Generation::Gfx6 && gains_a_component(mine, theirs);
    if gains_a_component && mine.has_status() {
        let message =
            "it loads one component too many, which is then taken for the status".to_owned();
        likeness.fault(Aspect::MisplacedStatus, message);
        return likeness;
    }
    if !gains_a_component && !does_the_same(mine, theirs) {
        let is_lacking = generation == Generation::Gfx6
            && [mine.operation, theirs.operation].map(|name| name.rsplit('_').next())
                == [Some("DWORDX4"), Some("DWORDX3")];
        let aspect = if is_lacking {
            Aspect::ThreeDwords
        } else {
            Aspect::Operation
        };
        let [mine, theirs] = [mine, theirs].map(|side| side.instr.opcode.to_ascii_lowercase());
        likeness.fault(
            aspect,
            format!("LLVM selected {theirs} where the call needs {mine}"),
        );
    }
    if let Some((mine, theirs)) = mine
        .format
        .zip(theirs.format)
        .filter(|(mine, theirs)| mine != theirs)
    {
        likeness.fault(
            Aspect::Operation,
            format!("the format is {theirs}, but the call gives {mine}"),
        );
    }
    likeness.doubt = drops_result(mine, theirs).then_some("need for the result");
    judge_address(ours, llvm, OffsetRules::of(generation), &mut likeness);
    judge_policy(mine, theirs, &mut likeness);
    if let Some((dword, mine, theirs)) = first_conflict(ours, llvm, |operands| &operands.data) {
        let message =
            format!("dword {dword} of the data is {theirs:#x} where the call gives {mine:#x}");
        likeness.fault(Aspect::Value, message);
    }
    // SelectionDAG counts a status, and the dword that gfx6 adds, as memory.
    let may_be_wider =
        mine.has_status() || generation == Generation::Gfx6 && mine.direction == Direction::Load;
    judge_memory(
        &mine.instr.memory,
        &theirs.instr.memory,
        (may_be_wider, ours.wave_size),
        &mut likeness,
    );

    likeness
}

/// Other instructions may redo an extension.
fn does_the_same(ours: &Instruction, llvm: &Instruction) -> bool {
    let width = |side: &Instruction| {
        side.extension()
            .map(|(bits, _)| (bits, side.direction, side.has_status()))
    };
    ours.operation == llvm.operation || width(ours).is_some() && width(ours) == width(llvm)
}

/// The selector may see that no bit of an atomic's result is needed, where we see only a use.
fn drops_result(ours: &Instruction, llvm: &Instruction) -> bool {
    ours.returns() && !llvm.returns()
}

/// gfx6 has no instruction for three plain dwords, and SelectionDAG widens formatted loads to match.
fn gains_a_component(ours: &Instruction, llvm: &Instruction) -> bool {
    let widened = [
        ("_XYZ", "_XYZW"),
        ("_XY_TFE", "_XYZ_TFE"),
        ("X2_TFE", "X3_TFE"),
    ]
    .map(|(from, to)| ours.operation.replace(from, to));
    let is_other = llvm.operation != ours.operation && !llvm.operation.ends_with("_XYZW_TFE");
    ours.direction == Direction::Load
        && is_other
        && widened.iter().any(|name| name == llvm.operation)
}

fn judge_address(ours: &Access, llvm: &Access, rules: OffsetRules, likeness: &mut Likeness) {
    let (mine, theirs) = (&ours.instruction, &llvm.instruction);
    if mine.has_index != theirs.has_index {
        let (has, call) = if theirs.has_index {
            ("an", "raw")
        } else {
            ("no", "struct")
        };
        let message = format!(
            "it has {has} index for a {call} call, which changes the address and the bounds check"
        );
        return likeness.fault(Aspect::Address, message);
    }
    if !(0..=i64::from(rules.max_immediate)).contains(&theirs.immediate)
        && mine.immediate != theirs.immediate
    {
        let message = format!(
            "the immediate offset {} is outside 0 to {}",
            theirs.immediate, rules.max_immediate
        );
        return likeness.fault(Aspect::Address, message);
    }
    // A register that only one side can work out may hold what the other has folded into its immediate.
    let is_worked_out = |side: &Access| {
        let is_exact = |operands: &Operands| operands.offset_register.get(0, 32).is_exact(32);
        side.trials.iter().all(is_exact)
    };
    let same_register = is_worked_out(ours) == is_worked_out(llvm)
        && matches!(
            agreement(ours, llvm, |operands| &operands.offset_register),
            Agreement::Same
        );
    if mine.immediate != theirs.immediate
        && (same_register || mine.direction == Direction::LoadToLds)
    {
        let message = format!(
            "the immediate offset is {} where it should be {}",
            theirs.immediate, mine.immediate
        );
        return likeness.fault(Aspect::Address, message);
    }
    type Part = (&'static str, fn(&Operands) -> &Value);
    let parts: [Part; 4] = [
        ("index", |operands| &operands.index),
        ("bounds-checked offset", |operands| &operands.offset),
        ("scalar offset", |operands| &operands.scalar_offset),
        ("address in LDS", |operands| &operands.lds_address),
    ];
    for (name, part) in parts {
        match agreement(ours, llvm, part) {
            Agreement::Same => {}
            Agreement::Unsure => likeness.doubt = Some(name),
            Agreement::Different { ours, llvm } => {
                likeness.fault(
                    Aspect::Address,
                    format!("the {name} comes to {llvm} where the call gives {ours}"),
                );
            }
        }
    }
    // An offset that one side takes for a constant must be seen to be one on the other.
    let is_known = |side: &Access| {
        side.trials
            .iter()
            .all(|operands| operands.offset.get(0, 32).is_exact(32))
    };
    if mine.has_offset != theirs.has_offset && !(is_known(ours) && is_known(llvm)) {
        likeness.doubt = Some("addressing mode");
    }
    if let Some((dword, mine, theirs)) = first_conflict(ours, llvm, |operands| &operands.resource) {
        let message =
            format!("dword {dword} of the resource is {theirs:#x} where the call gives {mine:#x}");
        likeness.fault(Aspect::Address, message);
    }
}

fn judge_policy(ours: &Instruction, llvm: &Instruction, likeness: &mut Likeness) {
    // The lowest bit makes an atomic return its old value.
    let policy = ours.policy & !i64::from(drops_result(ours, llvm))
        | i64::from(ours.direction == Direction::Atomic && llvm.returns());
    if policy != llvm.policy {
        let message = format!(
            "the cache policy is {:#x} where the call gives {policy:#x}",
            llvm.policy
        );
        likeness.fault(Aspect::Policy, message);
    }
    if ours.is_async != llvm.is_async {
        let (is, call) = if llvm.is_async {
            ("is", "is not")
        } else {
            ("is not", "is")
        };
        likeness.fault(
            Aspect::Policy,
            format!("it {is} asynchronous, and the call {call}"),
        );
    }
    if let Some((mine, theirs)) = ours
        .swizzle
        .zip(llvm.swizzle)
        .filter(|(mine, theirs)| mine != theirs)
    {
        likeness.fault(
            Aspect::Policy,
            format!("the swizzle flag is {theirs} where the call gives {mine}"),
        );
    }
}

fn judge_memory(
    ours: &[MemOperand],
    llvm: &[MemOperand],
    (may_be_wider, wave_size): (bool, u32),
    likeness: &mut Likeness,
) {
    if llvm.is_empty() {
        let message =
            "it has no memory operand, so later passes must assume the worst of it".to_owned();
        return likeness.fault(Aspect::LostMemoryOperand, message);
    }
    const SIGNIFICANT: MemFlags = MemFlags::all().difference(MemFlags::DEREFERENCEABLE);
    // A direct load's second operand may also give the LDS that the whole wave writes.
    let wave_wide = ours
        .first()
        .and_then(MemOperand::size_in_bits)
        .map(|bits| bits * wave_size);
    let is_same = |(ours, llvm): (&MemOperand, &MemOperand)| {
        let (our_size, llvm_size) = (ours.size_in_bits(), llvm.size_in_bits());
        ours.flags & SIGNIFICANT == llvm.flags & SIGNIFICANT
            && (ours.address_space, ours.ordering) == (llvm.address_space, llvm.ordering)
            && (our_size == llvm_size
                || ours.address_space == LDS_SPACE && llvm_size == wave_wide
                || may_be_wider && llvm_size == our_size.map(|bits| bits.next_multiple_of(32) + 32))
    };
    if ours.len() != llvm.len() || !ours.iter().zip(llvm).all(is_same) {
        let show = |list: &[MemOperand]| {
            list.iter()
                .map(MemOperand::to_string)
                .collect::<Vec<_>>()
                .join(", ")
        };
        let message = format!(
            "its memory operand is {} where it should be {}",
            show(llvm),
            show(ours)
        );
        let covers = |(ours, llvm): (&MemOperand, &MemOperand)| {
            let size = |operand: &MemOperand| operand.size_in_bits().unwrap_or(u32::MAX);
            ours.flags & SIGNIFICANT == llvm.flags & SIGNIFICANT
                && ours.ordering == llvm.ordering
                && size(ours) <= size(llvm)
        };
        let aspect = if ours.len() == llvm.len() && ours.iter().zip(llvm).all(covers) {
            Aspect::MemoryExtent
        } else {
            Aspect::MemoryOperand
        };
        likeness.fault(aspect, message);
    }
}
