//! The reasons for each wait, and whether it could be weaker or elsewhere.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::op::Traits;
use super::program::Program;
use super::rules::{Cause, Level};
use super::state::{Claim, EndedBy, Ending, Place};
use crate::code::ItemId;
use crate::gpu::Counter;
use crate::isa::Class;

/// What would go wrong without a wait.
#[derive(Clone, Copy, Debug)]
pub struct Reason {
    pub cause: Cause,
    /// `Harmless` if nothing would, as far as the rules say.
    pub level: Level,
    pub producer: ItemId,
    pub consumer: ItemId,
    /// The weakest count that serves.
    pub need: u8,
    /// The greatest loop depth of the producers that this one stands for.
    depth: u8,
}

/// How a wait could be cheaper. Each piece of advice holds if all other waits stay as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advice {
    /// Nothing is in flight that it would wait for.
    Idle,
    /// Nothing depends on what it waits for, which is this operation or older ones.
    Unused(ItemId),
    /// This count would do.
    Weaken(u8),
    /// This count would do for the next instruction; the rest is for later ones.
    Split(u8),
    /// It waits only for what was issued before its loop.
    LeaveLoop,
    /// On some path this earlier wait has done its work, and it stalls on something else.
    Repeats(ItemId),
}

/// One counter of one wait instruction.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub wait: ItemId,
    pub counter: Counter,
    pub count: u8,
    pub loop_depth: u8,
    /// The most binding first.
    pub reasons: Vec<Reason>,
    /// Never given for the source's own waits.
    pub advice: Option<Advice>,
    pub is_own: bool,
}

#[derive(Default)]
struct Account {
    reasons: Vec<Reason>,
    /// The youngest access of each kind that it ends.
    ended: SmallVec<[ItemId; 2]>,
    /// Later waits that would end what it ends.
    covered_by: SmallVec<[(ItemId, Counter); 1]>,
    /// An earlier wait, and the producer that both are for.
    repeats: SmallVec<[(ItemId, ItemId); 1]>,
    /// Some of what it does was not followed up.
    is_incomplete: bool,
}

#[derive(Default)]
pub(super) struct Ledger {
    accounts: FxHashMap<(ItemId, Counter), Account>,
}

impl Ledger {
    fn account(&mut self, ended_by: EndedBy) -> &mut Account {
        self.accounts
            .entry((ended_by.wait, ended_by.counter))
            .or_default()
    }

    pub fn forget(&mut self, ended_by: EndedBy) {
        self.account(ended_by).is_incomplete |= !ended_by.has_given_reason;
    }

    pub fn ended(&mut self, wait: EndedBy, claim: &Claim, ending: Ending) {
        match ending {
            Ending::Ended if matches!(claim.place, Place::Access(_) | Place::Caller) => {
                self.account(wait).ended.push(claim.producer)
            }
            Ending::Ended => {}
            Ending::Disputed => self.account(wait).is_incomplete = true,
            Ending::Covered(earlier) if earlier.wait == wait.wait => {}
            Ending::Covered(earlier) if earlier.has_given_reason => self
                .account(wait)
                .repeats
                .push((earlier.wait, claim.producer)),
            Ending::Covered(earlier) => {
                let later = &mut self.account(earlier).covered_by;
                if later.last() != Some(&(wait.wait, wait.counter)) {
                    later.push((wait.wait, wait.counter));
                }
            }
        }
    }

    pub fn conflicted(
        &mut self,
        ended_by: EndedBy,
        claim: &Claim,
        consumer: ItemId,
        cause: Cause,
        level: Level,
    ) {
        if level == Level::Assumed {
            // The wait is needless only if the alias information is true, which we cannot check.
            return self.forget(ended_by);
        }
        let reason = Reason {
            cause,
            level,
            producer: claim.producer,
            consumer,
            need: claim.need,
            depth: claim.depth,
        };
        let reasons = &mut self.account(ended_by).reasons;
        match reasons
            .iter_mut()
            .find(|other| other.producer == reason.producer)
        {
            Some(same) => {
                let (need, depth) = (same.need.min(reason.need), same.depth.max(reason.depth));
                let says_more =
                    level > same.level || same.cause == Cause::UnseenOrdering { has_signs: false };
                *same = Reason {
                    need,
                    depth,
                    ..if says_more { reason } else { *same }
                };
            }
            None => reasons.push(reason),
        }
    }

