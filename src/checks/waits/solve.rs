//! The fixpoint, and the last walk over it that takes notes.

use super::flow::Way;
use super::hardware::Stream;
use super::intent::Touch;
use super::issue::{Step, entry_state};
use super::opcode::{Kind, Traits};
use super::program::{OpId, Program};
use super::reasons::Ledger;
use super::rules::{Cause, Level};
use super::state::{Claim, Ghost, Place, State};
use crate::gpu::Counter;

/// A conflict with something that may really be in flight.
pub(super) struct Clash {
    pub claim: Claim,
    pub consumer: OpId,
    pub cause: Cause,
    pub level: Level,
}

#[derive(Default)]
pub(super) struct Log {
    pub clashes: Vec<Clash>,
    pub ledger: Ledger,
}

pub(super) struct Solver<'p> {
    program: &'p Program<'p>,
    follows_ghosts: bool,
    tracks_lds: bool,
    /// What may be in flight at the start of each block.
    pub inputs: Vec<State>,
    is_stale: Vec<bool>,
}

impl<'p> Solver<'p> {
    pub fn run(program: &'p Program<'p>, follows_ghosts: bool) -> (Self, Log) {
        let flow = &program.flow;
        let mut inputs = vec![State::default(); flow.blocks.len()];
        inputs
            .first_mut()
            .into_iter()
            .for_each(|entry| *entry = entry_state(program));
        let tracks_lds = program.knows_intent && program.has_direct_loads();
        let mut solver = Solver {
            program,
            follows_ghosts,
            tracks_lds,
            inputs,
            is_stale: vec![true; flow.blocks.len()],
        };
        let mut state = State::default();
        while flow.has_loops && flow.order.iter().any(|block| solver.is_stale[*block]) {
            for &block in &flow.order {
                if std::mem::take(&mut solver.is_stale[block]) {
                    solver.visit(block, &mut state, None);
                }
            }
        }
        let mut log = Log::default();
        flow.order
            .iter()
            .for_each(|block| solver.visit(*block, &mut state, Some(&mut log)));
        (solver, log)
    }

    fn visit(&mut self, index: usize, state: &mut State, mut log: Option<&mut Log>) {
        let (program, block) = (self.program, &self.program.flow.blocks[index]);
        state.claims.clone_from(&self.inputs[index].claims);
        for id in block.ops.clone() {
            self.step(
                &Step::at(program, id, block.depth, self.tracks_lds),
                state,
                log.as_deref_mut(),
            );
        }
        // Where an excerpt stops, whatever follows may need its waits.
        if block.successors.is_empty()
            && !program.knows_intent
            && !program.op(block.ops.end - 1).kind.ends_flow()
            && let Some(log) = &mut log
        {
            for ghost in state.claims.iter().filter_map(|claim| claim.ghost) {
                log.ledger.forget(ghost);
            }
        }
        for &(successor, way) in &block.successors {
            let on_edge =
                (program.hardware.replays && way != Way::Falls).then(|| after_branch(state, way));
            let forget = |ghost| log.iter_mut().for_each(|log| log.ledger.forget(ghost));
            self.is_stale[successor] |=
                self.inputs[successor].join(on_edge.as_ref().unwrap_or(state), forget);
        }
    }

    fn step(&self, step: &Step, state: &mut State, mut log: Option<&mut Log>) {
        let op = step.op;
        if op.is(Traits::FENCED) {
            step.pass_fences(state, false);
        }
        if !op.wait.is_none() {
            for (counter, count) in op.wait.iter() {
                let ghost = Ghost {
                    wait: step.id,
                    counter,
                    is_spent: false,
                };
                let mut ledger = log
                    .as_mut()
                    .filter(|_| self.follows_ghosts)
                    .map(|log| &mut log.ledger);
                if let Some(ledger) = &mut ledger
                    && may_serve_others(step, state, counter, count)
                {
                    ledger.forget(ghost);
                }
                let observe = |claim: &Claim, ending| {
                    ledger
                        .iter_mut()
                        .zip([ending])
                        .for_each(|(ledger, ending)| ledger.ended(ghost, claim, ending))
                };
                state.wait(
                    (counter, count),
                    self.follows_ghosts.then_some(ghost),
                    step.hardware,
                    observe,
                );
            }
        }
        if !matches!(op.kind, Kind::Label | Kind::Wait | Kind::Hint | Kind::Nop) {
            step.drain(state);
            step.order_earlier_accesses(state);
            judge(step, state, log);
            step.issue(state);
        }
        if op.is(Traits::FENCED) {
            step.pass_fences(state, true);
        }
    }
}

/// Whether a wait may be there for another wave, or for an access that the state no longer tells
/// from younger ones. No advice is given on such a wait.
fn may_serve_others(step: &Step, state: &State, counter: Counter, count: u8) -> bool {
    let knows_intent = step.program.knows_intent;
    state.claims.iter().any(|claim| {
        let Place::Access(touch) = claim.place else {
            return false;
        };
        let is_hidden = claim.hides_older && claim.count(step.hardware) < count;
        let is_at_stake = if knows_intent {
            touch.contains(Touch::ASYNC) || touch.contains(Touch::DIRECT) && is_hidden
        } else {
            touch.contains(Touch::DIRECT)
                || touch.intersects(Touch::WRITES | Touch::COHERENT) && is_hidden
        };
        is_at_stake && claim.ghost.is_none() && step.hardware.counter(claim.stream) == Some(counter)
    })
}

/// A claim ends with its first error, as if the missing wait were there, so that one fault is one finding.
fn judge(step: &Step, state: &mut State, mut log: Option<&mut Log>) {
    state.claims.retain_mut(|claim| {
        if claim.ghost.is_some_and(|ghost| ghost.is_spent) {
            return claim.producer != step.id;
        }
        let Some((cause, level)) = step.conflict(claim) else {
            return true;
        };
        let is_settled = level == Level::Error
            || claim.is_doubtful && level == Level::Warning
            || matches!(claim.place, Place::Owed(..))
            || claim.place == Place::MaybeGeneric && claim.ghost.is_some();
        match (claim.ghost, log.as_mut()) {
            (Some(ghost), Some(log)) => log.ledger.conflicted(ghost, claim, step.id, cause, level),
            (None, Some(log)) if level != Level::Excuse => log.clashes.push(Clash {
                claim: *claim,
                consumer: step.id,
                cause,
                level,
            }),
            _ => {}
        }
        // Only a register's ghost has more to tell: whether a later wait repeats its own.
        let lingers = matches!(claim.place, Place::Result(..)) && claim.ghost.is_some();
        claim
            .ghost
            .iter_mut()
            .for_each(|ghost| ghost.is_spent = is_settled);
        !is_settled || lingers
    });
    if let Some(log) = log.filter(|_| step.lacks_nop()) {
        let claim = Claim::new(Stream::Uncounted, Place::Caller, step.id, step.depth);
        log.clashes.push(Clash {
            claim,
            consumer: step.id,
            cause: Cause::MissingNop,
            level: Level::Error,
        });
    }
}

/// A change of the PC drains xcnt. Whether a branch not taken does is disputed (219206).
fn after_branch(state: &State, way: Way) -> State {
    let passed = |claim: &Claim| match claim.stream {
        Stream::VectorReplay | Stream::ScalarReplay => (way == Way::NotTaken).then_some(Claim {
            is_doubtful: true,
            ..*claim
        }),
        _ => Some(*claim),
    };
    State {
        claims: state.claims.iter().filter_map(passed).collect(),
    }
}
