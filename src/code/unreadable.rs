//! Why an instruction could not be lifted.

/// Each message completes a sentence about the instruction.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unreadable {
    #[error("is an unknown instruction")]
    UnknownOpcode,
    #[error("has too few operands")]
    TooFewOperands,
    #[error("has too many operands")]
    TooManyOperands,
    #[error("has `{0}` where it needs a register")]
    NoRegister(String),
    #[error("has `{0}` where it needs a scalar register")]
    NotScalar(String),
    #[error("has `{0}`, which is no operand or modifier that wavediff knows")]
    UnknownOperand(String),
    #[error("has `{0}`, whose value cannot be worked out")]
    UnknownValue(String),
    #[error("has virtual registers, and waits come after register allocation")]
    VirtualRegister,
}

pub(super) type Lifted<T> = Result<T, Unreadable>;
