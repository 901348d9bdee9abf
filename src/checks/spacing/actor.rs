//! An instruction as the table sees it: what kinds it is of, and which registers it has in which part.

use bitflags::bitflags;

use crate::code::{
    Control, Dependency, Field, Function, Instruction, ItemId, Operand, Part, Role, Value,
};
use crate::gpu::{Counter, Generation, RegFile, Span};
use crate::isa::{Action, Cache, Class, Effects, Element, Operation, Pipe, Place, Unit};

bitflags! {
    /// A row of the table names a set of these, and an instruction fits if it has any.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Is: u128 {
        /// Anything but a wait or an `s_nop`.
        const WORK = 1 << 0;
        /// Scalar arithmetic, a call or a return; not a wait, a branch or a message.
        const SALU = 1 << 1;
        /// Whatever runs on the scalar ALU, those three included.
        const ANY_SALU = 1 << 2;
        const SMEM = 1 << 3;
        /// A buffer, image, flat, global or scratch access, or a control of their caches.
        const VMEM = 1 << 4;
        const LDS = 1 << 5;
        const EXPORT = 1 << 6;
        const VALU = 1 << 7;
        const NOT_VALU = 1 << 8;
        const BRANCH = 1 << 9;
        /// A call, a tail call or a return.
        const LEAVES = 1 << 10;
        const NOP = 1 << 11;
        const SALU_WRITES_EXEC = 1 << 12;

        // These are kinds of VALU instruction.
        const VALU_BUT_MATRIX = 1 << 16;
        const VALU_BUT_TRANS = 1 << 17;
        const VALU_BUT_NOP = 1 << 18;
        /// A transcendental: exp, log, rcp, rsq, sqrt, sin or cos.
        const TRANS = 1 << 19;
        const DOT = 1 << 20;
        const DPP = 1 << 21;
        /// `v_readlane` or `v_writelane`.
        const PICKS_LANE = 1 << 22;
        /// `v_readlane` or `v_readfirstlane`.
        const READS_LANE = 1 << 23;
        const PERMLANE = 1 << 24;
        const CMPX = 1 << 25;
        const DIV_FMAS = 1 << 26;
        const FMA_F64 = 1 << 27;
        /// SDWA, `op_sel` or a narrow conversion moves its result within the register.
        const SHIFTS_RESULT = 1 << 28;
        /// Its first source has `op_sel_hi`, which LLVM encodes as it does a result's `op_sel`.
        const PACKED_HIGH = 1 << 29;
        const WRITES_SGPR = 1 << 30;
        const VALU_WRITES_SGPR = 1 << 31;

        // These are kinds of matrix instruction.
        const MFMA = 1 << 32;
        /// An MFMA on the matrix core: on gfx90a any but f64, and later any but f32 and f64.
        const XDL = 1 << 33;
        const F32_MFMA = 1 << 34;
        const F64_MFMA_4X4 = 1 << 35;
        const F64_MFMA_16X16 = 1 << 36;
        const WMMA = 1 << 37;
        const AGPR_READ = 1 << 38;
        const AGPR_WRITE = 1 << 39;

        // These are kinds of access.
        const SCALAR_LOAD = 1 << 48;
        const SCALAR_STORE = 1 << 49;
        const SCALAR_BUFFER = 1 << 50;
        const VECTOR_LOAD = 1 << 51;
        const VECTOR_STORE = 1 << 52;
        /// VMEM that cannot go to LDS.
        const VMEM_BUT_FLAT = 1 << 53;
        const BUFFER_OR_IMAGE = 1 << 54;
        /// It sends more than 64 bits of data.
        const WIDE_STORE = 1 << 55;
        /// The same as a buffer store whose scalar offset is a register.
        const WIDE_STORE_WITH_SOFFSET = 1 << 56;
        const FLOAT_ATOMIC = 1 << 57;
        /// An image access with so many separate addresses that it takes 16 bytes or more.
        const LONG_NSA = 1 << 58;
        const NSA = 1 << 59;
        /// A buffer access with bit 1 or 2 of its offset set.
        const UNALIGNED_BUFFER = 1 << 60;
        const PARAMETER_LOAD = 1 << 61;
        const ASYNC_ARRIVE = 1 << 62;

        // These use the wave's state.
        const SETREG = 1 << 64;
        const GETREG = 1 << 65;
        const RFE = 1 << 66;
        /// `s_sendmsg`, `s_ttracedata` or a GDS access.
        const SENDS_M0 = 1 << 67;
        /// `s_movrel*`, `v_interp*`, an access by lane id, `lds_direct` or a direct load.
        const INDEXES_BY_M0 = 1 << 68;
        const INTERPOLATES = 1 << 69;
        const DENORM_MODE = 1 << 70;
        const SETS_BANKS = 1 << 71;
        const LOWERS_PRIORITY = 1 << 72;
        /// Work other than an export or a change of priority.
        const ENDS_EXPORTS = 1 << 73;
        const READS_SCRATCH_BASE = 1 << 74;
        /// It has `vccz` or `execz` as a source.
        const READS_ZERO_FLAG = 1 << 75;

        // These wait for a field or a counter to be 0.
        const VA_VDST = 1 << 80;
        const VA_SDST = 1 << 81;
        const VA_VCC = 1 << 82;
        const SA_SDST = 1 << 83;
        const VM_VSRC = 1 << 84;
        const BOTH_SDST = 1 << 85;
        const EVERY_FIELD = 1 << 86;
        const VMCNT = 1 << 87;
        const LGKMCNT = 1 << 88;
        const VSCNT = 1 << 89;
        /// `s_waitcnt 0`
        const EVERY_COUNTER = 1 << 90;
        /// For any count on any counter.
        const COUNTER_WAIT = 1 << 91;

        // These depend on what came before, so `exposure` adds them.
        const SALU_READS_EXPOSED_SGPR = 1 << 96;
        const SALU_READS_EXPOSED_VCC = 1 << 97;
    }
}

