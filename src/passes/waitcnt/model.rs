//! The GPU and the function's settings, resolved once into what the pass asks about.

use bitflags::bitflags;

use crate::finding::{Quirk, Quirks};
use crate::gpu::Counter::{self, *};
use crate::gpu::{Feature, Generation, Wait};
use crate::passes::{Change, Unsupported};
use crate::syntax::mir::{Facts, Snapshot};

bitflags! {
    /// Kinds of operation in flight. Two kinds on one counter finish in no fixed order.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Kinds: u32 {
        const VECTOR = 1 << 0;
        const SAMPLE = 1 << 1;
        const BVH = 1 << 2;
        const INVALIDATE = 1 << 3;
        const STORE = 1 << 4;
        const SCRATCH_STORE = 1 << 5;
        const LDS = 1 << 6;
        const GDS = 1 << 7;
        const SCALAR = 1 << 8;
        const MESSAGE = 1 << 9;
        const BARRIER_RESULT = 1 << 10;
        const EXPORT_COLOUR = 1 << 11;
        const EXPORT_POSITION = 1 << 12;
        const EXPORT_PARAMETER = 1 << 13;
        const GDS_SOURCES = 1 << 14;
        const STORE_DATA = 1 << 15;
        const PARAMETER_LOAD = 1 << 16;
        const VECTOR_ADDRESS = 1 << 17;
        const SCALAR_ADDRESS = 1 << 18;
        const ALU_PLAIN = 1 << 19;
        const ALU_DOUBLE = 1 << 20;
        const ALU_TRANSCENDENTAL = 1 << 21;
        const ALU_MATRIX = 1 << 22;
        const LDS_SOURCES = 1 << 23;
        const FLAT_SOURCES = 1 << 24;
        const BUFFER_SOURCES = 1 << 25;
        /// Marks a generic flat access, on a GPU where it finishes out of order; never alone.
        const UNORDERED_FLAT = 1 << 26;
        /// What a caller or a callee may have left, on a GPU that has no counter for stores.
        const STORE_ON_VMCNT = 1 << 27;
        /// A store that shares vmcnt with loads, where LLVM tells the two apart.
        const STORE_AMONG_LOADS = 1 << 28;

        const ANY_STORE = Self::STORE.bits() | Self::SCRATCH_STORE.bits();
        const READS_EXEC_LATE = Self::EXPORT_COLOUR.bits() | Self::EXPORT_POSITION.bits()
            | Self::EXPORT_PARAMETER.bits() | Self::GDS_SOURCES.bits();
        /// Not in order even among themselves.
        const UNORDERED = Self::SCALAR.bits() | Self::SCALAR_ADDRESS.bits() | Self::UNORDERED_FLAT.bits();
        /// In order with whatever shares their counter.
        const TRANSPARENT = Self::INVALIDATE.bits() | Self::STORE_AMONG_LOADS.bits();
    }
}

/// What differs from one generation to the next.
#[derive(Clone, Copy)]
pub struct Traits {
    /// gfx12's separate instruction for each counter, and its three extra counters.
    pub split_counters: bool,
    /// A generic FLAT access may leave its two counters early.
    pub flat_is_unordered: bool,
    /// A store reads its data late, on expcnt.
    pub reads_store_data_late: bool,
    /// A scalar load that returns can corrupt vccz.
    pub scalar_load_corrupts_vccz: bool,
    /// Writing half of vcc leaves vccz stale.
    pub half_write_stales_vccz: bool,
    pub has_gs_done_message: bool,
    pub can_release_vgprs: bool,
    pub release_needs_nop: bool,
}

impl Traits {
    fn of(generation: Generation) -> Traits {
        use Generation::*;
        Traits {
            split_counters: generation >= Gfx12,
            flat_is_unordered: generation < Gfx10,
            reads_store_data_late: generation < Gfx7,
            scalar_load_corrupts_vccz: generation < Gfx8,
            half_write_stales_vccz: generation < Gfx10,
            has_gs_done_message: generation < Gfx11,
            can_release_vgprs: generation >= Gfx11,
            release_needs_nop: generation < Gfx1250,
        }
    }
}

pub struct Model<'a> {
    pub facts: &'a Facts,
    pub quirks: Quirks,
    pub generation: Generation,
    pub traits: Traits,
    pub has_store_counter: bool,
    pub has_xcnt: bool,
    /// Loads of one class write their VGPRs in order.
    pub loads_write_in_order: bool,
    /// A sample may return like a plain load.
    pub accelerates_point_samples: bool,
    /// A load to half a VGPR disturbs the other half.
    pub halves_interfere: bool,
    pub barrier_needs_idle_counters: bool,
    /// Work-groups span compute units, so there is no LDS.
    pub splits_work_groups: bool,
    pub has_flat_scratch: bool,
    pub is_precise: bool,
    pub is_expert: bool,
    pub is_entry_point: bool,
    /// It must drain what its caller left in flight.
    pub has_caller: bool,
    /// Asynchronous copies are counted.
    pub counts_copies: bool,
    pub has_dynamic_vgprs: bool,
    /// At `-O0`, soft waits stay as they are.
    pub optimises: bool,
    /// What a soft wait asked for is asked again on each visit, whatever became of the wait.
    pub keeps_obligations: bool,
    pub forces_all_to_zero: bool,
    pub forces_loads_to_zero: bool,
    /// A wait for everything but stores and address translation.
    pub drain: Wait,
    limits: [u8; Counter::COUNT],
}

