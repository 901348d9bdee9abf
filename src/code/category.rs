//! What kind of thing an instruction is, in words that hold for every GPU and compiler version.

use serde::{Deserialize, Serialize};

use super::{Control, Instruction, Item};
use crate::isa::{Action, Cache, Class, Operation, Unit};

/// Reports group by it, so that one cause makes one group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Category {
    ScalarLoad,
    VectorLoad,
    FlatLoad,
    LoadToLds,
    Store,
    Atomic,
    Lds,
    Export,
    Invalidate,
    WriteBack,
    Barrier,
    Dealloc,
    Message,
    Call,
    Return,
    End,
    Branch,
    InlineAssembly,
    /// No instruction of the function, but whatever its caller left in flight.
    Caller,
    #[default]
    Other,
}

use Category::*;

impl Category {
    pub fn of(instruction: &Instruction) -> Category {
        let operation = instruction.opcode.operation;
        match instruction.class {
            Class::Memory(Unit::Lds | Unit::Gds, _) | Class::ParameterLoad => Lds,
            Class::Memory(unit, action) => match (action, operation) {
                (Action::Atomic, _) => Atomic,
                (Action::Store, _)
                | (_, Operation::CopyFromLds(_) | Operation::CopyTensorFromLds) => Store,
                (Action::DirectLoad, _) | (_, Operation::CopyToLds(_) | Operation::CopyTensor) => {
                    LoadToLds
                }
                _ if unit == Unit::Scalar => ScalarLoad,
                _ if unit == Unit::Flat => FlatLoad,
                _ => VectorLoad,
            },
            Class::Cache(Cache::WriteBack | Cache::ScalarWriteBack) => WriteBack,
            Class::Cache(Cache::ScalarOther) if operation != Operation::Invalidate => Other,
            Class::Cache(_) => Invalidate,
            Class::Message
                if instruction.control == Control::Message(super::Message::DeallocateVgprs) =>
            {
                Dealloc
            }
            class => Category::of_class(class),
        }
    }

    pub fn of_item(item: &Item) -> Category {
        match &item.instruction {
            Some(instruction) => Category::of(instruction),
            None => Category::of_class(item.class),
        }
    }

    /// Assembly spells a tail call as it spells a return.
    fn of_class(class: Class) -> Category {
        match class {
            Class::Export => Export,
            Class::Barrier | Class::SplitBarrier => Barrier,
            Class::Message => Message,
            Class::Call => Call,
            Class::IndirectJump | Class::TailCall | Class::Return | Class::Epilog => Return,
            Class::End => End,
            Class::Jump | Class::Branch | Class::Fork => Branch,
            Class::InlineAssembly => InlineAssembly,
            _ => Other,
        }
    }

    /// Baselines hold the first word of the caller's phrase.
    pub fn phrase(self) -> &'static str {
        match self {
            ScalarLoad => "a scalar load",
            VectorLoad => "a vector load",
            FlatLoad => "a flat load",
            LoadToLds => "a load to LDS",
            Store => "a store",
            Atomic => "an atomic",
            Lds => "an LDS access",
            Export => "an export",
            Invalidate => "a cache invalidate",
            WriteBack => "a cache write-back",
            Barrier => "a barrier",
            Dealloc => "the dealloc message",
            Message => "a message",
            Call => "a call",
            Return => "the return",
            End => "the program's end",
            Branch => "a branch",
            InlineAssembly => "inline assembly",
            Caller => "the caller's accesses",
            Other => "an ALU instruction",
        }
    }

    pub fn is_access(self) -> bool {
        matches!(
            self,
            ScalarLoad | VectorLoad | FlatLoad | LoadToLds | Store | Atomic | Lds
        )
    }

    pub fn is_cache_control(self) -> bool {
        matches!(self, Invalidate | WriteBack)
    }
}
