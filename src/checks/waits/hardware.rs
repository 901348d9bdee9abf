//! What a GPU counts, in which order things finish, and which precautions it needs.

use crate::gpu::{Counter, Feature, Generation, Subtarget};
use crate::isa::Pipe;

/// The name of LLVM's option, and of its function attribute.
pub const EXPERT_MODE: &str = "amdgpu-expert-scheduling-mode";

/// Operations that share a counter and, unless `is_ordered` denies it, finish in the order of their
/// issue. Streams on one counter are unordered with each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stream {
    /// Before gfx10 also stores, and before gfx12 also samples and ray tests.
    VectorLoad,
    VectorStore,
    Sample,
    Bvh,
    Lds,
    Gds,
    /// Before gfx10 a generic access may leave early the counter of the memory it turns out not to use.
    FlatOnVector,
    FlatOnLds,
    Scalar,
    Message,
    BarrierScc,
    ExportPosition,
    ExportParameter,
    ExportOther,
    GdsSources,
    StoreSources,
    ParameterLoad,
    VectorReplay,
    ScalarReplay,
    Valu(Pipe),
    LdsSources,
    FlatSources,
    BufferSources,
    /// Whatever the caller left on a counter.
    Caller(Counter),
    /// A state that no wait ends.
    Uncounted,
}

impl Stream {
    pub fn is_ordered(self) -> bool {
        use Stream::*;
        !matches!(
            self,
            FlatOnVector | FlatOnLds | Scalar | ScalarReplay | Caller(_) | Uncounted
        )
    }
}

/// The subtarget, resolved once into the questions that the rules ask.
#[derive(Clone, Copy, Debug)]
pub struct Hardware {
    pub generation: Generation,

    pub has_store_counter: bool,
    /// Samples, ray tests and scalar accesses have counters of their own.
    pub has_split_counters: bool,
    pub has_exports: bool,
    pub has_images: bool,
    /// gfx7 and gfx8 reach global memory through `flat_` instructions, so assembly cannot tell
    /// whether one is generic.
    pub flat_serves_global: bool,
    pub counts_flat_in_order: bool,
    /// Issue stalls while a counter is full (rocm-systems#11202).
    pub stalls_when_full: bool,
    /// Loads of one class write their registers in order (llvm-project#105549).
    pub loads_write_in_order: bool,
    /// A plain sample may return as a sample or as a load (llvm-project#127991).
    pub has_point_sampling: bool,
    /// The VALU uses both halves of a register when it names one (llvm-project#157795).
    pub valu_uses_whole_register: bool,
    pub stores_read_data_late: bool,
    pub scalar_loads_corrupt_vccz: bool,
    pub half_writes_skip_vccz: bool,
    /// `s_barrier` can neither back off nor wait by itself (llvm-project#154970).
    pub barrier_needs_idle: bool,
    pub barrier_drains: bool,

    /// The handler of `llvm.trap` finds the queue in s[0:1] ("Trap Handler ABI" in AMDGPUUsage).
    pub traps_take_queue: bool,
    pub dealloc_needs_nop: bool,
    /// A store at system scope must wait for all earlier accesses (llvm-project#82996).
    pub system_stores_need_idle: bool,
    /// Write-backs and invalidates of agent scope or more are unordered with accesses (llvm-project#175865).
    pub cache_controls_are_unordered: bool,
    /// An access may be replayed, until xcnt says that its address is translated (llvm-project#145566). This
    /// needs multi-group replay, without which xcnt drains by itself (llvm-project#169016).
    pub replays: bool,
    /// Waits on the store counter also serve as a spacing workaround.
    pub pads_with_store_waits: bool,
    /// Every access is waited for, on purpose.
    pub is_precise: bool,
    pub splits_workgroups: bool,
    /// The waves of a work-group may sit behind different vector caches.
    pub workgroup_spans_caches: bool,
    /// A work-group release must finish vector accesses even behind one cache (llvm-project#161638).
    pub workgroup_release_drains: bool,
    /// Expert scheduling may be on, so that the code must itself wait for VALU results and for
    /// the sources of accesses.
    pub is_expert: bool,
}

impl Hardware {
    pub fn new(subtarget: &Subtarget) -> Hardware {
        use Generation::*;
        let generation = subtarget.generation();
        let has = |feature| subtarget.has(feature);
        let is_rdna = generation >= Gfx10;
        Hardware {
            generation,

            has_store_counter: is_rdna,
            has_split_counters: generation >= Gfx12,
            has_exports: !matches!(generation, Gfx942 | Gfx1250),
            has_images: has(Feature::Images),
            flat_serves_global: generation < Gfx9,
            counts_flat_in_order: is_rdna,
            stalls_when_full: generation == Gfx942,
            loads_write_in_order: generation < Gfx12,
            has_point_sampling: has(Feature::PointSampleAcceleration),
            valu_uses_whole_register: generation < Gfx1250,
            stores_read_data_late: generation == Gfx6,
            scalar_loads_corrupt_vccz: generation <= Gfx7,
            half_writes_skip_vccz: !is_rdna,
            barrier_needs_idle: generation < Gfx12
                && !has(Feature::BackOffBarrier)
                && !has(Feature::AutoWaitBeforeBarrier),
            barrier_drains: has(Feature::AutoWaitBeforeBarrier),

            traps_take_queue: generation < Gfx9,
            dealloc_needs_nop: generation < Gfx1250,
            system_stores_need_idle: has(Feature::WaitsBeforeSystemStores),
            cache_controls_are_unordered: generation == Gfx1250,
            replays: generation == Gfx1250,
            pads_with_store_waits: has(Feature::LdsBranchVmemWarHazard),
            is_precise: has(Feature::PreciseMemory),
            splits_workgroups: has(Feature::TgSplit),
            workgroup_spans_caches: has(Feature::TgSplit)
                || generation == Gfx1250
                || is_rdna && !has(Feature::CuMode),
            workgroup_release_drains: is_rdna,
            is_expert: false,
        }
    }

    pub fn counter(&self, stream: Stream) -> Option<Counter> {
        use Stream::*;
        Some(match stream {
            VectorLoad | FlatOnVector => Counter::Load,
            VectorStore => Counter::Store,
            Sample => Counter::Sample,
            Bvh => Counter::Bvh,
            Scalar | Message | BarrierScc if self.has_split_counters => Counter::Km,
            Lds | Gds | FlatOnLds | Scalar | Message | BarrierScc => Counter::Ds,
            ExportPosition | ExportParameter | ExportOther | GdsSources | StoreSources
            | ParameterLoad => Counter::Exp,
            VectorReplay | ScalarReplay => Counter::X,
            Valu(_) => Counter::VaVdst,
            LdsSources | FlatSources | BufferSources => Counter::VmVsrc,
            Caller(counter) => counter,
            Uncounted => return None,
        })
    }

    pub fn store_stream(&self) -> Stream {
        if self.has_store_counter {
            Stream::VectorStore
        } else {
            Stream::VectorLoad
        }
    }

    /// The all-ones value; 0 for a counter that the GPU lacks.
    pub fn capacity(&self, counter: Counter) -> u8 {
        counter.max(self.generation).unwrap_or(0)
    }

    /// Whether anything on this GPU can raise the counter.
    pub fn uses(&self, counter: Counter) -> bool {
        match counter {
            Counter::Exp => self.has_exports,
            Counter::Sample | Counter::Bvh => self.has_split_counters && self.has_images,
            _ => self.capacity(counter) > 0,
        }
    }
}
