//! What can be said of one function: its class, and the causes of its changes.

use serde::Serialize;

use crate::finding::Finding;

/// Most urgent first. A function gets the first that fits it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Class {
    NewlyCrashes,
    NewlyUnsafe,
    NewlyUnproved,
    NewlyFixed,
    WaitsWeaker,
    WaitsStronger,
    InstructionsChanged,
    RegistersOrOrder,
    /// Only the new side has it, and it has no hazard.
    Added,
    Unchanged,
    CouldNotCompare,
}

impl Class {
    pub const ALL: [Class; 11] = [
        Class::NewlyCrashes,
        Class::NewlyUnsafe,
        Class::NewlyUnproved,
        Class::NewlyFixed,
        Class::WaitsWeaker,
        Class::WaitsStronger,
        Class::InstructionsChanged,
        Class::RegistersOrOrder,
        Class::Added,
        Class::Unchanged,
        Class::CouldNotCompare,
    ];

    pub fn phrase(self) -> &'static str {
        match self {
            Class::NewlyCrashes => "newly crashes",
            Class::NewlyUnsafe => "newly unsafe",
            Class::NewlyUnproved => "newly unproved",
            Class::NewlyFixed => "newly fixed",
            Class::WaitsWeaker => "waits weaker",
            Class::WaitsStronger => "waits stronger",
            Class::InstructionsChanged => "other instructions changed",
            Class::RegistersOrOrder => "only registers or order changed",
            Class::Added => "added",
            Class::Unchanged => "unchanged",
            Class::CouldNotCompare => "could not compare",
        }
    }

    pub fn is_regression(self) -> bool {
        matches!(self, Class::NewlyCrashes | Class::NewlyUnsafe)
    }

    pub fn is_wait_change(self) -> bool {
        matches!(self, Class::WaitsWeaker | Class::WaitsStronger)
    }
}

/// Changes with equal causes form a group.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    /// The class of a function that has this change and no other.
    pub class: Class,
    pub title: String,
}

/// Lines of the old and of the new profile. Where a side has several, any of them may be the one that
/// the other side lacks, and the listing chooses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Focus {
    pub old: Vec<usize>,
    pub new: Vec<usize>,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub cause: Cause,
    /// What varies within a group, and is listed with it: a counter, or a mnemonic.
    pub variant: Option<String>,
    /// What is particular to this function, such as a compiler's message.
    pub detail: Option<String>,
    /// The hazard that only the new side has.
    pub hazard: Option<Box<Finding>>,
    pub focus: Focus,
    /// It was seen in the code that the two compilers made of the same MIR, and `focus` points there.
    pub is_isolated: bool,
}

impl Change {
    pub fn new(class: Class, title: impl Into<String>) -> Change {
        let cause = Cause {
            class,
            title: title.into(),
        };
        Change {
            cause,
            variant: None,
            detail: None,
            hazard: None,
            focus: Focus::default(),
            is_isolated: false,
        }
    }

    pub fn at(
        self,
        old: impl IntoIterator<Item = usize>,
        new: impl IntoIterator<Item = usize>,
    ) -> Change {
        Change {
            focus: Focus {
                old: old.into_iter().collect(),
                new: new.into_iter().collect(),
            },
            ..self
        }
    }

    pub fn of_variant(self, variant: impl Into<String>) -> Change {
        Change {
            variant: Some(variant.into()),
            ..self
        }
    }

    pub fn because(self, detail: impl Into<String>) -> Change {
        Change {
            detail: Some(detail.into()),
            ..self
        }
    }
}
