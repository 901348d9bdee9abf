//! Follows the write-backs and invalidates along every path.
//!
//! **State.** How far the caches have been written back and emptied since the last shared access;
//! the widest release and the widest acquire that still lack their control; and the last atomic
//! read, with the acquire that has made it a guard.
//!
//! **Join.** The least of what was done, and the most of what is owed. Both are finite, so it ends.
//!
//! A control may stand on either side of its fence, and may serve several fences, as long as no
//! shared access comes between. What is still owed at the program's end can do no harm.

use super::fault::{Fault, Guard, Ordering};
use super::view::View;
use crate::checks::waits::{Order, Scope, Touch};
use crate::code::{Category, ItemId};
use crate::graph::{BlockId, Dataflow, Edge, solve};
use crate::isa::{Action, Cache, Class, Unit};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct State {
    is_reached: bool,
    written_back: Option<Scope>,
    invalidated: Option<Scope>,
    outer_is_empty: bool,
    release: Option<Ordering>,
    acquire: Option<Ordering>,
    /// An atomic read of global memory, whose result may come from another work-group.
    read: Option<ItemId>,
    guard: Option<Guard>,
}

struct Paths<'a> {
    view: &'a View<'a>,
}

/// Each ordering is reported once, however many paths lack its control.
pub fn faults(view: &View) -> Vec<Fault> {
    let mut faults = Vec::new();
    solve(&view.program.code.flow.graph, &Paths { view }, &mut faults);
    let key = |fault: &Fault| match *fault {
        Fault::WriteBack { release, .. } => (release.at, 0),
        Fault::Invalidate { acquire, .. } => (acquire.at, 1),
        Fault::ScalarLoad { load, .. } => (load, 2),
        Fault::Bits { .. } | Fault::Lost { .. } => unreachable!("these hold on no path"),
    };
    faults.sort_by_key(key);
    faults.dedup_by_key(|fault| key(fault));
    faults
}

impl Dataflow for Paths<'_> {
    type State = State;
    type Log = Vec<Fault>;

    fn entry_state(&self) -> State {
        State {
            is_reached: true,
            ..State::default()
        }
    }

    fn transfer(&self, block: BlockId, state: &mut State, log: Option<&mut Vec<Fault>>) {
        if !state.is_reached {
            return;
        }
        let mut unheard = Vec::new();
        let log = log.unwrap_or(&mut unheard);
        let program = self.view.program;
        for id in program.code.flow.items(block) {
            for order in program.fences_at(id, false) {
                self.fence(state, id, order);
            }
            self.step(state, id, log);
            for order in program.fences_at(id, true) {
                self.fence(state, id, order);
            }
        }
    }

    fn join(&self, _: Edge, from: &State, into: &mut State, _: Option<&mut Vec<Fault>>) -> bool {
        let joined = match (from.is_reached, into.is_reached) {
            (false, _) => *into,
            (true, false) => *from,
            (true, true) => State {
                is_reached: true,
                written_back: from.written_back.min(into.written_back),
                invalidated: from.invalidated.min(into.invalidated),
                outer_is_empty: from.outer_is_empty && into.outer_is_empty,
                release: from.release.max(into.release),
                acquire: from.acquire.max(into.acquire),
                read: from.read.max(into.read),
                guard: from.guard.max(into.guard),
            },
        };
        std::mem::replace(into, joined) != joined
    }
}

