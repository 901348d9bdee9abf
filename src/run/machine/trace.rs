//! Follows one work-item: what each instruction gives it, and which earlier ones that came from.

use rustc_hash::FxHashMap;

use super::wave::{EXEC, Register, Wave};
use crate::code::{Instruction, Operand, Role};
use crate::gpu::Half;
use crate::isa::Class;
use crate::run::effects::{Line, Touch, TraceStep};
use crate::run::memory::Space;

/// A longer trace explains nothing that a reader could follow.
const MOST_STEPS: usize = 500_000;

pub struct Tracer {
    wave: u32,
    lane: usize,
    pub steps: Vec<TraceStep>,
    /// The step that last wrote each register and each byte.
    register_writers: FxHashMap<Register, usize>,
    byte_writers: FxHashMap<(Space, u64), usize>,
}

fn registers(operand: &Operand) -> impl Iterator<Item = Register> {
    operand.span().into_iter().flat_map(|span| {
        (0..span.range().len.into()).map(move |index| Register::first_of(span).plus(index))
    })
}

impl Tracer {
    pub fn new(work_item: u32, wave_size: u32) -> Tracer {
        Tracer {
            wave: work_item / wave_size,
            lane: (work_item % wave_size) as usize,
            steps: Vec::new(),
            register_writers: FxHashMap::default(),
            byte_writers: FxHashMap::default(),
        }
    }

    /// Notes an instruction that has just run. `exec` is as it was before.
    pub fn record(
        &mut self,
        wave: &Wave,
        exec: u64,
        line: Line,
        instruction: &Instruction,
        touches: Vec<Touch>,
    ) {
        if wave.id != self.wave || self.steps.len() >= MOST_STEPS {
            return;
        }
        let is_idle = instruction.class.is_vector() && exec >> self.lane & 1 == 0;
        let first = self.steps.len();
        for half in instruction.halves() {
            let step = self.step_for(wave, line, half, &touches);
            self.steps.push(step);
        }
        for (position, half) in (first..).zip(instruction.halves()) {
            for register in half
                .operands
                .iter()
                .filter(|operand| operand.is_written())
                .flat_map(registers)
            {
                if !is_idle || matches!(register, Register::Scalar(_)) {
                    self.register_writers.insert(register, position);
                }
            }
        }
        for touch in touches.iter().filter(|touch| touch.is_write) {
            self.byte_writers
                .extend(touch.bytes().map(|byte| (byte, first)));
        }
    }

    fn step_for(
        &self,
        wave: &Wave,
        line: Line,
        instruction: &Instruction,
        touches: &[Touch],
    ) -> TraceStep {
        let mut step = TraceStep {
            line,
            touches: touches.to_vec(),
            is_export: instruction.class == Class::Export,
            ..TraceStep::default()
        };
        let gives_mask = instruction
            .opcode
            .slots()
            .first()
            .is_some_and(|slot| slot.is_mask());
        for operand in &instruction.operands {
            let is_exec = operand.role == Role::Implicit
                && registers(operand).next() == Some(Register::Scalar(EXEC));
            if operand.is_read() && !is_exec {
                for register in registers(operand) {
                    match self.register_writers.get(&register) {
                        Some(writer) => step.sources.push(*writer),
                        None => step
                            .inputs
                            .extend(operand.span().map(|span| span.to_string())),
                    }
                }
            }
            if matches!(operand.role, Role::Data(_)) {
                step.stored
                    .extend(registers(operand).map(|register| wave.get(register, self.lane)));
            }
            let (Role::Result, Some(span)) = (operand.role, operand.span()) else {
                continue;
            };
            step.results = match (Register::first_of(span), span.range().half) {
                (Register::Scalar(first), _) if gives_mask => {
                    vec![(wave.mask(first) >> self.lane) as u32 & 1]
                }
                (register, Some(Half::High)) => vec![wave.get(register, self.lane) >> 16],
                _ => registers(operand)
                    .map(|register| wave.get(register, self.lane))
                    .collect(),
            };
        }
        let loaded = touches
            .iter()
            .filter(|touch| !touch.is_write)
            .flat_map(|touch| touch.bytes());
        step.sources
            .extend(loaded.filter_map(|byte| self.byte_writers.get(&byte)));
        step.sources.dedup();
        step.inputs.dedup();
        step
    }

    /// Notes that a call or a return passes these registers on.
    pub fn hand_over(
        &mut self,
        wave: &Wave,
        line: Line,
        registers: impl Iterator<Item = Register>,
    ) {
        if wave.id == self.wave {
            let sources = registers
                .filter_map(|register| self.register_writers.get(&register).copied())
                .collect();
            self.steps.push(TraceStep {
                line,
                sources,
                hands_over: true,
                ..TraceStep::default()
            });
        }
    }

    pub fn forget(&mut self, registers: impl Iterator<Item = Register>) {
        for register in registers {
            self.register_writers.remove(&register);
        }
    }
}
