//! The IR as instruction selection receives it, reduced to the integer operations that may fuse.

use smallvec::SmallVec;

/// A position in `SelectionInput::values`.
pub type ValueId = usize;

#[derive(Default)]
pub struct SelectionInput {
    pub values: Vec<Value>,
}

#[derive(Default)]
pub struct Value {
    /// `None` for all that cannot fuse.
    pub operation: Option<Binary>,
    pub operands: SmallVec<[ValueId; 2]>,
    /// Of an integer or a pointer, or of each element of a vector of them. Otherwise 0.
    pub bits: u32,
    pub use_count: u32,
    /// The scalar unit is sure to compute it.
    pub is_scalar: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Shl,
    And,
    Or,
    /// `or disjoint`, which selection may take for an add.
    DisjointOr,
    Xor,
}
