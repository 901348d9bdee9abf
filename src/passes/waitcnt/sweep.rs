//! Visits the blocks in LLVM's order until what is in flight at each entry settles.

use std::collections::BTreeSet;

use super::cfg::Cfg;
use super::claim::{buckets, registers};
use super::code::{Code, Node, Work};
use super::issue::Issue;
use super::memory::MemoryOrder;
use super::model::{Kinds, Model};
use super::operation::{Operation, Role};
use super::pending::Pending;
use super::{demand, gap, preheader, xcnt};
use crate::finding::Quirk;
use crate::gpu::Counter::{self, *};
use crate::gpu::{Span, Wait};
use crate::graph::BlockId;
use crate::syntax::mir::{Bundling, Encoding, Traits};

pub fn place_waits<'a>(
    code: &mut Code<'a>,
    cfg: &'a Cfg,
    memory: MemoryOrder<'a>,
    model: &'a Model<'a>,
) {
    let mut incoming: Vec<Option<Pending>> = vec![None; code.blocks.len()];
    if model.has_caller
        && let Some(entry) = incoming.first_mut()
    {
        entry
            .insert(Pending::default())
            .assume_unknown_stores(model);
    }
    let telling_depth = telling_depth(code, model);
    let mut sweep = Sweep {
        model,
        cfg,
        memory,
        surveys: Default::default(),
        flushes: vec![None; code.blocks.len()],
        blocks: &mut code.blocks,
    };
    // By rank. Each round goes on to the end before a back edge's target gets its turn.
    let mut due: BTreeSet<u32> = (0..cfg.graph.order().len() as u32).collect();
    let mut position = 0;
    while let Some(rank) = due.range(position..).next().or(due.first()).copied() {
        due.remove(&rank);
        position = rank + 1;
        let block = cfg.graph.order()[rank as usize];
        let mut pending = incoming[block.index()].clone().unwrap_or_default();
        sweep.visit(block, &mut pending);
        if pending.is_idle() {
            continue;
        }
        for &successor in cfg.graph.successors(block) {
            let is_tighter = match &mut incoming[successor.index()] {
                Some(known) => known.join(&pending, telling_depth, model),
                unknown => unknown.replace(pending.clone()).is_none(),
            };
            if is_tighter {
                due.extend(cfg.graph.rank(successor));
            }
        }
    }
}

/// A soft wait for N is needed once more than N operations are in flight.
fn telling_depth(code: &Code, model: &Model) -> u32 {
    let counts = code.blocks.iter().flatten().filter_map(|node| match node {
        Node::Wait(wait) if wait.is_soft && model.keeps_obligations => wait
            .opcode
            .decode(model.generation, wait.immediate)
            .iter()
            .map(|(_, count)| u32::from(count) + 1)
            .max(),
        _ => None,
    });
    counts.max().unwrap_or(0)
}

struct Sweep<'s, 'a> {
    model: &'a Model<'a>,
    cfg: &'a Cfg,
    memory: MemoryOrder<'a>,
    surveys: preheader::Surveys,
    /// For each block, decided on its first visit: the counters to drain before the loop it leads to.
    flushes: Vec<Option<Vec<Counter>>>,
    blocks: &'s mut [Vec<Node<'a>>],
}