impl<'a> Model<'a> {
    pub fn new(input: &'a Snapshot, quirks: Quirks) -> Result<Model<'a>, Unsupported> {
        let Snapshot { function, facts } = input;
        let (attributes, options, has) = (&facts.attributes, &facts.options, |feature| {
            facts.subtarget.has(feature)
        });
        if attributes
            .value("amdgpu-expand-waitcnt-profiling")
            .is_some()
        {
            return Err(Unsupported(
                "waits expanded for profiling are not modelled".to_owned(),
            ));
        }
        let generation = facts.subtarget.generation();
        let traits = Traits::of(generation);
        const EXPERT: &str = "amdgpu-expert-scheduling-mode";
        let is_expert = traits.split_counters
            && options
                .switch(EXPERT)
                .unwrap_or(attributes.value(EXPERT) == Some("true"));
        let drained: &[Counter] = match (traits.split_counters, is_expert) {
            (false, _) => &[Load, Ds, Exp],
            (true, false) => &[Load, Ds, Exp, Sample, Bvh, Km],
            (true, true) => &[Load, Ds, Exp, Sample, Bvh, Km, VaVdst, VmVsrc],
        };
        let block_size = function
            .property("dynamicVGPRBlockSize")
            .or(attributes.value("amdgpu-dynamic-vgpr-block-size"));
        let is_entry_point = function
            .property("isEntryFunction")
            .map_or(facts.is_entry_point(), |value| value == "true");
        let is_naked = Change::NakedEntry.is_in(facts) && attributes.has_keyword("naked");
        Ok(Model {
            facts,
            quirks,
            generation,
            traits,
            has_store_counter: has(Feature::Vscnt),
            has_xcnt: has(Feature::Xcnt),
            loads_write_in_order: has(Feature::VmemWritesVgprsInOrder),
            accelerates_point_samples: has(Feature::PointSampleAcceleration),
            halves_interfere: has(Feature::D16WritesWholeVgpr),
            barrier_needs_idle_counters: !has(Feature::AutoWaitBeforeBarrier)
                && !has(Feature::BackOffBarrier),
            splits_work_groups: has(Feature::TgSplit),
            has_flat_scratch: attributes.value("amdgpu-no-flat-scratch-init").is_none(),
            is_precise: has(Feature::PreciseMemory),
            is_expert,
            is_entry_point,
            has_caller: !is_entry_point && !is_naked,
            // What implies vm_vsrc hangs on the copies in flight.
            counts_copies: Change::AsyncMarks.is_in(facts)
                || is_expert && !quirks.has(Quirk::ExpertImpliedSourceWait),
            has_dynamic_vgprs: block_size.is_some_and(|size| size != "0"),
            optimises: options.opt_level > 0 && !attributes.has_keyword("optnone"),
            keeps_obligations: !quirks.has(Quirk::LoopFenceWait)
                && !quirks.has(Quirk::LoopFenceMergedWait),
            forces_all_to_zero: options.switch("amdgpu-waitcnt-forcezero") == Some(true),
            forces_loads_to_zero: options.switch("amdgpu-waitcnt-load-forcezero") == Some(true),
            drain: Wait::drain(drained.iter().copied()),
            limits: Counter::ALL.map(|counter| counter.max(generation).unwrap_or(0)),
        })
    }

    pub fn has(&self, change: Change) -> bool {
        change.is_in(self.facts)
    }

    /// On a GPU where the two share vmcnt.
    pub fn tells_stores_from_loads(&self) -> bool {
        !self.has_store_counter && self.has(Change::VmcntEndsUnknownStores)
    }

    pub fn counts_buffer_invalidates(&self) -> bool {
        self.generation == Generation::Gfx942 && self.has(Change::CountedInvalidate)
    }

    /// The counter's all-ones value; 0 if the GPU lacks it.
    pub fn limit(&self, counter: Counter) -> u8 {
        self.limits[counter as usize]
    }

    /// Where scalar loads and messages count.
    pub fn scalar_counter(&self) -> Counter {
        if self.traits.split_counters { Km } else { Ds }
    }

    pub fn drain_with_stores(&self) -> Wait {
        if self.has_store_counter {
            self.drain.and(Wait::on(Store, 0))
        } else {
            self.drain
        }
    }
}
