//! The edges that the jumps and calls of a piece of assembly make.

use super::builder::{Builder, FATAL_TRAP};
use super::from_asm::{gap, integer};
use super::opcode::Kind;
use super::program::{Gap, Op, OpId};
use super::subroutines::{LocalCall, Subroutines};
use crate::syntax::asm::{Body, RETURN_ADDRESS, Statement, Target, Targets};

/// Each statement is one operation, from `first` on.
pub(super) struct Jumps<'s> {
    statements: &'s [Statement<'s>],
    targets: Targets<'s>,
    first: OpId,
    /// The address to which a compiler jumps for `unreachable`.
    unreachable: Option<u64>,
    /// From statement to statement.
    pub edges: Vec<(usize, usize)>,
    dead_ends: Vec<usize>,
    subroutines: Subroutines,
    /// The jumps and calls through a register whose target is not known.
    computed: Vec<usize>,
}

impl<'s> Jumps<'s> {
    pub fn new(statements: &'s [Statement<'s>], first: OpId, unreachable: Option<u64>) -> Self {
        Jumps {
            statements,
            targets: Targets::new(statements),
            first,
            unreachable,
            edges: Vec::new(),
            dead_ends: Vec::new(),
            subroutines: Subroutines::default(),
            computed: Vec::new(),
        }
    }

    fn id(&self, index: usize) -> OpId {
        self.first + index as OpId
    }

    /// Data directly behind an instruction that never goes on is padding.
    pub fn is_dead_data(&self, index: usize, ops: &[Op]) -> bool {
        let is_behind_end = ops
            .last()
            .is_some_and(|op| matches!(op.kind, Kind::End | Kind::Return));
        is_behind_end && index > 0 && self.statements[index].is_data()
    }

    /// Notes where an instruction sends control, and settles what an indirect jump or a call is.
    pub fn follow(&mut self, index: usize, op: &mut Op) -> Result<(), Gap> {
        let statement = &self.statements[index];
        match op.kind {
            Kind::Jump | Kind::Branch => match self.destination(index)? {
                Destination::Here(place) => self.edges.push((index, place)),
                Destination::Nowhere => {}
                Destination::Outside => {
                    return Err(gap(statement, "jumps to a place outside the function"));
                }
                Destination::Unknown => return Err(gap(statement, "needs a label to jump to")),
            },
            Kind::IndirectJump => op.kind = self.indirect_jump(index)?,
            Kind::Call => op.kind = self.call(index)?,
            // The compiler lays other code behind a block that cannot go on.
            Kind::Trap => {
                let is_fatal = statement.operands().first().and_then(integer) == Some(FATAL_TRAP);
                let next = self.statements.get(index + 1);
                if is_fatal && next.is_some_and(|next| matches!(next.body, Body::Label)) {
                    self.dead_ends.push(index);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn destination(&self, index: usize) -> Result<Destination, Gap> {
        let Some(target) = self.targets.of(index) else {
            return Ok(Destination::Unknown);
        };
        match self.targets.position(target, index) {
            Some(place) if self.statements[place].is_data() => Err(gap(
                &self.statements[index],
                "jumps to bytes that are no known instruction",
            )),
            Some(place) => Ok(Destination::Here(place)),
            None if self.unreachable.map(Target::Address) == Some(target) => {
                Ok(Destination::Nowhere)
            }
            None => Ok(Destination::Outside),
        }
    }

    /// A call of the function's own start is a call like any other.
    fn is_start(&self, place: usize) -> bool {
        let is_own_name = |each: &Statement| each.text.ends_with("$local");
        place == 0 || place == 1 && is_own_name(&self.statements[1])
    }

    fn indirect_jump(&mut self, index: usize) -> Result<Kind, Gap> {
        let register = self.statements[index].first_sgpr();
        match self.destination(index)? {
            Destination::Here(place) if !self.is_start(place) => self.edges.push((index, place)),
            Destination::Unknown => {
                if let Some(register) = register {
                    self.subroutines.exits.insert(self.id(index), register);
                }
                if register == Some(RETURN_ADDRESS) {
                    return Ok(Kind::Return);
                }
                self.computed.push(index);
                return Ok(Kind::TailCall);
            }
            // A tail call may well be of the next function, which starts where this one ends.
            Destination::Here(_) | Destination::Outside | Destination::Nowhere => {
                return Ok(Kind::TailCall);
            }
        }
        Ok(Kind::Jump)
    }

    fn call(&mut self, index: usize) -> Result<Kind, Gap> {
        let statement = &self.statements[index];
        match (self.destination(index)?, statement.first_sgpr()) {
            (Destination::Here(place), Some(link)) if !self.is_start(place) => {
                let call = LocalCall {
                    op: self.id(index),
                    target: self.id(place),
                    link,
                };
                self.subroutines.calls.push(call);
                Ok(Kind::Jump)
            }
            (destination, Some(RETURN_ADDRESS)) => {
                if matches!(destination, Destination::Unknown) {
                    self.computed.push(index);
                }
                Ok(Kind::Call)
            }
            _ => Err(gap(
                statement,
                "calls code that cannot be found, and not by the calling convention",
            )),
        }
    }

    pub fn finish(mut self, builder: &mut Builder) -> Result<Subroutines, Gap> {
        let edges = &mut builder.edges;
        edges.jumps.extend(
            self.edges
                .iter()
                .map(|(from, to)| (self.id(*from), self.id(*to))),
        );
        edges
            .dead_ends
            .extend(self.dead_ends.iter().map(|index| self.id(*index)));
        self.subroutines.find_bodies(builder)?;
        let is_open = |index: &&usize| builder.program.op(self.id(**index)).kind != Kind::Jump;
        match self.computed.iter().find(is_open) {
            Some(index) if self.takes_other_addresses() => Err(gap(
                &self.statements[*index],
                "may jump to a label whose address the function computes",
            )),
            _ => Ok(self.subroutines),
        }
    }

    fn takes_other_addresses(&self) -> bool {
        let called = self
            .subroutines
            .calls
            .iter()
            .map(|call| (call.target - self.first) as usize);
        let mut known: Vec<usize> = self.edges.iter().map(|(_, to)| *to).chain(called).collect();
        known.sort_unstable();
        let is_other =
            |place: &usize| !self.is_start(*place) && known.binary_search(place).is_err();
        self.targets.mentioned().iter().any(is_other)
    }
}

enum Destination {
    /// One of the statements.
    Here(usize),
    Outside,
    /// The end of a compiled function.
    Nowhere,
    Unknown,
}
