//! The three instructions around the iteration by which floats are divided.
//!
//! `v_div_scale` moves the operands away from the ends of the range, `v_div_fmas` takes the last
//! step and undoes that, and `v_div_fixup` deals with the special cases. The manuals name the
//! cases; the direction of each scaling is the one that keeps the quotient right.

use super::format::{Format, scaled};

fn step(format: Format) -> i64 {
    if format == Format::Double { 128 } else { 64 }
}

fn is_tiny(format: Format, value: f64) -> bool {
    value.abs() < format.value(1 << format.fraction_bits())
}

/// `chosen` is the denominator or the numerator. Also tells whether their quotient has changed.
pub fn scale(format: Format, chosen: f64, denominator: f64, numerator: f64) -> (f64, bool) {
    if denominator == 0. || numerator == 0. {
        return (f64::NAN, false);
    }
    let exponent = |value| format.exponent(format.nearest(value));
    let (widest_gap, lowest_numerator) = if format == Format::Double {
        (768, 53)
    } else {
        (96, 23)
    };
    let up = scaled(chosen, step(format));
    let down = scaled(chosen, -step(format));
    let only = |operand: f64, changed| if chosen == operand { changed } else { chosen };
    let is_quotient_tiny = is_tiny(format, numerator / denominator);
    if exponent(numerator) - exponent(denominator) >= widest_gap {
        (only(denominator, up), true)
    } else if is_tiny(format, denominator) {
        (up, false)
    } else if is_tiny(format, denominator.recip()) {
        (
            if is_quotient_tiny {
                only(denominator, down)
            } else {
                down
            },
            is_quotient_tiny,
        )
    } else if is_quotient_tiny {
        (only(numerator, up), true)
    } else if exponent(numerator) <= lowest_numerator {
        (up, false)
    } else {
        (chosen, false)
    }
}

/// Of the two doubles beside an inexact sum, the odd one. That cannot pass for a tie in a narrower format.
fn made_odd(sum: f64, left: f64, right: f64) -> f64 {
    let share = sum - left;
    let lost = (left - (sum - share)) + (right - share);
    if lost == 0. || !sum.is_finite() || sum.to_bits() & 1 == 1 {
        sum
    } else if lost > 0. {
        sum.next_up()
    } else {
        sum.next_down()
    }
}

/// `a * b + quotient`, scaled back and only then rounded.
pub fn scaled_fma(format: Format, a: f64, b: f64, quotient: f64) -> f64 {
    let mut sum = a.mul_add(b, quotient);
    if format == Format::Single {
        sum = made_odd(sum, a * b, quotient);
    }
    if quotient.abs() >= 1. {
        return scaled(format.rounded(sum), step(format));
    }
    let result = scaled(sum, -step(format));
    // The first rounding may have made a tie of the second, which what it lost then breaks.
    let lost = a.mul_add(b, quotient - sum);
    let miss = sum - scaled(format.rounded(result), step(format));
    let half_unit = scaled(format.value(1), step(format) - 1);
    if miss.abs() == half_unit && lost != 0. && (lost > 0.) == (miss > 0.) {
        return scaled(sum + miss, -step(format));
    }
    result
}

pub fn fix_up(format: Format, quotient: f64, denominator: f64, numerator: f64) -> f64 {
    let is_special = |value: f64| value == 0. || !value.is_finite();
    let true_quotient = numerator / denominator;
    if is_special(denominator) || is_special(numerator) {
        return true_quotient;
    }
    let magnitude = if true_quotient.abs() < format.value(1) / 4. || true_quotient == 0. {
        0.
    } else if quotient.is_finite() {
        quotient
    } else {
        f64::INFINITY
    };
    magnitude.copysign(true_quotient)
}
