//! Finds the code that took a pseudo's place.
//!
//! `finalize-isel` expands other pseudos too, so whole functions cannot be compared. But an expansion
//! keeps its pseudo's result register, and its parts are tied to each other by registers that the
//! function did not have before.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::mir::{Block, Function, Instr, Operand, Reg, RegOperand};

/// The positions of a block and of an instruction in it.
type Place = (usize, usize);

pub struct Expansions<'a> {
    function: &'a Function,
    old: &'a FxHashSet<Reg>,
    /// Where each old register is defined, and where each new one is defined or used.
    places: FxHashMap<Reg, Vec<Place>>,
}

pub fn virtual_registers(instr: &Instr) -> impl Iterator<Item = Reg> {
    instr
        .regs()
        .map(|operand| operand.reg)
        .filter(|reg| matches!(reg, Reg::Virtual(_) | Reg::Named(_)))
}

impl<'a> Expansions<'a> {
    pub fn new(function: &'a Function, old: &'a FxHashSet<Reg>) -> Self {
        let mut places: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (block_index, block) in function.blocks.iter().enumerate() {
            for (index, instr) in block.instrs.iter().enumerate() {
                let is_defined = |reg: &Reg| instr.defs().any(|def| def.reg == *reg);
                for reg in
                    virtual_registers(instr).filter(|reg| !old.contains(reg) || is_defined(reg))
                {
                    places.entry(reg).or_default().push((block_index, index));
                }
            }
        }
        Expansions {
            function,
            old,
            places,
        }
    }

    fn at(&self, (block, index): Place) -> Option<&'a Instr> {
        self.function.blocks.get(block)?.instrs.get(index)
    }

    /// The blocks, or parts of blocks, that compute `result`. A part that does not end with the
    /// expansion's own branch has no successors.
    pub fn of(&self, result: Reg) -> Option<Vec<Block>> {
        let definition = *self.places.get(&result)?.first()?;
        let (mut first, mut last) = (definition, definition);
        let (mut pending, mut seen) = (vec![definition], FxHashSet::default());
        while let Some(place) = pending.pop() {
            (first, last) = (first.min(place), last.max(place));
            let ties = virtual_registers(self.at(place)?)
                .filter(|reg| !self.old.contains(reg) && seen.insert(*reg));
            pending.extend(ties.flat_map(|reg| self.places.get(&reg)).flatten());
            if pending.is_empty() {
                let earlier = first.1.checked_sub(1).map(|index| (first.0, index));
                pending.extend(earlier.filter(|earlier| {
                    self.at(*earlier)
                        .is_some_and(|instr| self.saves_state(instr))
                }));
            }
        }
        let blocks = &self.function.blocks[first.0..=last.0];
        let stays_inside = |operand: &Operand| {
            blocks[1..]
                .iter()
                .any(|block| *operand == Operand::Block(block.number))
        };
        let mut ends_in_branch = false;
        while self
            .at((last.0, last.1 + 1))
            .and_then(|next| next.operands.first())
            .is_some_and(stays_inside)
        {
            (last.1, ends_in_branch) = (last.1 + 1, true);
        }
        let part = |(position, block): (usize, &Block)| {
            let start = if position == first.0 { first.1 } else { 0 };
            let end = if position == last.0 {
                last.1 + 1
            } else {
                block.instrs.len()
            };
            let successors = if position < last.0 || ends_in_branch {
                block.successors.clone()
            } else {
                None
            };
            Block {
                number: block.number,
                successors,
                instrs: block.instrs[start..end].to_vec(),
                ..Block::default()
            }
        };
        Some((first.0..).zip(blocks).map(part).collect())
    }

    /// Code that sets SCC or EXEC aside around an expansion shares no register with it.
    fn saves_state(&self, instr: &Instr) -> bool {
        let mut registers = virtual_registers(instr).peekable();
        (instr.opcode.starts_with("S_CSELECT") || instr.opcode.contains("SAVEEXEC"))
            && registers.peek().is_some()
            && registers.all(|reg| !self.old.contains(&reg))
    }
}

/// A PHI that names a block from which control cannot reach it.
pub fn stale_phi(function: &Function) -> Option<&Instr> {
    let successors = function.successor_indices();
    let edges = function
        .blocks
        .iter()
        .zip(&successors)
        .flat_map(|(from, to)| to.iter().map(|to| (from.number, *to)));
    let edges: FxHashSet<_> = edges.collect();
    function.blocks.iter().enumerate().find_map(|(position, block)| {
        let is_stale = |operand: &Operand| matches!(operand, Operand::Block(from) if !edges.contains(&(*from, position)));
        block.instrs.iter().find(|instr| instr.opcode == "PHI" && instr.operands.iter().any(is_stale))
    })
}

pub fn is_scc(operand: &RegOperand) -> bool {
    operand.reg == Reg::special("scc")
}

/// Whether the code writes SCC, unless it first sets SCC aside and in the end compares that copy.
pub fn changes_scc(blocks: &[Block]) -> bool {
    let instrs = || blocks.iter().flat_map(|block| &block.instrs);
    let Some(last_write) = instrs().rfind(|instr| instr.defs().any(is_scc)) else {
        return false;
    };
    let mut before_writes = instrs().take_while(|instr| !instr.defs().any(is_scc));
    let is_restored_from = |saving: &Instr| {
        let copy = saving.defs().next().map(|def| def.reg);
        saving.opcode.starts_with("S_CSELECT")
            && last_write.uses().any(|used| Some(used.reg) == copy)
    };
    !(last_write.opcode.starts_with("S_CMP_") && before_writes.any(is_restored_from))
}
