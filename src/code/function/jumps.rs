//! The edges that the jumps and calls of a piece of assembly make.

use rustc_hash::FxHashMap;

use super::Callee;
use super::builder::Builder;
use super::item::{FATAL_TRAP, Gap, Item, ItemId};
use super::pointers::{self, Site};
use super::subroutines::{LocalCall, Subroutines};
use crate::code::Instruction;
use crate::isa::{Class, Operation};
use crate::syntax::asm::{Body, RETURN_ADDRESS, Statement, Target, Targets};

pub(super) const FORKS: &str = "branches by a stack of masks, which cannot be followed";

const LOST_CALLEE: &str = "calls code that cannot be found, and not by the calling convention";

/// The error completes a sentence about the instruction.
type Followed<T> = Result<T, &'static str>;

/// Each statement is one item, from `first` on.
pub(super) struct Jumps<'s> {
    statements: &'s [Statement<'s>],
    targets: Targets<'s>,
    first: ItemId,
    /// The address to which a compiler jumps for `unreachable`.
    unreachable: Option<u64>,
    /// From statement to statement.
    pub edges: Vec<(usize, usize)>,
    dead_ends: Vec<usize>,
    subroutines: Subroutines,
    /// The jumps and calls through a register whose target is not known.
    computed: Vec<usize>,
    /// Those, and the returns.
    sites: Vec<Site>,
}

enum Destination {
    /// One of the statements.
    Here(usize),
    Outside,
    /// The end of a compiled function.
    Nowhere,
    Unknown,
}

