//! The kinds of statement, and the mix of them that one program uses.

use anyhow::Result;

use super::Rng;
use super::catalogue::{self, Entry};
use super::function::Writer;
use super::memory::Space;
use super::target::{On, Stage, Target};
use crate::gpu::Generation::*;

#[derive(Clone, Copy)]
enum Kind {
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
const KINDS: &[(usize, Kind)] = &[
    (10, Kind::Load(Space::Global)),
    (12, Kind::Load(Space::Lds)),
    (5, Kind::Load(Space::Flat)),
    (4, Kind::Load(Space::Constant)),
    (3, Kind::Load(Space::Private)),
    (1, Kind::Load(Space::Buffer)),
    (10, Kind::Store(Space::Global)),
    (8, Kind::Store(Space::Lds)),
    (4, Kind::Store(Space::Flat)),
    (5, Kind::Store(Space::Private)),
    (1, Kind::Store(Space::Buffer)),
    (4, Kind::Update(Space::Global)),
    (3, Kind::Update(Space::Lds)),
    (2, Kind::Update(Space::Flat)),
    (2, Kind::Update(Space::Gds)),
    (1, Kind::Update(Space::Private)),
    (1, Kind::Update(Space::Buffer)),
    (8, Kind::Fence),
    (8, Kind::Barrier),
    (6, Kind::IntegerTree),
    (6, Kind::Float),
    (6, Kind::Assembly),
    (2, Kind::Spill),
    (2, Kind::Call),
    (8, Kind::Intrinsic(catalogue::BUFFER)),
    (7, Kind::Intrinsic(catalogue::IMAGE)),
    (14, Kind::Intrinsic(catalogue::DIRECT)),
    (10, Kind::Intrinsic(catalogue::EXPORT)),
    (8, Kind::Intrinsic(catalogue::INTERPOLATION)),
    (4, Kind::Intrinsic(catalogue::PERMUTE)),
    (3, Kind::Intrinsic(catalogue::MESSAGE)),
    (2, Kind::Intrinsic(catalogue::COUNTER)),
    (3, Kind::Intrinsic(catalogue::REDUCTION)),
    (4, Kind::Intrinsic(catalogue::PIPELINE)),
    (3, Kind::Intrinsic(catalogue::SPECIAL_LOAD)),
    (2, Kind::Intrinsic(catalogue::WAIT)),
];

impl Kind {
    fn suits(self, target: &Target) -> bool {
        match self {
            Kind::Load(space) | Kind::Store(space) | Kind::Update(space) => space.exists_on(target),
            Kind::Barrier => target.stage.has_work_groups(),
            Kind::Intrinsic(entries) => entries.iter().any(|entry| entry.suits(target)),
            _ => true,
        }
    }
}

/// One program's habits. Chances are in percent.
pub struct Style {
    menu: Vec<(usize, Kind)>,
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
            Kind::Load(space) => self.load(space),
            Kind::Store(space) => self.store(space),
            Kind::Update(space) => self.update(space),
            Kind::Barrier if self.divergence == 0 => self.barrier(),
            Kind::Fence | Kind::Barrier => self.any_fence(),
            Kind::IntegerTree => self.integer_tree(),
            Kind::Float => self.float(),
            Kind::Assembly => self.assembly(),
            Kind::Spill => self.spill(),
            Kind::Call => self.call(),
            Kind::Intrinsic(entries) => self.any_intrinsic(entries),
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
