//! The table as a dataflow problem over one function.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::Analysis;
use super::actor::{Actor, Is, Registers};
use super::exposure::Exposure;
use super::pending::Pending;
use super::rule::{Pair, Prelude, Rewrite, Rule};
use super::table::TABLE;
use super::violation::{self, Violation};
use crate::code::{Context, Entry, Function, Item, ItemId};
use crate::graph::{self, BlockId, Dataflow, Edge};
use crate::isa::{Class, Effects, Operation};

#[derive(Clone, Default)]
pub struct State {
    pending: Vec<Pending>,
    exposure: Exposure,
}

pub struct Solver<'a> {
    code: &'a Function<'a>,
    /// One for each item; `None` for a label.
    actors: Vec<Option<Actor<'a>>>,
    /// Those that apply to the GPU, and for which the function has a producer and a consumer.
    rows: Vec<&'static Rule>,
    producers: Is,
    follows_exposure: bool,
    wants_reasons: bool,
}

/// The log holds each violation with what was pending for it.
type Log = Vec<(Pending, Violation)>;

impl<'a> Solver<'a> {
    pub fn new(code: &'a Function<'a>, wants_reasons: bool) -> Self {
        let actors: Vec<_> = (0..code.items.len() as ItemId)
            .map(|id| Actor::at(code, id))
            .collect();
        let mut present: Is = actors.iter().flatten().map(|actor| actor.is).collect();
        if code.entry == Entry::Shader {
            present |= Is::LEAVES;
        }
        let may_happen = |rule: &&Rule| {
            let only_prepares = rule.consumer.0.is_empty();
            present.intersects(rule.producer.0)
                && (only_prepares || present.intersects(rule.consumer.0))
                && rule.applies_to(&code.subtarget)
        };
        let rows: Vec<_> = TABLE.iter().filter(may_happen).collect();
        Solver {
            code,
            actors,
            producers: rows.iter().map(|rule| rule.producer.0).collect(),
            follows_exposure: rows.iter().any(|rule| rule.prelude.is_some()),
            rows,
            wants_reasons,
        }
    }

    /// Every violation, before those that repeat a fault are dropped.
    pub fn log(&self) -> Log {
        let mut log = Log::new();
        if !self.rows.is_empty() {
            graph::solve(&self.code.flow.graph, self, &mut log);
        }
        log
    }

    pub fn run(&self) -> Analysis {
        let mut analysis = Analysis::default();
        let mut pending_for = rustc_hash::FxHashMap::default();
        for (pending, violation) in self.log() {
            match pending.without {
                Some(padding) => analysis.reasons.push((padding, violation)),
                None => {
                    pending_for.insert(
                        (
                            violation.consumer,
                            violation.producer,
                            violation.rule as *const Rule,
                        ),
                        pending,
                    );
                    analysis.violations.push(violation);
                }
            }
        }
        violation::keep_the_worst(&mut analysis.violations);
        for violation in &mut analysis.violations {
            let pending = pending_for[&(
                violation.consumer,
                violation.producer,
                violation.rule as *const Rule,
            )];
            violation.path = self.shortest_path(pending, violation.consumer);
        }
        analysis
    }