    /// In layout order. A wait that control never reaches has no reasons and gets no advice.
    pub fn explain(mut self, program: &Program) -> Vec<Explanation> {
        let mut explanations = Vec::new();
        for (wait, op) in (0..).zip(&program.ops).filter(|(_, op)| !op.wait.is_none()) {
            let (block, is_own) = (
                program.code.flow.block_of(wait),
                op.is(Traits::OWN | Traits::INLINE),
            );
            let loop_depth = program.code.flow.loops.depth(block);
            // Only a wait for everything has these two together.
            let names_its_counters = op.class == Class::Wait
                && op.wait[Counter::Load]
                    .and(op.wait[Counter::Store])
                    .is_none();
            for (counter, count) in op.wait.iter() {
                let takes_advice = program.code.flow.graph.is_reached_from_entry(block)
                    && !op.is(Traits::NO_ADVICE)
                    && !is_own
                    && names_its_counters
                    && is_ours_to_judge(program, counter);
                let advice = match self.accounts.get(&(wait, counter)) {
                    _ if !takes_advice => None,
                    Some(account) => self.advise(
                        account,
                        count,
                        loop_depth,
                        program.code.next_instruction(wait),
                    ),
                    None => Some(Advice::Idle),
                };
                explanations.push(Explanation {
                    wait,
                    counter,
                    count,
                    loop_depth,
                    reasons: Vec::new(),
                    advice,
                    is_own,
                });
            }
        }
        for explanation in &mut explanations {
            let account = self
                .accounts
                .remove(&(explanation.wait, explanation.counter));
            explanation.reasons = account.map(|account| account.reasons).unwrap_or_default();
            explanation
                .reasons
                .sort_by_key(|reason| (Reverse(reason.level), reason.need));
        }
        explanations
    }

    fn advise(
        &self,
        account: &Account,
        count: u8,
        loop_depth: u8,
        next: Option<ItemId>,
    ) -> Option<Advice> {
        // Of two waits that would each do the other's work, only the later is called needless.
        let stays = |later| {
            self.accounts
                .get(later)
                .is_some_and(|later| !later.reasons.is_empty())
        };
        if account.is_incomplete || !account.covered_by.iter().all(stays) {
            return None;
        }
        let reasons = &account.reasons;
        let Some(need) = reasons.iter().map(|reason| reason.need).min() else {
            return Some(
                account
                    .ended
                    .iter()
                    .max()
                    .map_or(Advice::Idle, |access| Advice::Unused(*access)),
            );
        };
        // A wait that a register explains is hardly a fence's too, unless there is some sign of one.
        let reasons = || {
            reasons
                .iter()
                .filter(|reason| reason.cause != Cause::UnseenOrdering { has_signs: false })
        };
        let is_on_register =
            |reason: &Reason| matches!(reason.cause, Cause::Read(_) | Cause::Overwrite(_));
        let is_for_registers = reasons().next().is_some() && reasons().all(is_on_register);
        let can_wait =
            reasons().all(|reason| is_on_register(reason) || reason.cause == Cause::Return);
        let need_of_next = reasons()
            .filter(|reason| Some(reason.consumer) == next)
            .map(|reason| reason.need)
            .min();
        let earlier_wait = |reason: &Reason| {
            account
                .repeats
                .iter()
                .find(|(_, producer)| *producer == reason.producer)
        };
        let stalls = account
            .ended
            .iter()
            .any(|access| reasons().all(|reason| reason.producer != *access));
        if is_for_registers && reasons().all(|reason| reason.depth < loop_depth) {
            Some(Advice::LeaveLoop)
        } else if need > count {
            Some(Advice::Weaken(need))
        } else if is_for_registers
            && stalls
            && reasons().all(|reason| earlier_wait(reason).is_some())
        {
            let (wait, _) = earlier_wait(reasons().next()?)?;
            Some(Advice::Repeats(*wait))
        } else {
            need_of_next
                .filter(|need| *need > count && can_wait)
                .map(Advice::Split)
        }
    }
}

/// Some waits are there on purpose, or for spacing hazards that the checker does not model.
fn is_ours_to_judge(program: &Program, counter: Counter) -> bool {
    let hardware = &program.hardware;
    !hardware.is_precise
        && counter < Counter::VaVdst
        && (counter != Counter::X || hardware.replays)
        && !(counter == Counter::Store && hardware.pads_with_store_waits)
}
