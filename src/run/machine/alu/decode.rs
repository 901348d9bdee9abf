//! An arithmetic instruction to its calculations.

use half::{bf16, f16};
use smallvec::{SmallVec, smallvec};

use super::operands::{Destination, Field, Source};
use super::words::WordCalculation;
use super::{Calculation, Flag, RESULT};
use crate::code::{self, Flags, Instruction, Operand, Part, Rest, Role, Value};
use crate::gpu::{Generation, Half};
use crate::isa::{Class, Effects, Element, Operation, Place, Type};
use crate::run::machine::wave::{Register, SCC, VCC};
use crate::run::machine::{Result, unsupported};

pub type Calculations = SmallVec<[Calculation; 1]>;

/// 0.5, 1, 2, 4 and the reciprocal of two pi, without their signs.
const INLINE_BFLOATS: [u64; 5] = [0x3f00, 0x3f80, 0x4000, 0x4080, 0x3e22];

const fn scalar(element: Element, bits: u16) -> Type {
    Type {
        element,
        bits,
        count: 1,
    }
}

const HALF_WORD: Type = scalar(Element::Bits, 16);
const SINGLE: Type = scalar(Element::Float, 32);

/// An inline constant comes as a float, whose upper half is the bfloat (llvm-project#183487, #209861).
fn with_bfloat_on_top(value: Value, ty: Type) -> Value {
    match value {
        Value::Constant(bits @ 65..0xfff0)
            if ty.element == Element::BrainFloat && INLINE_BFLOATS.contains(&(bits & 0x7fff)) =>
        {
            Value::Constant(bits << 16)
        }
        other => other,
    }
}

/// Both halves of a dual instruction.
pub fn decode(instruction: &Instruction, generation: Generation) -> Result<Calculations> {
    let mut calculations = Calculations::new();
    for half in instruction.halves() {
        calculations.extend(Decoder::new(half, generation)?.calculations()?);
    }
    if calculations.len() > 2 {
        return unsupported("a dual instruction that is packed");
    }
    if let [only] = &mut calculations[..] {
        only.on_words = WordCalculation::of(only);
    }
    Ok(calculations)
}

struct Decoder<'i> {
    instruction: &'i Instruction,
    generation: Generation,
    /// The sources, and then a result that is also read.
    inputs: SmallVec<[(Operand, Type); 4]>,
    source_count: usize,
    result_type: Option<Type>,
    flag: Option<Flag>,
}

fn low(bits: u32) -> Field {
    Field { first_bit: 0, bits }
}

/// One of the elements that lie side by side in an operand.
fn element(ty: Type, index: u8) -> Field {
    Field {
        first_bit: u32::from(ty.bits) * u32::from(index),
        bits: ty.bits.into(),
    }
}

fn field_of(part: Part) -> Field {
    match part {
        Part::Byte(index) => element(scalar(Element::Bits, 8), index),
        Part::Word(index) => element(HALF_WORD, index),
        Part::Whole => low(32),
    }
}

fn half_of(operand: &Operand) -> Option<Half> {
    operand.span().filter(|span| span.is_vector())?.range().half
}

impl<'i> Decoder<'i> {
    fn new(instruction: &'i Instruction, generation: Generation) -> Result<Self> {
        let opcode = instruction.opcode;
        let mut decoder = Decoder {
            instruction,
            generation,
            inputs: SmallVec::new(),
            source_count: 0,
            result_type: None,
            flag: opcode.has(Effects::WRITES_SCC).then_some(Flag::Scc),
        };
        let sources = opcode
            .slots()
            .iter()
            .filter(|slot| slot.place == Place::Source);
        for (index, slot) in (0..).zip(sources) {
            let operand = decoder.operand(Role::Source(index))?;
            let mut ty = slot.ty;
            if ty.total_bits() > 64 && !opcode.has(Effects::PACKED) {
                return decoder.refuse();
            } else if ty.element == Element::EitherSign {
                ty.element = if operand.neg {
                    Element::Signed
                } else {
                    Element::Unsigned
                };
                decoder.inputs.push((
                    Operand {
                        neg: false,
                        ..operand
                    },
                    ty,
                ));
            } else {
                decoder.inputs.push((operand, ty));
            }
        }
        decoder.source_count = decoder.inputs.len();
        let results = opcode.slots().iter().filter(|slot| slot.is_result());
        for (role, slot) in [Role::Result, Role::SecondResult].into_iter().zip(results) {
            if !slot.is_mask() {
                decoder.result_type = Some(slot.ty);
            } else if instruction
                .operand(role)
                .is_some_and(|mask| mask.value != Value::Null)
            {
                decoder.flag = Some(Flag::Mask(
                    Register::written_by(instruction, role)?.scalar()?,
                ));
            }
            if slot.place == Place::Updated && !opcode.has(Effects::LOW_HALF | Effects::HIGH_HALF) {
                decoder.inputs.push((decoder.operand(role)?, slot.ty));
            }
        }
        Ok(decoder)
    }

