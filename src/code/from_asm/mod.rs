//! A statement of assembly to an instruction.

mod control;
mod modifiers;
mod swizzle;

use smallvec::SmallVec;

use super::operand::Roles;
use super::unreadable::Lifted;
use super::{Access, Flags, Instruction, Operand, Role, Target, Unreadable, Value};
use crate::isa::{self, Action, Class, Effects, Opcode, Place, Slot, Unit};
use crate::syntax::asm::{self, Signs, Statement};

/// One operand as it is written: a single item, a list of registers, or a name with its arguments.
#[derive(Clone, Copy)]
struct Written<'a> {
    statement: &'a Statement<'a>,
    items: &'a [asm::Operand],
    /// Of the first item, among all of the statement's.
    index: u8,
}

impl<'a> Written<'a> {
    fn first(self) -> &'a asm::Operand {
        &self.items[0]
    }

    fn text(self) -> &'a str {
        self.statement.text_of(self.first())
    }

    fn is_word(self, word: &str) -> bool {
        self.first().value == asm::Value::Symbolic && self.text().eq_ignore_ascii_case(word)
    }

    fn unknown(self) -> Unreadable {
        Unreadable::UnknownOperand(self.text().to_owned())
    }

    fn unresolved(self) -> Unreadable {
        Unreadable::UnknownValue(self.text().to_owned())
    }

    /// The value of each argument of a name, be it a number or a name that `isa` knows.
    fn arguments(self, target: Target) -> Option<SmallVec<[i64; 8]>> {
        let symbol = |text: &str| isa::symbol(text, target.gpu);
        match (self.first().value, &self.items[1..]) {
            (asm::Value::Named(Some(value)), _) => Some([value].into_iter().collect()),
            (_, []) => match self.statement.parts_of(self.first()).1 {
                "" => Some(SmallVec::new()),
                name => Some([symbol(name)?].into_iter().collect()),
            },
            (_, arguments) => arguments
                .iter()
                .map(|argument| match argument.value {
                    asm::Value::Argument(Some(value)) => Some(value),
                    _ => symbol(self.statement.text_of(argument)),
                })
                .collect(),
        }
    }
}

impl Instruction {
    /// VGPRs are as the text numbers them, since only `Function` knows their banks.
    pub fn from_assembly(statement: &Statement, target: Target) -> Lifted<Instruction> {
        let all = statement.operands();
        let second = all
            .iter()
            .position(|item| item.value == asm::Value::SecondMnemonic);
        let mut instruction = lift(
            statement,
            statement.mnemonic(),
            0..second.unwrap_or(all.len()),
            target,
        )?;
        if let Some(second) = second {
            let partner = lift(
                statement,
                statement.text_of(&all[second]),
                second + 1..all.len(),
                target,
            )?;
            instruction.is_foreign |= partner.is_foreign;
            instruction.partner = Some(Box::new(partner));
        }
        Ok(instruction)
    }
}

fn lift(
    statement: &Statement,
    mnemonic: &str,
    range: std::ops::Range<usize>,
    target: Target,
) -> Lifted<Instruction> {
    let meaning = Opcode::named(mnemonic, target.gpu).ok_or(Unreadable::UnknownOpcode)?;
    let mut instruction = Instruction::new(meaning.opcode);
    instruction.is_foreign = meaning.is_foreign;

    let mut operands = SmallVec::<[Written; 6]>::new();
    let mut modifiers = modifiers::Reader::new(meaning.opcode, target);
    let mut index = range.start;
    for items in statement.operands()[range].chunk_by(|a, b| a.position == b.position) {
        let written = Written {
            statement,
            items,
            index: index as u8,
        };
        index += items.len();
        if !modifiers.take(written)? {
            operands.push(written);
        }
    }
    let negated = modifiers.finish(&mut instruction.modifiers);

    let mut filler = Filler {
        instruction: &mut instruction,
        target,
    };
    filler.fill(&operands)?;
    for operand in &mut instruction.operands {
        if let Role::Source(index) = operand.role {
            operand.neg |= negated >> index & 1 != 0;
        }
    }
    instruction.complete(target);
    Ok(instruction)
}

/// Puts the written operands into the slots of the instruction's layout.
struct Filler<'a> {
    instruction: &'a mut Instruction,
    target: Target,
}

