//! The IR as instruction selection receives it, reduced to what its integer arithmetic computes.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A position in `SelectionInput::values`.
pub type ValueId = usize;

#[derive(Default)]
pub struct SelectionInput {
    pub values: Vec<Value>,
    pub arguments: Vec<ValueId>,
    /// In layout order. Constants and arguments are in none.
    pub blocks: Vec<IrBlock>,
    /// The pointers that loads read through, by the name that a memory operand gives them.
    pub pointers: FxHashMap<String, ValueId>,
}

#[derive(Default)]
pub struct IrBlock {
    /// Its number, if it has no name.
    pub name: String,
    pub successors: Vec<usize>,
    pub values: Vec<ValueId>,
}

#[derive(Default)]
pub struct Value {
    pub operation: Operation,
    pub operands: SmallVec<[ValueId; 2]>,
    pub ty: Type,
    pub use_count: u32,
    /// It is stored or returned, so some register must come to hold all of it.
    pub is_output: bool,
    /// It is a pointer, or an operand of a buffer access.
    pub is_address: bool,
}

/// A scalar or a vector, as bits. An aggregate, or anything too wide, has no elements.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Type {
    pub bits: u32,
    pub len: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Operation {
    /// Not modelled: any value of its type.
    #[default]
    Opaque,
    Undefined,
    Constant(Vec<u64>),
    /// The address of a global or of a stack slot.
    Symbol,
    Argument {
        in_sgprs: bool,
        is_signed: bool,
        in_memory: bool,
    },
    /// The number of a work-item, a wave or a work-group, by its key in MIR's `argumentInfo` if it has one.
    Id {
        key: &'static str,
        bits: u32,
    },
    /// Points to constant memory that the dispatch fills in, such as the kernel's arguments.
    DispatchData,
    Load {
        is_volatile: bool,
        is_constant: bool,
        has_range: bool,
    },
    Binary(Binary),
    /// `holds_if` the first is less, equal, greater.
    Compare {
        holds_if: [bool; 3],
        is_signed: bool,
    },
    /// `fshl` and `fshr`: a shift of the first two operands, side by side.
    Funnel {
        to_left: bool,
    },
    SwapBytes,
    /// `mbcnt` counts the lanes below this one that a mask has.
    CountLanes {
        in_lower_half: bool,
    },
    Select,
    /// To another width.
    Resize {
        is_signed: bool,
    },
    /// The same bits.
    Reinterpret,
    Extract,
    Insert,
    /// `None` is an undefined element.
    Shuffle(Vec<Option<usize>>),
    /// The block that each operand comes from.
    Phi(Vec<usize>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    And,
    Or,
    /// `or disjoint`, which selection may take for an add.
    DisjointOr,
    Xor,
    Shl,
    LShr,
    AShr,
    UMin,
    UMax,
    SMin,
    SMax,
}