    fn refuse<T>(&self) -> Result<T> {
        unsupported(format!("`{}`", self.instruction.opcode.mnemonic))
    }

    fn operand(&self, role: Role) -> Result<Operand> {
        self.instruction
            .operand(role)
            .copied()
            .map_or_else(|| self.refuse(), Ok)
    }

    fn op_sel(&self, position: usize) -> u8 {
        self.instruction.modifiers.op_sel >> position & 1
    }

    fn calculations(&self) -> Result<Calculations> {
        let opcode = self.instruction.opcode;
        let is_pair = self
            .result_type
            .is_some_and(|ty| ty.count == 2 && ty.bits >= 16);
        let halves = |first, second| {
            Ok(smallvec![
                self.moved_half(0, first)?,
                self.moved_half(1, second)?
            ])
        };
        match opcode.operation {
            Operation::Swap if opcode.has(Effects::INDEXED) => self.refuse(),
            Operation::Swap => Ok(smallvec![
                self.swapped(Role::Result, 1)?,
                self.swapped(Role::SecondResult, 0)?
            ]),
            Operation::PackLowLow => halves(0, 0),
            Operation::PackLowHigh => halves(0, 1),
            Operation::PackHighLow => halves(1, 0),
            Operation::PackHighHigh => halves(1, 1),
            Operation::FmaMixed | Operation::MultiplyAddMixed => Ok(smallvec![self.mixed()?]),
            Operation::Move if is_pair => Ok(smallvec![
                self.element_from_source(0)?,
                self.element_from_source(1)?
            ]),
            _ if opcode.has(Effects::PACKED) => Ok(smallvec![self.packed(0)?, self.packed(1)?]),
            _ if is_pair && self.inputs.len() == 2 && self.inputs[0].1.count == 1 => Ok(smallvec![
                self.element_from_source(0)?,
                self.element_from_source(1)?
            ]),
            _ => Ok(smallvec![self.plain()?]),
        }
    }

    fn calculation(
        &self,
        sources: &[(Source, Type)],
        result: Option<(Destination, Type)>,
    ) -> Calculation {
        let Instruction {
            opcode,
            modifiers,
            class,
            ..
        } = self.instruction;
        let mut source_types =
            [0, 1, 2].map(|index| sources.get(index).map_or(Type::WORD, |(_, ty)| *ty));
        let is_reversed = opcode.has(Effects::REVERSED);
        if is_reversed {
            source_types.swap(0, 1);
        }
        let result_type = result.map_or(source_types[0], |(_, ty)| ty);
        let mut sources: SmallVec<_> = sources.iter().map(|(source, _)| *source).collect();
        if opcode.has(Effects::READS_SCC) {
            sources.push(Source::register(Register::Scalar(SCC)));
        } else if opcode.has(Effects::READS_VCC) {
            sources.push(Source::mask(VCC));
        } else if matches!(
            opcode.operation,
            Operation::CountLowLanes | Operation::CountHighLanes
        ) {
            sources.push(Source::lanes_below());
        }
        let (operation, indexed_operands) = match opcode.operation {
            Operation::MoveFromIndexed => (Operation::Move, 1),
            Operation::MoveToIndexed => (Operation::Move, 1 << RESULT),
            Operation::MoveIndexed => (Operation::Move, 1 | 1 << RESULT),
            Operation::MoveIf => (Operation::Select, 0),
            operation => (operation, 0),
        };
        Calculation {
            mnemonic: opcode.mnemonic,
            operation,
            sources,
            is_reversed,
            source_types,
            result_type,
            result: result.map(|(destination, _)| destination),
            flag: self.flag,
            writes_exec: opcode.has(Effects::WRITES_EXEC),
            is_scalar: *class == Class::Salu
                || result.is_some_and(|(result, _)| !result.is_vector()),
            is_float: source_types[0].is_float() || result_type.is_float(),
            clamps: modifiers.has(Flags::CLAMP),
            scale: modifiers.output_scale,
            truth_table: modifiers.field(code::Field::Bitop3) as u8,
            dpp: modifiers.dpp,
            indexed_operands,
            on_words: None,
        }
    }

