//! The checker as a dataflow problem: what each operation does to the state, and what is noted.

use std::cell::OnceCell;

use super::hardware::Stream;
use super::intent::Touch;
use super::issue::{Step, entry_state};
use super::op::Traits;
use super::program::Program;
use super::reasons::Ledger;
use super::rules::{Cause, Level};
use super::state::{Claim, EndedBy, Place, State};
use crate::code::{ItemId, Paths, Way};
use crate::gpu::Counter;
use crate::graph::{self, BlockId, Dataflow, Edge, PerBlock};
use crate::isa::{Class, Operation};

/// A conflict with something that may really be in flight.
pub(super) struct Clash {
    pub claim: Claim,
    pub consumer: ItemId,
    /// The node of the paths in which they met.
    pub node: BlockId,
    pub cause: Cause,
    pub level: Level,
}

#[derive(Default)]
pub(super) struct Log {
    pub clashes: Vec<Clash>,
    pub ledger: Ledger,
    /// The one that is being walked.
    node: BlockId,
}

/// What may be in flight where.
pub(super) struct Solution<'p> {
    claims: Claims<'p>,
    inputs: PerBlock<State>,
    outputs: PerBlock<OnceCell<State>>,
}

pub(super) fn run<'p>(
    program: &'p Program,
    paths: &'p Paths,
    follows_ended: bool,
) -> (Solution<'p>, Log) {
    let claims = Claims {
        program,
        paths,
        follows_ended,
        tracks_lds: program.knows_intent && program.has_direct_loads(),
    };
    let mut log = Log::default();
    let solution = Solution {
        inputs: graph::solve(paths.graph(), &claims, &mut log),
        outputs: PerBlock::filled(paths.graph().block_count(), OnceCell::new()),
        claims,
    };
    (solution, log)
}

impl Solution<'_> {
    pub fn paths(&self) -> &Paths<'_> {
        self.claims.paths
    }

    /// The claims that no wait has ended by the end of a node.
    pub fn pending_after(&self, node: BlockId) -> impl Iterator<Item = &Claim> {
        let output = self.outputs[node].get_or_init(|| {
            let mut state = self.inputs[node].clone();
            self.claims.transfer(node, &mut state, None);
            state
        });
        output.claims.iter().filter(|it| it.ended_by.is_none())
    }
}

struct Claims<'p> {
    program: &'p Program<'p>,
    paths: &'p Paths<'p>,
    /// The claims that waits end are followed on, to find the reasons for those waits.
    follows_ended: bool,
    tracks_lds: bool,
}

impl Dataflow for Claims<'_> {
    type State = State;
    type Log = Log;

    fn entry_state(&self) -> State {
        entry_state(self.program)
    }

    fn transfer(&self, node: BlockId, state: &mut State, mut log: Option<&mut Log>) {
        let block = self.paths.block(node);
        if let Some(log) = &mut log {
            log.node = node;
        }
        let (program, flow) = (self.program, &self.program.code.flow);
        let (items, depth) = (flow.items(block), flow.loops.depth(block));
        for id in items.clone() {
            self.step(
                &Step::at(program, id, depth, self.tracks_lds),
                state,
                log.as_deref_mut(),
            );
        }
        // Where an excerpt stops, whatever follows may need its waits.
        if flow.graph.successors(block).is_empty()
            && !program.knows_intent
            && !program.op(items.end - 1).class.ends_flow()
            && let Some(log) = log
        {
            for ended_by in state.claims.iter().filter_map(|claim| claim.ended_by) {
                log.ledger.forget(ended_by);
            }
        }
    }

    fn join(&self, edge: Edge, from: &State, into: &mut State, mut log: Option<&mut Log>) -> bool {
        let forget = |ended_by| {
            if let Some(log) = &mut log {
                log.ledger.forget(ended_by);
            }
        };
        match self.paths.way(edge) {
            way @ (Way::Taken | Way::NotTaken) if self.program.hardware.replays => {
                into.join(&after_branch(from, way), forget)
            }
            _ => into.join(from, forget),
        }
    }
}

