//! Waiting once before a loop for what it would otherwise wait for on every trip.

use super::code::Node;
use super::model::Model;
use super::operation::{Operation, Role};
use super::pending::Pending;
use super::span::Span;
use crate::mir::{Bundling, RegOperand};
use crate::target::Counter::{self, *};
use crate::target::Encoding;

const VECTOR_LOADS: [Counter; 3] = [Load, Sample, Bvh];

/// Whether anything in flight could be worth a flush.
pub fn has_candidates(pending: &Pending, model: &Model) -> bool {
    VECTOR_LOADS.iter().any(|counter| pending[*counter].has_claims())
        || model.traits.split_counters && pending[Ds].has_claims()
}

/// The counters to drain before the loop whose blocks are `body`, in reverse post-order.
pub fn counters_to_flush<'a>(
    body: impl Iterator<Item = &'a [Node<'a>]>,
    pending: &Pending,
    model: &Model,
) -> Vec<Counter> {
    let mut survey = Survey::default();
    for block in body {
        let mut has_unfenced_lds_store = false;
        for operation in block.iter().filter_map(outermost) {
            has_unfenced_lds_store |= operation.is(Encoding::DS) && operation.stores();
            has_unfenced_lds_store &= operation.role != Role::Barrier;
            survey.add(&operation, pending);
        }
        survey.stores_to_lds |= has_unfenced_lds_store;
    }
    // Either the loop's own accesses would be waited for along with the old load, or nothing is gained.
    let would_stall =
        if survey.loads { model.loads_write_in_order } else { survey.stores && !model.has_store_counter };
    let flushes_vector = survey.uses_earlier_load && !survey.uses_own_load && would_stall;
    let flushes_lds = model.traits.split_counters
        && survey.uses_earlier_lds_read
        && !survey.uses_own_lds_read
        && !survey.stores_to_lds;
    VECTOR_LOADS.into_iter().filter(|_| flushes_vector).chain(flushes_lds.then_some(Ds)).collect()
}

/// LLVM's survey does not look inside bundles.
fn outermost<'a>(node: &Node<'a>) -> Option<Operation<'a>> {
    let operation = match node {
        Node::Meta(operation) => *operation,
        Node::Work(work) => work.operation,
        _ => return None,
    };
    (operation.instr.bundling != Bundling::Member && !operation.instr.is_debug()).then_some(operation)
}

#[derive(Default)]
struct Survey {
    loads: bool,
    stores: bool,
    stores_to_lds: bool,
    uses_earlier_load: bool,
    uses_earlier_lds_read: bool,
    uses_own_load: bool,
    /// In the same trip: reading ahead for the next one does not count.
    uses_own_lds_read: bool,
    /// By VGPR unit.
    seen: Vec<Seen>,
}

#[derive(Clone, Copy, Default)]
struct Seen {
    used: bool,
    loaded: bool,
    read_from_lds: bool,
}

impl Survey {
    fn add(&mut self, operation: &Operation, pending: &Pending) {
        let vector_span = |operand: &RegOperand| Span::of(operand).filter(|span| span.is_vector());
        let is_vector_access = operation.reaches_vector_memory();
        self.loads |= is_vector_access && operation.loads();
        self.stores |= is_vector_access && operation.stores();
        for unit in operation.instr.uses().filter_map(vector_span).flat_map(Span::units) {
            let seen = *self.seen(unit);
            self.uses_own_load |= seen.loaded;
            self.uses_own_lds_read |= seen.read_from_lds;
            if !std::mem::replace(&mut self.seen(unit).used, true) {
                let is_loading = VECTOR_LOADS.iter().any(|counter| pending[*counter].age(unit).is_some());
                self.uses_earlier_load |= is_loading;
                self.uses_earlier_lds_read |= !is_loading && pending[Ds].age(unit).is_some();
            }
        }
        for unit in
            operation.instr.defs().filter(|_| operation.loads()).filter_map(vector_span).flat_map(Span::units)
        {
            self.uses_own_load |= is_vector_access && self.seen(unit).used;
            let seen = self.seen(unit);
            seen.loaded |= is_vector_access;
            seen.read_from_lds |= operation.is(Encoding::DS) && !operation.stores();
        }
    }

    fn seen(&mut self, unit: Span) -> &mut Seen {
        self.seen.resize(self.seen.len().max(unit.end as usize), Seen::default());
        &mut self.seen[unit.start as usize]
    }
}
