//! A function with all that the checker knows of it.

use rustc_hash::FxHashSet;

use super::hardware::{EXPERT_MODE, Hardware};
use super::intent::{Fence, Memory, Order, Scope, Touch};
use super::op::{Op, Traits, Use};
use crate::code::{Control, Entry, Function, Gap, Instruction, Item, ItemId, Origin};
use crate::gpu::{Counter, Span};
use crate::isa::{Action, Class, Operation, Unit};
use crate::syntax::mir::{AliasAnswers, Facts};

#[derive(Debug)]
pub struct Program<'a> {
    pub code: &'a Function<'a>,
    pub hardware: Hardware,
    /// One for each item of the code.
    pub ops: Vec<Op>,
    /// The source's fences, orderings and addresses are known, as they are not in plain assembly.
    pub knows_intent: bool,
    /// The accesses to LDS that the `sharing` check has held against all pending direct loads, by
    /// their addresses. They need no warning here.
    pub decided: FxHashSet<ItemId>,
    pub(super) registers: Vec<(Span, Use)>,
    pub(super) memory: Vec<Memory>,
    /// In the order of their operations.
    pub(super) fences: Vec<Fence>,
    pub(super) alias_answers: AliasAnswers,
    pub(super) direct_loads: usize,
}

impl<'a> Program<'a> {
    /// Takes the code alone. `is_expert` says that its compiler was asked for expert scheduling.
    pub fn new(code: &'a Function<'a>, is_expert: bool) -> Result<Program<'a>, Gap> {
        let hardware = hardware_for(code, is_expert);
        code.require_native(|item| counts_otherwise(item, &hardware))?;
        let mut registers = Vec::with_capacity(3 * code.items.len());
        let op_of = |item| {
            let mut op = Op::new(item, &hardware, &mut registers);
            if !hardware.is_expert {
                // Outside expert mode these fields work around spacing hazards.
                (op.wait[Counter::VaVdst], op.wait[Counter::VmVsrc]) = (None, None);
            }
            op
        };
        let is_direct_load =
            |item: &&Item| matches!(item.class, Class::Memory(_, Action::DirectLoad));
        Ok(Program {
            code,
            hardware,
            ops: code.items.iter().map(op_of).collect(),
            knows_intent: false,
            decided: FxHashSet::default(),
            registers,
            memory: Vec::new(),
            fences: Vec::new(),
            alias_answers: AliasAnswers::default(),
            direct_loads: code.items.iter().filter(is_direct_load).count(),
        })
    }

    /// Takes code that was lifted from MIR, with what its memory operands and its fences ask for.
    /// `facts` describe the instructions by the ids that they carry.
    pub fn with_intent(code: &'a Function<'a>, facts: &Facts) -> Result<Program<'a>, Gap> {
        let by_attribute = facts.attributes.value(EXPERT_MODE) == Some("true");
        let mut program = Program::new(
            code,
            facts.options.switch(EXPERT_MODE).unwrap_or(by_attribute),
        )?;
        program.knows_intent = true;
        for (id, item) in (0..).zip(&code.items) {
            if let (Class::Memory(_, action), Origin::Mir(instr)) = (item.class, &item.origin)
                && let Some(memory) = Memory::of(instr, action, facts)
            {
                if memory.order.is_none() && instr.memory.iter().any(|each| each.ordering.is_some())
                {
                    return Err(item.origin.gap("has an unknown scope"));
                }
                program.describe(id, memory);
            }
        }
        for &(op, instr) in &code.fences {
            let Some(order) = Order::of_fence(instr, facts) else {
                return Err(Origin::Mir(instr).gap("has an unknown ordering or scope"));
            };
            program.add_fence(Fence {
                op,
                is_after: true,
                order,
            });
        }
        program.find_addresses(facts);
        Ok(program)
    }

    pub fn op(&self, id: ItemId) -> &Op {
        &self.ops[id as usize]
    }

    pub fn instruction(&self, id: ItemId) -> Option<&'a Instruction> {
        self.code.item(id).instruction.as_ref()
    }

    /// Whether an access may be to LDS, and whether to global memory.
    pub fn spaces_of(&self, id: ItemId) -> (bool, bool) {
        let op = self.op(id);
        let spaces = match (self.memory_of(op), op.class) {
            (Some(memory), _) => memory.spaces,
            (None, Class::Memory(Unit::Flat, _)) => Touch::GENERIC,
            _ => Touch::empty(),
        };
        (spaces.contains(Touch::LDS), spaces.contains(Touch::GLOBAL))
    }

    /// `None` where the source's intent is not known, as for the next question.
    pub fn is_atomic_or_volatile(&self, id: ItemId) -> Option<bool> {
        let memory = self.memory_of(self.op(id))?;
        Some(memory.order.is_some() || memory.is_volatile)
    }

    /// Whether a direct load is one that the source waits for by marks.
    pub fn is_async(&self, id: ItemId) -> Option<bool> {
        Some(self.memory_of(self.op(id))?.is_async)
    }

    pub(super) fn registers_of(&self, op: &Op) -> &[(Span, Use)] {
        &self.registers[op.registers.start as usize..op.registers.end as usize]
    }

    pub fn memory_of(&self, op: &Op) -> Option<&Memory> {
        op.memory.map(|index| &self.memory[index as usize])
    }

    pub(super) fn describe(&mut self, id: ItemId, memory: Memory) {
        self.ops[id as usize].memory = Some(self.memory.len() as u32);
        self.memory.push(memory);
    }

    /// For MIR that never passed the memory legalizer, and so owes nothing to the memory model.
    pub fn forget_orderings(&mut self) {
        self.fences.clear();
        for memory in &mut self.memory {
            (memory.order, memory.is_volatile, memory.is_nontemporal) = (None, false, false);
        }
    }

    /// Whether some fence orders LDS alone, at a scope wider than the work-group.
    pub fn has_wide_local_fence(&self) -> bool {
        self.fence_orders()
            .any(|order| order.spaces == Touch::LDS && order.scope > Scope::Workgroup)
    }

    pub fn fence_orders(&self) -> impl Iterator<Item = Order> {
        self.fences.iter().map(|fence| fence.order)
    }

    pub(super) fn add_fence(&mut self, fence: Fence) {
        self.ops[fence.op as usize].traits |= Traits::FENCED;
        let place = self.fences.partition_point(|other| other.op <= fence.op);
        self.fences.insert(place, fence);
    }

    pub fn fences_at(&self, op: ItemId, is_after: bool) -> impl Iterator<Item = Order> {
        let from = self.fences.partition_point(|fence| fence.op < op);
        self.fences[from..]
            .iter()
            .take_while(move |fence| fence.op == op)
            .filter(move |fence| fence.is_after == is_after)
            .map(|fence| fence.order)
    }
}