    fn rule(&self, pending: &Pending) -> &'static Rule {
        self.rows[usize::from(pending.row)]
    }

    fn step(&self, id: ItemId, mut actor: Actor, state: &mut State, log: Option<&mut Log>) {
        if self.follows_exposure {
            actor.is |= state.exposure.kinds_of(actor);
            state.exposure.read(actor);
        }
        if let Some(log) = log {
            for pending in &state.pending {
                log.extend(
                    self.violation(pending, id, actor)
                        .map(|found| (*pending, found)),
                );
            }
        }
        let mut fresh = smallvec::SmallVec::<[Pending; 8]>::new();
        if actor.is.intersects(self.producers) {
            self.produce(id, actor, state, &mut fresh);
        }
        if self.wants_reasons && is_padding(self.code.item(id)) {
            let real = state
                .pending
                .iter()
                .filter(|pending| pending.without.is_none());
            fresh.extend(real.map(|pending| Pending {
                without: Some(id),
                ..*pending
            }));
        }
        state.pending.retain_mut(|pending| {
            pending.without == Some(id)
                || !self.replaces_second_result(pending, actor)
                    && pending.pass(self.rule(pending), actor)
        });
        for pending in fresh {
            self.add(&mut state.pending, pending);
        }
        if self.follows_exposure {
            state.exposure.write(actor);
            if self.ends_run_of_lds_nops(id) {
                state.exposure.forget_pairs();
            }
        }
        if self.code.item(id).class == Class::Call {
            state.pending.clear();
            state.exposure = Exposure::AFTER_OTHER_CODE;
        }
    }

    /// A hazard of two results keeps the registers of the first. It also ends with the second.
    fn replaces_second_result(&self, pending: &Pending, actor: Actor) -> bool {
        let rule = self.rule(pending);
        rule.prelude == Some(Prelude::RowBefore)
            && matches!(rule.rewrite, Some(Rewrite::Ends(kinds)) if actor.is.intersects(kinds))
            && self.actors[pending.producer as usize].is_some_and(|producer| {
                let mut results = rule.produced_by(producer);
                results.all(|span| actor.touches(Registers::Written, span))
            })
    }

    fn violation(&self, pending: &Pending, id: ItemId, consumer: Actor) -> Option<Violation> {
        let rule = self.rule(pending);
        if !rule.is_consumed_by(consumer, pending.span) || !pending.is_armed(rule) {
            return None;
        }
        let pair = Pair {
            producer: self.actors[pending.producer as usize]?,
            consumer,
            span: pending.span,
            gpu: self.code.subtarget.gpu,
        };
        let needed = rule.distance(pair);
        (pending.distance < needed).then(|| Violation {
            rule,
            producer: pending.producer,
            consumer: id,
            span: pending.span,
            needed,
            present: pending.distance,
            doubt: rule.doubt(pair, pending.is_disputed),
            path: Vec::new(),
            in_callee: None,
        })
    }

    /// A shader part leaves with no instruction, and must settle what a return must.
    fn fall_into_next_part(&self, id: ItemId, state: &State, log: &mut Log) {
        let item = self.code.item(id);
        if item.class != Class::Epilog || item.context.contains(Context::GUESSED) {
            return;
        }
        for pending in &state.pending {
            let rule = self.rule(pending);
            if rule.consumer.0 == Is::LEAVES {
                let (producer, span) = (pending.producer, pending.span);
                log.push((
                    *pending,
                    Violation {
                        rule,
                        producer,
                        consumer: id,
                        span,
                        needed: 1,
                        present: 0,
                        doubt: rule.dispute,
                        path: Vec::new(),
                        in_callee: None,
                    },
                ));
            }
        }
    }

    /// Lists what an instruction sets pending.
    fn produce(&self, id: ItemId, actor: Actor, state: &State, fresh: &mut impl Extend<Pending>) {
        for (row, rule) in (0..).zip(&self.rows) {
            if !actor.is.intersects(rule.producer.0) {
                continue;
            }
            let spans = rule.produced_by(actor);
            let pending = |span| Pending::new(row, span, id);
            match rule.prelude {
                None => fresh.extend(spans.map(pending)),
                Some(Prelude::RowBefore) => {
                    let is_prepared = |earlier: &&Pending| {
                        earlier.row + 1 == row
                            && earlier.without.is_none()
                            && earlier.is_armed(self.rule(earlier))
                            && rule
                                .produced_by(actor)
                                .all(|own| !own.overlaps(earlier.span))
                    };
                    if spans.count() > 0 {
                        fresh.extend(
                            state
                                .pending
                                .iter()
                                .filter(is_prepared)
                                .map(|earlier| pending(earlier.span)),
                        );
                    }
                }
                Some(prelude) => fresh.extend(
                    spans
                        .filter(|span| state.exposure.has(prelude, *span))
                        .map(pending),
                ),
            }
        }
    }

    /// Returns whether the list changed.
    fn add(&self, all: &mut Vec<Pending>, new: Pending) -> bool {
        let rule = self.rule(&new);
        let key = new.key(rule);
        match all
            .iter_mut()
            .find(|old| old.row == new.row && old.key(rule) == key)
        {
            Some(old) if new.distance < old.distance => *old = new,
            Some(old) => {
                // Of two that are as near, the later one makes the better finding.
                if new.distance == old.distance {
                    old.producer = old.producer.max(new.producer);
                }
                return false;
            }
            None => all.push(new),
        }
        true
    }

    /// So many `ds_nop` in a row make the VALU forget which SGPRs it has read.
    fn ends_run_of_lds_nops(&self, id: ItemId) -> bool {
        let run = self.code.subtarget.wave_size() as usize / 8;
        let earlier = self.code.items[..=id as usize].iter().rev().take(run);
        earlier
            .take_while(|item| item.operation() == Some(Operation::LdsNop))
            .count()
            == run
    }

    /// Follows one producer alone, nearest first, until it comes to the consumer.
    fn shortest_path(&self, found: Pending, consumer: ItemId) -> Vec<ItemId> {
        let (flow, rule) = (&self.code.flow, self.rule(&found));
        let start = Pending::new(found.row, found.span, found.producer);
        // Each block on a path, with the position of the one before it.
        let mut steps = vec![(flow.block_of(found.producer), None)];
        let mut queue = BinaryHeap::from([Reverse((0, 0, found.producer + 1, start))]);
        let mut seen = FxHashSet::default();
        while let Some(Reverse((_, step, first, mut pending))) = queue.pop() {
            let block = steps[step].0;
            let mut is_pending = true;
            for id in first..flow.items(block).end {
                if id == consumer
                    && pending.is_armed(rule)
                    && pending.is_disputed == found.is_disputed
                {
                    let backwards = std::iter::successors(Some(step), |step| steps[*step].1);
                    let mut path: Vec<_> = backwards
                        .map(|step| flow.items(steps[step].0).start)
                        .collect();
                    path.reverse();
                    return path;
                }
                is_pending = self.actors[id as usize].is_none_or(|actor| pending.pass(rule, actor));
                if !is_pending {
                    break;
                }
            }
            for &next in flow.graph.successors(block) {
                if is_pending
                    && seen.insert((next, pending.passed, pending.is_disputed, pending.distance))
                {
                    queue.push(Reverse((
                        pending.distance,
                        steps.len(),
                        flow.items(next).start,
                        pending,
                    )));
                    steps.push((next, Some(step)));
                }
            }
        }
        Vec::new()
    }
}

