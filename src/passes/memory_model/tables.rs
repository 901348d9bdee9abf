//! What each generation needs, to be read beside the "Memory Model" sections of AMDGPUUsage.

use super::policy::*;
use crate::gpu::{Counter, Feature, Generation, Subtarget};

/// A write-back or an invalidate, with the policy that is its only operand.
pub type CacheControl = (&'static str, Option<Policy>);

/// When accesses to global memory must have completed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Completion {
    /// The threads of the scope share a cache that keeps their accesses in order.
    Never,
    /// They share one, but another wave may pass the release on to a wider scope.
    OnRelease,
    Always,
}

/// What one scope needs for global memory.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub load: Policy,
    pub store: Policy,
    pub read_modify_write: Policy,
    pub completion: Completion,
    /// Opens a release.
    pub write_back: &'static [CacheControl],
    /// Closes an acquire.
    pub invalidate: &'static [CacheControl],
}

pub struct ByDirection {
    pub load: Policy,
    pub store: Policy,
}

pub struct Model {
    /// A workgroup whose waves share one compute unit.
    pub workgroup: Row,
    /// A workgroup in tgsplit or WGP mode.
    pub spread_workgroup: Row,
    pub cluster: Row,
    pub agent: Row,
    pub system: Row,
    pub volatile: ByDirection,
    pub nontemporal: ByDirection,
    /// For a load, in place of `nontemporal`.
    pub last_use: Option<Policy>,
    /// A volatile access also keeps its temporal hint.
    pub hints_combine: bool,
    /// What counts a store, and an atomic that returns nothing.
    pub store_counter: Counter,
}

/// The wavefront and single-thread scopes, on every GPU.
pub const NOTHING: Row = Row {
    load: AS_IS,
    store: AS_IS,
    read_modify_write: AS_IS,
    completion: Completion::Never,
    write_back: &[],
    invalidate: &[],
};
const WAIT: Row = Row {
    completion: Completion::Always,
    ..NOTHING
};
const WAIT_ON_RELEASE: Row = Row {
    completion: Completion::OnRelease,
    ..NOTHING
};

const WBINVL1: CacheControl = ("BUFFER_WBINVL1", None);
const WBINVL1_VOL: CacheControl = ("BUFFER_WBINVL1_VOL", None);
const GL0_INV: CacheControl = ("BUFFER_GL0_INV", None);
const GL1_INV: CacheControl = ("BUFFER_GL1_INV", None);
const SC0_SC1: Policy = SC0.and(SC1);

/// Graphics drivers do not mark memory as volatile, and gfx6 cannot: all of L1 must go.
pub fn for_driver(control: CacheControl, subtarget: &Subtarget) -> CacheControl {
    let has_volatile_lines = subtarget.generation() > Generation::Gfx6
        && !matches!(subtarget.os.as_str(), "amdpal" | "mesa3d");
    if control == WBINVL1_VOL && !has_volatile_lines {
        WBINVL1
    } else {
        control
    }
}

const GFX6_AGENT: Row = Row {
    load: GLC,
    invalidate: &[WBINVL1_VOL],
    ..WAIT
};
const GFX6: Model = Model {
    workgroup: NOTHING,
    spread_workgroup: NOTHING,
    cluster: GFX6_AGENT,
    agent: GFX6_AGENT,
    system: GFX6_AGENT,
    volatile: ByDirection {
        load: GLC,
        store: AS_IS,
    },
    nontemporal: ByDirection {
        load: GLC.and(SLC),
        store: GLC.and(SLC),
    },
    last_use: None,
    hints_combine: false,
    store_counter: Counter::Load,
};

const GFX90A: Model = Model {
    spread_workgroup: GFX6_AGENT,
    system: Row {
        write_back: &[("BUFFER_WBL2", Some(SC0_SC1))],
        invalidate: &[("BUFFER_INVL2", None), WBINVL1_VOL],
        ..GFX6_AGENT
    },
    ..GFX6
};

const GFX942_AGENT: Row = Row {
    load: SC1,
    store: SC1,
    write_back: &[("BUFFER_WBL2", Some(SC1))],
    invalidate: &[("BUFFER_INV", Some(SC1))],
    ..WAIT
};
const GFX942: Model = Model {
    workgroup: Row {
        load: SC0,
        store: SC0,
        ..NOTHING
    },
    spread_workgroup: Row {
        load: SC0,
        store: SC0,
        invalidate: &[("BUFFER_INV", Some(SC0))],
        ..WAIT
    },
    cluster: GFX942_AGENT,
    agent: GFX942_AGENT,
    system: Row {
        load: SC0_SC1,
        store: SC0_SC1,
        // On an atomic, sc0 asks for the old value.
        read_modify_write: SC1,
        write_back: &[("BUFFER_WBL2", Some(SC0_SC1))],
        invalidate: &[("BUFFER_INV", Some(SC0_SC1))],
        ..WAIT
    },
    volatile: ByDirection {
        load: SC0_SC1,
        store: SC0_SC1,
    },
    nontemporal: ByDirection {
        load: NT,
        store: NT,
    },
    ..GFX6
};

