//! What an instruction computes. Instructions that differ only in their types share an operation.

use std::str::FromStr;

use strum::{EnumString, ParseError};

use super::Type;
use crate::gpu::{Counter, Generation};

/// The table spells these in kebab case, with any parameter in parentheses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Operation {
    // Arithmetic. The types of the operands say whether it is on integers or floats, and how wide.
    Add,
    AddWithCarry,
    Subtract,
    SubtractWithBorrow,
    Absolute,
    AbsoluteDifference,
    Multiply,
    MultiplyHigh,
    /// Takes 0 times anything for 0, as the other legacy operations do.
    MultiplyLegacy,
    MultiplyLighting,
    /// On floats it rounds twice and flushes denormals.
    MultiplyAdd,
    MultiplyAddLegacy,
    /// `op_sel_hi` says which sources have 16 bits.
    MultiplyAddMixed,
    Fma,
    FmaLegacy,
    FmaMixed,
    Add3,
    AddMin,
    AddMax,
    AddShift,
    ShiftAdd,
    XorAdd,
    /// Shifts the first source left by this much, and adds the second.
    #[strum(disabled)]
    ScaledAdd(u8),
    Dot,
    Min,
    Max,
    MinLegacy,
    MaxLegacy,
    /// Unlike `Min`, it gives NaN if a source is NaN.
    Minimum,
    Maximum,
    Min3,
    Max3,
    Minimum3,
    Maximum3,
    Median,
    MinMax,
    MaxMin,
    MinimumMaximum,
    MaximumMinimum,
    /// The sum of absolute differences.
    Sad,
    SadHigh,
    MaskedSad,
    QuadSad,
    MaskedQuadSad,
    AverageBytes,
    Random,

    // Floats only.
    Floor,
    Ceil,
    Truncate,
    RoundEven,
    Fract,
    Exponent,
    Mantissa,
    Scale,
    Reciprocal,
    ReciprocalClamped,
    ReciprocalLegacy,
    Root,
    ReciprocalRoot,
    ReciprocalRootClamped,
    ReciprocalRootLegacy,
    Exp,
    Log,
    LogClamped,
    Sin,
    Cos,
    Tanh,
    TrigPreop,
    DivideScale,
    DivideFmas,
    DivideFixup,
    CubeId,
    CubeMajorAxis,
    CubeS,
    CubeT,

    // Bits.
    Not,
    And,
    Or,
    Xor,
    Nand,
    Nor,
    Xnor,
    AndNot,
    OrNot,
    NotAnd,
    NotOr,
    AndOr,
    Or3,
    Xor3,
    TruthTable,
    ShiftLeft,
    /// It is arithmetic if the type is signed.
    ShiftRight,
    ShiftOr,
    AlignBits,
    AlignBytes,
    PermuteBytes,
    LookUp,
    ExtractField,
    InsertField,
    FieldMask,
    SetBit,
    ClearBit,
    TestBitSet,
    TestBitClear,
    CountOnes,
    CountZeros,
    FirstOne,
    FirstZero,
    /// Counts the zeros at the top, or for a signed type the copies of the sign.
    LeadingBits,
    ReverseBits,
    ReplicateBits,
    QuadMask,
    WholeQuads,
    ScreenPartition,

    // Compares, moves and conversions.
    #[strum(disabled)]
    Compare(Condition),
    Classify,
    /// Takes its first source where the condition holds.
    Select,
    Move,
    MoveIf,
    Swap,
    MoveFromIndexed,
    MoveToIndexed,
    MoveIndexed,
    MoveIndexedTwice,
    Convert,
    ConvertFloor,
    ConvertNearest,
    ConvertTowardZero,
    ConvertNormalized,
    ConvertOffset,
    ConvertScaled,
    ConvertStochastic,
    ConvertScaledStochastic,
    /// Converts this byte of the source.
    #[strum(disabled)]
    ConvertByte(u8),
    ConvertIntoByte,
    Saturate,
    ShiftAndPack,
    Pack,
    PackLowLow,
    PackLowHigh,
    PackHighLow,
    PackHighHigh,

    // Across lanes.
    /// Combines the source with EXEC, and gives the old EXEC.
    #[strum(disabled)]
    SaveExec(Logic),
    /// Combines the source with EXEC, and gives the new EXEC.
    #[strum(disabled)]
    WriteExec(Logic),
    CountLowLanes,
    CountHighLanes,
    ReadLane,
    ReadFirstLane,
    WriteLane,
    PermuteInRow,
    PermuteAcrossRows,
    SwapRows,
    SwapRowPairs,
    SwapWaveHalves,
    BroadcastLane,
    LanesUp,
    LanesDown,
    LanesXor,
    LaneIndices,
    MatchLanes,
    ScanAdd,
    ScanAnd,
    ScanOr,
    ScanXor,
    ScanMin,
    ScanMax,
    Swizzle,
    PushToLane,
    PullFromLane,
    PullFromAnyLane,
    #[strum(disabled)]
    Mfma(Shape),
    #[strum(disabled)]
    SparseMfma(Shape),
    #[strum(disabled)]
    Wmma(Shape),
    #[strum(disabled)]
    SparseWmma(Shape),
    LoadScales,
    InterpolateMove,
    InterpolateFirst,
    InterpolateSecond,
    InterpolateInRegisters,

    // Memory. The class says which memory.
    Load,
    Store,
    LoadPair,
    StorePair,
    SwapPair,
    /// The address comes from the number of the lane.
    LoadByLane,
    StoreByLane,
    LoadBlock,
    StoreBlock,
    LoadScratch,
    StoreScratch,
    /// The resource gives the format.
    LoadFormatted,
    StoreFormatted,
    /// The instruction gives the format.
    LoadTyped,
    StoreTyped,
    /// With the bits of one element.
    #[strum(disabled)]
    LoadTransposed(u8),
    #[strum(disabled)]
    LoadToLds(Type),
    StoreFromLds,
    /// With the bits that each lane copies.
    #[strum(disabled)]
    CopyToLds(u8),
    #[strum(disabled)]
    CopyFromLds(u8),
    CopyTensor,
    CopyTensorFromLds,
    ControlTensor,
    #[strum(disabled)]
    Atomic(Atomic),
    /// Its second operand is in LDS too.
    AtomicFromMemory,
    Append,
    Consume,
    Arrive,
    RayStack,
    SynchronizeWaves,
    OrderedCount,
    StreamCount,
    Sample,
    Gather,
    IntersectRay,
    Query,
    QueryBarrier,
    Clock,
    Prefetch,
    WriteBack,
    Invalidate,
    /// Empties a cache beyond the one that is nearest to the wave.
    InvalidateOuter,
    /// Drops only the lines that the driver has marked as volatile.
    InvalidateVolatile,
    InvalidateAndWriteBack,
    Discard,
    Export,

    // Waits and barriers.
    /// `s_waitcnt`, which has three counters.
    Wait,
    #[strum(disabled)]
    WaitCounter(Counter),
    WaitLoadAndDs,
    WaitStoreAndDs,
    /// `s_waitcnt_depctr`, which gfx12 spells `s_wait_alu`.
    WaitDependency,
    WaitIdle,
    WaitAsync,
    WaitTensor,
    WaitEvent,
    AsyncMark,
    WaitAsyncMark,
    Barrier,
    SignalBarrier,
    WaitBarrier,
    LeaveBarrier,
    InitBarrier,
    JoinBarrier,
    WakeBarrier,

    // Control flow.
    Jump,
    BranchIfScc,
    BranchIfNotScc,
    BranchIfVcc,
    BranchIfNoVcc,
    BranchIfExec,
    BranchIfNoExec,
    BranchIfDebugging,
    SubvectorLoop,
    Fork,
    GetPc,
    SetPc,
    AddPc,
    Call,
    End,
    Trap,
    ReturnFromTrap,

    // The state of the wave, and the rest.
    GetRegister,
    SetRegister,
    SetDenormalMode,
    SetRoundingMode,
    SetBanks,
    SetPriority,
    SetSkip,
    StartIndexing,
    StopIndexing,
    SetIndex,
    SetIndexMode,
    AllocateRegisters,
    SendMessage,
    Trace,
    Clause,
    Nop,
    /// Passes through the VALU, and does nothing there.
    Nothing,
    LdsNop,
    Hint,
    CodeEnd,
    Illegal,
    /// Only MIR has it, and its class says all that is known.
    Pseudo,
}

