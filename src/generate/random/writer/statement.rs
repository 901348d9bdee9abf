//! The kinds of statement, and the mix of them that one program uses.

use anyhow::Result;

use super::Writer;
use crate::generate::random::Rng;
use crate::generate::random::catalogue::{self, Entry};
use crate::generate::random::target::{On, Stage, Target};
use crate::generate::random::types::Space;
use crate::gpu::Generation::*;

#[derive(Clone, Copy)]
enum Statement {
    Load(Space),
    Store(Space),
    Update(Space),
    Fence,
    Barrier,
    IntegerTree,
    Float,
    Assembly,
    Spill,
    Call,
    /// Any of these that the target has.
    Intrinsic(&'static [Entry]),
}

/// Each with how likely a program is to use it.
const KINDS: &[(usize, Statement)] = &[
    (10, Statement::Load(Space::Global)),
    (12, Statement::Load(Space::Lds)),
    (5, Statement::Load(Space::Flat)),
    (4, Statement::Load(Space::Constant)),
    (3, Statement::Load(Space::Private)),
    (1, Statement::Load(Space::Buffer)),
    (10, Statement::Store(Space::Global)),
    (8, Statement::Store(Space::Lds)),
    (4, Statement::Store(Space::Flat)),
    (5, Statement::Store(Space::Private)),
    (1, Statement::Store(Space::Buffer)),
    (4, Statement::Update(Space::Global)),
    (3, Statement::Update(Space::Lds)),
    (2, Statement::Update(Space::Flat)),
    (2, Statement::Update(Space::Gds)),
    (1, Statement::Update(Space::Private)),
    (1, Statement::Update(Space::Buffer)),
    (8, Statement::Fence),
    (8, Statement::Barrier),
    (6, Statement::IntegerTree),
    (6, Statement::Float),
    (6, Statement::Assembly),
    (2, Statement::Spill),
    (2, Statement::Call),
    (8, Statement::Intrinsic(catalogue::BUFFER)),
    (7, Statement::Intrinsic(catalogue::IMAGE)),
    (14, Statement::Intrinsic(catalogue::DIRECT)),
    (10, Statement::Intrinsic(catalogue::EXPORT)),
    (8, Statement::Intrinsic(catalogue::INTERPOLATION)),
    (4, Statement::Intrinsic(catalogue::PERMUTE)),
    (3, Statement::Intrinsic(catalogue::MESSAGE)),
    (2, Statement::Intrinsic(catalogue::COUNTER)),
    (3, Statement::Intrinsic(catalogue::REDUCTION)),
    (4, Statement::Intrinsic(catalogue::PIPELINE)),
    (3, Statement::Intrinsic(catalogue::SPECIAL_LOAD)),
    (2, Statement::Intrinsic(catalogue::WAIT)),
];

impl Statement {
    fn suits(self, target: &Target) -> bool {
        match self {
            Statement::Load(space) | Statement::Store(space) | Statement::Update(space) => {
                space.exists_on(target)
            }
            Statement::Barrier => target.stage.has_work_groups(),
            Statement::Intrinsic(entries) => entries.iter().any(|entry| entry.suits(target)),
            _ => true,
        }
    }
}

/// One program's habits. Chances are in percent.
pub struct Style {
    menu: Vec<(usize, Statement)>,
    pub statements: usize,
    pub branching: usize,
    /// Of the branching.
    pub looping: usize,
    pub divergence: usize,
    /// That a statement is followed by an early exit.
    pub leaving: usize,
    /// That a load or a store is atomic.
    pub atomics: usize,
    /// That the scheduler may not move anything past a statement.
    pinning: usize,
}

impl Style {
    pub fn choose(target: &Target, rng: &mut Rng) -> Style {
        let suitable: Vec<_> = KINDS
            .iter()
            .copied()
            .filter(|(_, kind)| kind.suits(target))
            .collect();
        let kinds = rng.within(3..=8);
        Style {
            menu: (0..kinds)
                .map(|_| (rng.within(1..=4), rng.weighted(&suitable)))
                .collect(),
            statements: rng.weighted(&[(6, 6), (8, 10), (5, 16), (1, 40)]),
            branching: rng.pick(&[0, 15, 25, 40]),
            looping: rng.pick(&[20, 50, 80]),
            divergence: rng.pick(&[0, 0, 40, 80]),
            // GlobalISel often cannot select the phis of flags that LLVM makes of early exits.
            leaving: if target.global_isel && rng.percent(92) {
                0
            } else {
                rng.pick(&[0, 10, 25])
            },
            atomics: rng.pick(&[0, 0, 15, 50]),
            pinning: rng.pick(&[0, 40, 100]),
        }
    }
}

impl Writer<'_, '_> {
    pub fn opening(&mut self) -> Result<()> {
        // Only before the first store can memory that is not constant get a scalar load.
        if self.target.stage == Stage::Kernel && self.rng.percent(25) {
            self.shared_load()?;
        }
        if self.target.is(On::since(Gfx11)) && self.rng.percent(50) {
            self.high_register()?;
            self.store(Space::Global)?;
        }
        Ok(())
    }

    pub fn statement(&mut self) -> Result<()> {
        match self.rng.weighted(&self.style.menu) {
            Statement::Load(space) => self.load(space),
            Statement::Store(space) => self.store(space),
            Statement::Update(space) => self.update(space),
            Statement::Barrier if self.divergence == 0 => self.barrier(),
            Statement::Fence | Statement::Barrier => self.any_fence(),
            Statement::IntegerTree => self.integer_tree(),
            Statement::Float => self.float(),
            Statement::Assembly => self.assembly(),
            Statement::Spill => self.spill(),
            Statement::Call => self.call(),
            Statement::Intrinsic(entries) => self.any_intrinsic(entries),
        }?;
        self.pin()
    }

    pub fn pin(&mut self) -> Result<()> {
        if self.rng.percent(self.style.pinning) {
            self.ir
                .intrinsic("llvm.amdgcn.sched.barrier", &[], &[self.ir.i32(0).into()])?;
        }
        Ok(())
    }
}
