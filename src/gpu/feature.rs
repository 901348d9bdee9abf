//! The features that our passes and checks ask about, and the GPUs that have each by default.
//!
//! A test holds this table against the linked LLVM, for the GPUs that it knows. The rows for later
//! GPUs are those of the first LLVM to know them.

use super::Gpu;

/// Each row is a variant, its name in `llc -mattr=help`, and runs of neighbours in the list of GPUs.
macro_rules! features {
    ($($(#[$doc:meta])* $variant:ident = $name:literal on [$($first:literal to $last:literal),* $(,)?];)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Feature {
            $($(#[$doc])* $variant,)*
        }

        impl Feature {
            pub const ALL: &[Feature] = &[$(Feature::$variant),*];

            /// As `-mattr` spells it, in the first LLVM to have it.
            pub fn name(self) -> &'static str {
                match self {
                    $(Feature::$variant => $name,)*
                }
            }

            fn runs(self) -> &'static [(&'static str, &'static str)] {
                match self {
                    $(Feature::$variant => &[$(($first, $last)),*],)*
                }
            }
        }
    };
}

features! {
    /// Vector adds that write no carry.
    AddNoCarry = "add-no-carry-insts" on ["gfx900" to "gfx13-generic"];
    /// The hardware sets up the base of scratch.
    ArchitectedFlatScratch = "architected-flat-scratch" on [
        "gfx940" to "gfx9-4-generic",
        "gfx1100" to "gfx13-generic",
    ];
    /// Work-group numbers arrive in trap registers.
    ArchitectedSgprs = "architected-sgprs" on ["gfx1200" to "gfx13-generic"];
    /// Asynchronous copies have a counter of their own.
    AsyncCounter = "asynccnt" on ["gfx1250" to "gfx12-5-generic"];
    /// Clamped atomic subtractions need not return a value.
    AtomicCsubNoReturn = "atomic-csub-no-rtn-insts" on [];
    /// A barrier drains the counters by itself.
    AutoWaitBeforeBarrier = "auto-waitcnt-before-barrier" on [];
    /// A barrier may be entered with accesses outstanding.
    BackOffBarrier = "back-off-barrier" on ["gfx90a" to "gfx12-generic"];
    /// `v_bitop3`, any function of three bits.
    Bitop3 = "bitop3-insts" on ["gfx950" to "gfx950", "gfx1250" to "gfx13-generic"];
    /// Work-groups form clusters.
    Clusters = "clusters" on ["gfx1250" to "gfx13-generic"];
    /// A work-group runs on one compute unit, not on a pair.
    CuMode = "cumode" on ["gfx1250" to "gfx12-5-generic"];
    /// A load to half a VGPR disturbs the other half.
    D16WritesWholeVgpr = "d16-write-vgpr32" on ["gfx1100" to "gfx12-5-generic"];
    /// Data-parallel primitives, which read another lane's operand.
    Dpp = "dpp" on ["gfx801" to "gfx13-generic"];
    /// The global data share.
    Gds = "gds" on ["gfx600" to "gfx9-generic", "gfx1010" to "gfx11-7-generic"];
    /// The instructions that came with gfx8.
    Gfx8Insts = "gfx8-insts" on ["gfx801" to "gfx13-generic"];
    /// The instructions that came with gfx9.
    Gfx9Insts = "gfx9-insts" on ["gfx900" to "gfx13-generic"];
    /// The instructions that came with gfx90a.
    Gfx90aInsts = "gfx90a-insts" on ["gfx90a" to "gfx9-4-generic"];
    /// The instructions that came with gfx940.
    Gfx940Insts = "gfx940-insts" on ["gfx940" to "gfx9-4-generic"];
    /// The instructions that came with gfx950.
    Gfx950Insts = "gfx950-insts" on ["gfx950" to "gfx950"];
    /// The instructions that came with gfx10.
    Gfx10Insts = "gfx10-insts" on ["gfx1010" to "gfx13-generic"];
    /// The instructions that came with gfx1030.
    Gfx1030Insts = "gfx10-3-insts" on ["gfx1030" to "gfx13-generic"];
    /// The instructions that came with gfx11.
    Gfx11Insts = "gfx11-insts" on ["gfx1100" to "gfx13-generic"];
    /// The instructions that came with gfx12.
    Gfx12Insts = "gfx12-insts" on ["gfx1200" to "gfx13-generic"];
    /// The instructions that came with gfx1250.
    Gfx1250Insts = "gfx1250-insts" on ["gfx1250" to "gfx13-generic"];
    /// Image instructions.
    Images = "image-insts" on [
        "gfx600" to "gfx90a",
        "gfx1010" to "gfx12-generic",
        "gfx1310" to "gfx13-generic",
    ];
    /// Half as many VGPRs again as others of its generation.
    LargeVgprFile = "allocate1_5xvgprs" on [
        "gfx1100" to "gfx1101",
        "gfx1151" to "gfx1151",
        "gfx1200" to "gfx12-generic",
        "gfx1310" to "gfx13-generic",
    ];
    /// LDS and vector memory accesses can swap across a branch.
    LdsBranchVmemWarHazard = "lds-branch-vmem-war-hazard" on ["gfx1010" to "gfx10-1-generic"];
    /// MFMA instructions and AGPRs.
    Matrix = "mai-insts" on ["gfx908" to "gfx908", "gfx90a" to "gfx9-4-generic"];
    /// A sample may return like a plain load.
    PointSampleAcceleration = "point-sample-accel" on ["gfx1150" to "gfx1152"];
    /// Every access is waited for, so that a fault names its instruction.
    PreciseMemory = "precise-memory" on [];
    /// The compiler allocates the halves of a VGPR separately.
    RealTrue16 = "real-true16" on ["gfx1100" to "gfx11-7-generic"];
    /// A buffer access's scalar offset cannot be a constant.
    RestrictedSoffset = "restricted-soffset" on ["gfx1200" to "gfx13-generic"];
    /// Scalar memory instructions that store.
    ScalarStores = "scalar-stores" on ["gfx801" to "gfx10-1-generic"];
    /// The code is for memory with error correction on.
    SramEcc = "sramecc" on [];
    /// Error correction can be on.
    SramEccSupport = "sramecc-support" on [
        "gfx906" to "gfx908",
        "gfx90a" to "gfx9-4-generic",
        "gfx1250" to "gfx12-5-generic",
    ];
    /// The waves of a work-group may run on different compute units.
    TgSplit = "tgsplit" on [];
    /// Each 16-bit element of a formatted access takes a whole VGPR.
    UnpackedD16 = "unpacked-d16-vmem" on ["gfx801" to "gfx805"];
    /// A tuple of VGPRs starts at an even one.
    VgprAlign2 = "vgpr-align2" on ["gfx90a" to "gfx9-4-generic", "gfx1250" to "gfx12-5-generic"];
    /// Vector loads can write straight to LDS.
    VmemToLdsLoads = "vmem-to-lds-load-insts" on ["gfx900" to "gfx10-3-generic"];
    /// Vector loads of one class write their VGPRs in order.
    VmemWritesVgprsInOrder = "vmem-write-vgpr-in-order" on ["gfx600" to "gfx11-7-generic"];
    /// The long encoding can hold a literal constant.
    Vop3Literal = "vop3-literal" on ["gfx1010" to "gfx13-generic"];
    /// Stores have a counter of their own.
    Vscnt = "vscnt" on ["gfx1010" to "gfx13-generic"];
    /// A store at system scope needs idle counters.
    WaitsBeforeSystemStores = "waits-before-system-scope-stores" on ["gfx1200" to "gfx12-generic"];
    /// Waves have 32 lanes.
    Wave32 = "wavefrontsize32" on ["gfx1010" to "gfx13-generic"];
    /// Address translations have a counter, as accesses may be replayed.
    Xcnt = "wait-xcnt" on ["gfx1250" to "gfx12-5-generic"];
    /// The code is for a process whose page faults are retried.
    Xnack = "xnack" on ["gfx1250" to "gfx12-5-generic"];
    /// Page faults can be retried.
    XnackSupport = "xnack-support" on [
        "gfx801" to "gfx801",
        "gfx810" to "gfx10-1-generic",
        "gfx1250" to "gfx12-5-generic",
    ];
}

/// Names that later versions of LLVM gave to a feature.
const LATER_NAMES: &[(&str, Feature)] = &[("1536-physical-vgprs", Feature::LargeVgprFile)];

/// From this major version on, LLVM turns a feature on or off for a run of GPUs.
struct Change {
    since: u32,
    feature: Feature,
    gpus: (&'static str, &'static str),
    is_on: bool,
}

#[rustfmt::skip]
const CHANGES: &[Change] = &[
    Change { since: 23, feature: Feature::BackOffBarrier, gpus: ("gfx1250", "gfx12-5-generic"), is_on: true },
    Change { since: 23, feature: Feature::RealTrue16, gpus: ("gfx1200", "gfx12-5-generic"), is_on: true },
    Change { since: 24, feature: Feature::LargeVgprFile, gpus: ("gfx1310", "gfx13-generic"), is_on: false },
];

impl Feature {
    pub fn named(name: &str) -> Option<Feature> {
        if let Some((_, feature)) = LATER_NAMES.iter().find(|(later, _)| *later == name) {
            return Some(*feature);
        }
        Feature::ALL
            .iter()
            .copied()
            .find(|feature| feature.name() == name)
    }

    /// Whether that version of LLVM has the feature on for the GPU, unless it is told otherwise.
    pub fn is_default_on(self, gpu: &Gpu, llvm_major: u32) -> bool {
        let change = CHANGES.iter().rfind(|change| {
            change.feature == self && change.since <= llvm_major && is_in_run(gpu, change.gpus)
        });
        match change {
            Some(change) => change.is_on,
            None => self.runs().iter().any(|run| is_in_run(gpu, *run)),
        }
    }
}

fn is_in_run(gpu: &Gpu, (first, last): (&str, &str)) -> bool {
    let position = |name| {
        let found = Gpu::all().iter().position(|gpu| gpu.name == name);
        found.expect("the table names GPUs of the list")
    };
    (position(first)..=position(last)).contains(&position(gpu.name))
}
