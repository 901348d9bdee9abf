//! An instruction of MIR, after register allocation, to an instruction.
//!
//! MIR lists modifiers among the operands, in an order that depends on the encoding. It also lists
//! a second time each result that is read, where the table already says so.

mod memory;
mod vector;

use smallvec::SmallVec;

use super::operand::Roles;
use super::unreadable::Lifted;
use super::{Access, Control, Flags, Instruction, Operand, Role, Target, Unreadable, Value};
use crate::gpu::{Register, Span};
use crate::isa::{Action, Class, Effects, Form, MirOpcode, Opcode, Place, Slot, Type, Unit};
use crate::syntax::mir::{self, Instr, Reg, RegOperand};

/// An explicit operand, with its index among all of the instruction's.
#[derive(Clone, Copy)]
struct Listed<'a> {
    operand: &'a mir::Operand,
    index: u8,
}

impl Listed<'_> {
    fn is_register(self) -> bool {
        self.operand.reg().is_some()
    }

    fn is_vector(self) -> bool {
        let register = self.operand.reg().and_then(RegOperand::physical);
        matches!(register, Some(Register::Range(range)) if range.file.is_vector())
    }

    fn number(self) -> Lifted<i64> {
        self.operand
            .imm()
            .ok_or_else(|| Unreadable::UnknownValue(self.operand.to_string()))
    }

    fn value(self, ty: Type) -> Lifted<Value> {
        match (self.operand.reg(), self.operand.imm()) {
            (Some(register), _) => register_value(register),
            (_, Some(number)) => Ok(Value::of_integer(number, ty)),
            _ => Ok(Value::Symbol(self.index)),
        }
    }
}

fn register_value(operand: &RegOperand) -> Lifted<Value> {
    match operand.reg {
        Reg::Physical(register) => Value::of_register(register),
        Reg::None => Ok(Value::Null),
        Reg::Virtual(_) | Reg::Named(_) => Err(Unreadable::VirtualRegister),
    }
}

