//! Where an operation's values come from and go to, with all modifiers worked out beforehand.

use crate::code::{Builtin, Instruction, Operand, Rest, Role, Value};
use crate::isa::{Element, Type};
use crate::run::launch::{LDS_APERTURE, SCRATCH_APERTURE, lanes_in};
use crate::run::machine::wave::{Register, Sgpr, Vgpr, Wave};
use crate::run::machine::{Result, ones, unsupported};

/// One value for each lane. An integer is extended to 64 bits as its type says.
pub type Column = [u64; 64];

#[derive(Clone, Copy, Debug)]
enum Origin {
    Register(Register),
    Constant(u64),
    /// Each lane gets its own bit.
    Mask(Sgpr),
    ConstantMask(u64),
    /// Each lane gets the mask of the lanes below it.
    LanesBelow,
}

#[derive(Clone, Copy, Debug)]
pub struct Source {
    origin: Origin,
    is_wide: bool,
    /// The field that is read, and its sign bit if it is extended with that.
    shift: u32,
    field: u64,
    sign: u64,
    /// These two are applied last. They give `abs` and `neg`.
    kept: u64,
    flipped: u64,
}

/// A source of 32 bits with no modifier.
#[derive(Clone, Copy, Debug)]
pub enum Word {
    Register(Register),
    Constant(u32),
    /// Each lane gets its own bit.
    Mask(Sgpr),
}

/// Some bits of an operand.
#[derive(Clone, Copy)]
pub struct Field {
    pub first_bit: u32,
    pub bits: u32,
}

fn builtin_value(builtin: Builtin) -> Result<u64> {
    let (lds, scratch) = (u64::from(LDS_APERTURE), u64::from(SCRATCH_APERTURE));
    match builtin {
        Builtin::SharedBase => Ok(lds << 32),
        Builtin::PrivateBase | Builtin::FlatScratchBaseLow => Ok(scratch << 32),
        Builtin::FlatScratchBaseHigh => Ok(scratch),
        _ => unsupported("a source that the hardware computes"),
    }
}

impl Source {
    fn plain(origin: Origin, bits: u32) -> Source {
        Source {
            origin,
            is_wide: bits > 32,
            shift: 0,
            field: ones(bits),
            sign: 0,
            kept: u64::MAX,
            flipped: 0,
        }
    }

    pub fn register(register: Register) -> Source {
        Source::plain(Origin::Register(register), 32)
    }

    pub fn mask(register: Sgpr) -> Source {
        Source::plain(Origin::Mask(register), 1)
    }

    pub fn lanes_below() -> Source {
        Source::plain(Origin::LanesBelow, 64)
    }

    /// The low bits of an operand as they are. One that is left out is zero.
    pub fn of_role(instruction: &Instruction, role: Role, bits: u32) -> Result<Source> {
        let origin = match instruction.operand(role) {
            Some(operand) => Source::origin(operand)?,
            None => Origin::Constant(0),
        };
        Ok(Source::plain(origin, bits))
    }

    fn origin(operand: &Operand) -> Result<Origin> {
        Ok(match operand.value {
            Value::Register(span) => Origin::Register(Register::first_of(span)),
            Value::Constant(bits) => Origin::Constant(bits),
            Value::Null => Origin::Constant(0),
            Value::Builtin(builtin) => Origin::Constant(builtin_value(builtin)?),
            Value::Symbol(_) => return unsupported("an expression for the linker"),
        })
    }

    /// Reads a field of an operand as a value of a type.
    pub fn new(operand: &Operand, field: Field, ty: Type) -> Result<Source> {
        let words = field.first_bit / 32;
        let origin = match (Source::origin(operand)?, ty.element) {
            (Origin::Register(register), Element::Mask) => {
                return Ok(Source::mask(register.scalar()?));
            }
            (Origin::Constant(bits), Element::Mask) => {
                return Ok(Source::plain(Origin::ConstantMask(bits), 1));
            }
            (Origin::Register(register), _) => Origin::Register(register.plus(words as usize)),
            (Origin::Constant(bits), _) => Origin::Constant(bits.unbounded_shr(32 * words)),
            (origin, _) => origin,
        };
        let type_bits = ty.total_bits();
        let bits = field.bits.min(type_bits);
        let is_signed = ty.element == Element::Signed && ty.count == 1;
        let extends_sign = if bits < type_bits {
            operand.sext
        } else {
            is_signed
        };
        let mut source = Source::plain(origin, bits);
        source.shift = field.first_bit % 32;
        source.sign = u64::from(extends_sign) << (bits - 1);
        if !is_signed {
            source.kept = ones(type_bits);
        }
        if ty.element != Element::EitherSign {
            let sign_bit = 1 << (ty.bits - 1);
            source.kept &= if operand.abs { !sign_bit } else { u64::MAX };
            source.flipped = if operand.neg { sign_bit } else { 0 };
        }
        Ok(source)
    }

    pub fn as_word(&self) -> Option<Word> {
        if let Origin::Mask(register) = self.origin {
            return Some(Word::Mask(register));
        } else if self.shift != 0 || self.field & self.kept != ones(32) || self.flipped != 0 {
            return None;
        }
        match self.origin {
            Origin::Register(register) => Some(Word::Register(register)),
            Origin::Constant(bits) => Some(Word::Constant(bits as u32)),
            _ => None,
        }
    }

