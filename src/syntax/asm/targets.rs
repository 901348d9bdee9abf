//! Where the jumps and calls of a run of statements go.
//!
//! A jump through a register is followed when the way to it builds the address from `s_getpc` and
//! constants. Only the low word is worked out, as code is far smaller than 4 GiB.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use super::{Body, Operand, Statement, Value};
use crate::gpu::{RegFile, Register};

/// The first SGPR of the pair in which the calling convention keeps the return address.
pub const RETURN_ADDRESS: u16 = 30;
/// How many statements are searched for the parts of one address.
const MAX_STEPS: u32 = 96;

const DIRECT: [&str; 4] = ["s_branch", "s_cbranch", "s_call", "s_subvector_loop"];
const INDIRECT_JUMPS: [&str; 2] = ["s_setpc", "s_set_pc"];
const INDIRECT_CALLS: [&str; 2] = ["s_swappc", "s_swap_pc"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target<'s> {
    Label(&'s str),
    Address(u64),
}

/// What an SGPR is known to hold.
#[derive(Clone, Copy)]
enum Known<'s> {
    Number(i64),
    /// The address behind the statement at `after`, plus an offset.
    Pc {
        after: usize,
        offset: i64,
    },
    /// An expression of labels, such as `far - here`, by its first and its last.
    Distance {
        first: &'s str,
        last: &'s str,
    },
    Label(&'s str),
}

impl Statement<'_> {
    /// Whether it is an instruction whose mnemonic starts with one of these.
    pub(super) fn is(&self, prefixes: &[&str]) -> bool {
        let matches = |prefix: &&str| {
            let start = self.text.get(..prefix.len());
            start.is_some_and(|start| start.eq_ignore_ascii_case(prefix))
        };
        matches!(self.body, Body::Instruction(_)) && prefixes.iter().any(matches)
    }

    /// Control never goes on to the next statement.
    pub(super) fn ends_flow(&self) -> bool {
        self.is(&["s_endpgm", "s_branch", "s_add_pc", "s_code_end", "s_rfe"])
            || self.is(&INDIRECT_JUMPS)
    }

    /// A jump, a branch or a call that names its target.
    pub(super) fn is_direct(&self) -> bool {
        self.is(&DIRECT)
    }

    /// A jump or a call through a register.
    pub(super) fn is_indirect(&self) -> bool {
        self.is(&INDIRECT_JUMPS) || self.is(&INDIRECT_CALLS)
    }

    pub(super) fn reads_pc(&self) -> bool {
        self.is(&["s_getpc", "s_get_pc"])
    }

    /// Its operands depend on how the code is laid out.
    pub(super) fn needs_layout(&self) -> bool {
        let is_numeric = |operand: &Operand| matches!(operand.value, Value::Integer(_));
        let counts_words = self.is_direct() && self.operands().last().is_some_and(is_numeric);
        self.address.is_none() && (counts_words || self.reads_pc())
    }

    pub(super) fn is_call(&self) -> bool {
        self.is(&["s_call"]) || self.is(&INDIRECT_CALLS)
    }

    pub(super) fn is_return(&self) -> bool {
        self.is(&INDIRECT_JUMPS) && self.first_sgpr() == Some(RETURN_ADDRESS)
    }

    /// For a call, where it leaves the return address. For a jump, where it finds its target.
    pub fn first_sgpr(&self) -> Option<u16> {
        Some(sgprs(self.operands().first()?)?.start)
    }

    /// For a call, where it finds its target.
    pub fn last_sgpr(&self) -> Option<u16> {
        Some(sgprs(self.operands().last()?)?.start)
    }
}

fn sgprs(operand: &Operand) -> Option<std::ops::Range<u16>> {
    match operand.value {
        Value::Register(Register::Range(range)) if range.file == RegFile::Sgpr => {
            Some(range.indices())
        }
        _ => None,
    }
}

/// The tables are built when the first jump needs them.
pub struct Targets<'s> {
    statements: &'s [Statement<'s>],
    /// Numeric labels may repeat.
    labels: OnceCell<FxHashMap<&'s str, Vec<usize>>>,
    /// For each statement that direct jumps go to, those jumps.
    arrivals: OnceCell<FxHashMap<usize, Vec<usize>>>,
}