/// The explicit operands that are yet to be read.
struct Reader<'a> {
    target: Target,
    form: Form,
    /// Both are in reverse, so that the next is the last.
    results: SmallVec<[Listed<'a>; 4]>,
    inputs: SmallVec<[Listed<'a>; 16]>,
}

impl Instruction {
    pub fn from_mir(instr: &Instr, target: Target) -> Lifted<Instruction> {
        let MirOpcode {
            opcode,
            partner,
            form,
        } = MirOpcode::named(instr.opcode, target.gpu).ok_or(Unreadable::UnknownOpcode)?;
        if opcode.layout.is_open {
            return pseudo(instr, opcode, target);
        }
        let mut reader = Reader::new(instr, target, form);
        let mut instruction = reader.read(opcode, partner.is_some())?;
        if let Some(partner) = partner {
            instruction.partner = Some(Box::new(reader.read(partner, true)?));
        }
        reader.finish()?;
        if opcode.has(Effects::INDEXED) {
            // The registers that an index may reach are listed as implicit.
            for operand in instr.regs().filter(|operand| operand.is_implicit()) {
                if let Some(Register::Range(_)) = operand.physical() {
                    instruction
                        .operands
                        .push(as_listed(Role::Implicit, operand)?);
                }
            }
        }
        Ok(instruction)
    }
}

fn as_listed(role: Role, operand: &RegOperand) -> Lifted<Operand> {
    let access = if operand.is_def() {
        Access::Write
    } else {
        Access::Read
    };
    Ok(Operand::new(role, access, register_value(operand)?))
}

/// Takes MIR's word for the registers, but for the implicit ones that serve only the register allocator.
fn pseudo(instr: &Instr, opcode: Opcode, target: Target) -> Lifted<Instruction> {
    let mut instruction = Instruction::new(opcode);
    if opcode.class == Class::Silent {
        return Ok(instruction);
    }
    let mut sources = 0u8;
    for operand in instr.regs() {
        let role = match (operand.is_implicit(), operand.is_def()) {
            (true, _) => Role::Implicit,
            (false, true) => Role::Result,
            (false, false) => Role::Source(sources),
        };
        sources = sources.saturating_add(u8::from(role == Role::Source(sources)));
        let is_real = match operand.physical() {
            _ if role != Role::Implicit => true,
            Some(Register::Range(_)) => {
                opcode.has(Effects::INDEXED)
                    || opcode.class == Class::InlineAssembly && operand.is_def()
            }
            register => register.and_then(Span::new).is_some_and(|span| {
                operand.is_def() || span == Span::SCC || span.overlaps(Span::VCC)
            }),
        };
        if is_real {
            instruction.operands.push(as_listed(role, operand)?);
        }
    }
    instruction.complete(target);
    Ok(instruction)
}

impl<'a> Reader<'a> {
    fn new(instr: &'a Instr, target: Target, form: Form) -> Reader<'a> {
        let mut reader = Reader {
            target,
            form,
            results: SmallVec::new(),
            inputs: SmallVec::new(),
        };
        for (index, operand) in instr.operands.iter().enumerate().rev() {
            let listed = Listed {
                operand,
                index: index as u8,
            };
            match operand.reg() {
                Some(register) if register.is_implicit() => {}
                Some(register) if register.is_def() => reader.results.push(listed),
                _ => reader.inputs.push(listed),
            }
        }
        reader
    }

    fn read(&mut self, opcode: Opcode, is_dual: bool) -> Lifted<Instruction> {
        let mut instruction = Instruction::new(opcode);
        match opcode.class {
            Class::Valu(_) if is_dual => self.dual_half(&mut instruction)?,
            Class::Valu(_) if !opcode.layout.has(Place::Attribute) => {
                self.vector(&mut instruction)?
            }
            Class::Memory(Unit::Scalar, Action::Query) => self.in_order(&mut instruction)?,
            Class::Memory(unit, _) => self.memory(&mut instruction, unit)?,
            Class::Cache(_) => self.cache_control(&mut instruction)?,
            Class::Export => self.export(&mut instruction)?,
            Class::Valu(_) | Class::ParameterLoad => self.interpolation(&mut instruction)?,
            _ => self.in_order(&mut instruction)?,
        }
        instruction.complete(self.target);
        Ok(instruction)
    }

    /// A register that no slot took would be one that the checks do not see.
    fn finish(&self) -> Lifted<()> {
        if self.results.is_empty() && !self.inputs.iter().any(|input| input.is_register()) {
            Ok(())
        } else {
            Err(Unreadable::TooManyOperands)
        }
    }

    fn next(&mut self) -> Lifted<Listed<'a>> {
        self.inputs.pop().ok_or(Unreadable::TooFewOperands)
    }

    fn next_number(&mut self) -> Lifted<i64> {
        self.next()?.number()
    }

    /// For a modifier that only some forms have.
    fn optional_number(&mut self) -> Option<i64> {
        let number = self.inputs.last()?.operand.imm()?;
        self.inputs.pop();
        Some(number)
    }

    /// The instructions that reach registers by index list their result among their inputs.
    fn result(&mut self, opcode: Opcode) -> Lifted<Listed<'a>> {
        match self.results.pop() {
            Some(result) => Ok(result),
            None if opcode.has(Effects::INDEXED) => self.next(),
            None => Err(Unreadable::TooFewOperands),
        }
    }

    /// Drops the second mention of a result that is read, searching from the last input back.
    fn drop_repeat(&mut self, result: Listed) -> bool {
        let register = |listed: &Listed| listed.operand.reg().map(|operand| operand.reg);
        let found = self
            .inputs
            .iter()
            .position(|input| register(input) == register(&result));
        found.map(|at| self.inputs.remove(at)).is_some()
    }

    /// For scalar and control instructions, whose operands are in the order of assembly.
    fn in_order(&mut self, instruction: &mut Instruction) -> Lifted<()> {
        let opcode = instruction.opcode;
        let mut slots: SmallVec<[&Slot; 4]> = opcode.slots().iter().collect();
        // `s_setreg` alone has its control last.
        if slots
            .first()
            .is_some_and(|slot| slot.place == Place::HardwareRegister)
        {
            slots.reverse();
        }
        let expected = slots.iter().filter(|slot| !slot.is_result()).count();
        let mut roles = Roles::default();
        for slot in slots {
            let Some((role, access)) = roles.next(slot) else {
                if slot.place != Place::Hint {
                    let number = self.next_number()?;
                    instruction.control = Control::of_number(
                        slot.place,
                        opcode.operation,
                        number,
                        self.target.generation(),
                    );
                }
                continue;
            };
            let value = if slot.is_result() {
                let result = self.result(opcode)?;
                if self.inputs.len() > expected {
                    self.drop_repeat(result);
                }
                result.value(slot.ty)?
            } else if self.form.contains(Form::M0) {
                Value::Register(Span::M0)
            } else if slot.is_optional {
                // Assembly leaves out such an operand where it is 0.
                match self.optional_number() {
                    None | Some(0) => continue,
                    Some(number) => Value::of_integer(number, slot.ty),
                }
            } else {
                self.next()?.value(slot.ty)?
            };
            instruction.operands.push(Operand::new(role, access, value));
        }
        Ok(())
    }

    /// An attribute is two numbers in MIR. The modifiers around it are not read.
    fn interpolation(&mut self, instruction: &mut Instruction) -> Lifted<()> {
        let opcode = instruction.opcode;
        let mut roles = Roles::default();
        for slot in opcode.slots() {
            let Some((role, access)) = roles.next(slot) else {
                let (index, channel) = (self.next_number()? as u8, self.next_number()? as u8);
                instruction.control = Control::Attribute { index, channel };
                continue;
            };
            let listed = if slot.is_result() {
                self.result(opcode)?
            } else if slot.place == Place::Source {
                self.next_register()?
            } else {
                self.next()?
            };
            if slot.place == Place::Updated {
                self.next()?;
            }
            instruction
                .operands
                .push(Operand::new(role, access, listed.value(slot.ty)?));
        }
        instruction.modifiers.flags |= Flags::INCOMPLETE;
        Ok(())
    }

    /// Passes over the numbers before the next register.
    fn next_register(&mut self) -> Lifted<Listed<'a>> {
        while self.optional_number().is_some() {}
        self.next()
    }
}