    pub fn flipping(self, bits: u64) -> Source {
        Source {
            flipped: self.flipped ^ bits,
            ..self
        }
    }

    pub fn is_vector(&self) -> bool {
        matches!(self.origin, Origin::Register(Register::Vector(_)))
    }

    /// The same, from so many registers further on.
    pub fn moved(mut self, count: usize) -> Source {
        if let Origin::Register(register) = &mut self.origin {
            *register = indexed(*register, count);
        }
        self
    }

    #[inline(always)]
    pub fn modified(&self, raw: u64) -> u64 {
        let value = ((raw >> self.shift & self.field) ^ self.sign).wrapping_sub(self.sign);
        value & self.kept ^ self.flipped
    }

    #[inline]
    pub fn read(&self, wave: &Wave, lane: usize) -> u64 {
        self.modified(match self.origin {
            Origin::Register(register) if self.is_wide => {
                u64::from(wave.get(register, lane))
                    | u64::from(wave.get(register.plus(1), lane)) << 32
            }
            Origin::Register(register) => wave.get(register, lane).into(),
            Origin::Constant(bits) => bits,
            Origin::Mask(register) => wave.mask(register) >> lane,
            Origin::ConstantMask(bits) => bits >> lane,
            Origin::LanesBelow => ones(lane as u32),
        })
    }

    /// Reads the first lanes, with one loop for each origin so that the compiler can vectorise it.
    pub fn read_column(&self, wave: &Wave, column: &mut [u64]) {
        match self.origin {
            Origin::Register(Register::Vector(register)) => {
                let low = wave.lanes(register);
                if self.is_wide {
                    for ((value, low), high) in
                        column.iter_mut().zip(low).zip(wave.lanes(register.plus(1)))
                    {
                        *value =
                            (u64::from(*low) | u64::from(*high) << 32) & self.kept ^ self.flipped;
                    }
                } else if self.field & self.kept == ones(32) && self.sign | self.flipped == 0 {
                    for (value, low) in column.iter_mut().zip(low) {
                        *value = (*low).into();
                    }
                } else {
                    for (value, low) in column.iter_mut().zip(low) {
                        *value = self.modified((*low).into());
                    }
                }
            }
            Origin::Register(Register::Scalar(_)) | Origin::Constant(_) => {
                column.fill(self.read(wave, 0))
            }
            Origin::Mask(register) => {
                let mask = wave.mask(register);
                for (lane, value) in column.iter_mut().enumerate() {
                    *value = mask >> lane & 1;
                }
            }
            Origin::ConstantMask(_) | Origin::LanesBelow => {
                for (lane, value) in column.iter_mut().enumerate() {
                    *value = self.read(wave, lane);
                }
            }
        }
    }
}

/// An index that is out of range leads to a register that no code names.
fn indexed(register: Register, count: usize) -> Register {
    const UNUSED_SGPR: Sgpr = 120;
    match register.plus(count.min(1024)) {
        Register::Scalar(index) if count != 0 => Register::Scalar(index.min(UNUSED_SGPR)),
        other => other,
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Destination {
    register: Register,
    shift: u32,
    bits: u32,
    /// What becomes of the other bits of the register.
    rest: Rest,
}

impl Destination {
    pub fn new(register: Register, field: Field, rest: Rest) -> Destination {
        Destination {
            register: register.plus(field.first_bit as usize / 32),
            shift: field.first_bit % 32,
            bits: field.bits,
            rest,
        }
    }

    pub fn is_vector(&self) -> bool {
        matches!(self.register, Register::Vector(_))
    }

    pub fn as_whole_vgpr(self) -> Option<Vgpr> {
        match self.register {
            Register::Vector(register) if self.bits == 32 => Some(register),
            _ => None,
        }
    }

    pub fn moved(self, count: usize) -> Destination {
        Destination {
            register: indexed(self.register, count),
            ..self
        }
    }

    pub fn write(&self, wave: &mut Wave, lane: usize, value: u64) {
        if self.bits == 64 {
            wave.set(self.register, lane, value as u32);
            return wave.set(self.register.plus(1), lane, (value >> 32) as u32);
        }
        let field = ones(self.bits);
        let rest = match self.rest {
            Rest::Kept => u64::from(wave.get(self.register, lane)) & !(field << self.shift),
            Rest::SignExtended if value >> (self.bits - 1) & 1 == 1 => !field << self.shift,
            Rest::SignExtended | Rest::Zeroed => 0,
        };
        wave.set(
            self.register,
            lane,
            ((value & field) << self.shift | rest) as u32,
        );
    }

    pub fn write_column(&self, wave: &mut Wave, lanes: u64, column: &Column) {
        let (Register::Vector(first), 32 | 64) = (self.register, self.bits) else {
            for lane in lanes_in(lanes) {
                self.write(wave, lane, column[lane]);
            }
            return;
        };
        let count = lanes.trailing_ones();
        for word in 0..self.bits / 32 {
            let register = wave.lanes_mut(first.plus(word as usize));
            for (target, value) in register.iter_mut().zip(&column[..count as usize]) {
                *target = (value >> (32 * word)) as u32;
            }
            for lane in lanes_in(lanes & !ones(count)) {
                register[lane] = (column[lane] >> (32 * word)) as u32;
            }
        }
    }
}