impl<'s> Targets<'s> {
    pub fn new(statements: &'s [Statement<'s>]) -> Self {
        Targets {
            statements,
            labels: OnceCell::new(),
            arrivals: OnceCell::new(),
        }
    }

    /// `None` if the statement is no jump or call, or if its target cannot be worked out.
    pub fn of(&self, index: usize) -> Option<Target<'s>> {
        let statement = &self.statements[index];
        if statement.is(&DIRECT) {
            return direct_target(statement);
        }
        let is_relative = statement.is(&["s_add_pc"]);
        if !is_relative && !statement.is_indirect() {
            return None;
        }
        let value = self.operand(index, statement.operands().last()?, &mut { MAX_STEPS })?;
        if is_relative {
            let here = Known::Pc {
                after: index,
                offset: 0,
            };
            return self.as_target(sum(here, value)?);
        }
        self.as_target(value)
    }

    /// The statement that a target names, if it is one of these. `from` is the jump.
    pub fn position(&self, target: Target, from: usize) -> Option<usize> {
        match target {
            Target::Label(name) => self.label(name, from),
            Target::Address(address) => self.at_address(address),
        }
    }

    /// The address that an instruction leaves in its first SGPR, if it works one out.
    pub fn made_by(&self, index: usize) -> Option<Target<'s>> {
        self.as_target(self.result(index, &mut { MAX_STEPS })?)
    }

    /// The addresses that the code works out from its own, wherever they lie.
    pub(super) fn computed(&self) -> impl Iterator<Item = Target<'s>> {
        let mut last_read = None;
        (0..self.statements.len()).filter_map(move |index| {
            if self.statements[index].reads_pc() {
                last_read = Some(index);
            }
            if index - last_read? > MAX_STEPS as usize {
                return None;
            }
            self.made_by(index)
        })
    }

    /// The statements whose addresses the code works out or mentions, for whatever purpose.
    pub fn mentioned(&self) -> Vec<usize> {
        let mut places = Vec::new();
        for (index, statement) in self.statements.iter().enumerate() {
            for operand in statement.operands() {
                let names = statement
                    .symbols_in(operand)
                    .filter(|name| !is_anchor(name) && !name.ends_with("$local"));
                places.extend(names.filter_map(|name| self.label(name, index)));
            }
            if let Some(Target::Address(address)) = self.made_by(index) {
                places.extend(self.at_address(address));
            }
        }
        places
    }

    fn as_target(&self, value: Known<'s>) -> Option<Target<'s>> {
        match value {
            Known::Label(name) => Some(Target::Label(name)),
            // An offset of 0 awaits a relocation.
            Known::Pc { after, offset } if offset != 0 => {
                let next = self.address_from(after + 1)?;
                Some(Target::Address(next.wrapping_add_signed(offset)))
            }
            _ => None,
        }
    }

    fn operand(&self, index: usize, operand: &Operand, steps: &mut u32) -> Option<Known<'s>> {
        if let Value::Integer(number) = operand.value {
            return Some(Known::Number(i64::from(number as i32)));
        }
        if let Some(registers) = sgprs(operand) {
            return self.register(registers.start, index, steps);
        }
        let mut names = self.statements[index]
            .symbols_in(operand)
            .filter(|name| !is_anchor(name));
        let first = names.next()?;
        let last = names
            .filter(|name| self.label(name, index).is_some())
            .last()
            .unwrap_or(first);
        Some(Known::Distance { first, last })
    }

    /// What an SGPR holds just before a statement.
    fn register(&self, sgpr: u16, mut index: usize, steps: &mut u32) -> Option<Known<'s>> {
        loop {
            *steps = steps.checked_sub(1)?;
            index = self.only_predecessor(index)?;
            let statement = &self.statements[index];
            if statement.is_call() || matches!(statement.body, Body::Opaque(_)) {
                return None;
            }
            // A VALU instruction's second operand may be a carry out.
            let results = if statement.is(&["v_"]) { 2 } else { 1 };
            let mut written = statement.operands().iter().take(results).filter_map(sgprs);
            if written.any(|range| range.contains(&sgpr)) && !statement.is(&["s_cmp", "s_bitcmp"]) {
                if statement.first_sgpr() != Some(sgpr) {
                    return None;
                }
                return self.result(index, steps);
            }
        }
    }

    /// What an instruction writes to its first SGPR.
    fn result(&self, index: usize, steps: &mut u32) -> Option<Known<'s>> {
        let statement = &self.statements[index];
        if statement.reads_pc() {
            return Some(Known::Pc {
                after: index,
                offset: 0,
            });
        }
        let mut source = |nth| self.operand(index, statement.operands().get(nth)?, steps);
        if statement.is(&["s_mov_b"]) {
            source(1)
        } else if statement.is(&["s_abs_i32"]) {
            // The distance of a jump backwards is made positive and then subtracted.
            match source(1)? {
                Known::Number(number) if number < 0 => Some(Known::Number(-number)),
                distance @ Known::Distance { .. } => Some(distance),
                _ => None,
            }
        } else if statement.is(&["s_add_co_ci", "s_sub_co_ci"]) {
            None
        } else if statement.is(&["s_add_"]) {
            let (left, right) = (source(1)?, source(2)?);
            sum(left, right).or(sum(right, left))
        } else if statement.is(&["s_sub_"]) {
            let left = source(1)?;
            match source(2)? {
                Known::Number(number) => sum(left, Known::Number(-number)),
                Known::Distance { first, last } => sum(
                    left,
                    Known::Distance {
                        first: last,
                        last: first,
                    },
                ),
                _ => None,
            }
        } else {
            None
        }
    }

    /// The statement that runs just before this one, if it is the same on every path.
    fn only_predecessor(&self, index: usize) -> Option<usize> {
        let arrivals = self.arrivals.get_or_init(|| {
            let mut arrivals = FxHashMap::<_, Vec<_>>::default();
            for (from, statement) in self.statements.iter().enumerate() {
                if statement.is(&DIRECT)
                    && let Some(to) =
                        direct_target(statement).and_then(|to| self.position(to, from))
                {
                    arrivals.entry(to).or_default().push(from);
                }
            }
            arrivals
        });
        let previous = index.checked_sub(1)?;
        let falls = !self.statements[previous].ends_flow();
        match arrivals.get(&index).map(Vec::as_slice) {
            None if falls => Some(previous),
            Some(&[jump]) if !falls => Some(jump),
            _ => None,
        }
    }

    fn label(&self, name: &str, from: usize) -> Option<usize> {
        let labels = self.labels.get_or_init(|| {
            let mut labels = FxHashMap::<_, Vec<_>>::default();
            for (index, statement) in self.statements.iter().enumerate() {
                if matches!(statement.body, Body::Label) {
                    labels.entry(&*statement.text).or_default().push(index);
                }
            }
            labels
        });
        let numbered = |suffix| {
            name.strip_suffix(suffix)
                .filter(|number| number.parse::<u32>().is_ok())
        };
        let places = labels.get(numbered('b').or(numbered('f')).unwrap_or(name))?;
        let (behind, ahead) = places.split_at(places.partition_point(|at| *at < from));
        match (numbered('b'), numbered('f')) {
            (Some(_), _) => behind.last().copied(),
            (_, Some(_)) => ahead.first().copied(),
            _ => places.first().copied(),
        }
    }

    fn address_from(&self, index: usize) -> Option<u64> {
        self.statements[index..]
            .iter()
            .find_map(|statement| statement.address)
    }

    fn at_address(&self, address: u64) -> Option<usize> {
        let (mut low, mut high) = (0, self.statements.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.address_from(middle).is_some_and(|own| own < address) {
                low = middle + 1
            } else {
                high = middle
            }
        }
        (self.address_from(low) == Some(address)).then_some(low)
    }
}

/// LLVM's label behind an `s_getpc`, from which distances are measured.
fn is_anchor(name: &str) -> bool {
    name.starts_with(".Lpost_")
}

fn sum<'s>(left: Known<'s>, right: Known<'s>) -> Option<Known<'s>> {
    Some(match (left, right) {
        (Known::Number(left), Known::Number(right)) => Known::Number(left.checked_add(right)?),
        (Known::Pc { after, offset }, Known::Number(number)) => Known::Pc {
            after,
            offset: offset.checked_add(number)?,
        },
        (Known::Pc { offset: 0, .. }, Known::Distance { first, .. }) => Known::Label(first),
        // The assembler measures a bare label from the literal, one word behind the `s_getpc`.
        (Known::Distance { .. }, Known::Number(4)) => left,
        _ => return None,
    })
}

fn direct_target<'s>(statement: &'s Statement) -> Option<Target<'s>> {
    let operand = statement.operands().last()?;
    match operand.value {
        Value::Integer(words) => {
            let distance = 4 + 4 * i64::from(words as i16);
            Some(Target::Address(
                statement.address?.wrapping_add_signed(distance),
            ))
        }
        _ => Some(Target::Label(statement.text_of(operand).trim_matches('"'))),
    }
}
