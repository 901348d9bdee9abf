//! Whether the GPU has an instruction, and can encode its operands.
//!
//! These are the rules of the ISA manuals that a compiler can break while it still prints text. Each
//! errs on the side of allowing.

use half::{bf16, f16};
use smallvec::SmallVec;

use super::Target;
use crate::code::{Flags, Instruction, Operand, Role, Value};
use crate::gpu::{Feature, Generation, InstructionSet, Span};
use crate::isa::{Class, Operation, Place};

/// Why the instruction cannot run, as the end of a sentence about it.
pub fn fault(instruction: &Instruction, target: &Target) -> Option<String> {
    let gpu = target.subtarget.gpu.name;
    if instruction.is_foreign && !target.has_added_instructions {
        return Some(format!("{gpu} has no such instruction"));
    }
    let mut spans = instruction.operands.iter().filter_map(Operand::span);
    let is_misaligned =
        |span: &Span| span.is_vector() && span.range().len > 1 && span.range().first % 2 == 1;
    let needs_alignment = target.subtarget.has(Feature::VgprAlign2)
        && !matches!(instruction.opcode.operation, Operation::LoadTransposed(_));
    if needs_alignment && let Some(span) = spans.clone().find(is_misaligned) {
        return Some(format!(
            "{span} starts at an odd register, which {gpu} does not allow"
        ));
    }
    match instruction.class {
        Class::Salu => spans
            .find(|span| span.is_vector())
            .map(|span| format!("a scalar instruction cannot use {span}")),
        Class::Valu(_) if instruction.partner.is_none() => {
            dpp_fault(instruction, target).or_else(|| scalar_fault(instruction, target))
        }
        _ => None,
    }
}

/// The sources that are no lane masks.
fn values(instruction: &Instruction) -> impl Iterator<Item = &Operand> {
    let slots = instruction
        .opcode
        .slots()
        .iter()
        .filter(|slot| slot.place == Place::Source);
    let positions = (0..).zip(slots).filter(|(_, slot)| !slot.is_mask());
    positions.filter_map(|(index, _)| instruction.operand(Role::Source(index)))
}

fn dpp_fault(instruction: &Instruction, target: &Target) -> Option<String> {
    instruction.modifiers.dpp?;
    let gpu = target.subtarget.gpu;
    if !target.subtarget.has(Feature::Dpp) {
        return Some(format!("{} has no DPP", gpu.name));
    }
    let vector_sources = if gpu.instruction_set as u8 >= InstructionSet::Isa1150 as u8 {
        1
    } else {
        2
    };
    let position = values(instruction)
        .take(vector_sources)
        .position(|source| !source.span().is_some_and(Span::is_vector))?;
    Some(format!(
        "with DPP on {}, source {position} must be a VGPR",
        gpu.name
    ))
}

/// Whether some instruction's own word can hold the constant, in whichever type.
fn is_inline(bits: u64) -> bool {
    const INVERSES_OF_TWO_PI: [u64; 4] = [0x3118, 0x3e22, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882];
    let is_integer = [16, 32, 64]
        .iter()
        .any(|width| (super::ones(*width) - 15..=super::ones(*width)).contains(&bits));
    let is_float = [0.5f32, 1., 2., 4., -0.5, -1., -2., -4.]
        .iter()
        .any(|&value| {
            let narrow = [
                f16::from_f32(value).to_bits(),
                bf16::from_f32(value).to_bits(),
            ]
            .map(u64::from);
            bits == u64::from(value.to_bits())
                || bits == f64::from(value).to_bits()
                || narrow.contains(&bits)
        });
    bits <= 64 || is_integer || is_float || INVERSES_OF_TWO_PI.contains(&bits) || bits == 0x3e23
}

/// Each distinct SGPR or literal takes a place on the constant bus.
fn scalar_fault(instruction: &Instruction, target: &Target) -> Option<String> {
    let (mut registers, mut literals) =
        (SmallVec::<[usize; 4]>::new(), SmallVec::<[u64; 4]>::new());
    for source in instruction
        .operands
        .iter()
        .filter(|operand| matches!(operand.role, Role::Source(_)))
    {
        match source.value {
            Value::Register(span)
                if !span.is_vector() && !registers.contains(&span.scalar_index()) =>
            {
                registers.push(span.scalar_index())
            }
            Value::Constant(bits) if bits > 64 && !is_inline(bits) && !literals.contains(&bits) => {
                literals.push(bits)
            }
            _ => {}
        }
    }
    let (gpu, operation) = (target.subtarget.gpu.name, instruction.opcode.operation);
    let (width, count) = (
        if target.generation() < Generation::Gfx10 {
            1
        } else {
            2
        },
        registers.len() + literals.len(),
    );
    // `v_madak_f32` and its like have three sources in the short encoding.
    let may_be_short = matches!(operation, Operation::MultiplyAdd | Operation::Fma)
        && instruction.opcode.slots()[0].ty.is_float();
    let is_long = values(instruction).count() == 3 && !may_be_short
        || instruction.modifiers.has(Flags::CLAMP)
        || values(instruction).any(|source| source.neg || source.abs);
    if literals.len() > 1 {
        Some("it has two literals, and there is room for one".into())
    } else if !literals.is_empty() && is_long && !target.subtarget.has(Feature::Vop3Literal) {
        Some(format!("its encoding cannot hold a literal on {gpu}"))
    } else if count > width && operation != Operation::WriteLane {
        Some(format!(
            "it reads {count} scalar values, but the constant bus of {gpu} carries {width}"
        ))
    } else {
        None
    }
}
