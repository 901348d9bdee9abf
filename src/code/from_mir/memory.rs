//! The operands of memory instructions, cache controls and exports in MIR.

use super::{Listed, Reader};
use crate::code::operand::Roles;
use crate::code::unreadable::Lifted;
use crate::code::{
    Access, CachePolicy, Control, Field, Flags, Instruction, Operand, Role, Unreadable,
};
use crate::gpu::Generation;
use crate::isa::{Action, Class, Effects, Form, Operation, Place, Slot, Type, Unit};

/// The bit of the cache policy by which gfx1250 scales an offset.
const SCALE_OFFSET: i64 = 1 << 11;

const FORM_FLAGS: [(Form, Flags); 7] = [
    (Form::OFFEN, Flags::OFFEN),
    (Form::IDXEN, Flags::IDXEN),
    (Form::ADDR64, Flags::ADDR64),
    (Form::LDS, Flags::LDS),
    (Form::TFE, Flags::TFE),
    (Form::DONE, Flags::DONE),
    (Form::ROW, Flags::ROW_EN),
];

impl<'a> Reader<'a> {
    pub(super) fn memory(&mut self, instruction: &mut Instruction, unit: Unit) -> Lifted<()> {
        let opcode = instruction.opcode;
        self.take_form_flags(instruction);
        let returns_in_data =
            !opcode.slots().iter().any(Slot::is_result) && self.results.pop().is_some();
        self.drop_repeats(instruction);
        // A store to scratch has its data first, and assembly its address.
        if opcode.class == Class::Memory(Unit::Scratch, Action::Store) && self.vectors() == 2 {
            let last = self.inputs.len() - 1;
            self.inputs.swap(last, last - 1);
        }
        let mut roles = Roles::default();
        for (index, slot) in opcode.slots().iter().enumerate() {
            let Some((role, access)) = roles.next(slot) else {
                continue;
            };
            let later = &opcode.slots()[index + 1..];
            while let Some(listed) = self.take(slot, later, unit)? {
                instruction
                    .operands
                    .push(Operand::new(role, access, listed.value(slot.ty)?));
                if role != Role::Address {
                    break;
                }
            }
        }
        if returns_in_data {
            instruction.return_in_data();
        }
        match unit {
            Unit::Lds | Unit::Gds => self.data_share_modifiers(instruction),
            Unit::Image | Unit::Sampler | Unit::Bvh => self.image_modifiers(instruction),
            _ => self.access_modifiers(instruction, unit),
        }
    }

    fn take_form_flags(&self, instruction: &mut Instruction) {
        for (form, flag) in FORM_FLAGS {
            if self.form.contains(form) {
                instruction.modifiers.flags |= flag;
            }
        }
    }

    /// A 16-bit load names its result again as its last input, and a ray test has three results.
    fn drop_repeats(&mut self, instruction: &Instruction) {
        let opcode = instruction.opcode;
        let is_load = matches!(opcode.class, Class::Memory(_, Action::Load));
        if is_load && self.inputs.first().is_some_and(|last| last.is_vector()) {
            self.inputs.remove(0);
        }
        if opcode.has(Effects::REWRITES_RAY) {
            self.results.drain(..self.results.len().saturating_sub(1));
        }
        if opcode.operation == Operation::RayStack {
            self.inputs.pop();
        }
    }

    fn vectors(&self) -> usize {
        self.inputs.iter().filter(|input| input.is_vector()).count()
    }