/// Named as in the mnemonics. On floats, one that starts with N is true if a source is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Condition {
    Never,
    Lt,
    Eq,
    Le,
    Gt,
    /// Less or greater.
    Lg,
    Ge,
    Ordered,
    Unordered,
    Nge,
    Nlg,
    Ngt,
    Nle,
    Neq,
    Nlt,
    Always,
}

/// How a source is combined with EXEC, which is the second operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Logic {
    And,
    Or,
    Xor,
    Nand,
    Nor,
    Xnor,
    AndNot,
    OrNot,
    NotAnd,
    NotOr,
}

/// What an atomic makes of the value in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Atomic {
    Swap,
    /// The data is the new value, and then the one to compare with.
    CompareSwap,
    SwapIf,
    Add,
    OrderedAdd,
    Subtract,
    SubtractFrom,
    SubtractIf,
    SubtractClamped,
    Increment,
    Decrement,
    Wrap,
    Min,
    Max,
    And,
    Or,
    Xor,
    MaskOr,
}

/// So many products of an M by K and a K by N matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub m: u8,
    pub n: u8,
    pub k: u8,
    pub blocks: u8,
}

fn number(text: &str) -> Result<u8, ParseError> {
    text.parse().map_err(|_| ParseError::VariantNotFound)
}