    /// An input of an instruction that is not packed.
    fn source(&self, position: usize) -> Result<(Source, Type)> {
        let (operand, ty) = self.inputs[position];
        let modifiers = &self.instruction.modifiers;
        let is_accumulator = position == self.source_count;
        let field = match (modifiers.sdwa, half_of(&operand)) {
            (Some(sdwa), _) if position < self.source_count.min(2) => {
                field_of(sdwa.sources[position])
            }
            (_, Some(half)) => element(HALF_WORD, (half == Half::High).into()),
            _ if ty.total_bits() == 16 && is_accumulator => element(HALF_WORD, self.result_half()),
            _ if ty.total_bits() == 16 => element(HALF_WORD, self.op_sel(position)),
            _ => low(ty.total_bits()),
        };
        let mut source = Source::new(&operand, field, ty)?;
        if ty.count == 2 && ty.is_float() && modifiers.neg_hi >> position & 1 == 1 {
            source = source.flipping(1 << 31);
        }
        Ok((source, ty))
    }

    /// The half that `op_sel` picks for a 16-bit result.
    fn result_half(&self) -> u8 {
        (self.instruction.modifiers.op_sel >> self.source_count != 0).into()
    }

    /// Whether a 16-bit result leaves the other half of its register alone. On gfx9 that is so only
    /// for the instructions that have `op_sel`, and for those with an accumulator or a constant.
    fn keeps_other_half(&self, ty: Type) -> bool {
        let opcode = self.instruction.opcode;
        let is_signed_sum = ty.element == Element::Signed
            && matches!(opcode.operation, Operation::Add | Operation::Subtract);
        match self.generation {
            Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => false,
            Generation::Gfx9 | Generation::Gfx90a | Generation::Gfx942 => {
                (self.inputs.len() == 3 || is_signed_sum) && !opcode.has(Effects::CLEARS_HIGH_HALF)
            }
            _ => true,
        }
    }

    fn destination(&self, role: Role, ty: Type) -> Result<(Destination, Type)> {
        let register = Register::written_by(self.instruction, role)?;
        let bits = ty.total_bits();
        let (field, rest) = match (
            self.instruction.modifiers.sdwa,
            half_of(&self.operand(role)?),
        ) {
            _ if bits > 64 => return self.refuse(),
            _ if matches!(register, Register::Scalar(_)) => (low(bits), Rest::Zeroed),
            (Some(sdwa), _) if sdwa.result != Part::Whole => {
                (field_of(sdwa.result), sdwa.rest_of_result)
            }
            (Some(_), _) => (low(bits), Rest::Zeroed),
            (_, Some(half)) => (element(HALF_WORD, (half == Half::High).into()), Rest::Kept),
            _ if self.instruction.opcode.has(Effects::HIGH_HALF) => {
                (element(HALF_WORD, 1), Rest::Kept)
            }
            _ if bits == 16 && self.keeps_other_half(ty) => {
                (element(HALF_WORD, self.result_half()), Rest::Kept)
            }
            _ => (low(bits), Rest::Zeroed),
        };
        Ok((Destination::new(register, field, rest), ty))
    }

    fn plain(&self) -> Result<Calculation> {
        let opcode = self.instruction.opcode;
        let mut sources = (0..self.inputs.len())
            .map(|position| self.source(position))
            .collect::<Result<SmallVec<[_; 4]>>>()?;
        if self.instruction.class == Class::Salu && opcode.has(Effects::HIGH_HALF) {
            let ty = scalar(Element::Float, 16);
            sources[0] = (Source::new(&self.inputs[0].0, element(ty, 1), ty)?, ty);
        }
        let takes_pairs = opcode.operation == Operation::Dot && self.inputs[0].1.count == 2;
        let modifiers = &self.instruction.modifiers;
        let negates_integers = !self.inputs.first().is_some_and(|(_, ty)| ty.is_float())
            && self.inputs.iter().any(|(operand, _)| operand.neg);
        if takes_pairs
            && (modifiers.op_sel & 3 != 0 || modifiers.op_sel_hi & 3 != 3 || negates_integers)
        {
            return self.refuse();
        }
        let result = self
            .result_type
            .map(|ty| self.destination(Role::Result, ty));
        Ok(self.calculation(&sources, result.transpose()?))
    }