/// Some of an instruction's registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Registers {
    /// The row is not about registers.
    Any,
    Written,
    Read,
    /// Written, and named in the instruction's text.
    Results,
    /// Read or written.
    Used,
    /// Read, other than as the old value of its result.
    Sources,
    Source(u8),
    /// A, B, and a sparse product's index.
    Factors,
    /// C, or a dot product's addend.
    Accumulator,
    Data,
    /// The lane mask of a select or a carry.
    Mask,
}

/// Which registers a row is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum File {
    Any,
    /// VGPRs and AGPRs.
    Vector,
    VectorOrSgpr,
    Vgpr,
    Agpr,
    /// Anything scalar but SCC.
    Scalar,
    /// SGPRs and VCC.
    SgprOrVcc,
    Sgpr,
    Just(Span),
}

impl File {
    pub fn holds(self, span: Span) -> bool {
        match self {
            File::Any => true,
            File::Vector => span.is_vector(),
            File::VectorOrSgpr => span.is_vector() || File::SgprOrVcc.holds(span),
            File::Vgpr => span.range().file == RegFile::Vgpr,
            File::Agpr => span.range().file == RegFile::Agpr,
            File::Scalar => !span.is_vector() && span != Span::SCC,
            File::SgprOrVcc => File::Sgpr.holds(span) || span.overlaps(Span::VCC),
            File::Sgpr => !span.is_vector() && span.range().file == RegFile::Sgpr,
            File::Just(register) => span.overlaps(register),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Actor<'a> {
    pub instruction: &'a Instruction,
    pub is: Is,
}

impl<'a> Actor<'a> {
    /// `class` is that of its item, which knows what an indirect jump is for.
    pub fn new(instruction: &'a Instruction, class: Class, generation: Generation) -> Actor<'a> {
        let mut is = match class {
            Class::Valu(pipe) => valu_kinds(instruction, pipe, generation),
            // It counts like a scalar load, and is a SALU instruction.
            Class::Memory(Unit::Scalar, _)
                if instruction.opcode.operation == Operation::QueryBarrier =>
            {
                scalar_kinds(instruction, class)
            }
            Class::Memory(unit, action) => access_kinds(instruction, unit, action),
            Class::Wait => wait_kinds(instruction),
            Class::Nop => Is::NOP,
            Class::Export => Is::EXPORT,
            Class::ParameterLoad => parameter_load_kinds(instruction, generation),
            Class::Cache(Cache::ScalarWriteBack | Cache::ScalarOther) => Is::SMEM,
            Class::Cache(_) => Is::VMEM | Is::VMEM_BUT_FLAT,
            _ => scalar_kinds(instruction, class),
        };
        if !matches!(class, Class::Wait | Class::Nop) {
            is |= Is::WORK;
            is.set(Is::NOT_VALU, !is.contains(Is::VALU));
            let sets_priority = instruction.opcode.operation == Operation::SetPriority;
            is.set(Is::ENDS_EXPORTS, class != Class::Export && !sets_priority);
        }
        for operand in instruction.halves().flat_map(|half| &half.operands) {
            is |= operand_kinds(operand);
        }
        is.set(
            Is::VALU_WRITES_SGPR,
            is.contains(Is::VALU | Is::WRITES_SGPR),
        );
        Actor { instruction, is }
    }

    /// `None` for a label.
    pub fn at(code: &'a Function, id: ItemId) -> Option<Actor<'a>> {
        let item = code.item(id);
        Some(Actor::new(
            item.instruction.as_ref()?,
            item.class,
            code.subtarget.generation(),
        ))
    }

    /// Each span is of whole registers.
    pub fn registers(self, part: Registers) -> impl Iterator<Item = Span> + 'a {
        self.halves(part).map(Span::widened)
    }

    /// As `registers`, but a 16-bit operand keeps to its half.
    pub fn halves(self, part: Registers) -> impl Iterator<Item = Span> + 'a {
        let operands = self.instruction.halves().flat_map(|half| &half.operands);
        operands
            .filter(move |operand| self.has_in(part, operand))
            .filter_map(Operand::span)
    }

    pub fn touches(self, part: Registers, span: Span) -> bool {
        part == Registers::Any || self.registers(part).any(|own| own.overlaps(span))
    }

    fn has_in(self, part: Registers, operand: &Operand) -> bool {
        let is_result = matches!(operand.role, Role::Result | Role::SecondResult);
        let is_accumulator = || {
            let adds_to_result = self.instruction.opcode.layout.has(Place::Updated);
            operand.role
                == if adds_to_result {
                    Role::Result
                } else {
                    Role::Source(2)
                }
        };
        match part {
            Registers::Any => false,
            Registers::Written => operand.is_written(),
            Registers::Read => operand.is_read(),
            Registers::Results => is_result,
            Registers::Used => true,
            Registers::Sources => !is_result && operand.is_read(),
            Registers::Source(index) => operand.role == Role::Source(index),
            Registers::Factors => matches!(operand.role, Role::Source(_)) && !is_accumulator(),
            Registers::Accumulator => is_accumulator(),
            Registers::Data => operand.role == Role::Data(0),
            Registers::Mask => match self.instruction.opcode.operation {
                Operation::DivideFmas => operand.role == Role::Implicit,
                Operation::Select | Operation::AddWithCarry | Operation::SubtractWithBorrow => {
                    operand.role == Role::Source(2)
                }
                _ => false,
            },
        }
    }
}

fn operand_kinds(operand: &Operand) -> Is {
    use crate::code::Builtin::*;
    match operand.value {
        Value::Register(span) if operand.is_written() && File::Scalar.holds(span) => {
            Is::WRITES_SGPR
        }
        Value::Builtin(FlatScratchBaseLow | FlatScratchBaseHigh) => Is::READS_SCRATCH_BASE,
        Value::Builtin(VccIsZero | ExecIsZero) => Is::READS_ZERO_FLAG,
        Value::Builtin(LdsDirect) => Is::INDEXES_BY_M0,
        _ => Is::empty(),
    }
}

fn valu_kinds(instruction: &Instruction, pipe: Pipe, generation: Generation) -> Is {
    use Operation::*;
    let opcode = instruction.opcode;
    let is_agpr = |role| {
        instruction
            .operand(role)
            .and_then(Operand::span)
            .is_some_and(|span| File::Agpr.holds(span))
    };
    let mut is = match opcode.operation {
        Mfma(_) | SparseMfma(_) => Is::MFMA | mfma_kind(instruction, generation),
        Wmma(_) | SparseWmma(_) => Is::WMMA,
        Dot => Is::DOT,
        ReadLane => Is::PICKS_LANE | Is::READS_LANE,
        WriteLane => Is::PICKS_LANE,
        ReadFirstLane => Is::READS_LANE,
        PermuteInRow | PermuteAcrossRows | SwapRows | SwapRowPairs | SwapWaveHalves => Is::PERMLANE,
        BroadcastLane | LanesUp | LanesDown | LanesXor | LaneIndices => Is::PERMLANE,
        DivideFmas => Is::DIV_FMAS,
        Fma if pipe == Pipe::Double => Is::FMA_F64,
        InterpolateMove | InterpolateFirst | InterpolateSecond => {
            Is::INTERPOLATES | Is::INDEXES_BY_M0
        }
        Move if is_agpr(Role::Result) => Is::AGPR_WRITE,
        Move if is_agpr(Role::Source(0)) => Is::AGPR_READ,
        _ => Is::empty(),
    };
    is |= Is::VALU;
    is |= if pipe == Pipe::Transcendental {
        Is::TRANS
    } else {
        Is::VALU_BUT_TRANS
    };
    is.set(Is::VALU_BUT_MATRIX, !is.intersects(Is::MFMA | Is::WMMA));
    is.set(Is::VALU_BUT_NOP, !opcode.has(Effects::PADDING));
    is.set(Is::DPP, instruction.modifiers.dpp.is_some());
    is.set(Is::CMPX, opcode.has(Effects::WRITES_EXEC));
    if generation == Generation::Gfx942 && is.contains(Is::VALU_BUT_MATRIX) {
        is.set(Is::SHIFTS_RESULT, shifts_result(instruction));
        is.set(Is::PACKED_HIGH, instruction.modifiers.op_sel_hi & 1 != 0);
    }
    is
}

fn mfma_kind(instruction: &Instruction, generation: Generation) -> Is {
    let (Operation::Mfma(shape), [_, factor, ..]) =
        (instruction.opcode.operation, instruction.opcode.slots())
    else {
        return Is::XDL;
    };
    // The table gives xf32 as f32, but it has twice the depth.
    let is_xf32 = matches!((shape.m, shape.k), (16, 8) | (32, 4));
    match factor.ty.bits {
        64 if shape.m == 4 => Is::F64_MFMA_4X4,
        64 => Is::F64_MFMA_16X16,
        32 if generation == Generation::Gfx942 && !is_xf32 => Is::F32_MFMA,
        _ => Is::XDL,
    }
}

fn shifts_result(instruction: &Instruction) -> bool {
    let (slots, modifiers) = (instruction.opcode.slots(), &instruction.modifiers);
    let Some(result) = slots.first() else {
        return false;
    };
    if let Some(sdwa) = modifiers.sdwa {
        return sdwa.result != Part::Whole;
    }
    let sources = slots
        .iter()
        .filter(|slot| slot.place == Place::Source)
        .count();
    match (result.ty.is_float(), result.ty.total_bits()) {
        // A conversion to one byte picks it with two bits of `op_sel`.
        (true, 8) => result.ty.bits == 4 || modifiers.op_sel >> 2 != 0,
        _ if instruction.opcode.has(Effects::PACKED) => false,
        _ => modifiers.op_sel >> sources != 0,
    }
}

fn access_kinds(instruction: &Instruction, unit: Unit, action: Action) -> Is {
    let operation = instruction.opcode.operation;
    let sends = matches!(action, Action::Store | Action::Atomic);
    let has_result = instruction.operand(Role::Result).is_some();
    let mut is = Is::empty();
    match unit {
        Unit::Scalar => {
            is |= Is::SMEM;
            is.set(Is::SCALAR_LOAD, has_result);
            is.set(Is::SCALAR_STORE, sends);
            is.set(
                Is::SCALAR_BUFFER,
                instruction.operand(Role::Resource).is_some(),
            );
        }
        Unit::Lds | Unit::Gds => {
            is |= Is::LDS;
            is.set(Is::SENDS_M0, unit == Unit::Gds);
            is.set(
                Is::INDEXES_BY_M0,
                matches!(operation, Operation::LoadByLane | Operation::StoreByLane),
            );
            is.set(
                Is::ASYNC_ARRIVE,
                operation == Operation::Arrive && action == Action::Untracked,
            );
        }
        _ => {
            is |= Is::VMEM | vector_access_kinds(instruction, unit, sends);
            is.set(Is::VECTOR_LOAD, has_result);
            is.set(Is::VECTOR_STORE, sends);
            is.set(
                Is::INDEXES_BY_M0,
                action == Action::DirectLoad || operation == Operation::StoreFromLds,
            );
        }
    }
    is
}

fn vector_access_kinds(instruction: &Instruction, unit: Unit, sends: bool) -> Is {
    let is_image = matches!(unit, Unit::Image | Unit::Sampler | Unit::Bvh);
    let mut is = Is::empty();
    is.set(Is::VMEM_BUT_FLAT, unit != Unit::Flat);
    is.set(Is::BUFFER_OR_IMAGE, is_image || unit == Unit::Buffer);
    is.set(
        Is::UNALIGNED_BUFFER,
        unit == Unit::Buffer && instruction.modifiers.offset & 0b110 != 0,
    );
    if is_image {
        let addresses = instruction
            .operands
            .iter()
            .filter(|it| it.role == Role::Address)
            .count();
        is.set(Is::NSA, addresses > 1);
        is.set(Is::LONG_NSA, addresses > 5);
    }
    let data = instruction.operand(Role::Data(0)).and_then(Operand::span);
    if sends && !is_image && data.is_some_and(|span| span.range().len > 2) {
        let has_register_offset = instruction
            .operand(Role::Offset)
            .and_then(Operand::span)
            .is_some();
        is |= if has_register_offset {
            Is::WIDE_STORE_WITH_SOFFSET
        } else {
            Is::WIDE_STORE
        };
    }
    let mut slots = instruction.opcode.slots().iter();
    let has_float_data =
        slots.any(|slot| slot.place == Place::Data && slot.ty.element == Element::Float);
    is.set(
        Is::FLOAT_ATOMIC,
        has_float_data && matches!(instruction.opcode.operation, Operation::Atomic(_)),
    );
    is
}

fn parameter_load_kinds(instruction: &Instruction, generation: Generation) -> Is {
    let waits =
        generation >= Generation::Gfx12 && instruction.modifiers.field(Field::WaitVmVsrc) == 0;
    if waits {
        Is::PARAMETER_LOAD | Is::VM_VSRC
    } else {
        Is::PARAMETER_LOAD
    }
}

fn scalar_kinds(instruction: &Instruction, class: Class) -> Is {
    let operation = instruction.opcode.operation;
    let mut is = match operation {
        Operation::SetRegister => Is::SETREG,
        Operation::GetRegister => Is::GETREG,
        Operation::ReturnFromTrap => Is::RFE,
        Operation::SendMessage | Operation::Trace => Is::SENDS_M0,
        Operation::MoveFromIndexed | Operation::MoveToIndexed => Is::INDEXES_BY_M0,
        Operation::SetDenormalMode => Is::DENORM_MODE,
        Operation::SetBanks => Is::SETS_BANKS,
        Operation::SetPriority if instruction.constant() == Some(0) => Is::LOWERS_PRIORITY,
        Operation::LdsNop => return Is::LDS,
        _ => Is::empty(),
    };
    is |= Is::ANY_SALU;
    is.set(
        Is::SALU,
        class == Class::Salu || matches!(operation, Operation::Call | Operation::SetPc),
    );
    is.set(
        Is::SALU_WRITES_EXEC,
        instruction.writes().any(|span| span.overlaps(Span::EXEC)),
    );
    is.set(Is::BRANCH, matches!(class, Class::Jump | Class::Branch));
    is.set(
        Is::LEAVES,
        matches!(class, Class::Call | Class::TailCall | Class::Return),
    );
    is
}

fn wait_kinds(instruction: &Instruction) -> Is {
    if instruction.opcode.operation == Operation::WaitIdle {
        let counters = Is::VMCNT | Is::LGKMCNT | Is::VSCNT | Is::EVERY_COUNTER | Is::COUNTER_WAIT;
        return counters | Is::VA_VDST | Is::VM_VSRC;
    }
    if let Control::Dependency(fields) = instruction.control {
        return dependency_kinds(fields);
    }
    let wait = instruction.wait();
    let is_zero = |counter| wait[counter] == Some(0);
    let mut is = Is::COUNTER_WAIT;
    is.set(Is::VMCNT, is_zero(Counter::Load));
    is.set(Is::LGKMCNT, is_zero(Counter::Ds));
    is.set(Is::VSCNT, is_zero(Counter::Store));
    is.set(
        Is::EVERY_COUNTER,
        [Counter::Load, Counter::Ds, Counter::Exp]
            .into_iter()
            .all(is_zero),
    );
    is
}

fn dependency_kinds(fields: Dependency) -> Is {
    let named = [
        (Is::VA_VDST, fields.va_vdst),
        (Is::VA_SDST, fields.va_sdst),
        (Is::VA_VCC, fields.va_vcc),
        (Is::SA_SDST, fields.sa_sdst),
        (Is::VM_VSRC, fields.vm_vsrc),
    ];
    let mut is: Is = named
        .iter()
        .filter(|(_, count)| *count == Some(0))
        .map(|(kind, _)| *kind)
        .collect();
    is.set(Is::BOTH_SDST, is.contains(Is::SA_SDST | Is::VA_SDST));
    is.set(
        Is::EVERY_FIELD,
        named.iter().all(|(_, count)| *count == Some(0)) && fields.va_ssrc == Some(0),
    );
    is
}
