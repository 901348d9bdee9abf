//! The operands of a VALU instruction in MIR.
//!
//! Its inputs are, in order: for DPP the old value of the result; the sources, each perhaps after a
//! number that holds its modifiers; and the modifiers of the whole instruction.

use super::{Listed, Reader};
use crate::code::modifiers::{Dpp, LanePattern, OutputScale, Part, Rest, Sdwa};
use crate::code::operand::Roles;
use crate::code::unreadable::Lifted;
use crate::code::{Field, Flags, Instruction, Operand, Role, Unreadable, Value};
use crate::isa::{Class, Effects, Element, Form, Opcode, Operation, Pipe, Place, Slot};

/// The bits of the number before a source.
const NEG: i64 = 1 << 0;
const ABS: i64 = 1 << 1;
const OP_SEL: i64 = 1 << 2;
/// On the first source of an instruction that is not packed, this is the result's `op_sel`.
const OP_SEL_HI: i64 = 1 << 3;
/// Older versions of LLVM use `NEG` for this.
const SEXT: i64 = 1 << 4;

fn sources(opcode: Opcode) -> impl Iterator<Item = &'static Slot> {
    opcode
        .slots()
        .iter()
        .filter(|slot| slot.place == Place::Source)
}

/// Whether it has the modifiers of packed operations, where `ABS` negates the upper element.
fn has_packed_modifiers(opcode: Opcode) -> bool {
    opcode.has(Effects::PACKED)
        || opcode.class == Class::Valu(Pipe::Matrix)
        || opcode.operation == Operation::Dot
            && opcode.slots()[0].ty.bits == 32
            && opcode.slots()[0].place == Place::Result
}