impl<'s> Jumps<'s> {
    pub fn new(statements: &'s [Statement<'s>], first: ItemId, unreachable: Option<u64>) -> Self {
        Jumps {
            statements,
            targets: Targets::new(statements),
            first,
            unreachable,
            edges: Vec::new(),
            dead_ends: Vec::new(),
            subroutines: Subroutines::default(),
            computed: Vec::new(),
            sites: Vec::new(),
        }
    }

    fn id(&self, index: usize) -> ItemId {
        self.first + index as ItemId
    }

    /// Data directly behind an instruction that never goes on is padding.
    pub fn is_dead_data(&self, index: usize, items: &[Item]) -> bool {
        let is_call = |item: &Item| item.operation() == Some(Operation::Call);
        let is_behind_end = items.last().is_some_and(|item| {
            matches!(item.class, Class::End | Class::Return | Class::Jump) && !is_call(item)
        });
        is_behind_end && index > 0 && self.statements[index].is_data()
    }

    /// Notes where an instruction sends control, and settles what an indirect jump or a call is.
    pub fn follow(&mut self, index: usize, item: &mut Item) -> Followed<()> {
        match item.class {
            Class::Jump | Class::Branch => match self.destination(index)? {
                Destination::Here(place) => self.edges.push((index, place)),
                Destination::Nowhere => {}
                Destination::Outside => return Err("jumps to a place outside the function"),
                Destination::Unknown => return Err("needs a label to jump to"),
            },
            Class::IndirectJump => item.class = self.indirect_jump(index)?,
            Class::Call => item.class = self.call(index)?,
            Class::Fork => return Err(FORKS),
            // The compiler lays other code behind a block that cannot go on.
            Class::Trap => {
                let number = item.instruction.as_ref().and_then(Instruction::constant);
                let is_fatal =
                    number.ok_or("has a number that cannot be worked out")? == FATAL_TRAP;
                let next = self.statements.get(index + 1);
                if is_fatal && next.is_some_and(|next| matches!(next.body, Body::Label)) {
                    self.dead_ends.push(index);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn destination(&self, index: usize) -> Followed<Destination> {
        let Some(target) = self.targets.of(index) else {
            return Ok(Destination::Unknown);
        };
        match self.targets.position(target, index) {
            Some(place) if self.statements[place].is_data() => {
                Err("jumps to bytes that are no known instruction")
            }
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

    fn indirect_jump(&mut self, index: usize) -> Followed<Class> {
        match self.destination(index)? {
            Destination::Here(place) if !self.is_start(place) => {
                self.edges.push((index, place));
                Ok(Class::Jump)
            }
            Destination::Unknown => {
                let register = self.statements[index].first_sgpr();
                if let Some(register) = register {
                    self.subroutines.exits.insert(self.id(index), register);
                    self.sites.push(Site { index, register });
                }
                if register == Some(RETURN_ADDRESS) {
                    return Ok(Class::Return);
                }
                self.computed.push(index);
                Ok(Class::TailCall)
            }
            // A tail call may well be of the next function, which starts where this one ends.
            Destination::Here(_) | Destination::Outside | Destination::Nowhere => {
                Ok(Class::TailCall)
            }
        }
    }

    fn call(&mut self, index: usize) -> Followed<Class> {
        match (
            self.destination(index)?,
            self.statements[index].first_sgpr(),
        ) {
            (Destination::Here(place), Some(link)) if !self.is_start(place) => {
                let call = LocalCall {
                    site: self.id(index),
                    target: self.id(place),
                    link,
                };
                self.subroutines.calls.push(call);
                Ok(Class::Jump)
            }
            (Destination::Unknown, Some(_)) => {
                self.computed.push(index);
                let register = self.statements[index].last_sgpr();
                self.sites
                    .extend(register.map(|register| Site { index, register }));
                Ok(Class::Call)
            }
            (_, Some(RETURN_ADDRESS)) => Ok(Class::Call),
            _ => Err(LOST_CALLEE),
        }
    }

    /// Settles the jumps and calls whose registers hold only addresses that the function works out.
    pub fn follow_pointers(&mut self, builder: &mut Builder) {
        let items = &mut builder.items[self.first as usize..];
        let reads_pc = |item: &Item| item.operation() == Some(Operation::GetPc);
        if self.sites.is_empty() || !items.iter().any(reads_pc) {
            return;
        }
        let mut edges = FxHashMap::<_, Vec<_>>::default();
        let own = |id: ItemId| (id - self.first) as usize;
        let calls = self.subroutines.calls.iter();
        let calls = calls.map(|call| (own(call.site), own(call.target)));
        for (from, to) in self.edges.iter().copied().chain(calls) {
            edges.entry(from).or_default().push(to);
        }
        let goes_on = |index: usize| {
            let item = &items[index];
            let stops = item.class.ends_flow() || self.dead_ends.contains(&index);
            !stops || item.operation() == Some(Operation::Call)
        };
        let address_made = |index: usize, register| {
            if self.statements[index].first_sgpr() != Some(register) {
                return None;
            }
            let place = self.targets.position(self.targets.made_by(index)?, index)?;
            (!self.is_start(place) && !self.statements[place].is_data()).then_some(place)
        };
        let code = pointers::Code {
            items,
            edges,
            goes_on: &goes_on,
            address_made: &address_made,
        };
        let reaches = code.resolve(&self.sites);
        for (Site { index, register }, reach) in self.sites.iter().copied().zip(reaches) {
            if reach.places.is_empty() {
                continue;
            }
            if reach.is_open {
                // What looked like a return may be a jump.
                self.computed.push(index);
                continue;
            }
            let site = self.id(index);
            let is_call = std::mem::replace(&mut items[index].class, Class::Jump) == Class::Call;
            self.subroutines.exits.remove(&site);
            self.subroutines.pointers.insert(register);
            for place in reach.places {
                match self.statements[index].first_sgpr() {
                    Some(link) if is_call => {
                        let target = self.id(place);
                        self.subroutines
                            .calls
                            .push(LocalCall { site, target, link });
                    }
                    _ => self.edges.push((index, place)),
                }
            }
        }
    }

    pub fn finish(mut self, builder: &mut Builder) -> Result<Subroutines, Gap> {
        for &(from, to) in &self.edges {
            builder.edges.jumps.push((self.id(from), self.id(to)));
        }
        for &index in &self.dead_ends {
            builder.edges.dead_ends.push(self.id(index));
        }
        for index in 0..self.statements.len() {
            let item = builder.item(self.id(index));
            if item.class == Class::Call {
                if self.statements[index].first_sgpr() != Some(RETURN_ADDRESS) {
                    return Err(item.origin.gap(LOST_CALLEE));
                }
                let callee = match self.targets.of(index) {
                    Some(Target::Label(name)) => Callee::Name(name.to_owned()),
                    Some(Target::Address(address)) => Callee::Address(address),
                    None => continue,
                };
                builder.calls.push((self.id(index), callee));
            }
        }
        self.subroutines.find_bodies(builder)?;
        let mut computed = self
            .computed
            .iter()
            .map(|index| builder.item(self.id(*index)));
        match computed.find(|item| item.class != Class::Jump) {
            Some(jump) if self.takes_other_addresses() => Err(jump
                .origin
                .gap("may jump to a label whose address the function computes")),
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
