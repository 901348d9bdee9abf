//! What a function's own text suggests for its inputs.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Site;
use crate::run::ir::format::Format;
use crate::run::ir::program::Program;
use crate::run::ir::routine::{Exit, Op, Query, Routine, Slot};

pub struct Clues {
    /// The bits of each constant.
    pub constants: Vec<u64>,
    /// The format that a matrix product takes. Its factors are often loaded as plain integers.
    pub factor_format: Option<Format>,
    /// For each dimension, whether work-items ask for their id in it.
    pub uses_axis: [bool; 3],
    /// Whether anything can tell the work-items of a kernel apart.
    pub tells_lanes_apart: bool,
    pub has_barrier: bool,
    pub has_floats: bool,
}

impl Clues {
    pub fn new(program: &Program) -> Clues {
        let constants = program
            .routines
            .iter()
            .flat_map(|routine| &routine.constants);
        let mut clues = Clues {
            constants: constants
                .filter_map(|(_, datum)| datum.exact_bits())
                .collect(),
            factor_format: None,
            uses_axis: [false; 3],
            tells_lanes_apart: program.crosses_lanes,
            has_barrier: false,
            has_floats: false,
        };
        for step in program.steps() {
            match &step.op {
                Op::Matrix(product) => {
                    clues.factor_format = product.factor_formats[0];
                    clues.has_floats = true;
                }
                Op::Query(Query::WorkItemId(axis)) => {
                    clues.uses_axis[*axis] = true;
                    clues.tells_lanes_apart = true;
                }
                Op::Query(Query::Lane | Query::Wave) | Op::Atomic(..) => {
                    clues.tells_lanes_apart = true
                }
                Op::GroupBarrier => clues.has_barrier = true,
                Op::Float(_) => clues.has_floats = true,
                _ => {}
            }
        }
        clues
    }
}

/// The inputs and the constants that decide one branch.
pub struct Focus {
    symbol: usize,
    slots: FxHashSet<Slot>,
    pub constants: Vec<u64>,
}

impl Focus {
    pub fn covers(&self, site: Site) -> bool {
        site.symbol == self.symbol && self.slots.contains(&site.slot)
    }

    /// The blocks that were reached and lead to one that was not.
    pub fn frontier(routine: &Routine, reached: &[bool]) -> Vec<usize> {
        let leads_on = |block: &usize| {
            let exit = &routine.blocks[*block].exit;
            let is_new = |target: usize| {
                !reached[target] && !matches!(routine.blocks[target].exit, Exit::Unreachable)
            };
            reached[*block]
                && matches!(exit, Exit::Switch { .. })
                && exit.edges().any(|edge| is_new(edge.target))
        };
        (0..reached.len()).filter(leads_on).collect()
    }

    /// Follows the condition of a block's branch back to the inputs.
    pub fn on_branch(routine: &Routine, block: usize) -> Focus {
        let mut focus = Focus {
            symbol: routine.symbol,
            slots: FxHashSet::default(),
            constants: vec![0],
        };
        let Exit::Switch {
            selector, cases, ..
        } = &routine.blocks[block].exit
        else {
            return focus;
        };
        focus.constants.extend(cases.iter().map(|(value, _)| value));
        let mut phis: FxHashMap<Slot, Vec<Slot>> = FxHashMap::default();
        for edge in routine.blocks.iter().flat_map(|block| block.exit.edges()) {
            for phi in &edge.moves {
                phis.entry(phi.to).or_default().push(phi.from);
            }
        }
        let mut work = vec![*selector];
        while let Some(slot) = work.pop() {
            if !focus.slots.insert(slot) {
                continue;
            }
            // Steps have their results in rising order.
            let position = routine
                .steps
                .partition_point(|step| step.results.end <= slot);
            match routine
                .steps
                .get(position)
                .filter(|step| step.results.contains(&slot))
            {
                Some(step) if matches!(step.op, Op::Load(_) | Op::Atomic(..) | Op::Call(_)) => {}
                Some(step) => work.extend(&step.sources),
                None => work.extend(phis.get(&slot).into_iter().flatten()),
            }
        }
        let constants = routine
            .constants
            .iter()
            .filter(|(slot, _)| focus.slots.contains(slot));
        focus
            .constants
            .extend(constants.filter_map(|(_, datum)| datum.exact_bits()));
        focus
    }
}
