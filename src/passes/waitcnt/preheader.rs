//! Waiting once before a loop for what it would otherwise wait for on every trip.

use rustc_hash::FxHashMap;

use super::cfg::Cfg;
use super::claim::registers;
use super::code::Node;
use super::model::Model;
use super::operation::{Operation, Role};
use super::pending::Pending;
use crate::gpu::Counter::{self, *};
use crate::gpu::Span;
use crate::graph::BlockId;
use crate::passes::Change;
use crate::syntax::mir::{Bundling, Encoding};

const VECTOR_LOADS: [Counter; 3] = [Load, Sample, Bvh];

/// Whether anything in flight could be worth a flush.
pub fn has_candidates(pending: &Pending, model: &Model) -> bool {
    VECTOR_LOADS
        .iter()
        .any(|counter| pending[*counter].has_claims())
        || model.traits.split_counters && pending[Ds].has_claims()
}

/// What each loop does, by its header. An outer loop's survey is made of its inner ones', so a deep
/// nest is read once.
#[derive(Default)]
pub struct Surveys(FxHashMap<BlockId, Survey>);

impl Surveys {
    /// The counters to drain before the loop with this header.
    pub fn counters_to_flush(
        &mut self,
        header: BlockId,
        (cfg, blocks): (&Cfg, &[Vec<Node>]),
        pending: &Pending,
        model: &Model,
    ) -> Vec<Counter> {
        let survey = self.of_loop(header, cfg, blocks);
        let used = || {
            (0..)
                .zip(&survey.units)
                .filter(|(_, unit)| unit.last_use.is_some())
        };
        let is_pending =
            |counter: Counter, index| pending[counter].age(Span::half_at(index)).is_some();
        let is_loading = |unit| {
            VECTOR_LOADS
                .into_iter()
                .any(|counter| is_pending(counter, unit))
        };
        // Either the loop's own accesses would be waited for along with the old load, or nothing is gained.
        let would_stall = if survey.loads {
            model.loads_write_in_order
        } else {
            survey.stores && !model.has_store_counter
        };
        let flushes_vector = would_stall
            && !used().any(|(_, unit)| unit.is_loaded)
            && used().any(|(index, _)| is_loading(index));
        // Reading ahead for the next trip does not count.
        let uses_own_read =
            |unit: &Unit| unit.first_lds_read.is_some() && unit.first_lds_read < unit.last_use;
        let looks_ahead = model.has(Change::FlushBeforeReadAhead);
        let stores_to_lds = if looks_ahead {
            survey.stores_to_lds
        } else {
            survey.stores_to_lds_unfenced
        };
        let is_one_block = cfg.loop_members(header).is_empty();
        let reads_ahead = !survey.units.iter().any(uses_own_read)
            || looks_ahead && is_one_block && leaves_last_read(&blocks[header.index()]);
        let flushes_lds = model.traits.split_counters
            && !stores_to_lds
            && reads_ahead
            && used().any(|(index, _)| !is_loading(index) && is_pending(Ds, index));
        let mut counters = Vec::new();
        if flushes_vector {
            counters.extend(VECTOR_LOADS);
        }
        if flushes_lds {
            counters.push(Ds);
        }
        counters
    }

    fn of_loop(&mut self, header: BlockId, cfg: &Cfg, blocks: &[Vec<Node>]) -> &Survey {
        let (mut outer_first, mut stack) = (Vec::new(), vec![header]);
        while let Some(header) = stack.pop() {
            if !self.0.contains_key(&header) {
                outer_first.push(header);
                stack.extend(
                    cfg.loop_members(header)
                        .iter()
                        .filter(|member| !cfg.loop_members(**member).is_empty()),
                );
            }
        }
        for header in outer_first.into_iter().rev() {
            let mut survey = Survey::default();
            for &member in cfg.loop_members(header).iter().chain([&header]) {
                match self.0.get(&member) {
                    Some(inner) => survey.merge(inner),
                    None => survey
                        .add_block(cfg.graph.rank(member).unwrap_or(0), &blocks[member.index()]),
                }
            }
            self.0.insert(header, survey);
        }
        &self.0[&header]
    }
}

