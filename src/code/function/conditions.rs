//! What a scalar branch tests, and what the code between two tests does to that.

use smallvec::{SmallVec, smallvec};

use super::{Function, Item, ItemId};
use crate::code::{Instruction, Role, Value};
use crate::gpu::Span;
use crate::graph::BlockId;
use crate::isa::{Class, Condition, Effects, Element, Operation, Place, Type};

/// How many instructions are looked through for what a register holds.
const MAX_DEPTH: u8 = 3;

/// A number, in terms of what the registers hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Term {
    Register(Span),
    Constant(u64),
    /// A 32-bit number plus a constant, wrapping round.
    Plus(Box<Term>, u32),
    /// What an instruction makes of these sources.
    Result(&'static str, Vec<Term>),
    /// What it makes of SCC.
    Flag(&'static str, Vec<Term>),
    /// 1 if the two are equal, and else 0.
    Equal(Vec<Term>),
    /// 1 if the first is less than the second, and else 0.
    Less {
        is_signed: bool,
        pair: Vec<Term>,
    },
}

/// A set of 32-bit numbers, as ranges that include their ends, in order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Numbers(SmallVec<[(u32, u32); 2]>);

/// SCC is set just if the subject is one of these numbers.
pub(super) struct Test {
    pub subject: Term,
    pub sets_scc: Numbers,
    /// The code shows where SCC comes from, so the branch's way may be remembered.
    pub teaches: bool,
}

/// What some code does to a term.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Change {
    /// Adds this, which is 0 if it leaves the term alone.
    Adds(u32),
    Sets(u32),
    Unknown,
}

impl Numbers {
    pub fn only(number: u32) -> Numbers {
        Numbers(smallvec![(number, number)])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn others(&self) -> Numbers {
        let (mut others, mut next) = (SmallVec::new(), Some(0));
        for &(first, last) in &self.0 {
            if let Some(next) = next.filter(|next| *next < first) {
                others.push((next, first - 1));
            }
            next = last.checked_add(1);
        }
        others.extend(next.map(|next| (next, u32::MAX)));
        Numbers(others)
    }

    pub fn common(&self, other: &Numbers) -> Numbers {
        let mut common = SmallVec::new();
        for own in &self.0 {
            let overlaps = other.0.iter().map(|it| (own.0.max(it.0), own.1.min(it.1)));
            common.extend(overlaps.filter(|(first, last)| first <= last));
        }
        Numbers(common)
    }

    /// Each number plus `step`, wrapping round.
    pub fn plus(&self, step: u32) -> Numbers {
        let mut moved = SmallVec::<[_; 2]>::new();
        for (first, last) in &self.0 {
            match (first.wrapping_add(step), last.wrapping_add(step)) {
                (first, last) if first <= last => moved.push((first, last)),
                (first, last) => moved.extend([(0, last), (first, u32::MAX)]),
            }
        }
        moved.sort_unstable();
        // The gaps between ranges that touch are empty, so this joins those.
        Numbers(moved).others().others()
    }

    /// The numbers `n` for which `n condition bound` holds.
    fn comparing(condition: Condition, bound: u32, is_signed: bool) -> Option<Numbers> {
        let bias = if is_signed { 1 << 31 } else { 0 };
        let bound = bound.wrapping_add(bias);
        let up_to = Numbers(smallvec![(0, bound)]);
        let from = Numbers(smallvec![(bound, u32::MAX)]);
        let biased = match condition {
            Condition::Eq => Numbers::only(bound),
            Condition::Lg => Numbers::only(bound).others(),
            Condition::Le => up_to,
            Condition::Gt => up_to.others(),
            Condition::Ge => from,
            Condition::Lt => from.others(),
            _ => return None,
        };
        Some(biased.plus(bias))
    }
}

impl Term {
    fn reads(&self, registers: Span) -> bool {
        match self {
            Term::Register(own) => own.overlaps(registers),
            Term::Constant(_) => false,
            Term::Plus(term, _) => term.reads(registers),
            Term::Result(_, parts)
            | Term::Flag(_, parts)
            | Term::Equal(parts)
            | Term::Less { pair: parts, .. } => parts.iter().any(|part| part.reads(registers)),
        }
    }

