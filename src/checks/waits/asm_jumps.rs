//! Where the jumps of a piece of assembly go: to labels, to addresses, or out of the function.

use rustc_hash::FxHashMap;

use super::builder::FATAL_TRAP;
use super::flow::Edges;
use super::from_asm::{gap, integer};
use super::opcode::Kind;
use super::program::{Gap, Op, OpId};
use crate::gpu::{RegFile, Register};
use crate::syntax::asm::{Body, Statement, Value};

const RETURN_ADDRESS: u16 = 30;
/// A long branch is `s_getpc`, two additions and `s_setpc`, with perhaps some spacing between them.
const LONG_BRANCH_LENGTH: usize = 8;

enum Target<'s> {
    Label(&'s str),
    Address(u64),
}

/// Each statement is one operation, from `first` on.
pub(super) struct Jumps<'s> {
    statements: &'s [Statement<'s>],
    first: OpId,
    pending: Vec<(usize, Target<'s>)>,
    dead_ends: Vec<usize>,
    /// The first jump through a register that is neither a return nor a long branch.
    computed: Option<usize>,
    /// Built when the first jump needs it. Numeric labels may repeat.
    labels: Option<FxHashMap<&'s str, Vec<usize>>>,
}

impl<'s> Jumps<'s> {
    pub fn new(statements: &'s [Statement<'s>], first: OpId) -> Self {
        Jumps {
            statements,
            first,
            pending: Vec::new(),
            dead_ends: Vec::new(),
            computed: None,
            labels: None,
        }
    }

    /// Data directly behind an instruction that never goes on is padding.
    pub fn is_dead_data(&self, index: usize, ops: &[Op]) -> bool {
        let is_behind_end = ops
            .last()
            .is_some_and(|op| matches!(op.kind, Kind::End | Kind::Return));
        is_behind_end
            && index > 0
            && [".long", ".byte", ".fill", ".zero"].contains(&self.statements[index].mnemonic())
    }

    /// Notes a jump's target, and settles what an indirect jump is.
    pub fn follow(&mut self, index: usize, op: &mut Op, previous: Option<&Op>) -> Result<(), Gap> {
        let statement = &self.statements[index];
        let is_labelled = |next: &Statement| matches!(next.body, Body::Label);
        match op.kind {
            Kind::Jump | Kind::Branch => {
                let target = direct_target(statement)
                    .ok_or_else(|| gap(statement, "needs a label to jump to"))?;
                self.pending.push((index, target));
            }
            Kind::IndirectJump => op.kind = self.indirect(index),
            // The compiler lays other code behind a block that cannot go on.
            Kind::Trap
                if statement.operands().first().and_then(integer) == Some(FATAL_TRAP)
                    && previous.is_some()
                    && self.statements.get(index + 1).is_some_and(is_labelled) =>
            {
                self.dead_ends.push(index)
            }
            _ => {}
        }
        Ok(())
    }

    fn indirect(&mut self, index: usize) -> Kind {
        let statement = &self.statements[index];
        if let Some(Value::Register(Register::Range(range))) =
            statement.operands().first().map(|first| first.value)
            && (range.file, range.first) == (RegFile::Sgpr, RETURN_ADDRESS)
            && self.long_branch(index).is_none()
        {
            return Kind::Return;
        }
        match self.long_branch(index) {
            Some(target) => self.pending.push((index, target)),
            None => {
                self.computed.get_or_insert(index);
                return Kind::TailCall;
            }
        }
        Kind::Jump
    }

    /// The place in this function whose address the statements up to `index` compute.
    fn long_branch(&mut self, index: usize) -> Option<Target<'s>> {
        let all = self.statements;
        let is = |statement: &Statement, names: &[&str]| {
            names.iter().any(|name| statement.text.starts_with(name))
        };
        let start = (index.saturating_sub(LONG_BRANCH_LENGTH)..=index)
            .rfind(|at| is(&all[*at], &["s_getpc", "s_get_pc", "s_add_pc"]))?;
        let register =
            |statement: &Statement| statement.operands().first().map(|first| first.value);
        if register(&all[start]) != register(&all[index]) {
            return None;
        }
        let addition = all[start..=index]
            .iter()
            .find(|each| is(each, &["s_add_", "s_sub_"]))?;
        let offset = addition.operands().last()?;
        if let Some(label) = addition
            .symbols_in(offset)
            .find(|name| !name.starts_with(".Lpost_"))
        {
            let is_local =
                !addition.text.contains('@') && self.label(label, index).is_some_and(|at| at > 0);
            return is_local.then_some(Target::Label(label));
        }
        // An offset of 0 awaits a relocation, and the function's own start is the target of a call.
        let distance = i64::from(integer(offset).filter(|distance| *distance != 0)? as i32);
        let distance = if is(addition, &["s_sub_"]) {
            -distance
        } else {
            distance
        };
        let address = all.get(start + 1)?.address?.wrapping_add_signed(distance);
        let entry = all.iter().find_map(|statement| statement.address)?;
        (address != entry && self.at_address(address).is_some()).then_some(Target::Address(address))
    }

    fn label(&mut self, name: &str, from: usize) -> Option<usize> {
        let labels = self.labels.get_or_insert_with(|| {
            let mut labels = FxHashMap::<_, Vec<_>>::default();
            for (index, label) in self
                .statements
                .iter()
                .enumerate()
                .filter(|(_, each)| matches!(each.body, Body::Label))
            {
                labels.entry(&*label.text).or_default().push(index);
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

    fn at_address(&self, address: u64) -> Option<usize> {
        let from = |at: usize| {
            self.statements[at..]
                .iter()
                .find_map(|statement| statement.address)
        };
        let (mut low, mut high) = (0, self.statements.len());
        while low < high {
            let middle = low.midpoint(high);
            if from(middle).is_some_and(|own| own < address) {
                low = middle + 1
            } else {
                high = middle
            }
        }
        (from(low) == Some(address)).then_some(low)
    }

    pub fn resolve(mut self, edges: &mut Edges) -> Result<(), Gap> {
        let mut long_branches = Vec::new();
        for (index, target) in std::mem::take(&mut self.pending) {
            let place = match target {
                Target::Label(name) => self.label(name, index),
                Target::Address(address) => self.at_address(address),
            };
            let place = place.ok_or_else(|| {
                gap(
                    &self.statements[index],
                    "jumps to a place outside the function",
                )
            })?;
            long_branches.extend(self.computed.map(|_| place));
            edges
                .jumps
                .push((self.first + index as OpId, self.first + place as OpId));
        }
        edges.dead_ends.extend(
            self.dead_ends
                .iter()
                .map(|index| self.first + *index as OpId),
        );
        long_branches.sort_unstable();
        let computed = self.computed;
        match computed {
            Some(index) if self.takes_other_addresses(&long_branches) => Err(gap(
                &self.statements[index],
                "may jump to a label whose address the function computes",
            )),
            _ => Ok(()),
        }
    }

    fn takes_other_addresses(&mut self, known_targets: &[usize]) -> bool {
        let all = self.statements;
        let mut mentions = all.iter().flat_map(|each| {
            each.operands()
                .iter()
                .flat_map(|operand| each.symbols_in(operand))
        });
        mentions.any(|name| {
            let place = self
                .label(name, 0)
                .filter(|at| *at > 0 && !name.starts_with(".Lpost_") && !name.ends_with("$local"));
            place.is_some_and(|at| known_targets.binary_search(&at).is_err())
        })
    }
}

fn direct_target<'s>(statement: &'s Statement) -> Option<Target<'s>> {
    let operand = statement.operands().last()?;
    match operand.value {
        Value::Integer(words) => Some(Target::Address(
            statement
                .address?
                .wrapping_add_signed(4 + 4 * i64::from(words as i16)),
        )),
        _ => Some(Target::Label(statement.text_of(operand).trim_matches('"'))),
    }
}