    fn result_element(&self, ty: Type, index: u8) -> Result<(Destination, Type)> {
        let register = Register::written_by(self.instruction, Role::Result)?;
        let ty = Type { count: 1, ..ty };
        Ok((
            Destination::new(register, element(ty, index), Rest::Kept),
            ty,
        ))
    }

    /// The lower or the upper operation of a packed instruction.
    fn packed(&self, index: u8) -> Result<Calculation> {
        let modifiers = &self.instruction.modifiers;
        let selectors = if index == 0 {
            modifiers.op_sel
        } else {
            modifiers.op_sel_hi
        };
        let mut sources = SmallVec::<[_; 4]>::new();
        for (position, &(mut operand, ty)) in self.inputs.iter().enumerate() {
            if ty.count != 2 {
                return self.refuse();
            } else if index == 1 {
                operand.neg = modifiers.neg_hi >> position & 1 == 1;
            }
            let ty = Type { count: 1, ..ty };
            let chosen = if position == self.source_count {
                index
            } else {
                selectors >> position & 1
            };
            operand.value = with_bfloat_on_top(operand.value, ty);
            // LLVM's two selectors disagree on whether that is the constant again.
            if ty.bits == 32 && chosen == 1 && matches!(operand.value, Value::Constant(1..)) {
                return unsupported("the upper word of a constant in a packed instruction");
            }
            sources.push((Source::new(&operand, element(ty, chosen), ty)?, ty));
        }
        let result = self.result_type.map(|ty| self.result_element(ty, index));
        Ok(self.calculation(&sources, result.transpose()?))
    }

    /// One element of a result of two, which comes from the source at the same position.
    fn element_from_source(&self, index: u8) -> Result<Calculation> {
        let (operand, ty) = self.inputs[usize::from(index)];
        let source = if ty.count == 2 {
            let ty = Type { count: 1, ..ty };
            (
                Source::new(&operand, element(ty, self.op_sel(index.into())), ty)?,
                ty,
            )
        } else {
            self.source(index.into())?
        };
        let result = self.result_type.map(|ty| self.result_element(ty, index));
        let mut calculation = self.calculation(&[source], result.transpose()?);
        calculation.dpp = calculation.dpp.map_or(Ok(None), |_| self.refuse())?;
        Ok(calculation)
    }

    fn moved_half(&self, index: u8, half: u8) -> Result<Calculation> {
        let source = Source::new(
            &self.inputs[usize::from(index)].0,
            element(HALF_WORD, half),
            HALF_WORD,
        )?;
        let calculation = self.calculation(
            &[(source, HALF_WORD)],
            Some(self.result_element(HALF_WORD, index)?),
        );
        Ok(Calculation {
            operation: Operation::Move,
            ..calculation
        })
    }

    fn swapped(&self, role: Role, other: usize) -> Result<Calculation> {
        let (source, ty) = self.source(other)?;
        let calculation = self.calculation(&[(source, ty)], Some(self.destination(role, ty)?));
        Ok(Calculation {
            operation: Operation::Move,
            ..calculation
        })
    }

    /// `op_sel_hi` says which sources have 16 bits. The others are 32-bit floats.
    fn mixed(&self) -> Result<Calculation> {
        let modifiers = &self.instruction.modifiers;
        let mut sources = SmallVec::<[_; 4]>::new();
        for (position, &(mut operand, narrow)) in self.inputs.iter().enumerate() {
            operand.abs |= modifiers.neg_hi >> position & 1 == 1;
            if modifiers.op_sel_hi >> position & 1 == 1 {
                operand.value = with_bfloat_on_top(operand.value, narrow);
                sources.push((
                    Source::new(&operand, element(narrow, self.op_sel(position)), narrow)?,
                    narrow,
                ));
                continue;
            }
            // A constant was lifted as a 16-bit one, but the hardware gives it in 32 bits.
            if let Value::Constant(bits @ 65..0xfff0) = operand.value {
                let value = match (narrow.element, bits) {
                    (Element::Float, 0x3118) | (Element::BrainFloat, 0x3e22 | 0x3e23) => {
                        0.159_154_94
                    }
                    (Element::Float, _) => f16::from_bits(bits as u16).to_f32(),
                    _ => bf16::from_bits(bits as u16).to_f32(),
                };
                operand.value = Value::Constant(value.to_bits().into());
            }
            sources.push((Source::new(&operand, low(32), SINGLE)?, SINGLE));
        }
        let result = self
            .result_type
            .map(|ty| self.destination(Role::Result, ty));
        Ok(self.calculation(&sources, result.transpose()?))
    }
}
