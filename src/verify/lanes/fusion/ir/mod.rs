//! Judges the fused instructions that SelectionDAG made against the IR.
//!
//! Nothing links a register to an IR value, so both sides are sampled from the same inputs, and values
//! are paired by their samples. An instruction is right if its result is a value of the IR, or goes into
//! one: the DAG regroups freely. It is wrong only on positive evidence, which `targets` looks for.

mod targets;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::selected::{Cell, Cells, Content, Effect, Registers};
use super::words::{Word, Words};
use super::{Standing, entry, is_fused, request, reverse_post_order};
use crate::ir::SelectionInput;
use crate::syntax::mir::{Block, Instr, Operand, Reg, Snapshot};
use crate::verify::lanes::decode::{decode, explicit_sources};
use crate::verify::lanes::legality::arrives_with;
use targets::Targets;

/// A fused instruction, as it was evaluated.
struct Fused<'a> {
    instr: &'a Instr,
    /// The position of its block in the IR.
    block: Option<usize>,
    sources: SmallVec<[Content; 4]>,
    result: Option<Word>,
    is_expected: bool,
    is_confirmed: bool,
    /// A value that it goes into, which is stored or returned and is none of the IR's.
    output: Option<Word>,
}

/// A word that was computed by a fused instruction, or from one.
struct Descent {
    fused: Option<usize>,
    parents: SmallVec<[usize; 2]>,
    is_confirmed: bool,
    reaches_output: bool,
}

struct Walk<'a> {
    words: Words,
    registers: Registers<'a>,
    targets: Targets<'a>,
    fused: Vec<Fused<'a>>,
    descents: Vec<Descent>,
    stack_pointer: &'a str,
    /// Only LLVM's own lowering of an `alloca` reads it.
    holds_stack_pointer: FxHashSet<Reg>,
}

/// Each fused instruction with its standing. `None` if the IR has no pair that this GPU could fuse.
pub fn judge<'a>(
    input: &SelectionInput,
    selected: &'a Snapshot,
) -> Option<Vec<(&'a Instr, Standing)>> {
    let function = &selected.function;
    let roots = super::roots::roots(input, &|opcode| {
        arrives_with(opcode, &selected.facts.subtarget).is_none()
    });
    if roots.is_empty() || !function.instrs().any(is_fused) {
        return (!roots.is_empty()).then(Vec::new);
    }
    let mut words = Words::default();
    let sampled = request::sample_all(input, &mut words);
    let mut registers = Registers::default();
    let pointers = input
        .pointers
        .iter()
        .filter_map(|(name, id)| Some((name.as_str(), sampled[*id].elements.first()?)));
    registers.pointers = pointers.collect();
    for (reg, held) in entry::registers(input, &sampled, selected, &mut words) {
        registers.set(reg, held.into_iter().map(Cell::known).collect());
    }
    let targets = Targets::new(input, &sampled, roots, &mut words);
    let stack_pointer = function.property("stackPtrOffsetReg").unwrap_or("");
    let mut walk = Walk {
        words,
        registers,
        targets,
        fused: Vec::new(),
        descents: Vec::new(),
        stack_pointer,
        holds_stack_pointer: FxHashSet::default(),
    };

    let ir_blocks: FxHashMap<_, _> = input
        .blocks
        .iter()
        .map(|block| block.name.as_str())
        .zip(0..)
        .collect();
    let successors = function.successor_indices();
    let mut done = FxHashMap::default();
    for position in reverse_post_order(&successors.iter().map(Vec::as_slice).collect::<Vec<_>>()) {
        let block = &function.blocks[position];
        walk.registers.start_block();
        let ir_block = ir_blocks.get(ir_name(block)).copied();
        block
            .instrs
            .iter()
            .filter(|instr| !instr.is_debug())
            .for_each(|instr| walk.instr(instr, ir_block, &done));
        done.insert(block.number, position);
    }
    let Walk {
        fused,
        mut targets,
        words,
        holds_stack_pointer,
        ..
    } = walk;
    let mut standing = |fused: &Fused| match fused
        .instr
        .uses()
        .any(|used| holds_stack_pointer.contains(&used.reg))
    {
        true => Standing::Incidental,
        false => targets.standing(fused, &words),
    };
    let mut standings: FxHashMap<_, _> = fused
        .iter()
        .map(|fused| (fused.instr.id, standing(fused)))
        .collect();
    Some(
        function
            .instrs()
            .filter_map(|instr| Some((instr, standings.remove(&instr.id)?)))
            .collect(),
    )
}

/// From a label such as `.entry (align 64)` or ` (%ir-block.3)`.
fn ir_name(block: &Block) -> &str {
    match block.label.split_once("%ir-block.") {
        Some((_, name)) => name.split([',', ')']).next().unwrap_or(name),
        None => block
            .label
            .strip_prefix('.')
            .unwrap_or("")
            .split(" (")
            .next()
            .unwrap_or(""),
    }
}

