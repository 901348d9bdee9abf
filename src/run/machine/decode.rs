//! An instruction to what the interpreter does for it.

use super::alu::operands::Source;
use super::alu::{self, Calculation};
use super::cross_lane::Exchange;
use super::image::ImageRead;
use super::interpolation::Interpolation;
use super::matrix::Product;
use super::memory::Transfer;
use super::steering::ExecChange;
use super::wave::{Mode, Register, Sgpr};
use super::{Problem, Result, Target, unsupported};
use crate::code::{Control, ExportTarget, Flags, Instruction, Role};
use crate::isa::{self, Class, Operation, Unit};
use crate::run::effects::TRAPS;

#[derive(Clone, Debug)]
pub enum Action {
    Nothing,
    Calculate(Box<[Calculation]>),
    Transfer(Box<Transfer>),
    ReadImage(Box<ImageRead>),
    Interpolate(Box<Interpolation>),
    Exchange(Box<Exchange>),
    Multiply(Box<Product>),
    ChangeExec(ExecChange),
    /// To a position among the executable's steps.
    Branch(Test, usize),
    /// To an address, or by a distance from the next instruction, whose address it may leave in registers.
    Jump {
        target: Source,
        is_relative: bool,
        link: Option<Sgpr>,
    },
    GetPc(Sgpr),
    ReadHardware(HardwareField, Sgpr),
    WriteHardware(HardwareField, Source),
    /// Sets the low byte of M0, and which operands it indexes.
    Index(Option<Source>, Option<u8>),
    /// Puts junk in so many registers, as a clock does.
    Scramble(Sgpr, usize),
    Export {
        target: u32,
        channels: [Option<Register>; 4],
    },
    Barrier {
        signals: bool,
        waits: bool,
    },
    End,
    /// The end of a function's text, where a shader falls into its next part.
    FallOff,
    Stop(Problem),
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    Always,
    Scc(bool),
    /// Whether any lane is set.
    Vcc(bool),
    Exec(bool),
}

#[derive(Clone, Copy, Debug)]
pub struct HardwareField {
    pub id: u8,
    pub first_bit: u32,
    pub bits: u32,
}

impl HardwareField {
    pub const MODE: u8 = 1;
}

/// The number by which split barriers name the work-group's own.
const GROUP_BARRIER: u16 = u16::MAX;

/// `label` gives the step that a branch goes to.
pub fn decode(instruction: &Instruction, target: &Target, label: Option<usize>) -> Result<Action> {
    use Operation::*;
    let operation = instruction.opcode.operation;
    let result = || Register::written_by(instruction, Role::Result)?.scalar();
    let source = |bits| Source::of_role(instruction, Role::Source(0), bits);
    let branch = |test| {
        label.map_or_else(
            || unsupported("a branch out of the function"),
            |step| Ok(Action::Branch(test, step)),
        )
    };
    let mode_field = |first_bit| {
        Ok(Action::WriteHardware(
            HardwareField {
                id: HardwareField::MODE,
                first_bit,
                bits: 4,
            },
            source(4)?,
        ))
    };
    let is_group_barrier = instruction
        .constant()
        .is_some_and(|id| id as u16 == GROUP_BARRIER);
    let result_bits = instruction
        .opcode
        .slots()
        .first()
        .map_or(0, |slot| slot.ty.total_bits());
    Ok(match (operation, instruction.control) {
        (Jump, _) => branch(Test::Always)?,
        (BranchIfScc | BranchIfNotScc, _) => branch(Test::Scc(operation == BranchIfScc))?,
        (BranchIfVcc | BranchIfNoVcc, _) => branch(Test::Vcc(operation == BranchIfVcc))?,
        (BranchIfExec | BranchIfNoExec, _) => branch(Test::Exec(operation == BranchIfExec))?,
        (SetPc | AddPc, _) => Action::Jump {
            target: source(64)?,
            is_relative: operation == AddPc,
            link: None,
        },
        (Call, _) if instruction.operand(Role::Label).is_some() => Action::Jump {
            target: Source::of_role(instruction, Role::Label, 64)?,
            is_relative: false,
            link: Some(result()?),
        },
        (Call, _) => Action::Jump {
            target: source(64)?,
            is_relative: false,
            link: Some(result()?),
        },
        (GetPc, _) => Action::GetPc(result()?),
        (End, _) => Action::End,
        (Trap | Illegal | CodeEnd, _) => Action::Stop(Problem::Trapped(TRAPS)),
        (SaveExec(logic) | WriteExec(logic), _) => Action::ChangeExec(ExecChange {
            logic,
            source: source(result_bits)?,
            result: result()?,
            is_wide: result_bits == 64,
            gives_old: matches!(operation, SaveExec(_)),
        }),
        (GetRegister | SetRegister, Control::HardwareRegister { id, offset, size }) => {
            let field = HardwareField {
                id,
                first_bit: offset.into(),
                bits: size.into(),
            };
            if operation == GetRegister {
                Action::ReadHardware(field, result()?)
            } else {
                Action::WriteHardware(field, source(32)?)
            }
        }
        (SetRoundingMode, _) => mode_field(Mode::ROUNDING_AT)?,
        (SetDenormalMode, _) => mode_field(Mode::DENORMALS_AT)?,
        (StartIndexing, Control::IndexMode(operands)) => {
            Action::Index(Some(source(8)?), Some(operands))
        }
        (SetIndexMode, Control::IndexMode(operands)) => Action::Index(None, Some(operands)),
        (SetIndex, _) => Action::Index(Some(source(8)?), None),
        (StopIndexing, _) => Action::Index(None, Some(0)),
        (Clock | SendMessage, _) if instruction.operand(Role::Result).is_some() => {
            Action::Scramble(result()?, result_bits as usize / 32)
        }
        (Export, Control::Export(target)) => export(instruction, target),
        (Barrier, _) => Action::Barrier {
            signals: true,
            waits: true,
        },
        (SignalBarrier, _)
            if is_group_barrier && !instruction.opcode.has(isa::Effects::WRITES_SCC) =>
        {
            Action::Barrier {
                signals: true,
                waits: false,
            }
        }
        (WaitBarrier, _) if is_group_barrier => Action::Barrier {
            signals: false,
            waits: true,
        },
        (Nothing | Hint | Prefetch, _) => Action::Nothing,
        _ => work_on_data(instruction, target)?,
    })
}

