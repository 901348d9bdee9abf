//! Functions, variables and what they are made of.

use std::borrow::Cow;

use super::{Attributes, Type};

/// A parameter or an instruction's result, numbered densely within its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalId(pub u32);

/// A position in `Function::blocks`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockId(pub u32);

/// What a `define` or a `declare` says before the body.
#[derive(Clone, Debug)]
pub struct Header<'a> {
    /// Those before the result's type: linkage, the convention and the result's own.
    pub prefix: Attributes<'a>,
    pub result: Type,
    /// Parameter `n` is `LocalId(n)`.
    pub parameters: Vec<Parameter<'a>>,
    pub is_variadic: bool,
    /// Those after the parameters, with groups expanded.
    pub attributes: Attributes<'a>,
    pub attachments: Attachments<'a>,
}

#[derive(Clone, Debug)]
pub struct Parameter<'a> {
    pub ty: Type,
    pub attributes: Attributes<'a>,
}

#[derive(Debug)]
pub struct Function<'a> {
    pub header: Header<'a>,
    /// The first is the entry.
    pub blocks: Vec<Block<'a>>,
    /// By `LocalId`, without the `%`.
    pub local_names: Vec<Cow<'a, str>>,
}

#[derive(Debug, Default)]
pub struct Block<'a> {
    pub instructions: Vec<Instruction<'a>>,
}

#[derive(Debug)]
pub struct Variable<'a> {
    pub ty: Type,
    pub address_space: u32,
    pub alignment: Option<u64>,
    /// It is `constant`, and no other module or loader can replace its initializer.
    pub is_fixed: bool,
    pub initializer: Option<Operand<'a>>,
    pub attachments: Attachments<'a>,
}

/// Metadata by kind, each as a reference or a node in place: `("range", "!3")`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attachments<'a>(pub Vec<(&'a str, &'a str)>);

impl<'a> Attachments<'a> {
    pub fn get(&self, kind: &str) -> Option<&'a str> {
        let found = self.0.iter().find(|(name, _)| *name == kind);
        found.map(|(_, node)| *node)
    }
}

/// An instruction, or a constant expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Instruction<'a> {
    pub result: Option<LocalId>,
    /// The result's type.
    pub ty: Type,
    pub opcode: Opcode<'a>,
    /// The values that it takes, in the order of the text. A call's callee is not among them.
    pub operands: Vec<Operand<'a>>,
    pub flags: Flags,
    pub alignment: Option<u64>,
    pub atomicity: Option<Box<Atomicity<'a>>>,
    pub attachments: Attachments<'a>,
    /// In the module's text, from 1.
    pub line: u32,
}

/// The scope and the orderings of an atomic or a fence, as IR spells them.
#[derive(Clone, Debug, PartialEq)]
pub struct Atomicity<'a> {
    /// Empty for the system.
    pub scope: &'a str,
    pub ordering: &'a str,
    /// That of a `cmpxchg` that fails, and otherwise empty.
    pub failure: &'a str,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Opcode<'a> {
    Return,
    /// With a condition, the targets for true and for false.
    Branch(Vec<BlockId>),
    /// The default, then a target for each operand after the first.
    Switch(Vec<BlockId>),
    Unreachable,
    /// The block that each operand comes from.
    Phi(Vec<BlockId>),
    Binary(Binary),
    FNeg,
    Cast(Cast),
    ICmp(Predicate),
    FCmp(Predicate),
    Select,
    Freeze,
    ExtractElement,
    InsertElement,
    ShuffleVector,
    ExtractValue(Vec<u64>),
    InsertValue(Vec<u64>),
    Alloca(Type),
    GetElementPtr(Type),
    Load,
    Store,
    Fence,
    CmpXchg,
    /// With the operation as IR spells it, such as `uinc_wrap`.
    AtomicRmw(&'a str),
    Call(Box<Call<'a>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    Trunc,
    ZExt,
    SExt,
    /// `fptrunc` and `fpext`.
    FpResize,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    /// `ptrtoaddr` too.
    PtrToInt,
    IntToPtr,
    Bits,
    AddressSpace,
}

bitflags::bitflags! {
    /// The relations of the first operand to the second for which a comparison holds. The low
    /// four bits are LLVM's own numbering of `fcmp`'s predicates.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Predicate: u8 {
        const EQUAL = 1;
        const GREATER = 2;
        const LESS = 4;
        const UNORDERED = 8;
        const SIGNED = 16;
    }

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u16 {
        const NUW = 1;
        /// `nusw` and `inbounds` too.
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        const NNAN = 1 << 6;
        const NINF = 1 << 7;
        const NSZ = 1 << 8;
        const ARCP = 1 << 9;
        const CONTRACT = 1 << 10;
        const AFN = 1 << 11;
        const REASSOC = 1 << 12;
        const FAST = 0x7f << 6;
        const VOLATILE = 1 << 13;
        const ATOMIC = 1 << 14;
        const WEAK = 1 << 15;
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call<'a> {
    pub callee: Callee<'a>,
    /// The convention and the result's attributes.
    pub prefix: Attributes<'a>,
    /// One for each operand.
    pub argument_attributes: Vec<Attributes<'a>>,
    pub is_variadic: bool,
    pub attributes: Attributes<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Callee<'a> {
    Value(Value<'a>),
    InlineAssembly { text: &'a str, constraints: &'a str },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operand<'a> {
    pub ty: Type,
    pub value: Value<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Local(LocalId),
    Global(Cow<'a, str>),
    /// Sign-extended if the type is wider.
    Integer(i128),
    /// A float given by its value, which is to be rounded to its type.
    Real(f64),
    /// A float given by its bits.
    FloatBits(u64),
    /// `null` and `zeroinitializer`.
    Zero,
    /// `undef` and `poison`.
    Undefined,
    /// The members of a vector, an array or a struct.
    Members(Vec<Operand<'a>>),
    Splat(Box<Operand<'a>>),
    Bytes(Vec<u8>),
    Expression(Box<Instruction<'a>>),
    /// As it is written.
    Metadata(&'a str),
}

impl Operand<'_> {
    /// The value of a constant integer.
    pub fn integer(&self) -> Option<i128> {
        match &self.value {
            Value::Integer(value) => Some(*value),
            Value::Zero => Some(0),
            Value::Splat(element) => element.integer(),
            _ => None,
        }
    }
}

impl Block<'_> {
    pub fn successors(&self) -> &[BlockId] {
        match self.instructions.last().map(|last| &last.opcode) {
            Some(Opcode::Branch(targets) | Opcode::Switch(targets)) => targets,
            _ => &[],
        }
    }
}
