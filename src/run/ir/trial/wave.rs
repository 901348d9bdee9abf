//! Runs a wave: its control flow, and each step in the lanes that are at it.

use super::access::At;
use super::{Halt, Output, Trial};
use crate::run::ir::addresses::{self, Contents, HIDDEN_OFFSETS};
use crate::run::ir::buffer::ResourceLayout;
use crate::run::ir::lanes::LaneOp;
use crate::run::ir::layout::Part;
use crate::run::ir::program::Program;
use crate::run::ir::registers::{Datum, Registers, lanes_in, low_bits};
use crate::run::ir::routine::{Edge, Exit, Op, Query, Routine};
use crate::run::launch::{texel, texel_address};
use crate::run::memory::Space;
use crate::run::signature::{Convention, Scalar};

/// One call of a function.
pub struct Frame<'p> {
    pub routine: &'p Routine,
    pub registers: Registers,
    /// For each block, the lanes that wait to run it.
    waiting: Vec<u64>,
    block: usize,
    /// A position in `Routine::steps`.
    pub step: usize,
    pub active: u64,
    /// The lanes that have made the call at `step`. They may not all have the same callee.
    pub have_called: u64,
}

pub struct Wave<'p> {
    pub id: u32,
    /// The innermost call is last.
    pub frames: Vec<Frame<'p>>,
}

#[derive(PartialEq, Eq)]
pub enum Pause {
    AtBarrier,
    Ended,
}

impl<'p> Wave<'p> {
    pub fn new(id: u32, frame: Frame<'p>) -> Self {
        let frames = vec![frame];
        Wave { id, frames }
    }

    /// Whether no lane has work left but those that are active.
    fn is_converged(&self) -> bool {
        self.frames.iter().all(|frame| {
            let mut blocks = frame.waiting.iter().zip(&frame.routine.blocks);
            blocks.all(|(lanes, block)| {
                *lanes == 0 || block.steps.is_empty() && matches!(block.exit, Exit::Return(_))
            })
        })
    }
}

impl<'p> Frame<'p> {
    pub fn new(program: &'p Program, routine: usize, width: usize, active: u64) -> Self {
        let routine = &program.routines[routine];
        let mut registers = Registers::new(routine.roles.len(), width);
        for (slot, datum) in &routine.constants {
            registers.fill(*slot, *datum);
        }
        for (slot, symbol) in &routine.references {
            registers.fill(*slot, program.addresses[symbol]);
        }
        Frame {
            routine,
            registers,
            waiting: vec![0; routine.blocks.len()],
            block: 0,
            step: routine.blocks[0].steps.start,
            active,
            have_called: 0,
        }
    }

    fn take(&mut self, edge: &Edge, lanes: u64) {
        if lanes == 0 {
            return;
        }
        let values = self.registers.gather(edge.moves.iter().map(|phi| phi.from));
        for (position, phi) in (0..).zip(&edge.moves) {
            self.registers.copy(phi.to, &values, position, lanes);
        }
        self.waiting[edge.target] |= lanes;
        self.block = self.block.min(edge.target);
    }

    /// Sends the active lanes on from the end of their block, unless they return.
    fn branch(&mut self, exit: &Exit) -> Result<(), Halt> {
        match exit {
            Exit::Return(_) => {}
            Exit::Unreachable => Halt::if_any(self.active, "a trap or unreachable code")?,
            Exit::Jump(edge) => self.take(edge, self.active),
            Exit::Switch {
                selector,
                cases,
                default,
                ..
            } => {
                let unknown = self.registers.inexact(&[*selector]) & self.active;
                Halt::if_any(unknown, "a branch on an undefined or unknown value")?;
                let mut rest = self.active;
                for (value, edge) in cases {
                    let lanes = rest & self.registers.lanes_equal(*selector, *value);
                    rest &= !lanes;
                    self.take(edge, lanes);
                }
                self.take(default, rest);
            }
        }
        Ok(())
    }

    /// Moves to the first block at which lanes wait, if there is one.
    fn enter_next_block(&mut self) -> bool {
        let Some(ahead) = self.waiting[self.block..]
            .iter()
            .position(|lanes| *lanes != 0)
        else {
            return false;
        };
        self.block += ahead;
        self.active = std::mem::take(&mut self.waiting[self.block]);
        self.step = self.routine.blocks[self.block].steps.start;
        true
    }
}