/// All that neither steers the wave nor changes its state.
fn work_on_data(instruction: &Instruction, target: &Target) -> Result<Action> {
    use Operation::*;
    let (operation, generation) = (instruction.opcode.operation, target.generation());
    Ok(match (operation, instruction.control) {
        (InterpolateInRegisters, _) | (_, Control::Attribute { .. }) => {
            Action::Interpolate(Box::new(Interpolation::decode(instruction)?))
        }
        (Mfma(shape) | Wmma(shape), _) => {
            Action::Multiply(Box::new(Product::decode(instruction, shape, target)?))
        }
        (
            ReadLane | ReadFirstLane | WriteLane | PermuteInRow | PermuteAcrossRows | SwapRows
            | SwapRowPairs | SwapWaveHalves | Swizzle | PushToLane | PullFromLane | PullFromAnyLane,
            _,
        ) => Action::Exchange(Box::new(Exchange::decode(
            instruction,
            generation,
            target.wave_size(),
        )?)),
        _ => match instruction.class {
            Class::Salu | Class::Valu(_) => {
                Action::Calculate(alu::decode(instruction, generation)?.into_boxed_slice())
            }
            // 16-bit data that is stored in an image is not compared.
            Class::Memory(Unit::Image, _)
                if operation == StoreFormatted && instruction.modifiers.has(Flags::D16) =>
            {
                Action::Nothing
            }
            Class::Memory(Unit::Image, _) if matches!(operation, StoreFormatted | Atomic(_)) => {
                Action::Transfer(Box::new(Transfer::decode(instruction, generation)?))
            }
            Class::Memory(Unit::Image | Unit::Sampler | Unit::Bvh, _) => {
                Action::ReadImage(Box::new(ImageRead::decode(instruction, target)?))
            }
            Class::Memory(..) => {
                Action::Transfer(Box::new(Transfer::decode(instruction, generation)?))
            }
            Class::Wait | Class::Nop | Class::Hint | Class::Cache(_) | Class::Message => {
                Action::Nothing
            }
            _ => return unsupported(format!("`{}`", instruction.opcode.mnemonic)),
        },
    })
}

fn export(instruction: &Instruction, target: ExportTarget) -> Action {
    let data = |index| {
        instruction
            .operand(Role::Data(index))?
            .span()
            .map(Register::first_of)
    };
    // A compressed export names each of its two registers twice.
    let channels = if instruction.modifiers.has(Flags::COMPR) {
        [data(0), data(2), None, None]
    } else {
        [0, 1, 2, 3].map(data)
    };
    let target = match target {
        ExportTarget::Position(index) => 12 + index,
        ExportTarget::Parameter(index) => 32 + index,
        ExportTarget::Other(number) => number,
    };
    Action::Export {
        target: target.into(),
        channels,
    }
}
