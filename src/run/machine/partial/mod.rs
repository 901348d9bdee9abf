//! Runs machine code with no IR, and knows what each value rests on.
//!
//! Ids and constants are exact. Arguments and memory are invented ([`Inputs`]), and what is not
//! modelled is unknown and stops nothing. Each register has a [`Basis`] that says which of these
//! went into it. The caller decides which instructions to run and follows the branches, so it can
//! leave out all that does not bear on its question. No memory is kept but scratch: a load gives
//! an invented value, and [`Reach`] tells which bytes an access touches.

mod basis;
mod dispatch;
mod inputs;
mod load;
mod reach;
mod tensor;

pub use basis::Basis;
pub use dispatch::{Dispatch, pointer_and_offset};
pub use inputs::{Input, Inputs, Names};
pub use reach::{Reach, Toucher};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::load::Load;
use super::Target;
use super::alu::Alu;
use super::alu::operands::Source;
use super::decode::{Action, decode};
use super::steering::{ExecChange, set_index};
use super::wave::{EXEC, M0, Register, SCC, VCC, Vgpr, Wave};
use crate::code::{Instruction, Role};
use crate::gpu::{Span, Subtarget};
use crate::isa::{Class, Effects, Logic, Operation, Pipe, Unit};
use crate::run::launch::lanes_in;

const RESULT_VGPRS: usize = 32;

/// What the waves of one run share.
pub struct World<'a> {
    pub dispatch: &'a Dispatch,
    inputs: &'a Inputs,
    names: &'a mut Names,
    alu: Alu,
}

impl<'a> World<'a> {
    pub fn new(dispatch: &'a Dispatch, inputs: &'a Inputs, names: &'a mut Names) -> Self {
        let alu = Alu::new(dispatch.generation, 0);
        World {
            dispatch,
            inputs,
            names,
            alu,
        }
    }

    fn invent(&mut self, input: Input) -> (u32, Basis) {
        (self.inputs.value(input), self.names.basis(input))
    }
}

/// What one instruction does to registers.
pub struct Computation {
    work: Work,
    reads: SmallVec<[Register; 4]>,
    writes: SmallVec<[Register; 2]>,
    is_vector: bool,
    /// A lane may read another's sources.
    crosses_lanes: bool,
    /// The source that picks among the others, if one does.
    selector: Option<Register>,
    is_union: bool,
    /// M0 is added to the numbers of its registers.
    is_indexed: bool,
}

enum Work {
    Modelled(Action),
    Memory(Box<Load>),
    /// `s_setvskip`, with the word and the number of its bit.
    Skip(Source, Source),
    /// A product of matrices, which is data whatever it was made of.
    Data,
    Unmodelled,
}

/// Whether an instruction's result is invented without a look at its sources.
pub fn ignores_sources(instruction: &Instruction) -> bool {
    match instruction.class {
        Class::Valu(Pipe::Matrix) => true,
        Class::Memory(Unit::Lds, action) => action != crate::isa::Action::Query,
        _ => false,
    }
}

/// Whether an instruction may read a register in lanes that are switched off.
pub fn crosses_lanes(instruction: &Instruction) -> bool {
    use Operation::*;
    instruction.modifiers.dpp.is_some()
        || matches!(
            instruction.class,
            Class::Memory(Unit::Lds, crate::isa::Action::Query)
        )
        || matches!(
            instruction.opcode.operation,
            ReadLane | PermuteInRow | PermuteAcrossRows | SwapRows | SwapRowPairs | SwapWaveHalves
        )
}

fn registers(span: Span) -> impl Iterator<Item = Register> {
    (0..span.range().len.into()).map(move |index| Register::first_of(span).plus(index))
}

impl Computation {
    /// `may_poll` says that a load may be how one wave waits for another.
    pub fn new(instruction: &Instruction, subtarget: &Subtarget, may_poll: bool) -> Computation {
        let is_vector = instruction.class.is_vector();
        let mut computation = Computation {
            work: work_of(instruction, subtarget, may_poll),
            reads: SmallVec::new(),
            writes: SmallVec::new(),
            is_vector,
            crosses_lanes: crosses_lanes(instruction),
            selector: None,
            is_indexed: instruction.opcode.has(Effects::INDEXED),
            is_union: matches!(
                instruction.opcode.operation,
                Operation::Or | Operation::SaveExec(Logic::Or) | Operation::WriteExec(Logic::Or)
            ),
        };
        let selects = matches!(
            instruction.opcode.operation,
            Operation::Select | Operation::MoveIf
        );
        for operand in instruction.halves().flat_map(|half| &half.operands) {
            let Some(span) = operand.span() else {
                continue;
            };
            let is_lane_mask =
                is_vector && operand.role == Role::Implicit && span.overlaps(Span::EXEC);
            let picks =
                matches!(operand.role, Role::Source(2) | Role::Implicit) && !span.is_vector();
            if selects && picks && !is_lane_mask && instruction.partner.is_none() {
                computation.selector = Some(Register::first_of(span));
            } else if operand.is_read() && !is_lane_mask || span.range().half.is_some() {
                computation.reads.extend(registers(span));
            }
            if operand.is_written() {
                computation.writes.extend(registers(span));
            }
        }
        computation
    }
}