impl FromStr for Shape {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Shape, ParseError> {
        let sizes: Vec<u8> = text.split('x').map(number).collect::<Result<_, _>>()?;
        match sizes[..] {
            [m, n, k] => Ok(Shape { m, n, k, blocks: 1 }),
            [m, n, k, blocks] => Ok(Shape { m, n, k, blocks }),
            _ => Err(ParseError::VariantNotFound),
        }
    }
}

impl Operation {
    /// Reads the table's column, such as `add` or `compare(lt)`.
    pub(super) fn of_column(text: &str) -> Result<Operation, ParseError> {
        let Some((name, parameter)) = text.trim_end_matches(')').split_once('(') else {
            return text.parse();
        };
        Ok(match name {
            "scaled-add" => Operation::ScaledAdd(number(parameter)?),
            "compare" => Operation::Compare(parameter.parse()?),
            "convert-byte" => Operation::ConvertByte(number(parameter)?),
            "save-exec" => Operation::SaveExec(parameter.parse()?),
            "write-exec" => Operation::WriteExec(parameter.parse()?),
            "mfma" => Operation::Mfma(parameter.parse()?),
            "sparse-mfma" => Operation::SparseMfma(parameter.parse()?),
            "wmma" => Operation::Wmma(parameter.parse()?),
            "sparse-wmma" => Operation::SparseWmma(parameter.parse()?),
            "load-transposed" => Operation::LoadTransposed(number(parameter)?),
            "load-to-lds" => Operation::LoadToLds(parameter.parse()?),
            "copy-to-lds" => Operation::CopyToLds(number(parameter)?),
            "copy-from-lds" => Operation::CopyFromLds(number(parameter)?),
            "atomic" => Operation::Atomic(parameter.parse()?),
            "wait-counter" => Operation::WaitCounter(counter(parameter)?),
            _ => return Err(ParseError::VariantNotFound),
        })
    }
}

/// The table names counters as gfx12 does.
fn counter(name: &str) -> Result<Counter, ParseError> {
    let is_named = |counter: &Counter| counter.name(Generation::Gfx12) == name;
    Counter::ALL
        .into_iter()
        .find(is_named)
        .ok_or(ParseError::VariantNotFound)
}
