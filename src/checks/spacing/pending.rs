//! A producer that is still too near, and what each later instruction does to it.

use super::actor::{Actor, Registers};
use super::rule::{Rewrite, Rule};
use crate::code::ItemId;
use crate::gpu::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pending {
    /// Its position among the rows that apply to the function.
    pub row: u8,
    pub span: Span,
    /// How many instructions of the kinds in `Rule::across` it has passed, up to `MOST_PASSED`.
    pub passed: u8,
    /// Sources disagree on whether it has ended.
    pub is_disputed: bool,
    /// For `explain`: it is followed as if this piece of padding were not there.
    pub without: Option<ItemId>,
    pub producer: ItemId,
    /// The shortest over all paths.
    pub distance: u8,
}

/// No row tells higher counts apart.
const MOST_PASSED: u8 = 2;

impl Pending {
    pub fn new(row: u8, span: Span, producer: ItemId) -> Pending {
        Pending {
            row,
            span,
            passed: 0,
            is_disputed: false,
            without: None,
            producer,
            distance: 0,
        }
    }

    /// Of two with one key, the nearer stands for both. That keeps the state small for the rows
    /// that no distance ends.
    pub fn key(self, rule: &Rule) -> Pending {
        let producer = if rule.exact.is_some() {
            self.producer
        } else {
            0
        };
        Pending {
            producer,
            distance: 0,
            ..self
        }
    }

    pub fn is_armed(self, rule: &Rule) -> bool {
        rule.across.1.contains(&self.passed)
    }

    /// Moves it past an instruction, and returns whether it is still pending.
    pub fn pass(&mut self, rule: &Rule, actor: Actor) -> bool {
        if actor.is.intersects(rule.cures) {
            return false;
        }
        self.is_disputed |= actor.is.intersects(rule.disputed_cures);
        let rewrites =
            |kinds| actor.is.intersects(kinds) && actor.touches(Registers::Written, self.span);
        match rule.rewrite {
            Some(Rewrite::Ends(kinds)) if rewrites(kinds) => return false,
            Some(Rewrite::Disputed(kinds)) if rewrites(kinds) => self.is_disputed = true,
            _ => {}
        }
        if actor.is.intersects(rule.across.0) {
            self.passed = MOST_PASSED.min(self.passed + 1);
        }
        self.distance = self.distance.saturating_add(rule.measure.of(actor));
        self.distance < rule.reach && self.passed <= *rule.across.1.end()
    }
}
