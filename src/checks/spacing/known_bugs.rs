//! The shapes of the missing wait states that LLVM's known bugs cause.
//!
//! A name lets `--allow` hide a finding, so each shape is as narrow as the bug.

use super::violation::Violation;
use crate::checks::site::{Maker, Site};
use crate::code::Context;
use crate::finding::{Bug, bugs};

type Shape = fn(Site, &Violation) -> bool;

/// Where a violation has several shapes, the first names it.
const SHAPES: &[(&Bug, Shape)] = &[(bugs::ASM_WAIT_STATES, has_inline_end)];

/// The bug that has the violation's shape, if the maker is known to have one.
pub fn name(site: Site, violation: &Violation) -> Option<String> {
    let Maker::Llvm(Some(version)) = site.place.maker else {
        return None;
    };
    let (bug, _) = SHAPES
        .iter()
        .find(|(bug, has_shape)| bug.is_in(version) && has_shape(site, violation))?;
    Some(bug.name.to_owned())
}

fn has_inline_end(site: Site, violation: &Violation) -> bool {
    let ends = [violation.producer, violation.consumer];
    ends.iter()
        .any(|id| site.code.item(*id).context.contains(Context::INLINE))
}
