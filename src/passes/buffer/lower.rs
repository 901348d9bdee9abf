//! The operands of the instruction that does a call, and the way from it back to the call's results.

use super::call::{Action, Call};
use super::emit::{Emitter, read, scalar_type};
use super::offset::{self, OffsetRules, Split};
use super::opcode::{self, Choice};
use super::registers::{Registers, Shape, Typed};
use crate::finding::{Quirk, Quirks};
use crate::gpu::{Feature, Generation};
use crate::passes::{Change, Unsupported};
use crate::syntax::mir::{
    Facts, Instr, MemFlags, MemOperand, Operand, Pointer, Reg, RegFlags, RegOperand,
};

const BUFFER_SPACE: u32 = 8;
const LDS_SPACE: u32 = 3;

/// Where things are in an intrinsic's last argument.
struct AuxiliaryBits {
    policy: i64,
    swizzle: i64,
}

const BEFORE_GFX12: AuxiliaryBits = AuxiliaryBits {
    policy: 0b1_0111,
    swizzle: 1 << 3,
};
const SINCE_GFX12: AuxiliaryBits = AuxiliaryBits {
    policy: 0b11_1111,
    swizzle: 1 << 6,
};
const VOLATILE: i64 = 1 << 31;
/// In an atomic's policy, on every generation.
const RETURN_OLD_VALUE: i64 = 1;

pub fn lower(
    call: &Call,
    registers: &Registers,
    facts: &Facts,
    quirks: Quirks,
    out: &mut Emitter,
) -> Result<(), Unsupported> {
    let generation = facts.subtarget.generation();
    let split = match call.lds {
        // The immediate also moves the address in LDS, so it stays as the call gives it.
        Some((_, immediate)) => {
            let variable = (registers.constant(call.offset) != Some(0)).then_some(call.offset);
            Split {
                variable,
                constant: 0,
                immediate: immediate as u32,
            }
        }
        None => offset::split(call.offset, registers, OffsetRules::of(generation)),
    };
    let offset = offset_register(&split, out);
    let choice = opcode::choose(call, offset.is_some(), registers, facts)?;

    let data: Vec<_> = call
        .data
        .iter()
        .map(|value| pack(*value, call.shape, &choice, out))
        .collect();
    let address: Vec<_> = call
        .index
        .iter()
        .chain(&offset)
        .map(|part| out.copy("vgpr_32", part.read()))
        .collect();
    let vectors = [
        out.sequence(&data, choice.dwords),
        out.sequence(&address, 1),
    ];
    let mut operands: Vec<_> = vectors.into_iter().flatten().map(read).collect();
    operands.push(read(out.copy("sgpr_128", call.resource.read())));
    let is_null = facts.subtarget.has(Feature::RestrictedSoffset)
        && registers.constant(call.scalar_offset) == Some(0);
    operands.push(read(if is_null {
        Reg::special("sgpr_null")
    } else {
        out.copy("sreg_32", call.scalar_offset.read())
    }));
    operands.push(Operand::Imm(split.immediate.into()));
    operands.extend(call.format.map(Operand::Imm));
    operands.extend(policy_operands(call, &choice, generation).map(Operand::Imm));
    if call.action == Action::LoadToLds && Change::AsyncOperand.is_in(facts) {
        operands.push(Operand::Imm(call.name.contains(".async.").into()));
    }

    let implicit = |name| Operand::Reg(RegOperand::new(Reg::special(name), RegFlags::IMPLICIT));
    operands.push(implicit("exec"));
    if let Some((address, _)) = call.lds {
        out.push(Instr::new(
            "COPY",
            [
                Operand::Reg(RegOperand::new(Reg::special("m0"), RegFlags::DEF)),
                address.read(),
            ],
        ));
        operands.push(implicit("m0"));
    }
    let returned_dwords =
        choice.dwords * data.len().max(1) as u32 + u32::from(call.status.is_some());
    let (returned, result) = choice
        .returns
        .then(|| out.fresh_in(out.vector_class(returned_dwords)))
        .unzip();
    let operands: Vec<_> = result.into_iter().chain(operands).collect();
    out.push(Instr {
        memory: memory_operands(call, quirks).into(),
        ..Instr::new(choice.opcode, operands)
    });
    if let Some(returned) = returned {
        deliver(call, &choice, returned, returned_dwords, out);
    }
    Ok(())
}

fn offset_register(split: &Split, out: &mut Emitter) -> Option<Typed> {
    let constant = (split.constant != 0).then(|| out.constant(split.constant));
    match (split.variable, constant) {
        (Some(variable), Some(constant)) => {
            Some(out.generic("s32", "G_ADD", [variable.read(), constant.read()]))
        }
        (variable, constant) => variable.or(constant),
    }
}

