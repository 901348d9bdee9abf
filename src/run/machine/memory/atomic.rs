//! What an atomic makes of the value in memory.

use crate::isa::{Atomic, Element, Type};
use crate::run::machine::alu::format::Format;
use crate::run::machine::ones;

/// `second` is what a compare-and-swap expects. `None` if the operation is not modelled.
pub fn updated(atomic: Atomic, ty: Type, old: u64, data: u64, second: u64) -> Option<u64> {
    if let Some(format) = Format::of(ty) {
        let element = |index: u8| {
            let shift = u32::from(index) * format.bits();
            let [old, data, second] =
                [old, data, second].map(|bits| bits >> shift & ones(format.bits()));
            Some(updated_float(atomic, format, old, data, second)? << shift)
        };
        return (0..ty.count).map(element).sum();
    }
    let bias = u64::from(ty.element == Element::Signed) << (ty.bits - 1);
    Some(match atomic {
        Atomic::Swap => data,
        Atomic::CompareSwap if old == second => data,
        Atomic::CompareSwap => old,
        Atomic::Add => old.wrapping_add(data),
        Atomic::Subtract => old.wrapping_sub(data),
        Atomic::SubtractFrom => data.wrapping_sub(old),
        Atomic::SubtractIf if old < data => old,
        Atomic::SubtractIf | Atomic::SubtractClamped => old.saturating_sub(data),
        Atomic::Increment if old < data => old + 1,
        Atomic::Increment => 0,
        Atomic::Decrement if (1..=data).contains(&old) => old - 1,
        Atomic::Decrement => data,
        Atomic::Min => (old ^ bias).min(data ^ bias) ^ bias,
        Atomic::Max => (old ^ bias).max(data ^ bias) ^ bias,
        Atomic::And => old & data,
        Atomic::Or => old | data,
        Atomic::Xor => old ^ data,
        Atomic::MaskOr => old & !data | second,
        Atomic::SwapIf | Atomic::OrderedAdd | Atomic::Wrap => return None,
    })
}

fn updated_float(atomic: Atomic, format: Format, old: u64, data: u64, second: u64) -> Option<u64> {
    let (before, operand) = (format.value(old), format.value(data));
    let takes_data = match atomic {
        Atomic::Add => return Some(format.nearest(before + operand)),
        Atomic::CompareSwap => before == format.value(second),
        Atomic::Min => before.is_nan() || operand < before,
        Atomic::Max => before.is_nan() || operand > before,
        _ => return None,
    };
    Some(if takes_data { data } else { old })
}