impl Claims<'_> {
    fn step(&self, step: &Step, state: &mut State, mut log: Option<&mut Log>) {
        let op = step.op;
        if op.is(Traits::FENCED) {
            step.pass_fences(state, false);
        }
        if !op.wait.is_none() {
            for (counter, count) in op.wait.iter() {
                self.wait(step, (counter, count), state, log.as_deref_mut());
            }
        }
        if op.class == Class::Hint
            && let Some(instruction) = self.program.instruction(step.id)
            && instruction.opcode.operation == Operation::WaitAsync
            && let Some(count) = instruction.constant()
        {
            state.wait_for_copies(count);
        }
        if !matches!(
            op.class,
            Class::Label | Class::Wait | Class::Hint | Class::Nop
        ) {
            step.drain(state);
            step.order_earlier_accesses(state);
            judge(step, state, log);
            step.issue(state);
        }
        if op.is(Traits::FENCED) {
            step.pass_fences(state, true);
        }
    }

    fn wait(
        &self,
        step: &Step,
        (counter, count): (Counter, u8),
        state: &mut State,
        log: Option<&mut Log>,
    ) {
        let this = EndedBy {
            wait: step.id,
            counter,
            has_given_reason: false,
        };
        let follow = self.follows_ended.then_some(this);
        match log {
            Some(Log { ledger, .. }) if self.follows_ended => {
                if may_serve_others(step, state, counter, count) {
                    ledger.forget(this);
                }
                let observe = |claim: &Claim, ending| ledger.ended(this, claim, ending);
                state.wait((counter, count), follow, step.hardware, observe);
            }
            _ => state.wait((counter, count), follow, step.hardware, |_, _| {}),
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
        is_at_stake
            && claim.ended_by.is_none()
            && step.hardware.counter(claim.stream) == Some(counter)
    })
}

/// A claim ends with its first error, as if the missing wait were there, so that one fault is one finding.
fn judge(step: &Step, state: &mut State, mut log: Option<&mut Log>) {
    let reach = step.reach();
    state.claims.retain_mut(|claim| {
        if claim
            .ended_by
            .is_some_and(|ended_by| ended_by.has_given_reason)
        {
            return claim.producer != step.id;
        }
        if reach.is_some_and(|reach| !reach.may_meet(claim)) {
            return true;
        }
        let Some((cause, level)) = step.conflict(claim) else {
            return true;
        };
        let is_settled = level == Level::Error
            || claim.is_doubtful && level == Level::Warning
            || matches!(claim.place, Place::Owed(..))
            || claim.place == Place::MaybeGeneric && claim.ended_by.is_some();
        match (claim.ended_by, log.as_mut()) {
            (Some(ended_by), Some(log)) => log
                .ledger
                .conflicted(ended_by, claim, step.id, cause, level),
            (None, Some(_)) if step.is_decided(cause, level) => {}
            (None, Some(log)) if level != Level::Harmless => log.clashes.push(Clash {
                claim: *claim,
                consumer: step.id,
                node: log.node,
                cause,
                level,
            }),
            _ => {}
        }
        // Of the ended claims, only one on a register has more to tell: whether a later wait
        // repeats its own.
        let lingers = matches!(claim.place, Place::Result(..)) && claim.ended_by.is_some();
        if let Some(ended_by) = &mut claim.ended_by {
            ended_by.has_given_reason = is_settled;
        }
        !is_settled || lingers
    });
    if let Some(log) = log
        && step.lacks_nop()
    {
        let claim = Claim::new(Stream::Uncounted, Place::Caller, step.id, step.depth);
        log.clashes.push(Clash {
            claim,
            consumer: step.id,
            node: log.node,
            cause: Cause::MissingNop,
            level: Level::Error,
        });
    }
}

/// A change of the PC drains xcnt. Whether a branch not taken does is disputed (llvm-project#219206).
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
