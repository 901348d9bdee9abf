//! A selected buffer instruction, decoded from its name and its operands.

use crate::syntax::mir::{Instr, Operand};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Load,
    LoadToLds,
    Store,
    Atomic,
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    pub instr: &'a Instr,
    pub direction: Direction,
    /// The opcode up to its addressing mode and encoding, such as `BUFFER_LOAD_DWORDX2_TFE`.
    pub operation: &'static str,
    pub has_index: bool,
    pub has_offset: bool,
    pub data: Option<&'a Operand>,
    /// The index, then the offset.
    pub address: Option<&'a Operand>,
    pub resource: &'a Operand,
    pub scalar_offset: &'a Operand,
    pub immediate: i64,
    pub format: Option<i64>,
    pub policy: i64,
    pub swizzle: Option<i64>,
    /// Only a mark waits for it.
    pub is_async: bool,
}

const MODES: [(&str, bool, bool); 4] = [
    ("_OFFSET", false, false),
    ("_OFFEN", false, true),
    ("_IDXEN", true, false),
    ("_BOTHEN", true, true),
];

/// Whether this could be what became of a buffer intrinsic. LLVM also uses these instructions for
/// the stack, for global memory before gfx8, and for `s.buffer.load` at a divergent offset.
pub fn is_candidate(instr: &Instr) -> bool {
    let is_in_buffer = instr
        .memory
        .iter()
        .any(|operand| (7..=9).contains(&operand.address_space));
    let has_lds = instr.opcode.contains("_LDS_");
    direction(instr.opcode).is_some() && (is_in_buffer || has_lds || instr.memory.is_empty())
}

fn direction(opcode: &str) -> Option<Direction> {
    let rest = opcode
        .strip_prefix('T')
        .unwrap_or(opcode)
        .strip_prefix("BUFFER_")?;
    if rest.contains("_ADDR64") {
        return None;
    }
    match rest.split('_').next()? {
        "LOAD" if rest.contains("_LDS_") => Some(Direction::LoadToLds),
        "LOAD" => Some(Direction::Load),
        "STORE" => Some(Direction::Store),
        "ATOMIC" => Some(Direction::Atomic),
        _ => None,
    }
}

impl<'a> Instruction<'a> {
    /// `None` if the operands do not fit the opcode.
    pub fn decode(instr: &'a Instr) -> Option<Self> {
        let direction = direction(instr.opcode)?;
        let with_mode = |&(mode, has_index, has_offset)| {
            Some((
                instr.opcode.split_once::<&str>(mode)?.0,
                has_index,
                has_offset,
            ))
        };
        let (operation, has_index, has_offset) = MODES.iter().find_map(with_mode)?;
        let mut operands = instr.operands.get(instr.result_count..)?.iter();
        let mut next_if = |is_there: bool| {
            if is_there {
                operands.next().map(Some)
            } else {
                Some(None)
            }
        };
        let data = next_if(matches!(direction, Direction::Store | Direction::Atomic))?;
        let address = next_if(has_index || has_offset)?;
        let (resource, scalar_offset) = (next_if(true)??, next_if(true)??);
        let mut immediate_if =
            |is_there| next_if(is_there)?.map_or(Some(None), |operand| operand.imm().map(Some));
        Some(Instruction {
            instr,
            direction,
            operation: operation
                .trim_end_matches("_VBUFFER")
                .trim_end_matches("_t16"),
            has_index,
            has_offset,
            data,
            address,
            resource: resource.reg().map(|_| resource)?,
            scalar_offset,
            immediate: immediate_if(true)??,
            format: immediate_if(instr.opcode.starts_with('T'))?,
            policy: immediate_if(true)??,
            swizzle: immediate_if(direction != Direction::Atomic)?,
            is_async: direction == Direction::LoadToLds
                && operands.next().and_then(Operand::imm) == Some(1),
        })
    }

    pub fn returns(&self) -> bool {
        self.instr.result_count > 0
    }

    pub fn has_status(&self) -> bool {
        self.operation.ends_with("_TFE")
    }

    /// For a load of less than a dword: its bits, and whether it extends their sign.
    pub fn extension(&self) -> Option<(u32, bool)> {
        let kinds = [
            ("UBYTE", 8, false),
            ("SBYTE", 8, true),
            ("USHORT", 16, false),
            ("SSHORT", 16, true),
        ];
        let width = self.operation.strip_prefix("BUFFER_LOAD_")?;
        kinds
            .iter()
            .find(|(name, ..)| width.starts_with(name))
            .map(|(_, bits, is_signed)| (*bits, *is_signed))
    }
}
