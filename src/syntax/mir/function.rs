//! Modules, functions and blocks.

use rustc_hash::FxHashMap;

use super::{Instr, Operand};

#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The IR document that opens the file, as it stands there, indentation and markers included.
    pub ir: Option<String>,
    pub functions: Vec<Function>,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    /// The YAML before the body, as written. Read it through `property`.
    pub header: String,
    /// In layout order.
    pub blocks: Vec<Block>,
    /// YAML after the body, which only hand-written files have.
    pub trailer: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    /// What `%bb.N` refers to; not the block's position.
    pub number: u32,
    /// What stands between the number and the colon: `.entry (align 64)`.
    pub label: String,
    /// `None` when the text leaves them to be inferred; see `Function::successor_indices`.
    pub successors: Option<Vec<Successor>>,
    /// As printed: `$vgpr0, $sgpr4_sgpr5:0x0000000000000003`.
    pub live_ins: Option<String>,
    /// Bundles lie flat here: the head, then its members.
    pub instrs: Vec<Instr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Successor {
    pub block: u32,
    pub probability: Option<u32>,
}

/// Opcodes after which control never reaches the next block in layout.
const NO_FALLTHROUGH: &[&str] = &[
    "S_BRANCH",
    "G_BR",
    "S_ENDPGM",
    "S_SETPC_B64",
    "SI_RETURN",
    "SI_TCRETURN",
    "SI_CS_CHAIN_TC",
    "S_SET_PC_I64",
];

impl Function {
    pub fn instrs(&self) -> impl Iterator<Item = &Instr> {
        self.blocks.iter().flat_map(|block| &block.instrs)
    }

    /// A scalar of the header at any depth, without quotes: `property("isEntryFunction")`.
    pub fn property(&self, key: &str) -> Option<&str> {
        memchr::memmem::find_iter(self.header.as_bytes(), key).find_map(|start| {
            let before = self.header[..start].chars().next_back();
            let value = self.header[start + key.len()..].strip_prefix(':')?;
            let value = value
                .split(['\n', ',', '}'])
                .next()?
                .trim()
                .trim_matches('\'');
            before
                .is_none_or(|c| c.is_whitespace() || c == '{')
                .then_some(value)
        })
    }

    /// For each block, the positions in `blocks` of its successors.
    pub fn successor_indices(&self) -> Vec<Vec<usize>> {
        let position: FxHashMap<u32, usize> = self
            .blocks
            .iter()
            .enumerate()
            .map(|(index, block)| (block.number, index))
            .collect();
        let of_block = |(index, block): (usize, &Block)| {
            let numbers = match &block.successors {
                Some(listed) => listed.iter().map(|successor| successor.block).collect(),
                None => block.inferred_successors(self.blocks.get(index + 1)),
            };
            numbers
                .iter()
                .filter_map(|number| position.get(number).copied())
                .collect()
        };
        self.blocks.iter().enumerate().map(of_block).collect()
    }
}

impl Block {
    fn inferred_successors(&self, next: Option<&Block>) -> Vec<u32> {
        let last = self.instrs.iter().rfind(|instr| !instr.is_debug());
        let falls_through = last.is_none_or(|last| {
            !NO_FALLTHROUGH
                .iter()
                .any(|end| last.opcode.starts_with(end))
        });
        let branches = self
            .instrs
            .iter()
            .filter(|instr| !instr.opcode.ends_with("PHI"));
        let targets = branches
            .flat_map(|instr| instr.operands.iter())
            .filter_map(|operand| match operand {
                Operand::Block(number) => Some(*number),
                _ => None,
            });
        let mut numbers = Vec::new();
        let next = if falls_through { next } else { None };
        for number in targets.chain(next.map(|next| next.number)) {
            if !numbers.contains(&number) {
                numbers.push(number);
            }
        }
        numbers
    }
}
