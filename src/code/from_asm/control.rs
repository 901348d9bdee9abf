//! The operands that have a syntax of their own, such as `vmcnt(0)` and `hwreg(HW_REG_MODE, 0, 2)`.

use super::Written;
use crate::code::control::DEPENDENCY_FIELDS;
use crate::code::unreadable::Lifted;
use crate::code::{Control, Instruction, Target, Unreadable};
use crate::gpu::{Counter, Generation, Wait, WaitOpcode};
use crate::isa::{self, Operation, Place};
use crate::syntax::asm::Value;

/// Sets the instruction's control from the first operands, and returns the others.
pub(super) fn read<'w, 'a>(
    instruction: &mut Instruction,
    place: Place,
    written: &'w [Written<'a>],
    target: Target,
) -> Lifted<&'w [Written<'a>]> {
    let operation = instruction.opcode.operation;
    if place == Place::WaitStates && written.is_empty() {
        // The inline assembly of LLVM's tests often leaves the count out. No count gives less than this.
        instruction.control = Control::WaitStates(1);
        return Ok(written);
    }
    let (first, mut rest) = written.split_first().ok_or(Unreadable::TooFewOperands)?;
    let number = match (place, first.first().value) {
        (Place::Hint, _) => return Ok(&[]),
        (_, Value::Integer(number)) => number,
        (Place::Counts, _) => {
            rest = &[];
            counts(operation, written, target.generation())?
        }
        _ => spelt_out(place, *first, target).ok_or_else(|| first.unresolved())?,
    };
    instruction.control = Control::of_number(place, operation, number, target.generation());
    Ok(rest)
}

/// The number that a wait's named counts are encoded as.
fn counts(operation: Operation, written: &[Written], generation: Generation) -> Lifted<i64> {
    let mut dependency = i64::from(u16::MAX);
    let mut wait = Wait::NONE;
    for each in written {
        let Value::Named(Some(count @ 0..)) = each.first().value else {
            return Err(each.unresolved());
        };
        let name = each.statement.parts_of(each.first()).0.to_ascii_lowercase();
        let field = DEPENDENCY_FIELDS.iter().find(|(known, ..)| *known == name);
        let counter = [Counter::Load, Counter::Exp, Counter::Ds]
            .into_iter()
            .find(|counter| counter.name(Generation::Gfx11) == name.trim_end_matches("_sat"));
        match (operation, field, counter) {
            (Operation::WaitDependency, Some(&(_, shift, largest)), _) => {
                let largest = i64::from(largest);
                dependency = dependency & !(largest << shift) | count.min(largest) << shift;
            }
            (Operation::Wait, _, Some(counter)) => {
                let largest = counter.max(generation).unwrap_or(0);
                wait[counter] = Some(count.min(largest.into()) as u8);
            }
            _ => return Err(each.unknown()),
        }
    }
    Ok(match operation {
        Operation::WaitDependency => dependency,
        _ => WaitOpcode::Combined.encode(generation, wait),
    })
}

/// The number that any other control is encoded as.
fn spelt_out(place: Place, written: Written, target: Target) -> Option<i64> {
    let text = written.text();
    match place {
        Place::ExportTarget => {
            let name = text.trim_end_matches(|c: char| c.is_ascii_digit());
            let index: u8 = if name == text {
                0
            } else {
                text[name.len()..].parse().ok()?
            };
            Some(isa::symbol(name, target.gpu)? + i64::from(index))
        }
        Place::Attribute => {
            let (index, channel) = text.get(4..)?.split_once('.')?;
            let channel = ["x", "y", "z", "w"]
                .iter()
                .position(|known| known.eq_ignore_ascii_case(channel))?;
            Some(i64::from(index.parse::<u8>().ok()?) << 2 | channel as i64)
        }
        _ if !matches!(written.first().value, Value::Named(_)) => None,
        _ => match (place, &written.arguments(target)?[..]) {
            (Place::HardwareRegister, &[id]) => Some(id & 63 | 31 << 11),
            (Place::HardwareRegister, &[id, offset, size @ 1..=32]) => {
                Some(id & 63 | (offset & 31) << 6 | (size - 1) << 11)
            }
            (Place::Message, &[id]) => Some(id),
            (Place::Message, &[id, operation]) => Some(id | operation << 4),
            (Place::Message, &[id, operation, stream]) => Some(id | operation << 4 | stream << 8),
            (Place::IndexMode, modes) => Some(modes.iter().fold(0, |all, mode| all | mode)),
            _ => None,
        },
    }
}