impl Paths<'_> {
    fn fence(&self, state: &mut State, at: ItemId, order: Order) {
        self.release(state, at, order, true);
        self.acquire(state, at, order, true);
    }

    fn release(&self, state: &mut State, at: ItemId, order: Order, is_fence: bool) {
        if let Some(scope) = self.view.write_back_for(order)
            && state.written_back < Some(scope)
        {
            state.release = state.release.max(Some(Ordering {
                scope,
                at,
                is_fence,
            }));
        }
    }

    fn acquire(&self, state: &mut State, at: ItemId, order: Order, is_fence: bool) {
        let Some(scope) = self.view.invalidate_for(order) else {
            return;
        };
        let acquire = Ordering {
            scope,
            at,
            is_fence,
        };
        if state.invalidated < Some(scope) {
            state.acquire = state.acquire.max(Some(acquire));
        }
        if let Some(read) = state.read
            && scope > Scope::Workgroup
        {
            state.guard = Some(Guard { acquire, read });
        }
    }

    fn step(&self, state: &mut State, id: ItemId, log: &mut Vec<Fault>) {
        let item = self.view.program.code.item(id);
        match item.class {
            Class::Cache(Cache::ScalarOther) if Category::of_item(item) == Category::Invalidate => {
                state.guard = None;
            }
            Class::Cache(_) => self.control(state, id),
            Class::Memory(Unit::Scalar, Action::Load) => {
                let may_change = self.view.memory(id).is_some_and(|it| it.may_change());
                if may_change && let Some(guard) = state.guard {
                    log.push(Fault::ScalarLoad {
                        load: id,
                        guard,
                        is_doubtful: false,
                    });
                }
            }
            Class::Memory(Unit::Scalar, _)
            | Class::Memory(_, Action::Query | Action::Untracked) => {}
            Class::Memory(_, action) => self.access(state, id, action, log),
            Class::Barrier | Class::SplitBarrier => {
                state.demand_write_back(id, log);
                state.forget_controls();
            }
            Class::Call | Class::TailCall | Class::Return | Class::Epilog => {
                state.demand_write_back(id, log);
                state.demand_invalidate(id, log);
                state.forget_controls();
            }
            _ => {}
        }
    }

    fn control(&self, state: &mut State, id: ItemId) {
        let control = self.view.control(id);
        state.outer_is_empty |= control.empties_outer;
        // The inner cache refills from the outer one, so that must be empty first.
        let invalidates = match control.invalidates {
            Some(_) if state.outer_is_empty => Some(Scope::System),
            reach => reach,
        };
        state.invalidated = state.invalidated.max(invalidates);
        state.written_back = state.written_back.max(control.writes_back);
        state.acquire.take_if(|it| Some(it.scope) <= invalidates);
        state
            .release
            .take_if(|it| Some(it.scope) <= control.writes_back);
    }

    fn access(&self, state: &mut State, id: ItemId, action: Action, log: &mut Vec<Fault>) {
        let view = self.view;
        if view
            .memory(id)
            .is_some_and(|it| it.spaces == Touch::SCRATCH)
        {
            return;
        }
        let order = view.order(id);
        let is_cached = view.cached_action(id).is_some();
        if action != Action::Load {
            if let Some(order) = order {
                self.release(state, id, order, false);
            }
            state.demand_write_back(id, log);
        }
        if is_cached {
            state.demand_invalidate(id, log);
        }
        state.forget_controls();
        if let Some(order) = order
            && action != Action::Store
        {
            // A thread that drops the result cannot tell whether the data is ready.
            let instruction = view.program.instruction(id);
            let has_result = instruction.is_some_and(|it| it.writes().next().is_some());
            if is_cached && has_result && order.scope > Scope::Workgroup && !order.is_unordered {
                state.read = Some(id);
            }
            self.acquire(state, id, order, false);
        }
    }
}

impl State {
    fn demand_write_back(&mut self, deadline: ItemId, log: &mut Vec<Fault>) {
        if let Some(release) = self.release.take() {
            log.push(Fault::WriteBack { release, deadline });
        }
    }

    fn demand_invalidate(&mut self, deadline: ItemId, log: &mut Vec<Fault>) {
        if let Some(acquire) = self.acquire.take() {
            log.push(Fault::Invalidate {
                acquire,
                deadline,
                is_misordered: self.outer_is_empty && self.invalidated.is_some(),
            });
        }
    }

    /// A control serves no ordering beyond the next shared access.
    fn forget_controls(&mut self) {
        (self.written_back, self.invalidated, self.outer_is_empty) = (None, None, false);
    }
}