// The outer cache goes first, or the inner one could refill from it.
const GFX10_AGENT: Row = Row {
    load: GLC.and(DLC),
    invalidate: &[GL1_INV, GL0_INV],
    ..WAIT
};
const GFX10: Model = Model {
    workgroup: WAIT_ON_RELEASE,
    spread_workgroup: Row {
        load: GLC,
        invalidate: &[GL0_INV],
        ..WAIT
    },
    cluster: GFX10_AGENT,
    agent: GFX10_AGENT,
    system: GFX10_AGENT,
    volatile: ByDirection {
        load: GLC.and(DLC),
        store: AS_IS,
    },
    nontemporal: ByDirection {
        load: SLC,
        store: GLC.and(SLC),
    },
    last_use: None,
    hints_combine: false,
    store_counter: Counter::Store,
};

const GFX11_AGENT: Row = Row {
    load: GLC,
    ..GFX10_AGENT
};
const GFX11: Model = Model {
    cluster: GFX11_AGENT,
    agent: GFX11_AGENT,
    system: GFX11_AGENT,
    volatile: ByDirection {
        load: GLC.and(DLC),
        store: DLC,
    },
    nontemporal: ByDirection {
        load: SLC.and(DLC),
        store: GLC.and(SLC).and(DLC),
    },
    ..GFX10
};

/// From gfx12 on, every kind of access names its scope in the same way.
const fn scoped(scope: Policy, invalidate: &'static [CacheControl]) -> Row {
    Row {
        load: scope,
        store: scope,
        read_modify_write: scope,
        invalidate,
        ..WAIT
    }
}

const GFX12_ENGINE: Row = scoped(SCOPE_SE, &[("GLOBAL_INV", Some(SCOPE_SE))]);
const GFX12: Model = Model {
    workgroup: WAIT_ON_RELEASE,
    spread_workgroup: GFX12_ENGINE,
    cluster: GFX12_ENGINE,
    agent: scoped(SCOPE_DEV, &[("GLOBAL_INV", Some(SCOPE_DEV))]),
    system: Row {
        write_back: &[("GLOBAL_WB", Some(SCOPE_SYS))],
        ..scoped(SCOPE_SYS, &[("GLOBAL_INV", Some(SCOPE_SYS))])
    },
    volatile: ByDirection {
        load: SCOPE_SYS,
        store: SCOPE_SYS,
    },
    nontemporal: ByDirection {
        load: TH_NT,
        store: TH_NT,
    },
    last_use: Some(TH_LU),
    hints_combine: true,
    store_counter: Counter::Store,
};

const GFX1250: Model = Model {
    // The workgroup's cache has two queues, which are not in order with each other.
    workgroup: WAIT,
    // An agent may have several L2 caches.
    agent: Row {
        write_back: &[("GLOBAL_WB", Some(SCOPE_DEV))],
        ..GFX12.agent
    },
    ..GFX12
};

pub fn model(generation: Generation) -> &'static Model {
    match generation {
        Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 | Generation::Gfx9 => &GFX6,
        Generation::Gfx90a => &GFX90A,
        Generation::Gfx942 => &GFX942,
        Generation::Gfx10 => &GFX10,
        Generation::Gfx11 => &GFX11,
        Generation::Gfx12 => &GFX12,
        Generation::Gfx1250 | Generation::Gfx13 => &GFX1250,
    }
}

/// How a subtarget's features and modes bear on its model.
pub struct Mode {
    pub spreads_workgroups: bool,
    /// In tgsplit mode a kernel can allocate no LDS.
    pub has_lds: bool,
    pub has_direct_loads: bool,
    /// Sampling and ray tracing have counters of their own.
    pub has_image_counters: bool,
    /// A page fault may replay an access, unless address translation is idle when it starts.
    pub replays_accesses: bool,
    pub drains_before_system_stores: bool,
    /// Write-backs and invalidates are not in order with the wave's accesses.
    pub cache_controls_overtake: bool,
    pub has_non_volatile_bit: bool,
}

impl Mode {
    pub fn of(subtarget: &Subtarget) -> Mode {
        let generation = subtarget.generation();
        let is_split = subtarget.has(Feature::Gfx90aInsts) && subtarget.has(Feature::TgSplit);
        Mode {
            spreads_workgroups: is_split
                || generation >= Generation::Gfx10 && !subtarget.has(Feature::CuMode),
            has_lds: !is_split,
            has_direct_loads: subtarget.has(Feature::VmemToLdsLoads),
            has_image_counters: generation >= Generation::Gfx12 && subtarget.has(Feature::Images),
            replays_accesses: subtarget.has(Feature::Gfx1250Insts),
            drains_before_system_stores: subtarget.has(Feature::WaitsBeforeSystemStores),
            has_non_volatile_bit: subtarget.has(Feature::Gfx1250Insts),
            cache_controls_overtake: subtarget.has(Feature::Gfx1250Insts),
        }
    }
}