    pub fn change_by(&self, item: &Item) -> Change {
        let Some(instruction) = &item.instruction else {
            return Change::Adds(0);
        };
        if writes_unnamed_registers(item) {
            return Change::Unknown;
        }
        if !instruction.writes().any(|span| self.reads(span)) {
            return Change::Adds(0);
        }
        let result = instruction.operand(Role::Result).and_then(|it| it.span());
        let is_whole = result.is_some_and(|it| it.range().len == 1 && *self == Term::Register(it));
        if !is_whole || !is_on_integers(instruction) {
            return Change::Unknown;
        }
        let Some(sources) = sources(instruction) else {
            return Change::Unknown;
        };
        match (instruction.opcode.operation, &sources[..]) {
            (Operation::Move, [Term::Constant(number)]) => Change::Sets(*number as u32),
            (Operation::Add, [own, Term::Constant(step)] | [Term::Constant(step), own])
                if own == self =>
            {
                Change::Adds(*step as u32)
            }
            (Operation::Subtract, [own, Term::Constant(step)]) if own == self => {
                Change::Adds((*step as u32).wrapping_neg())
            }
            _ => Change::Unknown,
        }
    }
}

impl Change {
    pub fn then(self, next: Change) -> Change {
        match (self, next) {
            (Change::Adds(first), Change::Adds(step)) => Change::Adds(first.wrapping_add(step)),
            (Change::Sets(first), Change::Adds(step)) => Change::Sets(first.wrapping_add(step)),
            (Change::Unknown, Change::Adds(_)) => Change::Unknown,
            _ => next,
        }
    }
}

fn writes_unnamed_registers(item: &Item) -> bool {
    let is_indexed = |it: &Instruction| it.class == Class::Salu && it.opcode.has(Effects::INDEXED);
    matches!(item.class, Class::Call | Class::Trap)
        || item.instruction.as_ref().is_some_and(is_indexed)
}

fn is_on_integers(instruction: &Instruction) -> bool {
    let slots = instruction.opcode.slots();
    instruction.class == Class::Salu && slots.iter().all(|slot| !slot.ty.is_float())
}

/// All that it reads, if those are scalar registers and numbers.
fn sources(instruction: &Instruction) -> Option<Vec<Term>> {
    let slots = instruction.opcode.slots().iter();
    let mut types = slots.filter(|it| it.place == Place::Source).map(|it| it.ty);
    let mut terms = Vec::new();
    for operand in instruction.operands.iter().filter(|it| it.is_read()) {
        let ty = matches!(operand.role, Role::Source(_)).then(|| types.next());
        let is_short = |ty: Type| ty.bits == 16 && ty.element == Element::Signed;
        terms.push(match operand.value {
            Value::Register(span) if !span.is_vector() => Term::Register(span),
            Value::Constant(bits) if ty.flatten().is_some_and(is_short) => {
                Term::Constant(u64::from(bits as i16 as u32))
            }
            Value::Constant(bits) => Term::Constant(bits),
            _ => return None,
        });
    }
    Some(terms)
}

/// It gives the same whenever its sources are the same.
fn is_pure(instruction: &Instruction) -> bool {
    use Operation::*;
    instruction.class == Class::Salu
        && matches!(
            instruction.opcode.operation,
            Move | Add
                | Subtract
                | Multiply
                | And
                | AndNot
                | Or
                | Xor
                | Not
                | ShiftLeft
                | ShiftRight
                | ExtractField
                | Min
                | Max
                | TestBitSet
                | TestBitClear
                | Compare(_)
        )
}

impl Function<'_> {
    /// Whether the block ends in a branch on SCC, and then whether that is taken if SCC is set.
    pub(super) fn branches_if_scc(&self, block: BlockId) -> Option<bool> {
        match self.item(self.flow.items(block).end - 1).operation()? {
            Operation::BranchIfScc => Some(true),
            Operation::BranchIfNotScc => Some(false),
            _ => None,
        }
    }

    /// Several ways to say what decides the block's branch, in terms of the registers at that branch.
    pub(super) fn tests(&self, block: BlockId) -> Vec<Test> {
        if self.branches_if_scc(block).is_none() {
            return Vec::new();
        }
        let items = self.flow.items(block);
        let reader = Reader { code: self, items };
        let setter = reader.last_write(Span::SCC, reader.items.end);
        let mut tests = vec![Test {
            subject: Term::Register(Span::SCC),
            sets_scc: Numbers::only(0).others(),
            teaches: setter.is_some(),
        }];
        for depth in [0, MAX_DEPTH] {
            let test = setter.and_then(|setter| reader.test(setter, depth));
            tests.extend(test.filter(|new| tests.iter().all(|old| old.subject != new.subject)));
        }
        tests
    }
}

/// Looks back from the branch at the end of one block.
struct Reader<'a> {
    code: &'a Function<'a>,
    items: std::ops::Range<ItemId>,
}

