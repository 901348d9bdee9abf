//! The size and the shape of a work-group.

use crate::run::launch::WorkGroup;

/// What is known of the size of the work-group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Exact([u32; 3]),
    /// So many work-items, or no more than so many, in any shape.
    Flat(u32),
    AtMost(u32),
    Unstated,
    /// Nothing says how its waves start, so one runs alone.
    OneWave,
}

fn work_items(size: [u32; 3]) -> u32 {
    size.into_iter().fold(1, u32::saturating_mul)
}

impl Size {
    pub fn is_legal(self) -> bool {
        match self {
            Size::Exact(size) => WorkGroup::is_legal_size(size),
            Size::Flat(count) | Size::AtMost(count) => WorkGroup::is_legal_size([count, 1, 1]),
            Size::Unstated | Size::OneWave => true,
        }
    }

    pub fn allows(self, size: [u32; 3]) -> bool {
        match self {
            Size::Exact(own) => own == size,
            Size::Flat(count) => work_items(size) == count,
            Size::AtMost(most) => work_items(size) <= most,
            Size::Unstated | Size::OneWave => true,
        }
    }
}

/// The usual shapes of so many work-items in more than one dimension, the squarest first.
pub fn shapes(count: u32) -> Vec<[u32; 3]> {
    let mut shapes = Vec::new();
    for [x, z] in [[16, 1], [32, 1], [8, 1], [64, 1], [4, 1], [8, 4], [4, 4]] {
        if count > x * z && count.is_multiple_of(x * z) {
            shapes.push([x, count / (x * z), z]);
        }
    }
    shapes
}