    /// The operand for a slot, if this form of the instruction has one. Scalar and vector registers
    /// are each in the order of assembly, though not always with each other.
    fn take(&mut self, slot: &Slot, later: &[Slot], unit: Unit) -> Lifted<Option<Listed<'a>>> {
        let is_vector = |place| {
            unit != Unit::Scalar
                && matches!(
                    place,
                    Place::Source | Place::Data | Place::Address | Place::LdsAddress
                )
        };
        let found = match slot.place {
            Place::Result | Place::Updated => self.results.pop(),
            Place::Address
                if self.vectors() <= later.iter().filter(|slot| is_vector(slot.place)).count() =>
            {
                None
            }
            Place::Offset if unit == Unit::Buffer => Some(self.next()?),
            place => {
                let fits =
                    |input: &Listed| input.is_register() && input.is_vector() == is_vector(place);
                self.inputs
                    .iter()
                    .rposition(fits)
                    .map(|at| self.inputs.remove(at))
            }
        };
        let may_lack = slot.is_optional
            || matches!(slot.place, Place::Address | Place::Base)
            || slot.is_result() && (self.form.contains(Form::LDS) || unit == Unit::Sampler);
        if found.is_none() && !may_lack {
            return Err(self.lack());
        }
        Ok(found)
    }

    /// A virtual register is in neither file, so it shows as a missing operand.
    fn lack(&self) -> Unreadable {
        let mut values = self.inputs.iter().map(|input| input.value(Type::WORD));
        values
            .find_map(Result::err)
            .unwrap_or(Unreadable::TooFewOperands)
    }

    /// The offset, a typed buffer's format, and the cache policy.
    fn access_modifiers(&mut self, instruction: &mut Instruction, unit: Unit) -> Lifted<()> {
        let operation = instruction.opcode.operation;
        let is_tensor = matches!(
            operation,
            Operation::CopyTensor | Operation::CopyTensorFromLds | Operation::ControlTensor
        );
        let has_offset = !is_tensor && (unit != Unit::Scalar || self.inputs.len() > 1);
        if has_offset {
            self.offset(instruction)?;
        }
        if matches!(operation, Operation::LoadTyped | Operation::StoreTyped) {
            instruction
                .modifiers
                .set(Field::Format, self.next_number()?);
        }
        if is_tensor {
            self.inputs.truncate(1);
        }
        self.cache_policy(instruction)
    }

    fn offset(&mut self, instruction: &mut Instruction) -> Lifted<()> {
        match self.next()?.operand.imm() {
            Some(offset) => instruction.modifiers.offset = offset as i32,
            None => instruction.modifiers.flags |= Flags::INCOMPLETE,
        }
        Ok(())
    }

    fn cache_policy(&mut self, instruction: &mut Instruction) -> Lifted<()> {
        let (bits, generation) = (self.next_number()?, self.target.generation());
        instruction.modifiers.cache = CachePolicy::of_bits(bits, generation);
        if generation >= Generation::Gfx1250 && bits & SCALE_OFFSET != 0 {
            instruction.modifiers.flags |= Flags::SCALE_OFFSET;
        }
        Ok(())
    }

    /// One offset or two, and then `gds` where the instruction has the choice.
    fn data_share_modifiers(&mut self, instruction: &mut Instruction) -> Lifted<()> {
        self.offset(instruction)?;
        let opcode = instruction.opcode;
        if matches!(
            opcode.operation,
            Operation::LoadPair | Operation::StorePair | Operation::SwapPair
        ) {
            instruction.modifiers.second_offset = self.next_number()? as u8;
        }
        let is_always_gds = matches!(opcode.class, Class::Memory(Unit::Gds, _));
        if self.optional_number().is_some_and(|gds| gds != 0) || is_always_gds {
            instruction.modifiers.flags |= Flags::GDS;
        }
        Ok(())
    }

    /// The mask, then `dim` and `unorm` where the encoding has them, then the cache policy. The
    /// modifiers after that are not read.
    fn image_modifiers(&mut self, instruction: &mut Instruction) -> Lifted<()> {
        instruction.modifiers.flags |= Flags::INCOMPLETE;
        let opcode = instruction.opcode;
        if opcode.operation == Operation::IntersectRay {
            return Ok(());
        }
        instruction.modifiers.set(Field::Dmask, self.next_number()?);
        if !self.form.contains(Form::BEFORE_GFX10) {
            instruction.modifiers.set(Field::Dim, self.next_number()?);
        }
        if !self.form.contains(Form::GFX12)
            || matches!(opcode.class, Class::Memory(Unit::Sampler, _))
        {
            let is_unnormalized = self.next_number()? != 0;
            instruction
                .modifiers
                .flags
                .set(Flags::UNORM, is_unnormalized);
        }
        self.cache_policy(instruction)
    }

    /// Those of the vector caches have a cache policy at most. Those of the scalar cache may have an address.
    pub(super) fn cache_control(&mut self, instruction: &mut Instruction) -> Lifted<()> {
        let opcode = instruction.opcode;
        if !opcode.layout.has(Place::Offset) {
            self.in_order(instruction)?;
            return if opcode.slots().is_empty() && !self.inputs.is_empty() {
                self.cache_policy(instruction)
            } else {
                Ok(())
            };
        }
        let mut roles = Roles::default();
        for slot in opcode.slots() {
            if let Some((role, access)) = roles.next(slot) {
                instruction
                    .operands
                    .push(Operand::new(role, access, self.next()?.value(slot.ty)?));
            }
        }
        instruction.modifiers.offset = self.optional_number().unwrap_or(0) as i32;
        Ok(())
    }

    /// The target, four registers, `vm`, `compr`, and a mask of the channels that are sent.
    pub(super) fn export(&mut self, instruction: &mut Instruction) -> Lifted<()> {
        self.take_form_flags(instruction);
        let target = self.next_number()?;
        instruction.control = Control::of_number(
            Place::ExportTarget,
            Operation::Export,
            target,
            self.target.generation(),
        );
        let registers = [self.next()?, self.next()?, self.next()?, self.next()?];
        let flags = &mut instruction.modifiers.flags;
        flags.set(
            Flags::VM,
            self.next_number()? != 0 && self.target.generation() < Generation::Gfx11,
        );
        flags.set(Flags::COMPR, self.next_number()? != 0);
        let (is_compressed, channels) = (flags.contains(Flags::COMPR), self.next_number()?);
        for channel in (0..4).filter(|channel| channels >> channel & 1 != 0) {
            // A compressed export has two channels in each register.
            let register =
                registers[usize::from(if is_compressed { channel / 2 } else { channel })];
            instruction.operands.push(Operand::new(
                Role::Data(channel),
                Access::Read,
                register.value(Type::WORD)?,
            ));
        }
        Ok(())
    }
}
