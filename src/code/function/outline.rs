//! What stays of a function whether it is read as assembly or as an object, so that two files can be
//! shown to hold the same code.

use super::{Function, ItemId};
use crate::code::{Control, Instruction, Role, Value};
use crate::graph::BlockId;
use crate::isa::{Class, Operation};

pub struct Outline {
    steps: Vec<Step>,
}

struct Step {
    instruction: Instruction,
    /// What the nops in front of it give.
    wait_states: u32,
    /// The steps that it may jump to.
    targets: Vec<usize>,
}

impl Function<'_> {
    pub fn outline(&self) -> Outline {
        let (mut steps, mut ids, mut wait_states) = (Vec::new(), Vec::<ItemId>::new(), 0);
        for (id, item) in (0..).zip(&self.items) {
            let Some(instruction) = &item.instruction else {
                continue;
            };
            match instruction.control {
                Control::WaitStates(count) => wait_states += u32::from(count),
                _ if instruction.opcode.operation == Operation::CodeEnd => {}
                _ => {
                    ids.push(id);
                    steps.push(Step {
                        instruction: instruction.clone(),
                        wait_states: std::mem::take(&mut wait_states),
                        targets: Vec::new(),
                    });
                }
            }
        }
        let first_step = |block: &BlockId| {
            let start = self.flow.items(*block).start;
            ids.partition_point(|id| *id < start)
        };
        for (step, id) in steps.iter_mut().zip(&ids) {
            if matches!(self.item(*id).class, Class::Jump | Class::Branch) {
                let successors = self.flow.graph.successors(self.flow.block_of(*id));
                step.targets = successors.iter().map(first_step).collect();
            }
        }
        Outline { steps }
    }
}

impl Outline {
    /// Whether `later` is the same code. An assembler may have padded it with more nops.
    pub fn is_repeated_by(&self, later: &Outline) -> bool {
        let is_same = |(own, other): (&Step, &Step)| {
            let (one, two) = (&own.instruction, &other.instruction);
            own.wait_states <= other.wait_states
                && own.targets == other.targets
                && one.comparable_with(two) == two.comparable_with(one)
        };
        self.steps.len() == later.steps.len() && self.steps.iter().zip(&later.steps).all(is_same)
    }
}

impl Instruction {
    /// Takes out what two forms of one instruction may differ in.
    pub fn comparable_with(&self, other: &Instruction) -> Instruction {
        let mut instruction = self.clone();
        for (operand, others) in instruction.operands.iter_mut().zip(&other.operands) {
            // The assembler turns a label into a distance, and leaves 0 for the linker to fill in.
            let is_symbol = |value| matches!(value, Value::Symbol(_));
            if operand.role == Role::Label || is_symbol(operand.value) || is_symbol(others.value) {
                operand.value = Value::Null;
            }
        }
        // With true 16-bit registers, `op_sel` only repeats which halves the operands name.
        let has_halves = |one: &Instruction| {
            let mut spans = one.operands.iter().filter_map(|operand| operand.span());
            spans.any(|span| span != span.widened())
        };
        if has_halves(self) || has_halves(other) {
            instruction.modifiers.op_sel = 0;
        }
        // A compiler that does not allocate halves names the whole register where it uses the low one.
        if !has_halves(other) {
            for operand in &mut instruction.operands {
                if let Some(span) = operand.span() {
                    operand.value = Value::Register(span.widened());
                }
            }
        }
        if let (Some(partner), Some(others)) = (&self.partner, &other.partner) {
            instruction.partner = Some(Box::new(partner.comparable_with(others)));
        }
        instruction.is_foreign = false;
        instruction
    }
}
