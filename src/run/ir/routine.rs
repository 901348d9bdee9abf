//! A function, lowered to steps on slots.
//!
//! Each step has slots of its own for its results, above all its sources. An instruction that only
//! rearranges values, such as `shufflevector`, becomes no step at all.

use std::ops::Range;

use smallvec::SmallVec;

use super::buffer::BufferAccess;
use super::float::FloatStep;
pub use super::integer::{IntegerOp, IntegerStep};
use super::lanes::LaneOp;
pub use super::layout::Part;
use super::matrix::MatrixProduct;
use super::registers::Datum;
pub use super::registers::Slot;
use crate::run::inputs::roles::Roles;
use crate::run::signature::{Scalar, Signature};
use crate::syntax::ir::Flags;

pub type Slots = SmallVec<[Slot; 4]>;

#[derive(Debug, Default)]
pub struct Routine {
    /// The function's position among the module's symbols.
    pub symbol: usize,
    pub signature: Signature,
    pub parameters: Vec<Parameter>,
    pub result_parts: Vec<Part>,
    pub constants: Vec<(Slot, Datum)>,
    pub steps: Vec<Step>,
    /// The first is the entry. Lanes that wait at an earlier block run first.
    pub blocks: Vec<Block>,
    /// For each slot, what its value is used for.
    pub roles: Vec<Roles>,
    /// The slots that hold the address of a function or a variable, each with its position among
    /// the module's symbols.
    pub references: Vec<(Slot, usize)>,
}

#[derive(Debug)]
pub struct Parameter {
    pub slots: Slots,
    /// The parts of the value, or of what it points to if it is passed in memory.
    pub parts: Vec<Part>,
    pub promises: Promises,
}

/// What the IR promises about an argument or a loaded value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Promises {
    /// The lowest value and the one after the highest. The range may wrap.
    pub range: Option<(u64, u64)>,
    /// Of what a pointer points to.
    pub alignment: Option<u64>,
    /// The classes that a float is not in, as `llvm.is.fpclass` numbers them.
    pub excluded_classes: u16,
}

#[derive(Debug)]
pub struct Block {
    /// Positions in `Routine::steps`.
    pub steps: Range<usize>,
    pub exit: Exit,
    /// The line of the terminator. A block that only gathers a loop's lanes has none.
    pub line: Option<u32>,
}

#[derive(Debug)]
pub enum Exit {
    Return(Slots),
    Unreachable,
    Jump(Edge),
    Switch {
        selector: Slot,
        cases: Vec<(u64, Edge)>,
        default: Edge,
        leaves_loop: bool,
    },
}

impl Exit {
    pub fn edges(&self) -> impl Iterator<Item = &Edge> {
        let (cases, last) = match self {
            Exit::Return(_) | Exit::Unreachable => (&[][..], None),
            Exit::Jump(edge) => (&[][..], Some(edge)),
            Exit::Switch { cases, default, .. } => (&cases[..], Some(default)),
        };
        cases.iter().map(|(_, edge)| edge).chain(last)
    }
}

#[derive(Debug)]
pub struct Edge {
    pub target: usize,
    /// The target's phis, which all take their values at once.
    pub moves: Vec<Move>,
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub to: Slot,
    pub from: Slot,
}

#[derive(Debug)]
pub struct Step {
    pub op: Op,
    pub sources: Slots,
    pub results: Range<Slot>,
    /// It feeds `llvm.amdgcn.strict.wwm`, and so runs in inactive lanes too.
    pub in_whole_wave: bool,
    pub line: u32,
}

#[derive(Debug)]
pub enum Op {
    Integer(IntegerStep),
    Float(FloatStep),
    /// Takes a condition and two values.
    Select,
    /// Joins a run of bits from each source.
    Repack(Vec<Piece>),
    /// Adds its other sources, each scaled, and a constant to a pointer.
    Offset {
        bits: u32,
        constant: i64,
        indices: Vec<Index>,
        flags: Flags,
    },
    CastPointer {
        from: u32,
        to: u32,
    },
    /// Whether a flat pointer points into this address space.
    PointsInto(u32),
    ComparePointers(IntegerStep),
    /// Passes its source on, or poison if that breaks a promise.
    Promise(Scalar, Promises),
    /// Takes a count of elements of this size.
    Alloca {
        element_size: u64,
        alignment: u64,
    },
    /// Makes the contents of a stack object undefined.
    Forget,
    /// Takes an address, and a condition if the access is guarded.
    Load(Access),
    /// Takes the same, and then the values.
    Store(Access),
    /// Takes the same, and then the operands.
    Atomic(Access, Atomic),
    /// Takes a destination, a source and a length. With no source space, the source is a byte.
    CopyBytes {
        to: u32,
        from: Option<u32>,
    },
    /// Takes the four words of a resource, an offset, a scalar offset and perhaps an index. Gives
    /// an address and whether it is in bounds.
    BufferAddress(BufferAccess),
    /// Takes four words of an image's resource and the first operand of an address. Gives this channel.
    Texel(u32),
    /// Takes the same. Gives the address at which the channels of this mask are written.
    TexelAddress(u32),
    Lanes(LaneOp),
    Matrix(Box<MatrixProduct>),
    Query(Query),
    /// Takes the callee's address and the arguments.
    Call(Box<CallSite>),
    /// Takes the enabled channels.
    Export {
        target: u32,
        channels: Vec<(usize, Scalar)>,
    },
    /// Ends the lanes in which its source is false.
    Kill,
    /// The behaviour is undefined where its source is false.
    Assume,
    /// Orders the accesses of a wave's lanes.
    WaveBarrier,
    GroupBarrier,
    /// Ends the trial. It says what is not modelled, in a short noun phrase.
    Unsupported(String),
}

#[derive(Clone, Debug)]
pub struct Access {
    pub address_space: u32,
    pub parts: Vec<Part>,
    pub size: u64,
    pub alignment: u64,
    /// The second source tells in which lanes it happens. The others read zeros.
    pub is_guarded: bool,
    /// LLVM may assume that what it reads never changes.
    pub is_constant: bool,
    pub promises: Promises,
}

#[derive(Clone, Copy, Debug)]
pub struct Atomic {
    pub update: Update,
    /// Names the operation, if the order of several makes no difference to the final value.
    pub commuting: Option<&'static str>,
    pub is_used: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Update {
    Exchange,
    /// Takes the expected value and then the new one.
    CompareExchange,
    Integer(IntegerStep),
    Float(FloatStep),
    Nand,
    IncrementWrapping,
    DecrementWrapping,
    SubtractIfFits,
}

#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub from_bit: u32,
    pub to_bit: u32,
    pub bits: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Index {
    pub bits: u32,
    pub scale: u64,
}

/// A fact about the launch. A number is a dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    WorkItemId(usize),
    WorkGroupId(usize),
    Lane,
    Wave,
    HiddenArguments,
}

#[derive(Debug)]
pub struct CallSite {
    /// As this call sees the callee.
    pub signature: Signature,
    /// The parts of each argument, or of what it points to if it is passed in memory. In that
    /// case the step's sources have the pointer, and these parts at their end.
    pub argument_parts: Vec<Vec<Part>>,
    pub result_parts: Vec<Part>,
    pub promises: Promises,
    pub is_pure: bool,
}