impl<'p> Trial<'p> {
    pub(super) fn resume(&mut self, wave: &mut Wave<'p>) -> Result<Pause, Halt> {
        let first_work_item = wave.id * self.launch.group.wave_size;
        loop {
            let is_outermost = wave.frames.len() == 1;
            let Some(frame) = wave.frames.last_mut() else {
                return Ok(Pause::Ended);
            };
            self.spend(1)?;
            let routine = frame.routine;
            let block = &routine.blocks[frame.block];
            frame.active &= !self.killed;
            if frame.step == block.steps.end || frame.active == 0 {
                if is_outermost {
                    self.reached[frame.block] = true;
                }
                self.leave_block(wave)?;
                continue;
            }
            let step = &routine.steps[frame.step];
            if let Op::Call(site) = &step.op {
                self.call(wave, step, site)?;
                continue;
            }
            frame.step += 1;
            if matches!(step.op, Op::GroupBarrier) {
                if !wave.is_converged() {
                    return Err(Halt::everywhere("a barrier that only some lanes reach"));
                }
                return Ok(Pause::AtBarrier);
            }
            let is_whole = step.in_whole_wave
                && !matches!(step.op, Op::Lanes(op) if op.fills_inactive_lanes());
            let all = low_bits(frame.registers.width as u32);
            let mut at = At {
                routine,
                step,
                registers: &mut frame.registers,
                active: if is_whole { all } else { frame.active },
                first_work_item,
            };
            self.run_step(&mut at)?;
        }
    }

    fn leave_block(&mut self, wave: &mut Wave<'p>) -> Result<(), Halt> {
        let Some((frame, callers)) = wave.frames.split_last_mut() else {
            return Ok(());
        };
        let block = &frame.routine.blocks[frame.block];
        self.watch_values(frame, wave.id);
        if let Exit::Return(slots) = &block.exit {
            if let Some(caller) = callers.last_mut() {
                let results = caller.routine.steps[caller.step].results.clone();
                for (to, from) in results.zip(slots) {
                    caller
                        .registers
                        .copy(to, &frame.registers, *from, frame.active);
                }
            } else if !slots.is_empty() {
                self.returns.push(Output {
                    line: block.line.unwrap_or(0),
                    wave: wave.id,
                    lanes: frame.active,
                    parts: frame.routine.result_parts.clone(),
                    values: frame.registers.gather(slots.iter().copied()),
                });
            }
        }
        frame.branch(&block.exit)?;
        if !frame.enter_next_block() {
            wave.frames.pop();
        }
        Ok(())
    }

    /// Notes all that the watched work-item holds at the end of a block.
    fn watch_values(&mut self, frame: &Frame, wave: u32) {
        let wave_size = self.launch.group.wave_size;
        let Some((work_item, values)) = &mut self.watch else {
            return;
        };
        let lane = (*work_item % wave_size) as usize;
        if *work_item / wave_size == wave && frame.active >> lane & 1 == 1 {
            let slots = 0..frame.routine.roles.len() as u32;
            values.extend(slots.map(|slot| frame.registers.get(slot, lane).bits));
        }
    }