/// The GPU, in the modes that the code may put it in.
fn hardware_for(code: &Function, mut is_expert: bool) -> Hardware {
    const MODE_REGISTER: u8 = 1;
    /// This bit of the mode register turns on multi-group replay (llvm-project#169016).
    const REPLAY_BIT: u8 = 25;
    // LLVM always writes code for multi-group replay, and a callee cannot know the mode.
    let mut may_replay = code.is_compiled || code.entry == Entry::Callee;
    for instruction in code
        .items
        .iter()
        .filter_map(|item| item.instruction.as_ref())
    {
        let (Operation::SetRegister, Control::HardwareRegister { id, offset, size }) =
            (instruction.opcode.operation, instruction.control)
        else {
            continue;
        };
        let may_set = |bits: u64| instruction.constant().is_none_or(|value| value & bits != 0);
        is_expert |= instruction.sets_scheduling_mode() && may_set(0b11);
        if id == MODE_REGISTER && (offset..offset + size).contains(&REPLAY_BIT) {
            may_replay |= may_set(1 << (REPLAY_BIT - offset));
        }
    }
    let mut hardware = Hardware::new(&code.subtarget);
    hardware.is_expert = is_expert && hardware.has_split_counters;
    hardware.replays &= may_replay;
    hardware
}

/// Whether an instruction that this GPU lacks shows that the code expects other counters.
fn counts_otherwise(item: &Item, hardware: &Hardware) -> bool {
    match item.class {
        Class::Memory(Unit::Global | Unit::Scratch, _) => hardware.flat_serves_global,
        Class::Wait => !matches!(
            item.operation(),
            Some(Operation::Wait | Operation::WaitDependency)
        ),
        _ => false,
    }
}