fn work_of(instruction: &Instruction, subtarget: &Subtarget, may_poll: bool) -> Work {
    let source = |index| Source::of_role(instruction, Role::Source(index), 32);
    match instruction.class {
        Class::Memory(_, action) if action != crate::isa::Action::Query => {
            return Work::Memory(Box::new(Load::new(instruction, subtarget, may_poll)));
        }
        _ if ignores_sources(instruction) => return Work::Data,
        _ => {}
    }
    if let (Operation::SetSkip, Ok(word), Ok(bit)) =
        (instruction.opcode.operation, source(0), source(1))
    {
        return Work::Skip(word, bit);
    }
    decode(instruction, &Target::plain(subtarget), None).map_or(Work::Unmodelled, Work::Modelled)
}

/// The lanes of a vector register that are not exact, and what they rest on.
#[derive(Clone, Copy)]
struct Shade {
    lanes: u64,
    basis: Basis,
}

impl Shade {
    const UNKNOWN: Shade = Shade {
        lanes: u64::MAX,
        basis: Basis::UNKNOWN,
    };
}

pub struct PartialWave {
    wave: Wave,
    scalars: [Basis; 192],
    /// VGPRs and AGPRs. One beyond the end has never been written.
    vectors: [Vec<Shade>; 2],
    /// The words of each lane's scratch, by the lane and their address.
    scratch: FxHashMap<(usize, u64), (u32, Basis)>,
    /// EXEC at the start.
    all_lanes: u64,
    /// Whether vector instructions are skipped, and what that rests on.
    skipping: (bool, Basis),
}

impl PartialWave {
    /// The lanes in which a vector instruction works, and what they rest on.
    pub fn lanes(&self) -> (u64, Basis) {
        let (is_skipping, basis) = self.skipping;
        let lanes = if is_skipping { 0 } else { self.wave.exec() };
        (lanes, self.mask_basis(EXEC) | basis)
    }

    /// Whether a branch is taken. One on the state of a debugger never is.
    pub fn takes(&self, branch: Operation) -> (bool, Basis) {
        use Operation::*;
        let (is_set, basis) = match branch {
            BranchIfScc | BranchIfNotScc => (self.wave.scalars[SCC] != 0, self.scalars[SCC]),
            BranchIfVcc | BranchIfNoVcc => (self.wave.mask(VCC) != 0, self.mask_basis(VCC)),
            BranchIfExec | BranchIfNoExec => (self.wave.exec() != 0, self.mask_basis(EXEC)),
            BranchIfDebugging => return (false, Basis::EXACT),
            _ => return (false, Basis::UNKNOWN),
        };
        let if_set = matches!(branch, BranchIfScc | BranchIfVcc | BranchIfExec);
        (is_set == if_set, basis)
    }

    fn mask_basis(&self, first: usize) -> Basis {
        self.scalars[first] | self.scalars[first + usize::from(self.wave.size == 64)]
    }

    fn shade(&self, register: Register) -> Shade {
        match register {
            Register::Scalar(index) => {
                let basis = self.scalars[index];
                let lanes = if basis == Basis::EXACT { 0 } else { u64::MAX };
                Shade { lanes, basis }
            }
            Register::Vector(register) => {
                let file = &self.vectors[usize::from(register.is_accumulator)];
                file.get(register.index).copied().unwrap_or(Shade::UNKNOWN)
            }
        }
    }

    /// Takes some registers together, in these lanes.
    fn shade_of(&self, registers: &[Register], lanes: u64) -> Shade {
        let mut all = Shade {
            lanes: 0,
            basis: Basis::EXACT,
        };
        for register in registers {
            let shade = self.shade(*register);
            if shade.lanes & lanes != 0 {
                all.lanes |= shade.lanes & lanes;
                all.basis |= shade.basis;
            }
        }
        all
    }

    /// Notes that a register has been written in these lanes.
    fn paint(&mut self, register: Register, lanes: u64, new: Shade) {
        let register = match register {
            Register::Scalar(index) => return self.scalars[index] = new.basis,
            Register::Vector(register) => register,
        };
        let file = &mut self.vectors[usize::from(register.is_accumulator)];
        if file.len() <= register.index {
            file.resize(register.index + 1, Shade::UNKNOWN);
        }
        let shade = &mut file[register.index];
        let kept = shade.lanes & !lanes & self.all_lanes;
        // Lanes that were never written are no reason to doubt those that now are.
        if kept == 0 || shade.basis == Basis::UNKNOWN && new.lanes & lanes != 0 {
            shade.basis = new.basis;
        } else {
            shade.basis |= new.basis;
        }
        shade.lanes = kept | new.lanes & lanes;
    }

