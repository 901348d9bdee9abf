//! How long a matrix instruction stays in its pipeline.

use super::actor::{Actor, Is};
use crate::code::Field;
use crate::gpu::{Generation, Gpu};
use crate::isa::{Element, Operation};

/// Whether either factor of an `f8f6f4` product has eight bits. The formats from 2 on are narrower.
fn has_eight_bit_factor(matrix: Actor, formats: [Field; 2]) -> bool {
    formats
        .iter()
        .any(|format| matrix.instruction.modifiers.field(*format) < 2)
}

/// The table gives the factors of such a product as plain bits.
fn chooses_formats(matrix: Actor) -> bool {
    matrix.instruction.opcode.slots()[1].ty.element == Element::Bits
}

/// The passes of an MFMA other than f64, from the matrix tables of the CDNA manuals.
pub fn passes(mfma: Actor, gpu: &Gpu) -> u8 {
    let (Operation::Mfma(shape) | Operation::SparseMfma(shape)) = mfma.instruction.opcode.operation
    else {
        return 0;
    };
    let is_slow = gpu.generation < Generation::Gfx942
        || shape.blocks > 1
        || mfma.is.contains(Is::F32_MFMA)
        || chooses_formats(mfma) && has_eight_bit_factor(mfma, [Field::Cbsz, Field::Blgp]);
    match (shape.m, is_slow) {
        (4, _) => 2,
        (16, false) => 4,
        (16, true) | (_, false) => 8,
        (_, true) => 16,
    }
}

/// On gfx1250, how many VALU instructions may run beside a WMMA. One on f32 runs alone.
pub fn overlapped_valus(wmma: Actor) -> u8 {
    let factor = wmma.instruction.opcode.slots()[1].ty;
    let is_slow = factor.element == Element::EitherSign
        || chooses_formats(wmma)
            && has_eight_bit_factor(wmma, [Field::MatrixAFmt, Field::MatrixBFmt]);
    let is_sparse = matches!(wmma.instruction.opcode.operation, Operation::SparseWmma(_));
    match (is_sparse, is_slow) {
        _ if factor.bits >= 32 => 0,
        (true, false) => 2,
        (true, true) | (false, false) => 4,
        (false, true) => 8,
    }
}