impl<'a> Walk<'a> {
    /// `done` has the position of each block that has been walked, by its number.
    fn instr(&mut self, instr: &'a Instr, block: Option<usize>, done: &FxHashMap<u32, usize>) {
        let is_output = instr.memory.iter().any(|access| access.stores())
            || instr.opcode == "COPY" && instr.defs().any(|def| def.physical().is_some());
        for operand in explicit_sources(instr)
            .iter()
            .filter(|operand| is_output && operand.reg().is_some())
        {
            self.registers
                .read(operand, 1, &mut self.words)
                .into_iter()
                .for_each(|cell| self.output(cell));
        }
        if instr.opcode == "COPY"
            && instr
                .uses()
                .any(|used| used.physical().is_some() && used.reg.to_string() == self.stack_pointer)
        {
            self.holds_stack_pointer
                .extend(instr.defs().map(|def| def.reg));
        }
        let cells = if is_fused(instr) {
            smallvec![self.fuse(instr, block)]
        } else if instr.opcode == "PHI" {
            self.merge(instr, done)
        } else {
            match self.registers.step(instr, &mut self.words) {
                Effect::Moves(cells) => cells,
                Effect::Computes { results, sources } => results
                    .into_iter()
                    .map(|word| self.derive(word, &sources))
                    .collect(),
                Effect::Unknown => return,
            }
        };
        cells
            .iter()
            .filter_map(|cell| cell.word())
            .for_each(|word| self.targets.see(word, &self.words));
        if let Some(result) = instr.defs().next().filter(|result| result.sub.is_none()) {
            self.registers.set(result.reg, cells);
        }
    }

    fn merge(&mut self, phi: &Instr, done: &FxHashMap<u32, usize>) -> Cells {
        let edge = |pair: &[Operand]| match pair[1] {
            Operand::Block(number) => done.get(&number).copied(),
            _ => None,
        };
        let mut incoming: Vec<_> = explicit_sources(phi)
            .chunks_exact(2)
            .filter_map(|pair| Some((edge(pair)?, &pair[0])))
            .collect();
        incoming.sort_by_key(|(position, _)| *position);
        let size = incoming
            .iter()
            .map(|(_, from)| self.registers.read(from, 1, &mut self.words).len())
            .max()
            .unwrap_or(1);
        let mut incoming: Vec<_> = incoming
            .iter()
            .map(|(_, from)| self.registers.read(from, size, &mut self.words))
            .collect();
        let is_undefined =
            |cells: &Cells| cells.iter().all(|cell| cell.content == Content::Undefined);
        let undefined = incoming.first().cloned().unwrap_or_default();
        incoming.retain(|cells| !is_undefined(cells));
        if incoming.len() <= 1 {
            return incoming.pop().unwrap_or(undefined);
        }
        let merged = |index: usize| {
            let sources: Cells = incoming
                .iter()
                .filter_map(|cells| cells.get(index).copied())
                .collect();
            let Some(words) = sources
                .iter()
                .map(|cell| cell.word())
                .collect::<Option<Vec<_>>>()
            else {
                return self.registers.unknown();
            };
            let samples = std::array::from_fn(|sample| {
                words
                    .get(sample % words.len().max(1))
                    .map_or(0, |word| self.words.get(*word)[sample])
            });
            let word = self.words.intern(samples);
            self.derive(word, &sources)
        };
        (0..size).map(merged).collect()
    }

    /// A result that is a constant, or one of the sources, says nothing of the other sources.
    fn derive(&mut self, word: Word, sources: &[Cell]) -> Cell {
        if let Some(same) = sources.iter().find(|source| source.word() == Some(word)) {
            return *same;
        }
        let parents: SmallVec<_> = sources.iter().filter_map(|source| source.lineage).collect();
        if parents.is_empty() || self.words.as_constant(word).is_some() {
            return Cell::known(word);
        }
        self.descend(word, None, parents)
    }

    fn descend(&mut self, word: Word, fused: Option<usize>, parents: SmallVec<[usize; 2]>) -> Cell {
        let lineage = self.descents.len();
        self.descents.push(Descent {
            fused,
            parents,
            is_confirmed: false,
            reaches_output: false,
        });
        let mut pending = if self.targets.is_asked_for(word, &self.words) {
            vec![lineage]
        } else {
            Vec::new()
        };
        while let Some(descent) = pending.pop().map(|index| &mut self.descents[index]) {
            if !std::mem::replace(&mut descent.is_confirmed, true) {
                descent
                    .fused
                    .into_iter()
                    .for_each(|index| self.fused[index].is_confirmed = true);
                pending.extend(&descent.parents);
            }
        }
        Cell {
            content: Content::Known(word),
            lineage: Some(lineage),
        }
    }

    fn output(&mut self, cell: Cell) {
        let mut pending: Vec<_> = cell.lineage.into_iter().collect();
        while let Some(descent) = pending.pop().map(|index| &mut self.descents[index]) {
            if !descent.is_confirmed && !std::mem::replace(&mut descent.reaches_output, true) {
                descent
                    .fused
                    .into_iter()
                    .for_each(|index| self.fused[index].output = cell.word());
                pending.extend(&descent.parents);
            }
        }
    }

    fn fuse(&mut self, instr: &'a Instr, block: Option<usize>) -> Cell {
        let decoded = decode(instr, explicit_sources(instr));
        let operands = decoded.iter().flat_map(|decoded| &decoded.sources);
        let cells: Cells = operands
            .map(|source| self.registers.read(source.operand, 1, &mut self.words)[0])
            .collect();
        let sources = cells.iter().map(|cell| cell.content).collect();
        let mut fused = Fused {
            instr,
            block,
            sources,
            result: None,
            is_expected: false,
            is_confirmed: false,
            output: None,
        };
        let evaluated = decoded
            .and_then(|decoded| self.targets.evaluate(&fused, &decoded.alu, &mut self.words));
        let Some((sources, result)) = evaluated else {
            self.fused.push(fused);
            return self.registers.unknown();
        };
        fused.result = Some(result);
        fused.is_expected = self.targets.is_expected(instr, &sources, result);
        self.fused.push(fused);
        let kept = cells
            .iter()
            .zip(&sources)
            .filter(|(cell, word)| cell.word() == Some(**word));
        self.descend(
            result,
            Some(self.fused.len() - 1),
            kept.filter_map(|(cell, _)| cell.lineage).collect(),
        )
    }
}