/// The cache policy, then the swizzle flag, which atomics lack.
fn policy_operands(
    call: &Call,
    choice: &Choice,
    generation: Generation,
) -> impl Iterator<Item = i64> {
    let bits = if generation >= Generation::Gfx12 {
        SINCE_GFX12
    } else {
        BEFORE_GFX12
    };
    let is_atomic = matches!(call.action, Action::Atomic(_));
    let policy = call.auxiliary & bits.policy
        | if is_atomic && choice.returns {
            RETURN_OLD_VALUE
        } else {
            0
        };
    std::iter::once(policy)
        .chain((!is_atomic).then_some(i64::from(call.auxiliary & bits.swizzle != 0)))
}

/// The pointer and the metadata can come only from the call's own memory operand. The size and
/// the flags follow from the intrinsic, so that a wrong flag there shows too.
fn memory_operands(call: &Call, quirks: Quirks) -> Vec<MemOperand> {
    let given = call.memory.clone().unwrap_or_default();
    let mut flags =
        given.flags & (MemFlags::NON_TEMPORAL | MemFlags::INVARIANT) | MemFlags::DEREFERENCEABLE;
    flags.set(
        MemFlags::VOLATILE,
        call.auxiliary & VOLATILE != 0 || matches!(call.action, Action::Atomic(_)),
    );
    let ty = call
        .data
        .first()
        .or(call.result.as_ref())
        .map_or(scalar_type(call.shape.bits()), |value| value.ty);
    let access = |direction, address_space| MemOperand {
        flags: flags | direction,
        ty: Some(ty),
        ordering: None,
        failure_ordering: None,
        address_space,
        ..given.clone()
    };
    match call.action {
        Action::Load(_) => vec![access(MemFlags::LOAD, BUFFER_SPACE)],
        Action::Store(_) => vec![access(MemFlags::STORE, BUFFER_SPACE)],
        Action::Atomic(_) => vec![access(MemFlags::LOAD | MemFlags::STORE, BUFFER_SPACE)],
        Action::LoadToLds => {
            let pointer = Some(Pointer {
                base: "`ptr addrspace(8) poison`".into(),
                offset: 0,
            });
            vec![
                MemOperand {
                    pointer,
                    ..access(MemFlags::LOAD, BUFFER_SPACE)
                },
                MemOperand {
                    ty: quirks.has(Quirk::NarrowLdsOperand).then_some("s32"),
                    ..access(MemFlags::STORE, LDS_SPACE)
                },
            ]
        }
    }
}

/// A value in vector registers, as the instruction reads it.
fn pack(mut value: Typed, shape: Shape, choice: &Choice, out: &mut Emitter) -> Reg {
    let whole = scalar_type(choice.dwords * 32);
    if choice.is_unpacked && shape.lanes > 1 {
        let halves: Vec<_> = (0..shape.lanes).map(|_| out.fresh_typed("s16")).collect();
        out.define(&halves, "G_UNMERGE_VALUES", [value.read()]);
        let dwords: Vec<_> = halves
            .iter()
            .map(|half| out.generic("s32", "G_ANYEXT", [half.read()]).read())
            .collect();
        value = out.generic(whole, "G_MERGE_VALUES", dwords);
    } else if shape.bits() != choice.dwords * 32 {
        if shape.lanes > 1 {
            value = out.generic(scalar_type(shape.bits()), "G_BITCAST", [value.read()]);
        }
        value = out.generic(whole, "G_ANYEXT", [value.read()]);
    }
    out.copy(out.vector_class(choice.dwords), value.read())
}

/// Defines the call's results from the registers that the instruction returned.
fn deliver(call: &Call, choice: &Choice, returned: Reg, returned_dwords: u32, out: &mut Emitter) {
    if let Some(status) = call.status {
        let last = out.part(returned, choice.dwords, 1);
        out.define(&[status], "COPY", [read(last)]);
    }
    let Some(result) = call.result else { return };
    let value = if returned_dwords == choice.dwords {
        returned
    } else {
        out.part(returned, 0, choice.dwords)
    };
    let shape = call.shape;
    if shape.bits() == choice.dwords * 32 {
        return out.define(&[result], "COPY", [read(value)]);
    }
    let whole = out.generic(scalar_type(choice.dwords * 32), "COPY", [read(value)]);
    if shape.lanes == 1 {
        out.define(&[result], "G_TRUNC", [whole.read()]);
    } else if choice.is_unpacked {
        let dwords: Vec<_> = (0..shape.lanes).map(|_| out.fresh_typed("s32")).collect();
        out.define(&dwords, "G_UNMERGE_VALUES", [whole.read()]);
        let halves: Vec<_> = dwords
            .iter()
            .map(|dword| out.generic("s16", "G_TRUNC", [dword.read()]).read())
            .collect();
        out.define(&[result], "G_BUILD_VECTOR", halves);
    } else {
        let exact = out.generic(scalar_type(shape.bits()), "G_TRUNC", [whole.read()]);
        out.define(&[result], "G_BITCAST", [exact.read()]);
    }
}