impl<'a> Sweep<'_, 'a> {
    fn visit(&mut self, block: BlockId, pending: &mut Pending<'a>) {
        let model = self.model;
        let input = std::mem::take(&mut self.blocks[block.index()]);
        let first_terminator = input.iter().position(is_terminator);
        let mut nodes = Vec::with_capacity(input.len() + 4);
        let mut gap_start = 0;
        // Another block may have left vccz stale.
        let mut vccz_is_stale = model.traits.half_write_stales_vccz;
        let mut watched = self.watched(pending);
        for (index, node) in input.iter().enumerate() {
            let Node::Work(mut work) = *node else {
                nodes.push(*node);
                continue;
            };
            let operation = work.operation;
            // Most of a function is arithmetic on registers that nothing has a claim on.
            if gap_start == nodes.len()
                && watched.is_some_and(|watched| operation.footprint & watched == 0)
                && operation.is_arithmetic()
                && !(model.has_xcnt && xcnt::is_drained_by(&operation, model.quirks))
            {
                nodes.push(*node);
                gap_start += 1;
                continue;
            }
            let location = node.location().flatten();
            let flush = if first_terminator == Some(index) {
                self.flush(block, pending, model.quirks.has(Quirk::FlushesIdleCounters))
            } else {
                Wait::NONE
            };
            self.decide_release(&mut work, pending);
            let demand = demand::before(&operation, block, flush, pending, &mut self.memory, model);
            let next = (location, work.own_wait.as_mut());
            gap::close((&mut nodes, gap_start), demand, next, pending, model);

            if operation.role == Role::VcczBranch && std::mem::take(&mut vccz_is_stale) {
                nodes.push(Node::rewrite_of_vcc(operation.instr));
            }
            vccz_is_stale = self
                .vccz_staleness(&operation, pending)
                .unwrap_or(vccz_is_stale);
            nodes.push(Node::Work(work));
            gap_start = nodes.len();
            self.memory.note_scalar_read(&operation, block);
            Issue {
                operation,
                pending,
                memory: &self.memory,
                model,
            }
            .record();

            let forced = demand::after(&operation, pending, model);
            if !forced.is_none() {
                let rest = &input[index + 1..];
                gap::spell(
                    forced,
                    rest.iter().find_map(Node::location).flatten(),
                    model,
                    &mut nodes,
                );
                pending.complete(forced);
                // The program must not end right after an always-GDS instruction.
                if operation.role == Role::AlwaysGds && self.ends_next(block, rest) {
                    nodes.push(Node::nop(operation.instr));
                    gap_start = nodes.len();
                }
            }
            watched = self.watched(pending);
        }
        let flush = if first_terminator.is_none() {
            self.flush(block, pending, false)
        } else {
            Wait::NONE
        };
        gap::close((&mut nodes, gap_start), flush, (None, None), pending, model);
        self.blocks[block.index()] = nodes;
    }

    /// The buckets that arithmetic must keep out of to be passed over; `None` if none may be.
    fn watched(&self, pending: &Pending) -> Option<u128> {
        let model = self.model;
        let vcc = if model.traits.half_write_stales_vccz {
            buckets(Span::VCC)
        } else {
            0
        };
        (!model.is_expert && !model.forces_all_to_zero).then(|| pending.watched(model) | vcc)
    }

    /// The wait before the loop that `block` leads to. It leaves out the vector counters with nothing
    /// in flight, unless it `keeps_idle` ones.
    fn flush(&mut self, block: BlockId, pending: &Pending, keeps_idle: bool) -> Wait {
        let (model, blocks) = (self.model, &*self.blocks);
        let counters = self.flushes[block.index()].get_or_insert_with(|| {
            if preheader::has_candidates(pending, model)
                && let Some(header) = self.cfg.loop_after(block)
            {
                self.surveys
                    .counters_to_flush(header, (self.cfg, blocks), pending, model)
            } else {
                Vec::new()
            }
        });
        Wait::drain(
            counters.iter().copied().filter(|counter| {
                keeps_idle && *counter != Ds || !pending[*counter].kinds.is_empty()
            }),
        )
    }

    /// Giving up the VGPRs pays while stores are in flight, but it frees scratch too.
    fn decide_release(&self, work: &mut Work, pending: &Pending) {
        let model = self.model;
        if work.operation.role == Role::ProgramEnd && model.optimises {
            let stores = &pending[Store];
            let pays = model.traits.can_release_vgprs
                && stores.depth() > 0
                && !stores.kinds.contains(Kinds::SCRATCH_STORE);
            work.releases_vgprs = model.has_dynamic_vgprs
                || pays
                || work.releases_vgprs && model.quirks.has(Quirk::EarlyDealloc);
        }
    }

    /// Whether vccz is stale after this instruction; `None` if that stays as it was.
    fn vccz_staleness(&self, operation: &Operation, pending: &Pending) -> Option<bool> {
        let traits = self.model.traits;
        if !traits.half_write_stales_vccz {
            return None;
        }
        if traits.scalar_load_corrupts_vccz && operation.is(Encoding::SMEM) {
            return Some(true);
        }
        let writes = operation
            .instr
            .defs()
            .filter_map(registers)
            .filter(|span| span.overlaps(Span::VCC));
        let writes_half = writes.map(|span| span != Span::VCC).reduce(|a, b| a || b)?;
        Some(
            writes_half
                || traits.scalar_load_corrupts_vccz && pending[Ds].kinds.contains(Kinds::SCALAR),
        )
    }

    fn ends_next(&self, block: BlockId, rest: &[Node]) -> bool {
        let mut following = rest
            .iter()
            .chain(self.blocks[block.index() + 1..].iter().flatten());
        let next = following.find(|node| {
            !matches!(
                node,
                Node::Meta(_) | Node::AwaitMarks(..) | Node::Obligation(_) | Node::Idle(_)
            )
        });
        matches!(next, Some(Node::Work(work)) if work.operation.instr.opcode == "S_ENDPGM")
    }
}

fn is_terminator(node: &Node) -> bool {
    let operation = match node {
        Node::Work(work) => &work.operation,
        Node::Meta(operation) => operation,
        _ => return false,
    };
    operation.traits.contains(Traits::TERMINATOR) && operation.instr.bundling != Bundling::Member
}
