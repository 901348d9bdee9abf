//! The registers of one wave.

use super::{Result, ones, unsupported};
use crate::code::{Instruction, Role, Value};
use crate::gpu::{RegFile, Span};

/// A vector register. A wave of 32 lanes uses the first half.
pub type Lanes = [u32; 64];

/// A position in `Wave::scalars`.
pub type Sgpr = usize;

pub const VCC: Sgpr = Span::VCC.scalar_index();
pub const EXEC: Sgpr = Span::EXEC.scalar_index();
pub const SCC: Sgpr = Span::SCC.scalar_index();
pub const M0: Sgpr = Span::M0.scalar_index();
pub const FLAT_SCRATCH: Sgpr = Span::FLAT_SCRATCH.scalar_index();
pub const TTMP0: Sgpr = Span::TTMP0.scalar_index();
/// Takes what is written to `null`.
const SINK: Sgpr = 160;

/// A VGPR or an AGPR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Vgpr {
    pub is_accumulator: bool,
    pub index: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Register {
    Scalar(Sgpr),
    Vector(Vgpr),
}

impl Vgpr {
    pub fn new(index: usize) -> Vgpr {
        Vgpr {
            is_accumulator: false,
            index,
        }
    }

    pub fn plus(self, count: usize) -> Vgpr {
        Vgpr {
            index: self.index + count,
            ..self
        }
    }
}

impl Register {
    /// The first register of a span.
    pub fn first_of(span: Span) -> Register {
        if !span.is_vector() {
            return Register::Scalar(span.scalar_index());
        }
        let range = span.range();
        Register::Vector(Vgpr {
            is_accumulator: range.file == RegFile::Agpr,
            index: range.first.into(),
        })
    }

    /// Where an instruction puts a result.
    pub fn written_by(instruction: &Instruction, role: Role) -> Result<Register> {
        match instruction.operand(role).map(|operand| operand.value) {
            Some(Value::Register(span)) => Ok(Register::first_of(span)),
            Some(Value::Null) => Ok(Register::Scalar(SINK)),
            _ => unsupported("a result that is no register"),
        }
    }

    pub fn plus(self, count: usize) -> Register {
        match self {
            Register::Scalar(first) => Register::Scalar(first + count),
            Register::Vector(first) => Register::Vector(first.plus(count)),
        }
    }

    pub fn vector(self) -> Result<Vgpr> {
        match self {
            Register::Vector(register) => Ok(register),
            Register::Scalar(_) => unsupported("a scalar register in the place of a vector one"),
        }
    }

    pub fn scalar(self) -> Result<Sgpr> {
        match self {
            Register::Scalar(register) => Ok(register),
            Register::Vector(_) => unsupported("a vector register in the place of a scalar one"),
        }
    }
}

/// The `MODE` register.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mode(pub u32);

impl Mode {
    pub const ROUNDING_AT: u32 = 0;
    /// Two bits for 32-bit floats and two for the others: denormals may come in, and go out.
    pub const DENORMALS_AT: u32 = 4;
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;

    pub fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }

    pub fn set_field(&mut self, first_bit: u32, bits: u32, value: u32) {
        let mask = (ones(bits) << first_bit) as u32;
        self.0 = self.0 & !mask | value << first_bit & mask;
    }
}

/// Bits that follow from a seed and mean nothing.
#[derive(Clone, Copy, Debug)]
pub struct Junk(pub u64);

impl Junk {
    pub fn at(self, key: u64) -> u64 {
        let mixed = (self.0 ^ key)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            .rotate_left(29);
        (mixed ^ key)
            .wrapping_mul(0xbf58_476d_1ce4_e5b9)
            .rotate_left(32)
    }

    pub fn lanes(self, key: u64) -> Lanes {
        let bits = self.at(key);
        let (first, step) = (bits as u32, (bits >> 32) as u32 | 1);
        std::array::from_fn(|lane| first.wrapping_add(step.wrapping_mul(lane as u32)))
    }
}

#[derive(Clone)]
pub struct Wave {
    pub id: u32,
    pub size: u32,
    /// SGPRs, TTMPs and the named registers. There is room for the widest access at any of them.
    pub scalars: [u32; 192],
    /// VGPRs and AGPRs, as far as the code names them.
    pub vectors: [Vec<Lanes>; 2],
    pub mode: Mode,
    /// One bit for each of three sources and the result, if M0 is added to its VGPR's number.
    pub indexed_operands: u8,
    /// A position among the executable's steps.
    pub next: usize,
    /// How often it has signalled the work-group's barrier.
    pub signals: u32,
    pub junk: Junk,
}

impl Wave {
    pub fn new(id: u32, size: u32, vector_counts: [usize; 2], junk: Junk) -> Wave {
        let junk = Junk(junk.at(id.into()));
        let file = |file: usize| {
            let registers = 0..vector_counts[file] as u64;
            registers
                .map(|index| junk.lanes((file as u64 + 1) << 16 | index))
                .collect()
        };
        let mut scalars = std::array::from_fn(|index| junk.at(index as u64) as u32);
        scalars[SCC] &= 1;
        Wave {
            id,
            size,
            scalars,
            vectors: [file(0), file(1)],
            mode: Mode::default(),
            indexed_operands: 0,
            next: 0,
            signals: 0,
            junk,
        }
    }

    pub fn pair(&self, first: Sgpr) -> u64 {
        u64::from(self.scalars[first]) | u64::from(self.scalars[first + 1]) << 32
    }

    pub fn set_pair(&mut self, first: Sgpr, value: u64) {
        self.scalars[first] = value as u32;
        self.scalars[first + 1] = (value >> 32) as u32;
    }

    /// One bit for each lane.
    pub fn mask(&self, first: Sgpr) -> u64 {
        self.pair(first) & ones(self.size)
    }

    pub fn set_mask(&mut self, first: Sgpr, mask: u64) {
        if self.size == 64 {
            self.set_pair(first, mask);
        } else {
            self.scalars[first] = mask as u32;
        }
    }

    pub fn exec(&self) -> u64 {
        self.mask(EXEC)
    }

    /// As in hardware, a register beyond those that the wave has reads as the first.
    pub fn lanes(&self, register: Vgpr) -> &Lanes {
        let file = &self.vectors[usize::from(register.is_accumulator)];
        file.get(register.index).unwrap_or(&self.vectors[0][0])
    }

    pub fn lanes_mut(&mut self, register: Vgpr) -> &mut Lanes {
        let file = &mut self.vectors[usize::from(register.is_accumulator)];
        while file.len() <= register.index {
            file.push(self.junk.lanes(3 << 16 | file.len() as u64));
        }
        &mut file[register.index]
    }

    pub fn get(&self, register: Register, lane: usize) -> u32 {
        match register {
            Register::Scalar(register) => self.scalars[register],
            Register::Vector(register) => self.lanes(register)[lane],
        }
    }

    pub fn set(&mut self, register: Register, lane: usize, value: u32) {
        match register {
            Register::Scalar(register) => self.scalars[register] = value,
            Register::Vector(register) => self.lanes_mut(register)[lane] = value,
        }
    }

    pub fn work_item(&self, lane: usize) -> u32 {
        self.id * self.size + lane as u32
    }
}