impl Reader<'_> {
    fn last_write(&self, registers: Span, before: ItemId) -> Option<ItemId> {
        let term = Term::Register(registers);
        (self.items.start..before)
            .rfind(|id| term.change_by(self.code.item(*id)) != Change::Adds(0))
    }

    /// What an instruction reads, looking through so many earlier instructions.
    fn sources_of(&self, id: ItemId, depth: u8) -> Option<(&Instruction, Vec<Term>)> {
        let instruction = self.code.item(id).instruction.as_ref();
        let instruction = instruction.filter(|it| is_pure(it))?;
        let settled = |source| match source {
            Term::Register(span) => self.register(span, id, depth),
            constant => Some(constant),
        };
        let sources = sources(instruction)?.into_iter().map(settled);
        Some((instruction, sources.collect::<Option<_>>()?))
    }

    /// What a register holds before an item.
    fn register(&self, span: Span, before: ItemId, depth: u8) -> Option<Term> {
        if depth > 0
            && let Some(id) = self.last_write(span, before)
            && let Some((instruction, mut sources)) = self.sources_of(id, depth - 1)
            && instruction.operand(Role::Result).and_then(|it| it.span()) == Some(span)
        {
            let is_word = span.range().len == 1 && is_on_integers(instruction);
            let plus =
                |term: &Term, step: u64| Some(Term::Plus(Box::new(term.clone()), step as u32));
            return match (instruction.opcode.operation, &sources[..]) {
                (Operation::Move, _) => sources.pop(),
                (Operation::Add, [term, Term::Constant(step)] | [Term::Constant(step), term])
                    if is_word =>
                {
                    plus(term, *step)
                }
                (Operation::Subtract, [term, Term::Constant(step)]) if is_word => {
                    plus(term, step.wrapping_neg())
                }
                _ => Some(Term::Result(instruction.opcode.mnemonic, sources)),
            };
        }
        let lasts = self.last_write(span, self.items.end) < Some(before);
        lasts.then_some(Term::Register(span))
    }

    fn test(&self, setter: ItemId, depth: u8) -> Option<Test> {
        let (instruction, mut sources) = self.sources_of(setter, depth)?;
        let test = |subject, sets_scc| {
            Some(Test {
                subject,
                sets_scc,
                teaches: true,
            })
        };
        let (yes, no) = (Numbers::only(0).others(), Numbers::only(0));
        let (Operation::Compare(mut condition), true, 2) = (
            instruction.opcode.operation,
            is_on_integers(instruction),
            sources.len(),
        ) else {
            return test(Term::Flag(instruction.opcode.mnemonic, sources), yes);
        };
        let ty = instruction.opcode.slots().first()?.ty;
        let is_signed = ty.element == Element::Signed;
        let mirror = |sources: &mut [Term], condition: &mut Condition| {
            sources.reverse();
            *condition = mirrored(*condition);
        };
        if matches!(sources[0], Term::Constant(_)) {
            mirror(&mut sources, &mut condition);
        }
        if let ([subject, Term::Constant(bound)], 32) = (&sources[..], ty.bits) {
            let mut sets_scc = Numbers::comparing(condition, *bound as u32, is_signed)?;
            // A test of a number less one is a test of that number, which other branches may make too.
            let mut subject = subject;
            while let Term::Plus(term, step) = subject {
                (subject, sets_scc) = (term, sets_scc.plus(step.wrapping_neg()));
            }
            return test(subject.clone(), sets_scc);
        }
        if matches!(condition, Condition::Gt | Condition::Le) {
            mirror(&mut sources, &mut condition);
        }
        let less = |pair| Term::Less { is_signed, pair };
        match condition {
            Condition::Eq => test(Term::Equal(sources), yes),
            Condition::Lg => test(Term::Equal(sources), no),
            Condition::Lt => test(less(sources), yes),
            Condition::Ge => test(less(sources), no),
            _ => None,
        }
    }
}

/// The condition that holds with the two sources swapped.
fn mirrored(condition: Condition) -> Condition {
    match condition {
        Condition::Lt => Condition::Gt,
        Condition::Gt => Condition::Lt,
        Condition::Le => Condition::Ge,
        Condition::Ge => Condition::Le,
        same => same,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sets_of_numbers_agree_with_the_compares_that_they_stand_for() {
        const EDGES: [u32; 7] = [0, 1, 5, (1 << 31) - 1, 1 << 31, u32::MAX - 1, u32::MAX];
        let has = |set: &Numbers, number| !set.common(&Numbers::only(number)).is_empty();
        for bound in EDGES {
            let less = Numbers::comparing(Condition::Lt, bound, true).unwrap();
            let at_least = Numbers::comparing(Condition::Ge, bound, false).unwrap();
            for number in EDGES {
                assert_eq!(has(&less, number), (number as i32) < bound as i32);
                assert_eq!(has(&less.others(), number), number as i32 >= bound as i32);
                assert_eq!(
                    has(&at_least.plus(3), number.wrapping_add(3)),
                    number >= bound
                );
            }
        }
    }
}