impl Filler<'_> {
    fn fill(&mut self, mut written: &[Written]) -> Lifted<()> {
        let opcode = self.instruction.opcode;
        let slots = opcode.slots();
        let returns = matches!(opcode.class, Class::Memory(_, Action::Atomic))
            && self.instruction.modifiers.cache.returns();
        let required = slots.iter().filter(|slot| !slot.is_optional).count();
        let is_short = written.len() < required;
        let mut roles = Roles::default();
        for slot in slots {
            let Some((role, access)) = roles.next(slot) else {
                written = control::read(self.instruction, slot.place, written, self.target)?;
                continue;
            };
            if slot.is_mask() && is_short {
                self.imply_mask(role, access);
            } else if slot.is_result() && self.instruction.modifiers.has(Flags::LDS) {
                // Old assemblers ask for a result that a load to LDS does not write.
                written = &written[usize::from(!is_short)..];
            } else if slot.is_result() && slot.is_optional && !returns {
                continue;
            } else if let Some((first, rest)) = written.split_first() {
                self.add(slot, role, access, *first)?;
                written = rest;
            } else if !slot.is_optional {
                return Err(Unreadable::TooFewOperands);
            }
        }
        if let Some(surplus) = written.last() {
            let is_word = surplus.first().value == asm::Value::Symbolic;
            return Err(if is_word {
                surplus.unknown()
            } else {
                Unreadable::TooManyOperands
            });
        }
        if returns && !slots.iter().any(Slot::is_result) {
            self.instruction.return_in_data();
        }
        Ok(())
    }

    fn imply_mask(&mut self, role: Role, access: Access) {
        let is_exec_compare = self.instruction.opcode.has(Effects::WRITES_EXEC);
        if !is_exec_compare || self.target.exec_compares_have_results() {
            let vcc = Value::Register(self.target.vcc());
            self.instruction
                .operands
                .push(Operand::new(role, access, vcc));
        }
    }

    fn add(&mut self, slot: &Slot, role: Role, access: Access, written: Written) -> Lifted<()> {
        let may_be_off = matches!(slot.place, Place::Address | Place::Base)
            || matches!(
                self.instruction.class,
                Class::Export | Class::Memory(Unit::Sampler, _)
            );
        if may_be_off && written.is_word("off") {
            return Ok(());
        }
        let takes_constants = matches!(
            slot.place,
            Place::Source | Place::Parameter | Place::Offset | Place::Label
        );
        let first = written.first();
        let value = match first.value {
            asm::Value::Register(_) => return self.add_registers(role, access, written),
            _ if !takes_constants => return Err(Unreadable::NoRegister(written.text().to_owned())),
            _ if written.items.len() > 1 => return Err(written.unknown()),
            asm::Value::Integer(value) if first.signs.contains(Signs::LITERAL) => {
                Value::of_integer(value, slot.ty)
            }
            asm::Value::Integer(value) => Value::of_literal(value, slot.ty),
            asm::Value::Real(value) => Value::of_real(value, slot.ty),
            asm::Value::Symbolic if slot.place == Place::Parameter => {
                let number = isa::symbol(written.text(), self.target.gpu);
                Value::of_integer(number.ok_or_else(|| written.unknown())?, slot.ty)
            }
            asm::Value::Symbolic => Value::Symbol(written.index),
            _ => return Err(written.unknown()),
        };
        self.push(Operand::new(role, access, value), first.signs);
        Ok(())
    }

    /// A list is several addresses for an image instruction, and else neighbours that form one operand.
    fn add_registers(&mut self, role: Role, access: Access, written: Written) -> Lifted<()> {
        for (index, item) in written.items.iter().enumerate() {
            let asm::Value::Register(register) = item.value else {
                return Err(Unreadable::NoRegister(
                    written.statement.text_of(item).to_owned(),
                ));
            };
            let mut value = Value::of_register(register)?;
            let must_be_scalar = matches!(
                role,
                Role::Base | Role::Offset | Role::Resource | Role::Sampler
            );
            if must_be_scalar && matches!(value, Value::Register(span) if span.is_vector()) {
                return Err(Unreadable::NotScalar(written.text().to_owned()));
            }
            if index > 0 && role != Role::Address {
                let so_far = self
                    .instruction
                    .operands
                    .pop()
                    .and_then(|operand| operand.span());
                let joined = match (so_far, value) {
                    (Some(so_far), Value::Register(next)) => so_far.joined(next),
                    _ => None,
                };
                value = Value::Register(joined.ok_or_else(|| written.unknown())?);
            }
            self.push(Operand::new(role, access, value), item.signs);
        }
        Ok(())
    }

    fn push(&mut self, operand: Operand, signs: Signs) {
        self.instruction.operands.push(Operand {
            neg: signs.contains(Signs::NEG),
            abs: signs.contains(Signs::ABS),
            sext: signs.contains(Signs::SEXT),
            ..operand
        });
    }
}
