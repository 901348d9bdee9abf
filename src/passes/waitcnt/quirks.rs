//! What LLVM 22's wait insertion gets wrong.

use crate::passes::Quirk;

pub const LOOP_FENCE_WAIT: Quirk = Quirk {
    name: "loop-fence-wait",
    reason: "A fence's wait is relaxed on the first visit of its block, before a back edge brings more in flight.",
};
pub const UNCOUNTED_WRITE_BACK: Quirk = Quirk {
    name: "uncounted-write-back",
    reason: "buffer_wbl2 is not counted on vmcnt, so the release's wait for it is dropped.",
};
pub const DIRECT_LOAD_ON_LGKMCNT: Quirk = Quirk {
    name: "direct-load-on-lgkmcnt",
    reason: "global_load_lds is counted on lgkmcnt, which the hardware does not do, so later counts are too high.",
};
pub const DIRECT_LOAD_FORGOTTEN: Quirk = Quirk {
    name: "direct-load-forgotten",
    reason: "An LDS access with alias metadata is held only against the first write of each alias scope, on one incoming path.",
};
pub const EARLY_DEALLOC: Quirk = Quirk {
    name: "early-dealloc",
    reason: "VGPR deallocation is decided on the first visit of the exit, before a loop's scratch store is seen.",
};
pub const ASM_CLOBBER_IGNORED: Quirk = Quirk {
    name: "asm-clobber-ignored",
    reason: "The VGPR clobbers of inline assembly that also touches memory are not waited for.",
};
pub const SCALAR_LOAD_OVERTAKEN: Quirk = Quirk {
    name: "scalar-load-overtaken",
    reason: "A store waits for an earlier scalar load only if both use the very same IR pointer.",
};
pub const EXPERT_VALU_READ: Quirk = Quirk {
    name: "expert-valu-read",
    reason: "In expert mode, a load may overwrite a VGPR that a VALU instruction has yet to read.",
};
pub const EXPERT_IMPLIED_SOURCE_WAIT: Quirk = Quirk {
    name: "expert-implied-source-wait",
    reason: "In expert mode, a wait on any memory counter is taken to imply vm_vsrc, even for another counter's access.",
};
pub const EXPERT_DIRECT_LOAD_AS_VALU: Quirk = Quirk {
    name: "expert-direct-load-as-valu",
    reason: "In expert mode, a direct load to LDS is treated as a VALU instruction, so its sources are not guarded.",
};
pub const EXPERT_DOUBLE_AS_PLAIN: Quirk = Quirk {
    name: "expert-double-as-plain",
    reason: "In expert mode, some double-precision opcodes, such as v_add_f64, are taken to finish in order with 32-bit ones.",
};
pub const SCC_ON_XCNT: Quirk = Quirk {
    name: "scc-on-xcnt",
    reason: "On gfx1250, a late write of SCC's place on kmcnt is also read as a place on xcnt, which adds needless waits.",
};
pub const XCNT_ASSUMED_DRAINED: Quirk = Quirk {
    name: "xcnt-assumed-drained",
    reason: "A vector access that overwrites an earlier one's source is taken to drain xcnt, so later waits on it are dropped.",
};
pub const EARLY_EXIT_EXEC: Quirk = Quirk {
    name: "early-exit-exec",
    reason: "The exit block of a kill or a demote is made after wait insertion, and clears exec under a pending export.",
};
pub const CHAIN_CALL_EXEC: Quirk = Quirk {
    name: "chain-call-exec",
    reason: "A chain call's write of exec is made after wait insertion, while an access may still be replayed.",
};
pub const EXPERT_ASM_UNTRACKED: Quirk = Quirk {
    name: "expert-asm-untracked",
    reason: "In expert mode, the VGPRs that inline assembly reads and writes are not guarded by va_vdst.",
};
pub const DIRECT_LOAD_OTHER_LANE: Quirk = Quirk {
    name: "direct-load-other-lane",
    reason: "Alias analysis sees only the first lane's word of a direct load to LDS.",
};
pub const FLAT_SAMPLER_WAW: Quirk = Quirk {
    name: "flat-sampler-waw",
    reason: "A sample may overwrite the result of a pending flat load without a wait on vmcnt.",
};
pub const EXPERT_PRECISE_MEMORY: Quirk = Quirk {
    name: "expert-precise-memory",
    reason: "With precise-memory in expert mode, the wait on va_vdst after an access is recorded and then erased.",
};
pub const FLAT_PARTIAL_WAIT: Quirk = Quirk {
    name: "flat-partial-wait",
    reason: "Before gfx10, the source's own wait for a count above 0 is taken to finish a generic flat access.",
};
pub const XCNT_MIXED_JOIN: Quirk = Quirk {
    name: "xcnt-mixed-join",
    reason: "A wait on kmcnt or loadcnt is taken to drain xcnt, even after a join that leaves both scalar and vector accesses on it.",
};
pub const GDS_COUNT_OUT_OF_ORDER: Quirk = Quirk {
    name: "gds-count-out-of-order",
    reason: "An always-GDS instruction waits for a count above 0 on lgkmcnt, even while another kind of operation may finish out of turn.",
};
pub const BARRIER_ANSWER_COUNTED: Quirk = Quirk {
    name: "barrier-answer-counted",
    reason: "The answer of s_barrier_signal_isfirst still counts on kmcnt after s_barrier_wait has settled it, so the count for an older message is too high.",
};
pub const SENDMSG_DEALLOC_NOP: Quirk = Quirk {
    name: "sendmsg-dealloc-nop",
    reason: "A MSG_DEALLOC_VGPRS that the source sends gets no s_nop.",
};

pub const QUIRKS: &[Quirk] = &[
    LOOP_FENCE_WAIT,
    UNCOUNTED_WRITE_BACK,
    DIRECT_LOAD_ON_LGKMCNT,
    DIRECT_LOAD_FORGOTTEN,
    EARLY_DEALLOC,
    ASM_CLOBBER_IGNORED,
    SCALAR_LOAD_OVERTAKEN,
    EXPERT_VALU_READ,
    EXPERT_IMPLIED_SOURCE_WAIT,
    EXPERT_DIRECT_LOAD_AS_VALU,
    EXPERT_DOUBLE_AS_PLAIN,
    SCC_ON_XCNT,
    XCNT_ASSUMED_DRAINED,
    EARLY_EXIT_EXEC,
    CHAIN_CALL_EXEC,
    EXPERT_ASM_UNTRACKED,
    DIRECT_LOAD_OTHER_LANE,
    FLAT_SAMPLER_WAW,
    EXPERT_PRECISE_MEMORY,
    FLAT_PARTIAL_WAIT,
    XCNT_MIXED_JOIN,
    GDS_COUNT_OUT_OF_ORDER,
    BARRIER_ANSWER_COUNTED,
    SENDMSG_DEALLOC_NOP,
];