    fn run_step(&mut self, at: &mut At) -> Result<(), Halt> {
        let step = at.step;
        let (sources, result) = (&step.sources[..], step.results.start);
        match &step.op {
            Op::Integer(op) => {
                let undefined = op.run(at.registers, sources, result, at.active);
                if !step.in_whole_wave {
                    Halt::if_any(undefined, "a division by zero or one that overflows")?;
                }
            }
            Op::Float(op) => op.run(at.registers, sources, result, at.active),
            // A pixel that was killed may go on as a helper, which other lanes can read.
            Op::Lanes(op)
                if self.killed != 0
                    && self.has_helper_lanes()
                    && !matches!(op, LaneOp::Uniform) =>
            {
                at.map(|_| Datum::UNKNOWN)
            }
            Op::Lanes(op) => op.run(at.registers, sources, result, at.active),
            Op::Matrix(product) => {
                self.spend(64)?;
                product.run(at.registers, sources, result, at.active);
            }
            Op::Select => at.select(),
            Op::Repack(pieces) => at.repack(pieces),
            Op::Offset {
                bits,
                constant,
                indices,
                flags,
            } => at.offset(*bits, *constant, indices, *flags),
            Op::CastPointer { from, to } => {
                let generation = self.program.target.generation;
                at.map(|pointer| addresses::cast(pointer, *from, *to, generation));
            }
            Op::PointsInto(address_space) => at.points_into(*address_space),
            Op::ComparePointers(op) => at.compare_pointers(*op),
            Op::Promise(scalar, promises) => at.map(|value| {
                if promises.are_kept(*scalar, value.bits) {
                    value
                } else {
                    Datum::UNKNOWN
                }
            }),
            Op::BufferAddress(access) => {
                at.buffer_address(ResourceLayout::of(self.program.target.generation), *access);
            }
            Op::Texel(channel) => {
                at.of_image(|resource, operand| texel(resource, operand, *channel).into())
            }
            Op::TexelAddress(mask) => {
                at.of_image(|resource, operand| texel_address(resource, operand, *mask))
            }
            Op::Load(access) => self.load(at, access)?,
            Op::Store(access) => self.store(at, access)?,
            Op::Atomic(access, atomic) => self.atomic(at, access, *atomic)?,
            Op::CopyBytes { to, from } => self.copy_bytes(at, *to, *from)?,
            Op::Alloca {
                element_size,
                alignment,
            } => self.alloca(at, *element_size, *alignment)?,
            Op::Forget => self.forget(at),
            Op::Query(query) => self.query(at, *query),
            Op::Export { target, channels } => self.export(at, *target, channels),
            Op::Kill => {
                let unknown = at.registers.inexact(sources) & at.active;
                Halt::if_any(unknown, "a kill on an undefined or unknown value")?;
                self.killed |= at.registers.lanes_equal(sources[0], 0) & at.active;
            }
            Op::Assume => {
                let broken =
                    at.registers.inexact(sources) | at.registers.lanes_equal(sources[0], 0);
                Halt::if_any(broken & at.active, "a broken assumption")?;
            }
            Op::WaveBarrier => {
                // Lanes in another arm of a branch may come before it or after.
                let group = self.launch.group;
                let launched = group.active_lanes(at.first_work_item / group.wave_size);
                if launched & !(at.active | self.killed) == 0 {
                    self.store.clock.pass_wave_barrier();
                }
            }
            Op::Unsupported(what) => return Err(Halt::Unsupported(what.clone())),
            Op::Call(_) | Op::GroupBarrier => {
                unreachable!("`resume` runs the steps that leave a frame")
            }
        }
        Ok(())
    }

    fn has_helper_lanes(&self) -> bool {
        self.program.entry().signature.convention == Convention::PixelShader
    }

    /// Lanes that ask for different sizes all get the smallest.
    fn alloca(&mut self, at: &mut At, element_size: u64, alignment: u64) -> Result<(), Halt> {
        const LARGEST: u64 = 1 << 17;
        let (mut smallest, mut invalid) = (LARGEST, 0);
        for lane in lanes_in(at.active) {
            let count = at.registers.get(at.step.sources[0], lane).exact_bits();
            match count.and_then(|count| count.checked_mul(element_size)) {
                Some(size) if size <= LARGEST => smallest = smallest.min(size),
                _ => invalid |= 1 << lane,
            }
        }
        Halt::if_any(invalid, "a very large stack object")?;
        let address =
            self.stack_objects
                .add(HIDDEN_OFFSETS, smallest, alignment, Contents::Undefined);
        if address >= 1 << 31 {
            return Err(Halt::OutOfSteps);
        }
        at.map(|_| Datum::loose(address));
        Ok(())
    }

    fn forget(&mut self, at: &At) {
        for lane in lanes_in(at.active) {
            let address = at.registers.get(at.step.sources[0], lane).bits & low_bits(32);
            let work_item = at.first_work_item + lane as u32;
            match self.stack_objects.holding(address, 0) {
                Some(object) if address >= HIDDEN_OFFSETS => {
                    self.store
                        .forget(Space::Scratch { work_item }, object.addresses.clone());
                }
                _ => {}
            }
        }
    }

    fn query(&self, at: &mut At, query: Query) {
        let group = self.launch.group;
        for lane in lanes_in(at.active) {
            let value = match query {
                Query::WorkItemId(axis) => group.position(at.first_work_item + lane as u32)[axis],
                Query::WorkGroupId(axis) => group.id[axis],
                Query::Lane => lane as u32,
                Query::Wave => at.first_work_item / group.wave_size,
                Query::HiddenArguments => {
                    at.registers.set(
                        at.step.results.start,
                        lane,
                        Datum::loose(self.hidden_arguments),
                    );
                    continue;
                }
            };
            at.registers
                .set(at.step.results.start, lane, Datum::exact(value.into()));
        }
    }

    fn export(&mut self, at: &At, target: u32, channels: &[(usize, Scalar)]) {
        let part = |&(channel, scalar): &(usize, Scalar)| Part {
            first_bit: 32 * channel as u64,
            scalar,
        };
        let output = Output {
            line: at.step.line,
            wave: 0,
            lanes: at.active,
            parts: channels.iter().map(part).collect(),
            values: at.registers.gather(at.step.sources.iter().copied()),
        };
        self.exports.push((target, output));
    }
}
