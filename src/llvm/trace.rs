//! The points of the pipeline at which we look, and what we saw there.

use std::rc::Rc;

use inkwell::module::Module;
use inkwell::values::FunctionValue;

use super::{Error, Unreadable};
use crate::ir::SelectionInput;
use crate::syntax::mir::{Function, Snapshot};

/// In pipeline order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// GlobalISel only.
    BeforeLegalizer,
    /// GlobalISel only.
    BeforeSelection,
    BeforeFinalize,
    AfterFinalize,
    BeforeMemoryModel,
    AfterMemoryModel,
    BeforeWaitcnt,
    AfterWaitcnt,
}

use Stage::*;

impl Stage {
    pub const ALL: [Stage; 8] = [
        BeforeLegalizer,
        BeforeSelection,
        BeforeFinalize,
        AfterFinalize,
        BeforeMemoryModel,
        AfterMemoryModel,
        BeforeWaitcnt,
        AfterWaitcnt,
    ];

    pub(super) fn pass(self) -> &'static str {
        match self {
            BeforeLegalizer => "legalizer",
            BeforeSelection => "instruction-select",
            BeforeFinalize | AfterFinalize => "finalize-isel",
            BeforeMemoryModel | AfterMemoryModel => "si-memory-legalizer",
            BeforeWaitcnt | AfterWaitcnt => "si-insert-waitcnts",
        }
    }

    pub(super) fn is_after(self) -> bool {
        matches!(self, AfterFinalize | AfterMemoryModel | AfterWaitcnt)
    }

    /// After register allocation.
    pub fn is_late(self) -> bool {
        self >= BeforeMemoryModel
    }
}

/// What to take of a function: a set of stages, and perhaps its IR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stages(u16);

impl Stages {
    pub const NONE: Stages = Stages(0);
    /// Fills `Trace::selection_input`.
    pub const SELECTION_INPUT: Stages = Stages(1 << Stage::ALL.len());

    pub fn of(stages: &[Stage]) -> Stages {
        Stages(
            stages
                .iter()
                .fold(0, |bits, stage| bits | 1 << *stage as u16),
        )
    }

    pub fn contains(self, stage: Stage) -> bool {
        self.0 & Stages::of(&[stage]).0 != 0
    }

    pub(super) fn has_selection_input(self) -> bool {
        self.0 & Stages::SELECTION_INPUT.0 != 0
    }
}

impl std::ops::BitOr for Stages {
    type Output = Stages;
    fn bitor(self, other: Stages) -> Stages {
        Stages(self.0 | other.0)
    }
}

/// Snapshots of one function. Each function yields two traces, one up to the end of instruction
/// selection and one of the late stages, so that a crash in between loses only the second.
#[derive(Default)]
pub struct Trace {
    /// An unnamed function goes by its number.
    pub name: String,
    pub selection_input: Option<SelectionInput>,
    snapshots: [Option<Rc<Snapshot>>; Stage::ALL.len()],
}

impl Trace {
    pub fn new(name: &str) -> Trace {
        Trace {
            name: name.to_owned(),
            ..Trace::default()
        }
    }

    pub fn at(&self, stage: Stage) -> Option<&Rc<Snapshot>> {
        self.snapshots[stage as usize].as_ref()
    }

    pub fn set(&mut self, stage: Stage, snapshot: Rc<Snapshot>) {
        self.snapshots[stage as usize] = Some(snapshot);
    }

    /// Any one snapshot, for the facts that all share.
    pub fn any(&self) -> Option<&Rc<Snapshot>> {
        self.snapshots.iter().flatten().next()
    }
}

pub trait Observer {
    /// What to take of a function, given its IR as selection receives it. Printing MIR is most of
    /// our overhead, so ask for little. `None` asks for all that any function could need: that is
    /// what MIR inputs get, and what an external `llc` starts from.
    fn stages(&self, function: Option<FunctionValue>) -> Stages;

    fn observe(&mut self, trace: Trace);

    /// A function whose MIR we cannot read, in place of its late trace. Unless the observer counts
    /// it as unchecked, it fails the compile.
    fn unreadable(&mut self, function: Unreadable) -> Result<(), Error> {
        Err(function.into_error())
    }

    /// Sees the module before the linked LLVM compiles it, and may change it.
    fn prepare(&mut self, _module: &Module) {}

    /// A call to an `llvm.*` function that the compiler does not know as an intrinsic.
    fn unknown_intrinsic(&mut self, _caller: &str, _callee: &str) {}

    /// The compile ends at this stage, with no assembly. GlobalISel then gives up quietly on a
    /// function that it cannot translate.
    fn last_stage(&self) -> Option<Stage> {
        None
    }

    /// The stages at which `edit` is called. After register allocation, LLVM's own pass is then left
    /// out. The linked LLVM only.
    fn edited_stages(&self) -> Stages {
        Stages::NONE
    }

    /// What the live function is to become; `None` leaves it alone.
    fn edit(&mut self, _stage: Stage, _input: &Snapshot) -> Result<Option<Function>, Error> {
        Ok(None)
    }

    /// Whether bitcode is to be printed as text too, which costs time.
    fn wants_ir_text(&self) -> bool {
        false
    }

    /// Whether the assembly gets `llc`'s comments, which cost time.
    fn wants_comments(&self) -> bool {
        false
    }
}