/// Whether the block reads LDS, and nothing after its last read touches the result.
fn leaves_last_read(block: &[Node]) -> bool {
    let operations: Vec<_> = block.iter().filter_map(outermost).collect();
    let reads_lds = |operation: &Operation| {
        operation.is(Encoding::DS) && operation.loads() && !operation.stores()
    };
    let Some(last) = operations.iter().rposition(reads_lds) else {
        return false;
    };
    let results = operations[last].instr.defs().filter_map(registers);
    let results: Vec<_> = results.filter(|span| span.is_vector()).collect();
    let later = operations[last + 1..]
        .iter()
        .flat_map(|operation| operation.instr.regs());
    !later
        .filter_map(registers)
        .any(|span| results.iter().any(|result| result.overlaps(span)))
}

/// LLVM's survey does not look inside bundles.
fn outermost<'a>(node: &Node<'a>) -> Option<Operation<'a>> {
    let operation = match node {
        Node::Meta(operation) => *operation,
        Node::Work(work) => work.operation,
        _ => return None,
    };
    (operation.instr.bundling != Bundling::Member && !operation.instr.is_debug())
        .then_some(operation)
}

#[derive(Default)]
struct Survey {
    loads: bool,
    stores: bool,
    stores_to_lds: bool,
    /// With no barrier after it in its block.
    stores_to_lds_unfenced: bool,
    /// What the loop does with each half of a VGPR.
    units: Vec<Unit>,
}

/// A block's rank, and a position in that block.
type Moment = (u32, u32);

#[derive(Clone, Copy, Default)]
struct Unit {
    is_loaded: bool,
    last_use: Option<Moment>,
    first_lds_read: Option<Moment>,
}

impl Unit {
    fn merge(&mut self, other: Unit) {
        self.is_loaded |= other.is_loaded;
        self.last_use = self.last_use.max(other.last_use);
        self.first_lds_read = self
            .first_lds_read
            .into_iter()
            .chain(other.first_lds_read)
            .min();
    }
}

impl Survey {
    fn merge(&mut self, inner: &Survey) {
        self.loads |= inner.loads;
        self.stores |= inner.stores;
        self.stores_to_lds |= inner.stores_to_lds;
        self.stores_to_lds_unfenced |= inner.stores_to_lds_unfenced;
        for (own, other) in self
            .units_to(inner.units.len())
            .iter_mut()
            .zip(&inner.units)
        {
            own.merge(*other);
        }
    }

    fn add_block(&mut self, rank: u32, block: &[Node]) {
        let mut has_unfenced_lds_store = false;
        for (position, operation) in (0..).zip(block.iter().filter_map(outermost)) {
            let stores_to_lds = operation.is(Encoding::DS) && operation.stores();
            self.stores_to_lds |= stores_to_lds;
            has_unfenced_lds_store |= stores_to_lds;
            has_unfenced_lds_store &= operation.role != Role::Barrier;
            self.add(&operation, (rank, position));
        }
        self.stores_to_lds_unfenced |= has_unfenced_lds_store;
    }

    fn add(&mut self, operation: &Operation, now: Moment) {
        let is_vector_access = operation.reaches_vector_memory();
        self.loads |= is_vector_access && operation.loads();
        self.stores |= is_vector_access && operation.stores();
        let used = Unit {
            last_use: Some(now),
            ..Unit::default()
        };
        let reads_lds = operation.is(Encoding::DS) && !operation.stores();
        let loaded = Unit {
            is_loaded: is_vector_access,
            last_use: None,
            first_lds_read: reads_lds.then_some(now),
        };
        for operand in operation
            .instr
            .regs()
            .filter(|operand| !operand.is_def() || operation.loads())
        {
            let Some(span) = registers(operand).filter(|span| span.is_vector()) else {
                continue;
            };
            let units = &mut self.units_to(span.indices().end)[span.indices()];
            for unit in units {
                unit.merge(if operand.is_def() { loaded } else { used });
            }
        }
    }

    fn units_to(&mut self, end: usize) -> &mut [Unit] {
        self.units
            .resize(self.units.len().max(end), Unit::default());
        &mut self.units
    }
}
