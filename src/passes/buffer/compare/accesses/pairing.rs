//! Finds a partner for each access of either side.
//!
//! Accesses are grouped by their address where all inputs are zero. In a group, each needs some
//! partner that does the same, and the two sides need equal numbers of all but plain loads. Those
//! left over are paired by likeness, to say what is wrong with them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::access::Access;
use super::instruction::Direction;
use super::judge::{Likeness, judge};
use super::{Aspect, Comparison};
use crate::gpu::Generation;
use crate::syntax::mir::MemFlags;

/// How many candidates a left-over access is held against, which keeps the time linear.
const MAX_CANDIDATES: usize = 64;

type Accesses<'s, 'a> = Vec<&'s Access<'a>>;

/// LLVM may merge, repeat or drop such a load.
fn is_plain_load(access: &Access) -> bool {
    let is_volatile = access
        .instruction
        .instr
        .memory
        .iter()
        .any(|operand| operand.flags.contains(MemFlags::VOLATILE));
    access.instruction.direction == Direction::Load && !is_volatile
}

pub fn pair<'a>(
    ours: &[Access<'a>],
    llvm: &[Access<'a>],
    generation: Generation,
    out: &mut Comparison<'a>,
) {
    let mut groups: BTreeMap<_, [Accesses; 2]> = BTreeMap::new();
    for (side, accesses) in [ours, llvm].into_iter().enumerate() {
        for access in accesses {
            let place = access
                .trials
                .first()
                .map(|operands| operands.place().map(|part| part.value));
            groups
                .entry((
                    access.instruction.direction as u8,
                    is_plain_load(access),
                    place,
                ))
                .or_default()[side]
                .push(access);
        }
    }
    let mut left_over = LeftOver::default();
    for [ours, llvm] in groups.values() {
        left_over.settle(ours, llvm, generation, out);
    }
    left_over.report(ours, generation, out);
}

#[derive(Default)]
struct LeftOver<'s, 'a> {
    ours: Accesses<'s, 'a>,
    llvm: Accesses<'s, 'a>,
    /// Loads of LLVM's that have a partner, but could be spared for another.
    repeated: Accesses<'s, 'a>,
}

fn quality(likeness: &Likeness) -> (bool, bool) {
    (likeness.doubt.is_none(), likeness.is_identical)
}

/// Those with the worst partners come last, and so are the ones left over.
fn best_first<'s, 'a>(mut paired: Vec<((bool, bool), &'s Access<'a>)>) -> Accesses<'s, 'a> {
    paired.sort_by_key(|(quality, _)| Reverse(*quality));
    paired.into_iter().map(|(_, access)| access).collect()
}

/// The best likeness without a fault. Partners tend to come in the same order, so the search
/// starts at `rank`.
fn best_partner<'s, 'a>(
    rank: usize,
    others: &[&'s Access<'a>],
    judge: impl Fn(&Access) -> Likeness,
) -> Option<(&'s Access<'a>, Likeness)> {
    let (before, after) = others.split_at(rank.min(others.len().saturating_sub(1)));
    let mut best: Option<(&Access, Likeness)> = None;
    for (tried, other) in after.iter().chain(before.iter().rev()).enumerate() {
        let likeness = judge(other);
        if likeness.faults.is_empty()
            && best
                .as_ref()
                .is_none_or(|(_, best)| quality(&likeness) > quality(best))
        {
            best = Some((other, likeness));
        }
        if best
            .as_ref()
            .is_some_and(|(_, best)| quality(best) == (true, true) || tried >= MAX_CANDIDATES)
        {
            break;
        }
    }
    best
}

impl<'s, 'a> LeftOver<'s, 'a> {
    fn settle(
        &mut self,
        ours: &[&'s Access<'a>],
        llvm: &[&'s Access<'a>],
        generation: Generation,
        out: &mut Comparison<'a>,
    ) {
        let (mut our_paired, mut llvm_paired) = (Vec::new(), Vec::new());
        for (rank, access) in ours.iter().enumerate() {
            match best_partner(rank, llvm, |other| judge(access, other, generation)) {
                Some((partner, likeness)) => {
                    our_paired.push((quality(&likeness), *access));
                    record(access, partner, likeness, out);
                }
                None => self.ours.push(access),
            }
        }
        for (rank, access) in llvm.iter().enumerate() {
            match best_partner(rank, ours, |other| judge(other, access, generation)) {
                Some((_, likeness)) => llvm_paired.push((quality(&likeness), *access)),
                None => self.llvm.push(access),
            }
        }
        let (our_paired, llvm_paired) = (best_first(our_paired), best_first(llvm_paired));
        let common = our_paired.len().min(llvm_paired.len());
        out.has_variants |= our_paired.len() != llvm_paired.len();
        if ours.first().is_some_and(|access| is_plain_load(access)) {
            self.repeated.extend(&llvm_paired[common..]);
        } else {
            self.ours.extend(&our_paired[common..]);
            self.llvm.extend(&llvm_paired[common..]);
        }
    }

    fn report(
        mut self,
        all_ours: &'s [Access<'a>],
        generation: Generation,
        out: &mut Comparison<'a>,
    ) {
        // In the order of the code, in which like accesses are most likely to correspond.
        for side in [&mut self.ours, &mut self.llvm] {
            side.sort_by_key(|access| Reverse(std::ptr::from_ref(*access)));
        }
        let distance = |ours: &Access, llvm: &Access| {
            (
                ours.instruction.direction != llvm.instruction.direction,
                judge(ours, llvm, generation).faults.len(),
            )
        };
        while let Some(ours) = self.ours.pop() {
            let pool = if self.llvm.is_empty() && is_plain_load(ours) {
                &mut self.repeated
            } else {
                &mut self.llvm
            };
            let nearest = (0..pool.len())
                .rev()
                .take(MAX_CANDIDATES)
                .min_by_key(|index| distance(ours, pool[*index]));
            let name = ours.instruction.instr.opcode.to_ascii_lowercase();
            match nearest.map(|index| pool.remove(index)) {
                Some(llvm) => record(ours, llvm, judge(ours, llvm, generation), out),
                None if is_plain_load(ours) => out
                    .doubts
                    .push(format!("LLVM has no {name}, whose result may be unused")),
                None => {
                    let message = format!("LLVM has no instruction for the call that needs {name}");
                    let is_load = ours.instruction.direction == Direction::Load;
                    let aspect = if is_load {
                        Aspect::DroppedVolatileLoad
                    } else {
                        Aspect::Operation
                    };
                    out.mismatch(aspect, message, Some(ours.instruction.instr), None);
                }
            }
        }

        for llvm in self.llvm.into_iter().rev() {
            let loads = all_ours
                .iter()
                .filter(|ours| is_plain_load(ours) && is_plain_load(llvm));
            match loads
                .take(MAX_CANDIDATES)
                .min_by_key(|ours| distance(ours, llvm))
            {
                Some(ours) => record(ours, llvm, judge(ours, llvm, generation), out),
                None => out.mismatch(
                    Aspect::Operation,
                    "no call asks for it".to_owned(),
                    None,
                    Some(llvm.instruction.instr),
                ),
            }
        }
    }
}

fn record<'a>(ours: &Access<'a>, llvm: &Access<'a>, likeness: Likeness, out: &mut Comparison<'a>) {
    let instr = ours.instruction.instr;
    out.has_variants |= !likeness.is_identical;
    if ours.instruction.extension() != llvm.instruction.extension() {
        out.otherwise_extended
            .push((ours.instruction, llvm.instruction));
    }
    let name = || instr.opcode.to_ascii_lowercase();
    out.doubts.extend(
        likeness
            .doubt
            .map(|part| format!("the {part} of a {} cannot be evaluated", name())),
    );
    for fault in likeness.faults {
        out.mismatch(
            fault.aspect,
            fault.message,
            Some(instr),
            Some(llvm.instruction.instr),
        );
    }
}
