//! One line of a profile, with what triage asks about its instruction.

use serde::{Deserialize, Serialize};

use crate::code::{self, Category, Flags, Instruction, Target, Value};
use crate::isa::{Class, Effects, Operation, Unit};
use crate::syntax::asm::{Body, Statement};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    pub role: Role,
    pub text: String,
    pub category: Category,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub notable: Option<Notable>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// Also a comment that marks a place, such as the start of inline assembly.
    Label,
    /// Does nothing but wait on counters.
    Wait,
    /// Spaces or groups other instructions, such as `s_nop` and `s_clause`.
    Padding,
    Work,
}

/// The instructions whose changes get a group of their own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Notable {
    /// It does the work of two on three operands.
    Fused,
    /// A step by which a reduction counts lanes, walks over them, or moves data among them.
    LaneStep(String),
    /// With the parts of which its address is made, such as `offen+soffset+offset`.
    BufferAccess(String),
}

impl Line {
    /// An instruction that cannot be read is plain work. Its function is unchecked anyway.
    pub(super) fn new(statement: &Statement, text: String, target: Option<Target>) -> Line {
        let plain = |role, category| (role, category, None);
        let instruction = match (&statement.body, target) {
            (Body::Instruction(_), Some(target)) => {
                Instruction::from_assembly(statement, target).ok()
            }
            _ => None,
        };
        let (role, category, notable) = match (&statement.body, &instruction) {
            (_, Some(it)) => (role_of(it), Category::of(it), notable(it)),
            (Body::Label, _) => plain(Role::Label, Category::Other),
            (Body::InlineStart | Body::InlineEnd, _) => {
                plain(Role::Label, Category::InlineAssembly)
            }
            (Body::Epilog, _) => plain(Role::Label, Category::Return),
            _ => plain(Role::Work, Category::Other),
        };
        Line {
            role,
            text,
            category,
            notable,
        }
    }

    /// As it is spelt here.
    pub fn mnemonic(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }

    pub fn is_fused(&self) -> bool {
        self.notable == Some(Notable::Fused)
    }

    pub fn is_buffer_access(&self) -> bool {
        matches!(self.notable, Some(Notable::BufferAccess(_)))
    }
}

fn role_of(instruction: &Instruction) -> Role {
    let waits_for_copies = matches!(
        instruction.opcode.operation,
        Operation::WaitAsync | Operation::WaitTensor
    );
    if instruction.opcode.has(Effects::PADDING) {
        Role::Padding
    } else if instruction.class == Class::Wait || waits_for_copies {
        Role::Wait
    } else {
        Role::Work
    }
}

fn notable(instruction: &Instruction) -> Option<Notable> {
    use Operation::*;
    let step = |name: &str| Some(Notable::LaneStep(name.to_owned()));
    match (instruction.class, instruction.opcode.operation) {
        (Class::Memory(Unit::Buffer, _), _) => {
            Some(Notable::BufferAccess(buffer_form(instruction)))
        }
        (Class::Valu(_), Add3 | ShiftAdd | AddShift | ShiftOr | AndOr | Or3 | Xor3 | XorAdd) => {
            Some(Notable::Fused)
        }
        (Class::Valu(_), Min3 | Max3 | Median | TruthTable) => Some(Notable::Fused),
        (Class::Salu, CountOnes) => step("lane count"),
        (Class::Salu, ClearBit) => step("lane loop"),
        (_, PermuteInRow | PermuteAcrossRows | SwapRows | SwapRowPairs | SwapWaveHalves) => {
            step("permlane")
        }
        (_, BroadcastLane | LanesUp | LanesDown | LanesXor | LaneIndices) => step("permlane"),
        (_, CountLowLanes | CountHighLanes) => step("lane rank"),
        _ if instruction.modifiers.dpp.is_some() => step("DPP"),
        _ => None,
    }
}

fn buffer_form(instruction: &Instruction) -> String {
    let modifiers = &instruction.modifiers;
    let scalar_offset = instruction
        .operand(code::Role::Offset)
        .map(|operand| operand.value);
    let parts = [
        ("addr64", modifiers.has(Flags::ADDR64)),
        ("idxen", modifiers.has(Flags::IDXEN)),
        ("offen", modifiers.has(Flags::OFFEN)),
        (
            "soffset",
            !matches!(scalar_offset, None | Some(Value::Null | Value::Constant(0))),
        ),
        ("offset", modifiers.offset != 0),
    ];
    let names: Vec<_> = parts
        .iter()
        .filter(|(_, is_there)| *is_there)
        .map(|(name, _)| *name)
        .collect();
    if names.is_empty() {
        "base alone".to_owned()
    } else {
        names.join("+")
    }
}
