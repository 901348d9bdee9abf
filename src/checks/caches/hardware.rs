//! How far each cache bit and each cache control reaches, on one GPU in one mode.
//!
//! The source is the code sequences under "Memory Model" in AMDGPUUsage. They are read from the
//! hardware's side: an instruction with these bits serves every scope up to that one.

use bitflags::bitflags;

use crate::checks::waits::Scope::{self, Agent, Cluster, System, Wavefront, Workgroup};
use crate::code::{self, CachePolicy};
use crate::gpu::{Feature, Generation, Subtarget};
use crate::isa::Action;

bitflags! {
    /// An instruction's cache policy, in a form where more bits never serve less.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Bits: u8 {
        const GLC = 1 << 0;
        const SLC = 1 << 1;
        const DLC = 1 << 2;
        const SCC = 1 << 3;
        /// From gfx12 on. Each `scope:` includes the narrower ones.
        const ENGINE = 1 << 4;
        const DEVICE = 1 << 5 | Self::ENGINE.bits();
        const SYSTEM = 1 << 6 | Self::DEVICE.bits();
        /// Any `th:`.
        const HINT = 1 << 7;
    }
}

const NONE: Bits = Bits::empty();
const GLC_SLC: Bits = Bits::GLC.union(Bits::SLC);
const GLC_DLC: Bits = Bits::GLC.union(Bits::DLC);
const SC0: Bits = Bits::GLC;
const SC1: Bits = Bits::SCC;
const SC0_SC1: Bits = SC0.union(SC1);

impl Bits {
    pub fn of(policy: CachePolicy) -> Bits {
        let mut bits = match policy.scope {
            code::Scope::ComputeUnit => NONE,
            code::Scope::ShaderEngine => Bits::ENGINE,
            code::Scope::Device => Bits::DEVICE,
            code::Scope::System => Bits::SYSTEM,
        };
        bits.set(Bits::GLC, policy.glc);
        bits.set(Bits::SLC, policy.slc);
        bits.set(Bits::DLC, policy.dlc);
        bits.set(Bits::SCC, policy.scc);
        bits.set(Bits::HINT, policy.temporal_hint != 0);
        bits
    }
}

/// The scopes that one kind of instruction can serve.
#[derive(Clone, Copy, Debug)]
pub struct Ladder {
    /// The widest scope that needs nothing of it.
    pub free: Scope,
    /// Narrowest first: the widest scope that it serves with these bits.
    rungs: &'static [(Scope, Bits)],
}

const NEEDLESS: Ladder = above(System, &[]);

const fn above(free: Scope, rungs: &'static [(Scope, Bits)]) -> Ladder {
    Ladder { free, rungs }
}

impl Ladder {
    /// The widest scope that an instruction with these bits serves.
    pub fn reach(&self, bits: Bits) -> Scope {
        let rung = self.rungs.iter().rfind(|(_, own)| bits.contains(*own));
        rung.map_or(self.free, |(scope, _)| self.free.max(*scope))
    }

    /// The fewest bits that serve a scope beyond the free one. `None` if none do.
    pub fn bits_for(&self, scope: Scope) -> Option<Bits> {
        let rung = self.rungs.iter().find(|(own, _)| *own >= scope);
        rung.map(|(_, bits)| *bits)
    }
}

/// The bits for a load, and those for a store.
type ByAction = [Bits; 2];

#[derive(Clone, Copy, Debug)]
pub struct Caches {
    generation: Generation,
    has_clusters: bool,
    loads: Ladder,
    stores: Ladder,
    /// On a read-modify-write, `glc` and `sc0` only ask for the old value.
    updates: Ladder,
    pub write_backs: Ladder,
    /// A scope beyond its rungs needs the outer cache emptied first, by another instruction.
    pub invalidates: Ladder,
    volatile: ByAction,
    nontemporal: ByAction,
    /// Only HSA's runtime marks shared memory as volatile, which is all that `_vol` invalidates.
    pub marks_volatile_lines: bool,
}

const GFX942_SCOPES: &[(Scope, Bits)] = &[(Workgroup, SC0), (Agent, SC1), (System, SC0_SC1)];
const GFX12_SCOPES: &[(Scope, Bits)] = &[
    (Cluster, Bits::ENGINE),
    (Agent, Bits::DEVICE),
    (System, Bits::SYSTEM),
];

/// The widest scope whose waves all sit behind one vector cache.
fn sharing_a_cache(subtarget: &Subtarget) -> Scope {
    use Generation::*;
    let is_spread = match subtarget.generation() {
        Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx1250 => false,
        Gfx90a | Gfx942 => subtarget.has(Feature::TgSplit),
        Gfx10 | Gfx11 | Gfx12 | Gfx13 => !subtarget.has(Feature::CuMode),
    };
    if is_spread { Wavefront } else { Workgroup }
}

