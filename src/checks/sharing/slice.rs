//! Finds the instructions that a run cannot do without.
//!
//! Most of a kernel computes data, on which no address and no branch depends. Walking backwards,
//! an instruction is needed if it writes a register that is wanted, and then its sources are.

use crate::code::{Function, Instruction, ItemId, Operand, Role};
use crate::gpu::{Feature, Span};
use crate::graph::{BlockId, PerBlock};
use crate::isa::{Action, Class, Effects, Operation, Unit};
use crate::run::machine::partial::{crosses_lanes, ignores_sources};

/// Which of an instruction's sources are wanted for their own sake.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Root {
    None,
    AllButData,
    All,
}

const WORDS: usize = 24;

/// One bit for each register.
#[derive(Clone, Copy, Default, PartialEq)]
struct Registers([u64; WORDS]);

fn bits(span: Span) -> impl Iterator<Item = (usize, u64)> {
    let halves = span.indices();
    (halves.start / 2..halves.end.div_ceil(2)).map(|index| (index / 64, 1 << (index % 64)))
}

impl Registers {
    fn add(&mut self, span: Span) {
        for (word, bit) in bits(span) {
            self.0[word] |= bit;
        }
    }

    fn add_all(&mut self, other: &Registers) {
        for (own, theirs) in self.0.iter_mut().zip(other.0) {
            *own |= theirs;
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Wanted {
    registers: Registers,
    /// Those whose reader may have other lanes than a writer here, so that no write is the last.
    in_any_lane: Registers,
    scratch: bool,
}

struct Slicer<'a> {
    code: &'a Function<'a>,
    has_scratch: bool,
    is_needed: Vec<bool>,
}

/// Tells for each item whether it must be computed.
pub fn needed(code: &Function, has_scratch: bool, root: impl Fn(ItemId) -> Root) -> Vec<bool> {
    let mut slicer = Slicer {
        code,
        has_scratch,
        is_needed: always_needed(code),
    };
    let graph = &code.flow.graph;
    let mut at_ends: PerBlock<Option<Wanted>> = PerBlock::filled(graph.block_count(), None);
    let mut at_starts = PerBlock::filled(graph.block_count(), Wanted::default());
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &block in graph.order().iter().rev() {
            let mut wanted = after(block, code, &at_starts);
            if at_ends[block].replace(wanted) == Some(wanted) {
                continue;
            }
            for id in code.flow.items(block).rev() {
                if let Some(instruction) = &code.item(id).instruction {
                    slicer.step_back(id, instruction, root(id), &mut wanted);
                }
            }
            at_starts[block] = wanted;
            has_changed = true;
        }
    }
    slicer.is_needed
}

fn after(block: BlockId, code: &Function, at_starts: &PerBlock<Wanted>) -> Wanted {
    let mut wanted = Wanted::default();
    for &next in code.flow.graph.successors(block) {
        wanted.registers.add_all(&at_starts[next].registers);
        wanted.in_any_lane.add_all(&at_starts[next].in_any_lane);
        wanted.scratch |= at_starts[next].scratch;
    }
    wanted
}

/// Those that change what other instructions do, or write registers that they do not name.
fn always_needed(code: &Function) -> Vec<bool> {
    use Operation::*;
    let mut is_indexing = false;
    let instructions = code.items.iter().map(|item| item.instruction.as_ref());
    let mut is_needed = |instruction: &Instruction| match instruction.opcode.operation {
        operation @ (StartIndexing | StopIndexing) => {
            is_indexing = operation == StartIndexing;
            true
        }
        SetSkip | SetIndex | SetIndexMode => true,
        _ => is_indexing || instruction.opcode.has(Effects::INDEXED),
    };
    instructions
        .map(|it| it.is_some_and(&mut is_needed))
        .collect()
}

impl Slicer<'_> {
    /// What it does to scratch, if it may reach that.
    fn on_scratch(&self, class: Class) -> Option<Action> {
        let has_buffer = !self.code.subtarget.has(Feature::ArchitectedFlatScratch);
        match class {
            Class::Memory(Unit::Scratch, action) => Some(action),
            Class::Memory(Unit::Flat, action) if self.has_scratch => Some(action),
            Class::Memory(Unit::Buffer, action) if self.has_scratch && has_buffer => Some(action),
            _ => None,
        }
    }

    fn step_back(
        &mut self,
        id: ItemId,
        instruction: &Instruction,
        root: Root,
        wanted: &mut Wanted,
    ) {
        let on_scratch = self.on_scratch(instruction.class);
        let mut is_needed =
            self.is_needed[id as usize] || wanted.scratch && on_scratch == Some(Action::Store);
        let mut changes_lanes = instruction.opcode.operation == Operation::SetSkip;
        for span in instruction.writes() {
            changes_lanes |= span.overlaps(Span::EXEC);
            for (word, bit) in bits(span) {
                is_needed |= wanted.registers.0[word] & bit != 0;
                let stays = span.is_vector()
                    && (wanted.in_any_lane.0[word] & bit != 0 || span.widened() != span);
                if !stays {
                    wanted.registers.0[word] &= !bit;
                }
            }
        }
        if changes_lanes {
            wanted.in_any_lane = wanted.registers;
        }
        if !is_needed && root == Root::None {
            return;
        }

        self.is_needed[id as usize] = is_needed;
        wanted.scratch |= is_needed && on_scratch == Some(Action::Load);
        let takes_all = root == Root::All || is_needed && !ignores_sources(instruction);
        let is_wanted = |operand: &&Operand| match operand.role {
            _ if !operand.is_read() => false,
            Role::Implicit => true,
            Role::Data(_) | Role::Result => takes_all,
            _ => takes_all || root == Root::AllButData,
        };
        let operands = instruction.halves().flat_map(|half| &half.operands);
        for span in operands.filter(is_wanted).filter_map(Operand::span) {
            wanted.registers.add(span);
            if crosses_lanes(instruction) {
                wanted.in_any_lane.add(span);
            }
        }
    }
}