    /// Gives a register the same value in these lanes.
    fn fill(&mut self, register: Register, lanes: u64, (value, basis): (u32, Basis)) {
        match register {
            Register::Scalar(index) => self.wave.scalars[index] = value,
            Register::Vector(vector) => {
                let values = self.wave.lanes_mut(vector);
                for lane in lanes_in(lanes) {
                    values[lane] = value;
                }
            }
        }
        let shaded = if basis == Basis::EXACT { 0 } else { lanes };
        self.paint(
            register,
            lanes,
            Shade {
                lanes: shaded,
                basis,
            },
        );
    }

    /// A callee is not run. Right code reads nothing that it may have changed, but its result.
    pub fn return_from_call(&mut self, world: &mut World) {
        let result = world.invent(Input::Computed);
        for index in 0..RESULT_VGPRS {
            self.fill(Register::Vector(Vgpr::new(index)), self.wave.exec(), result);
        }
    }

    pub fn compute(&mut self, computation: &Computation, world: &mut World) {
        if computation.is_vector && self.skipping.0 {
            return;
        }
        let (exec, exec_basis) = self.lanes();
        if computation.is_indexed || computation.is_vector && self.wave.indexed_operands != 0 {
            let index = self.wave.scalars[M0] as usize & 0xff;
            let vectors = computation.writes.iter().filter(|it| it.vector().is_ok());
            for register in vectors {
                self.paint(register.plus(index), u64::MAX, Shade::UNKNOWN);
            }
            return self.forget(computation, Basis::UNKNOWN, world);
        }
        let action = match &computation.work {
            Work::Modelled(action) => action,
            Work::Memory(load) => return load.run(self, &computation.writes, world),
            Work::Data => return self.forget(computation, Basis::DATA, world),
            Work::Unmodelled => {
                let basis = self.shade_of(&computation.reads, u64::MAX).basis;
                return self.forget(computation, basis, world);
            }
            Work::Skip(word, bit) => {
                let is_set = word.read(&self.wave, 0) >> (bit.read(&self.wave, 0) & 31) & 1 == 1;
                self.skipping = (is_set, self.shade_of(&computation.reads, u64::MAX).basis);
                return;
            }
        };
        let (read, written) = self.lanes_of(action, computation, exec);
        let mut shade = self.shade_of(&computation.reads, read);
        if let Some(Register::Scalar(first)) = computation.selector {
            let chooser = if first == SCC {
                self.scalars[SCC]
            } else {
                self.mask_basis(first)
            };
            shade.basis |= chooser.as_choice();
            shade.lanes |= if chooser == Basis::EXACT { 0 } else { u64::MAX };
        }
        if read != written && shade.lanes != 0 {
            shade.lanes = written;
        }
        if !self.perform(action, world) {
            return self.forget(computation, shade.basis, world);
        }
        for &register in &computation.writes {
            let mut own = shade;
            let is_mask = matches!(action, Action::Calculate(_)) && register.scalar().is_ok();
            if computation.is_vector && is_mask {
                own.basis |= exec_basis;
            }
            self.paint(register, written, own);
        }
        if let Action::ChangeExec(ExecChange {
            result,
            gives_old: true,
            is_wide,
            ..
        }) = *action
        {
            self.scalars[result..=result + usize::from(is_wide)].fill(exec_basis);
        }
        // Once all lanes have come together again, it no longer matters what had parted them.
        let writes_exec = computation.writes.contains(&Register::Scalar(EXEC));
        if computation.is_union && writes_exec && self.wave.exec() == self.all_lanes {
            self.scalars[EXEC..=EXEC + 1].fill(Basis::EXACT);
        }
    }

    /// The lanes that an instruction reads, and those that it writes.
    fn lanes_of(&self, action: &Action, computation: &Computation, exec: u64) -> (u64, u64) {
        let chosen = match action {
            Action::Exchange(exchange) => exchange.only_lane(&self.wave),
            _ => None,
        };
        match chosen {
            Some(lane) => (1 << lane, 1 << lane),
            None if !computation.is_vector => (u64::MAX, u64::MAX),
            None if computation.crosses_lanes => (u64::MAX, exec),
            None => (exec, exec),
        }
    }

    /// Tells whether the action is modelled.
    fn perform(&mut self, action: &Action, world: &mut World) -> bool {
        let wave = &mut self.wave;
        match *action {
            Action::Calculate(ref calculations) => {
                return world.alu.run(wave, calculations).is_ok();
            }
            Action::Exchange(ref exchange) => return exchange.run(wave).is_ok(),
            Action::ChangeExec(change) => change.run(wave),
            Action::Index(index, operands) => set_index(wave, index, operands),
            _ => return false,
        }
        true
    }

    /// Gives the results a value that means nothing. What comes of data may be any data.
    fn forget(&mut self, computation: &Computation, sources: Basis, world: &mut World) {
        let made_up = if sources.has(Basis::DATA) {
            let (value, own) = world.invent(Input::Computed);
            (value, own | sources)
        } else {
            (0, sources | Basis::UNKNOWN)
        };
        for &register in &computation.writes {
            self.fill(register, self.wave.exec(), made_up);
        }
    }
}