/// What `explain` gives reasons for.
pub fn is_padding(item: &Item) -> bool {
    let opcode = item
        .instruction
        .as_ref()
        .map(|instruction| instruction.opcode);
    opcode.is_some_and(|opcode| opcode.has(Effects::PADDING) && opcode.class != Class::Hint)
}

impl Dataflow for Solver<'_> {
    type State = State;
    type Log = Log;

    fn entry_state(&self) -> State {
        match self.code.entry {
            Entry::Callee => State {
                pending: Vec::new(),
                exposure: Exposure::AFTER_OTHER_CODE,
            },
            Entry::Kernel | Entry::Shader => State::default(),
        }
    }

    fn transfer(&self, block: BlockId, state: &mut State, mut log: Option<&mut Log>) {
        for id in self.code.flow.items(block) {
            if let Some(actor) = self.actors[id as usize] {
                self.step(id, actor, state, log.as_deref_mut());
            } else if let Some(log) = log.as_deref_mut() {
                self.fall_into_next_part(id, state, log);
            }
        }
    }

    fn join(&self, _: Edge, from: &State, into: &mut State, _: Option<&mut Log>) -> bool {
        let mut has_changed = into.exposure.join(from.exposure);
        for pending in &from.pending {
            has_changed |= self.add(&mut into.pending, *pending);
        }
        has_changed
    }
}