impl Reader<'_> {
    pub(super) fn vector(&mut self, instruction: &mut Instruction) -> Lifted<()> {
        let opcode = instruction.opcode;
        if self.form.contains(Form::DPP) {
            self.dpp(instruction)?;
        } else if self.form.contains(Form::SDWA) {
            self.sdwa(instruction)?;
        }
        let mut roles = Roles::default();
        let updated = self.vector_results(instruction, &mut roles)?;
        if opcode.class == Class::Valu(Pipe::Matrix) {
            return self.matrix_sources(instruction, &mut roles);
        }
        let has_modifiers = self.has_source_modifiers(opcode, updated);
        self.vector_sources(instruction, &mut roles, has_modifiers)?;
        for _ in 0..updated {
            // An accumulator that is a source like the others has a number before it too.
            if let Some(at) = self.inputs.iter().rposition(|input| input.is_register()) {
                let is_source = has_modifiers
                    && !matches!(
                        opcode.operation,
                        Operation::FmaMixed | Operation::MultiplyAddMixed
                    );
                self.inputs
                    .drain(at..if is_source { self.inputs.len() } else { at + 1 });
            }
        }
        self.trailing_modifiers(instruction);
        Ok(())
    }

    /// In the 96-bit encoding, the sources of floats and of selects have modifiers.
    pub(super) fn dual_half(&mut self, instruction: &mut Instruction) -> Lifted<()> {
        let opcode = instruction.opcode;
        let mut roles = Roles::default();
        let updated = self.vector_results(instruction, &mut roles)?;
        let takes_modifiers =
            opcode.operation == Operation::Select || sources(opcode).any(|slot| slot.ty.is_float());
        self.vector_sources(
            instruction,
            &mut roles,
            takes_modifiers && self.form.contains(Form::LONG),
        )?;
        if updated > 0 {
            self.next_register()?;
        }
        if opcode.operation == Operation::TruthTable {
            instruction
                .modifiers
                .set(Field::Bitop3, self.next_number()?);
        }
        Ok(())
    }

    /// Only the long encodings name their lane masks, but for the result of an SDWA compare.
    fn names_mask(&self, role: Role) -> bool {
        self.form.contains(Form::LONG) || self.form.contains(Form::SDWA) && role == Role::Result
    }

    /// Returns how many of the results are read too.
    fn vector_results(
        &mut self,
        instruction: &mut Instruction,
        roles: &mut Roles,
    ) -> Lifted<usize> {
        let opcode = instruction.opcode;
        let mut updated = 0;
        for slot in opcode.slots().iter().filter(|slot| slot.is_result()) {
            let Some((role, access)) = roles.next(slot) else {
                continue;
            };
            if self.form.contains(Form::NO_RESULT) {
                continue;
            }
            let value = if slot.is_mask() && !self.names_mask(role) {
                Value::Register(self.target.vcc())
            } else {
                self.result(opcode)?.value(slot.ty)?
            };
            updated += usize::from(slot.place == Place::Updated);
            instruction.operands.push(Operand::new(role, access, value));
        }
        Ok(updated)
    }

    /// Nothing marks the numbers that are modifiers, but where they are there is one for each source.
    fn has_source_modifiers(&self, opcode: Opcode, updated: usize) -> bool {
        let plain = sources(opcode).filter(|slot| !slot.is_mask()).count();
        let masks = if self.form.contains(Form::LONG) {
            sources(opcode).count() - plain
        } else {
            0
        };
        let is_dpp = self.form.contains(Form::DPP);
        match &self.inputs[..] {
            _ if self.form.contains(Form::SDWA) => true,
            _ if self.form.contains(Form::SHORT) && !is_dpp => false,
            [] => false,
            [.., first] if first.is_register() => false,
            _ if opcode.operation == Operation::Classify => true,
            // One constant, followed by `clamp` and `omod`, looks like a modifier and a constant.
            [.., second, _] if plain == 1 && !second.is_register() => {
                let is_wide_float =
                    sources(opcode).any(|slot| slot.ty.is_float() && slot.ty.bits > 8);
                is_wide_float || self.form.contains(Form::TRUE16)
            }
            inputs => inputs.len() >= 2 * plain + masks + updated,
        }
    }

    fn vector_sources(
        &mut self,
        instruction: &mut Instruction,
        roles: &mut Roles,
        has_modifiers: bool,
    ) -> Lifted<()> {
        let opcode = instruction.opcode;
        for (index, slot) in sources(opcode).enumerate() {
            let Some((role, access)) = roles.next(slot) else {
                continue;
            };
            if slot.is_mask() && !self.names_mask(role) {
                instruction.operands.push(Operand::new(
                    role,
                    access,
                    Value::Register(self.target.vcc()),
                ));
                continue;
            }
            let bits = if self.has_own_modifiers(opcode, slot, index, has_modifiers) {
                self.next_number()?
            } else {
                0
            };
            let operand = Operand::new(role, access, self.next()?.value(slot.ty)?);
            self.add_source(instruction, operand, slot, index, bits);
        }
        Ok(())
    }

    /// In a few instructions only some of the sources have modifiers.
    fn has_own_modifiers(
        &self,
        opcode: Opcode,
        slot: &Slot,
        index: usize,
        in_general: bool,
    ) -> bool {
        if slot.is_mask() || self.inputs.last().is_none_or(|next| next.is_register()) {
            return false;
        }
        match opcode.operation {
            Operation::Classify if index == 1 => in_general && self.inputs.len() > 1,
            Operation::Dot
                if sources(opcode).all(|slot| slot.ty.is_float())
                    && opcode.slots()[1].ty.bits == 8 =>
            {
                index == 2 || self.form.contains(Form::DPP)
            }
            _ => in_general,
        }
    }

    fn add_source(
        &self,
        instruction: &mut Instruction,
        mut operand: Operand,
        slot: &Slot,
        index: usize,
        bits: i64,
    ) {
        let (opcode, modifiers) = (instruction.opcode, &mut instruction.modifiers);
        let at_index = |bit: i64| u8::from(bits & bit != 0) << index;
        let is_extension = self.form.contains(Form::SDWA)
            && !slot.ty.is_float()
            && opcode.operation != Operation::Select;
        operand.neg = bits & NEG != 0 && !is_extension;
        operand.sext = bits & SEXT != 0 || bits & NEG != 0 && is_extension;
        modifiers.op_sel |= at_index(OP_SEL);
        if has_packed_modifiers(opcode) {
            modifiers.neg_hi |= at_index(ABS);
        } else {
            operand.abs = bits & ABS != 0;
        }
        if has_packed_modifiers(opcode)
            || matches!(
                opcode.operation,
                Operation::FmaMixed | Operation::MultiplyAddMixed
            )
        {
            modifiers.op_sel_hi |= at_index(OP_SEL_HI);
        } else if index == 0 && bits & OP_SEL_HI != 0 {
            modifiers.op_sel |= 1 << sources(opcode).count();
        }
        instruction.operands.push(operand);
    }

    /// A and B are registers. C may be a constant, and only a WMMA on floats has modifiers before it.
    /// The formats and the modifiers are not read.
    fn matrix_sources(&mut self, instruction: &mut Instruction, roles: &mut Roles) -> Lifted<()> {
        let opcode = instruction.opcode;
        if matches!(
            opcode.operation,
            Operation::SparseMfma(_) | Operation::SparseWmma(_)
        ) && let Some(at) = self.inputs.iter().position(|input| {
            input.value(opcode.slots()[0].ty) == Ok(instruction.operands[0].value)
        }) {
            self.inputs.remove(at);
        }
        for (index, slot) in sources(opcode).enumerate() {
            let Some((role, access)) = roles.next(slot) else {
                continue;
            };
            let listed = match (opcode.operation, index) {
                (Operation::Wmma(_), 2) => self.wmma_accumulator(slot)?,
                (Operation::Mfma(_), 2) | (_, 4) => self.next()?,
                (Operation::Mfma(_), 3) => self.mfma_scale()?,
                (_, 3) => self.next()?,
                _ => self.next_register()?,
            };
            instruction
                .operands
                .push(Operand::new(role, access, listed.value(slot.ty)?));
        }
        instruction.modifiers.flags |= Flags::INCOMPLETE;
        Ok(())
    }

    fn trailing_modifiers(&mut self, instruction: &mut Instruction) {
        let (opcode, modifiers) = (instruction.opcode, &mut instruction.modifiers);
        let has_tiny_floats = opcode
            .slots()
            .iter()
            .any(|slot| slot.ty.is_float() && slot.ty.bits <= 8);
        match opcode.operation {
            Operation::TruthTable => {
                modifiers.set(Field::Bitop3, self.optional_number().unwrap_or(0))
            }
            Operation::InterpolateInRegisters => {
                // The last number is the count, and one that is missing would promise a wait.
                let count = self.inputs.first().and_then(|last| last.operand.imm());
                modifiers.set(Field::WaitExp, count.unwrap_or(7));
                modifiers
                    .flags
                    .set(Flags::CLAMP, self.optional_number() == Some(1));
            }
            Operation::SwapRows | Operation::SwapRowPairs => {
                modifiers.set(Field::Fi, self.optional_number().unwrap_or(0));
                modifiers.set(Field::BoundCtrl, self.optional_number().unwrap_or(0));
            }
            // Which byte these conversions take is spelt in too many ways to be worth reading.
            _ if has_tiny_floats => modifiers.flags |= Flags::INCOMPLETE,
            _ => {
                modifiers
                    .flags
                    .set(Flags::CLAMP, self.optional_number() == Some(1));
                if !has_packed_modifiers(opcode)
                    && opcode
                        .slots()
                        .iter()
                        .any(|slot| slot.ty.element == Element::Float)
                {
                    modifiers.output_scale =
                        OutputScale::of_number(self.optional_number().unwrap_or(0));
                }
            }
        }
    }

    /// Takes the last input.
    fn last_number(&mut self) -> Lifted<i64> {
        if self.inputs.is_empty() {
            return Err(Unreadable::TooFewOperands);
        }
        self.inputs.remove(0).number()
    }

    fn dpp(&mut self, instruction: &mut Instruction) -> Lifted<()> {
        instruction.modifiers.dpp = Some(if self.form.contains(Form::OCTET) {
            self.octet_controls()?
        } else {
            self.row_controls()?
        });
        // A compare has no old value. Nor has the short form of an accumulator, which starts with a number.
        let is_compare = instruction
            .opcode
            .slots()
            .first()
            .is_some_and(Slot::is_mask);
        if !is_compare && self.inputs.last().is_some_and(|old| old.is_register()) {
            self.inputs.pop();
        }
        Ok(())
    }

    fn row_controls(&mut self) -> Lifted<Dpp> {
        let reads_zero = self.last_number()? != 0;
        let (bank_mask, row_mask) = (self.last_number()? as u8, self.last_number()? as u8);
        let control = self.last_number()?;
        let pattern = LanePattern::of_number(control)
            .ok_or_else(|| Unreadable::UnknownValue(control.to_string()))?;
        Ok(Dpp {
            pattern,
            row_mask,
            bank_mask,
            reads_zero,
            fetches_inactive: false,
        })
    }

    fn octet_controls(&mut self) -> Lifted<Dpp> {
        /// The encoding has one marker for DPP8 with `fi`, and another for DPP8 without.
        const FETCHES_INACTIVE: i64 = 0xea;
        let fetches_inactive = self.last_number()? == FETCHES_INACTIVE;
        Ok(Dpp {
            pattern: LanePattern::Octet(self.last_number()? as u32),
            row_mask: 0xf,
            bank_mask: 0xf,
            reads_zero: true,
            fetches_inactive,
        })
    }

    fn sdwa(&mut self, instruction: &mut Instruction) -> Lifted<()> {
        let opcode = instruction.opcode;
        if opcode.slots().is_empty() {
            return Ok(());
        }
        let unknown = |number: i64| Unreadable::UnknownValue(number.to_string());
        let part = |number| Part::of_number(number).ok_or_else(|| unknown(number));
        let mut sdwa = Sdwa::default();
        for index in (0..sources(opcode).filter(|slot| !slot.is_mask()).count()).rev() {
            let number = self.last_number()?;
            *sdwa
                .sources
                .get_mut(index)
                .ok_or(Unreadable::TooManyOperands)? = part(number)?;
        }
        if !opcode.slots()[0].is_mask() {
            let rest = self.last_number()?;
            sdwa.rest_of_result = Rest::of_number(rest).ok_or_else(|| unknown(rest))?;
            sdwa.result = part(self.last_number()?)?;
        }
        instruction.modifiers.sdwa = Some(sdwa);
        Ok(())
    }
}

impl<'a> Reader<'a> {
    fn wmma_accumulator(&mut self, slot: &Slot) -> Lifted<Listed<'a>> {
        let has_modifiers =
            slot.ty.is_float() || self.target.generation() < crate::gpu::Generation::Gfx12;
        match self.inputs[..] {
            [.., first] if first.is_register() => self.next(),
            [.., second, _] if second.is_register() || has_modifiers => {
                self.next()?;
                self.next()
            }
            _ => self.next(),
        }
    }

    /// The formats of A and B stand between C and the scales.
    fn mfma_scale(&mut self) -> Lifted<Listed<'a>> {
        self.next_number()?;
        self.next_number()?;
        self.next()
    }
}