impl Caches {
    pub fn new(subtarget: &Subtarget) -> Caches {
        use Generation::*;
        let near = sharing_a_cache(subtarget);
        let gcn = Caches {
            generation: subtarget.generation(),
            has_clusters: subtarget.has(Feature::Clusters),
            loads: above(near, &[(System, Bits::GLC)]),
            stores: NEEDLESS,
            updates: NEEDLESS,
            write_backs: NEEDLESS,
            invalidates: above(near, &[(System, NONE)]),
            volatile: [Bits::GLC, NONE],
            nontemporal: [GLC_SLC, GLC_SLC],
            marks_volatile_lines: !matches!(subtarget.os.as_str(), "amdpal" | "mesa3d"),
        };
        let scoped = |write_backs_free| Caches {
            loads: above(near, GFX12_SCOPES),
            stores: above(near, GFX12_SCOPES),
            updates: above(near, GFX12_SCOPES),
            write_backs: above(write_backs_free, GFX12_SCOPES),
            invalidates: above(near, GFX12_SCOPES),
            volatile: [Bits::SYSTEM, Bits::SYSTEM],
            nontemporal: [Bits::HINT, Bits::HINT],
            ..gcn
        };
        match subtarget.generation() {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 => gcn,
            Gfx90a => Caches {
                write_backs: above(Agent, &[(System, NONE)]),
                invalidates: above(near, &[(Agent, NONE)]),
                ..gcn
            },
            Gfx942 => Caches {
                loads: above(Wavefront, GFX942_SCOPES),
                stores: above(Wavefront, GFX942_SCOPES),
                updates: above(Agent, &[(System, SC1)]),
                write_backs: above(Workgroup, GFX942_SCOPES),
                invalidates: above(near, GFX942_SCOPES),
                volatile: [SC0_SC1, SC0_SC1],
                nontemporal: [Bits::SLC, Bits::SLC],
                ..gcn
            },
            Gfx10 => Caches {
                loads: above(near, &[(Workgroup, Bits::GLC), (System, GLC_DLC)]),
                invalidates: above(near, &[(Workgroup, NONE)]),
                volatile: [GLC_DLC, NONE],
                nontemporal: [Bits::SLC, GLC_SLC],
                ..gcn
            },
            Gfx11 => Caches {
                invalidates: above(near, &[(Workgroup, NONE)]),
                volatile: [GLC_DLC, Bits::DLC],
                nontemporal: [Bits::SLC | Bits::DLC, GLC_SLC | Bits::DLC],
                ..gcn
            },
            Gfx12 => scoped(Agent),
            Gfx1250 | Gfx13 => scoped(Cluster),
        }
    }

    /// A GPU with no clusters takes that scope for the agent.
    pub fn real_scope(&self, scope: Scope) -> Scope {
        if scope == Cluster && !self.has_clusters {
            Agent
        } else {
            scope
        }
    }

    pub fn atomics(&self, action: Action) -> Ladder {
        match action {
            Action::Load => self.loads,
            Action::Store => self.stores,
            Action::Atomic => self.updates,
            Action::DirectLoad | Action::Query | Action::Untracked => NEEDLESS,
        }
    }

    pub fn volatile(&self, action: Action) -> Bits {
        of_action(self.volatile, action)
    }

    pub fn nontemporal(&self, action: Action) -> Bits {
        of_action(self.nontemporal, action)
    }

    /// As this GPU's assembly has them.
    pub fn spell(&self, bits: Bits) -> String {
        const SCOPES: [(Bits, &str); 3] = [
            (Bits::SYSTEM, "scope:SCOPE_SYS"),
            (Bits::DEVICE, "scope:SCOPE_DEV"),
            (Bits::ENGINE, "scope:SCOPE_SE"),
        ];
        let [glc, slc, scc] = match self.generation {
            Generation::Gfx942 => ["sc0", "nt", "sc1"],
            _ => ["glc", "slc", "scc"],
        };
        let flags = [
            (Bits::GLC, glc),
            (Bits::SLC, slc),
            (Bits::DLC, "dlc"),
            (Bits::SCC, scc),
            (Bits::HINT, "th:TH_*_NT"),
        ];
        let is_set = |(own, _): &(Bits, &str)| bits.contains(*own);
        let scope = SCOPES.into_iter().find(is_set);
        let words = flags.into_iter().filter(is_set).chain(scope);
        words.map(|(_, word)| word).collect::<Vec<_>>().join(" ")
    }

    /// The instruction with which a release of this scope starts.
    pub fn spell_write_back(&self, scope: Scope) -> String {
        let bits = self.spell(self.write_backs.bits_for(scope).unwrap_or(NONE));
        let text = if self.generation >= Generation::Gfx12 {
            format!("global_wb {bits}")
        } else {
            format!("buffer_wbl2 {bits}")
        };
        text.trim_end().to_owned()
    }

    /// The instructions with which an acquire of this scope ends, in their order.
    pub fn spell_invalidate(&self, scope: Scope) -> String {
        use Generation::*;
        let bits = self.invalidates.bits_for(scope);
        let suffix = if self.marks_volatile_lines && self.generation > Gfx6 {
            "_vol"
        } else {
            ""
        };
        match (self.generation, bits.map(|bits| self.spell(bits))) {
            (Gfx90a, None) => format!("buffer_invl2 and then buffer_wbinvl1{suffix}"),
            (Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx90a, _) => format!("buffer_wbinvl1{suffix}"),
            (Gfx10 | Gfx11, None) => "buffer_gl1_inv and then buffer_gl0_inv".to_owned(),
            (Gfx10 | Gfx11, _) => "buffer_gl0_inv".to_owned(),
            (Gfx942, bits) => format!("buffer_inv {}", bits.unwrap_or_default()),
            (Gfx12 | Gfx1250 | Gfx13, bits) => format!("global_inv {}", bits.unwrap_or_default()),
        }
    }
}

fn of_action([load, store]: ByAction, action: Action) -> Bits {
    match action {
        Action::Load => load,
        Action::Store => store,
        _ => NONE,
    }
}
