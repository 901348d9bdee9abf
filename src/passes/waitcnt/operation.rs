//! An instruction as this pass sees it.

use bitflags::bitflags;
use smallvec::SmallVec;

use super::claim::registers;
use super::model::Model;
use crate::finding::Quirk;
use crate::gpu::Span;
use crate::passes::Change;
use crate::syntax::mir::{Encoding, Instr, RegOperand, Traits};

pub mod address_space {
    pub const FLAT: u32 = 0;
    pub const LDS: u32 = 3;
    pub const PRIVATE: u32 = 5;
}

bitflags! {
    /// Loads write their VGPRs in order only within one of these classes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct LoadClasses: u8 {
        const PLAIN = 1;
        const SAMPLER = 2;
        const BVH = 4;
    }
}

/// The instructions with rules of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    Return,
    ProgramEnd,
    /// Becomes a branch to a block that clears exec and ends the program.
    EarlyExit,
    Message,
    Barrier,
    BarrierWait,
    /// Writes SCC late.
    BarrierWithResult,
    /// Not SMEM by its encoding, but returns like it.
    ScalarQuery,
    VcczBranch,
    AlwaysGds,
    /// An L1 invalidate that must not pass earlier loads.
    OrderedInvalidate,
    BufferInvalidate,
    BufferWriteBack,
    GlobalInvalidate,
    GlobalWriteBack,
    /// Notes the asynchronous copies so far.
    AsyncMark,
}

impl Role {
    pub fn of(opcode: &str) -> Role {
        match opcode {
            "SI_RETURN"
            | "SI_RETURN_TO_EPILOG"
            | "SI_WHOLE_WAVE_FUNC_RETURN"
            | "S_SETPC_B64_return" => Role::Return,
            "S_ENDPGM" | "S_ENDPGM_SAVED" => Role::ProgramEnd,
            "S_SENDMSG" | "S_SENDMSGHALT" | "S_SENDMSG_RTN_B32" | "S_SENDMSG_RTN_B64" => {
                Role::Message
            }
            "SI_EARLY_TERMINATE_SCC0" => Role::EarlyExit,
            "ASYNCMARK" => Role::AsyncMark,
            "S_BARRIER" => Role::Barrier,
            "S_BARRIER_WAIT" => Role::BarrierWait,
            "S_BARRIER_SIGNAL_ISFIRST_IMM" | "S_BARRIER_SIGNAL_ISFIRST_M0" | "S_BARRIER_LEAVE" => {
                Role::BarrierWithResult
            }
            "S_GET_BARRIER_STATE_IMM" | "S_GET_BARRIER_STATE_M0" => Role::ScalarQuery,
            "S_CBRANCH_VCCZ" | "S_CBRANCH_VCCNZ" => Role::VcczBranch,
            "DS_ORDERED_COUNT" | "DS_ADD_GS_REG_RTN" | "DS_SUB_GS_REG_RTN" => Role::AlwaysGds,
            "BUFFER_WBINVL1" | "BUFFER_WBINVL1_SC" | "BUFFER_WBINVL1_VOL" | "BUFFER_GL0_INV"
            | "BUFFER_GL1_INV" => Role::OrderedInvalidate,
            "BUFFER_INV" | "BUFFER_INVL2" => Role::BufferInvalidate,
            "BUFFER_WBL2" => Role::BufferWriteBack,
            "GLOBAL_INV" => Role::GlobalInvalidate,
            "GLOBAL_WB" | "GLOBAL_WBINV" => Role::GlobalWriteBack,
            _ if opcode.starts_with("DS_GWS_") => Role::AlwaysGds,
            _ => Role::Plain,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Operation<'a> {
    pub instr: &'a Instr,
    pub encoding: Encoding,
    /// A bundle's head has those of its members too.
    pub traits: Traits,
    pub role: Role,
    /// The `buckets` of its registers, which spare most instructions a second look at them.
    pub footprint: u128,
}

impl<'a> Operation<'a> {
    pub fn is(&self, encoding: Encoding) -> bool {
        self.encoding.intersects(encoding)
    }

    pub fn loads(&self) -> bool {
        self.traits.contains(Traits::MAY_LOAD)
    }

    pub fn stores(&self) -> bool {
        self.traits.contains(Traits::MAY_STORE)
    }

    pub fn is_alu(&self, model: &Model) -> bool {
        let is_copy = self.encoding.is_direct() || self.is(Encoding::TENSOR_CNT);
        self.is(Encoding::VALU) && (!is_copy || model.quirks.has(Quirk::ExpertDirectLoadAsValu))
    }

    /// Puts nothing in flight outside expert mode, and waits only for its own registers.
    pub fn is_arithmetic(&self) -> bool {
        const COUNTED: Encoding = Encoding::VMEM
            .union(Encoding::SMEM)
            .union(Encoding::DS)
            .union(Encoding::LDS_DIRECT)
            .union(Encoding::VINTERP)
            .union(Encoding::EXPORT);
        self.role == Role::Plain
            && self.traits.is_empty()
            && !self.is(COUNTED)
            && self.instr.memory.is_empty()
    }

    pub fn loads_to_lds(&self) -> bool {
        self.encoding.is_direct() && !self.instr.opcode.contains("_STORE_")
    }

    /// A direct load that only a mark waits for.
    pub fn is_async_load(&self, model: &Model) -> bool {
        let has_flag = || self.instr.immediates().next_back() == Some(1);
        self.loads_to_lds()
            && model.has(Change::AsyncOperand)
            && (self.is(Encoding::ASYNC_CNT) || has_flag())
    }

    /// A FLAT access that may count on lgkmcnt.
    pub fn is_flat_to_lds(&self) -> bool {
        self.is(Encoding::FLAT)
            && self.is(Encoding::LGKM_CNT)
            && self.may_access(|space| space == address_space::LDS || space == address_space::FLAT)
    }

    pub fn is_cache_control(&self) -> bool {
        matches!(
            self.role,
            Role::OrderedInvalidate | Role::BufferInvalidate | Role::BufferWriteBack
        )
    }

    /// Whether it goes through the vector memory path: all but a FLAT access that is surely to LDS.
    pub fn reaches_vector_memory(&self) -> bool {
        if !self.is(Encoding::FLAT) {
            return self.is(Encoding::VMEM);
        }
        self.is(Encoding::VM_CNT) && self.may_access(|space| space != address_space::LDS)
    }

    pub fn may_access(&self, space: impl Fn(u32) -> bool) -> bool {
        self.instr.memory.is_empty()
            || self
                .instr
                .memory
                .iter()
                .any(|operand| space(operand.address_space))
    }

    /// The class in whose order it writes its result; `None` for what may return through LDS.
    pub fn load_class(&self) -> Option<LoadClasses> {
        const SAMPLER_NAMES: [&str; 4] = [
            "IMAGE_SAMPLE",
            "IMAGE_GATHER4",
            "IMAGE_GET_LOD",
            "IMAGE_MSAA_LOAD",
        ];
        let opcode = self.instr.opcode;
        if !self.is(Encoding::IMAGE) {
            self.is(Encoding::BUFFER | Encoding::FLAT_GLOBAL | Encoding::FLAT_SCRATCH)
                .then_some(LoadClasses::PLAIN)
        } else if opcode.starts_with("IMAGE_BVH") {
            Some(LoadClasses::BVH)
        } else if self.is(Encoding::VSAMPLE)
            || SAMPLER_NAMES.iter().any(|name| opcode.starts_with(name))
        {
            Some(LoadClasses::SAMPLER)
        } else {
            Some(LoadClasses::PLAIN)
        }
    }

    /// As `load_class`, with the class that a sample takes if the hardware turns it into a load.
    pub fn possible_load_classes(&self, model: &Model) -> Option<LoadClasses> {
        const POINT_SAMPLES: [&str; 3] =
            ["IMAGE_SAMPLE_V", "IMAGE_SAMPLE_L_V", "IMAGE_SAMPLE_LZ_V"];
        let may_be_plain = model.accelerates_point_samples
            && POINT_SAMPLES
                .iter()
                .any(|name| self.instr.opcode.starts_with(name));
        self.load_class().map(|class| {
            if may_be_plain {
                class | LoadClasses::PLAIN
            } else {
                class
            }
        })
    }

    pub fn results(&self) -> impl Iterator<Item = &'a RegOperand> + use<'a> {
        self.instr.regs().take(self.instr.result_count)
    }
}

/// The registers that an operand occupies while an operation is in flight.
pub fn span_of(operand: &RegOperand, model: &Model) -> Option<Span> {
    registers(operand).map(|span| {
        if model.halves_interfere && !model.quirks.has(Quirk::SeparateHalves) {
            span.widened()
        } else {
            span
        }
    })
}

pub fn spans<'a>(
    operands: impl Iterator<Item = &'a RegOperand>,
    model: &Model,
) -> SmallVec<[Span; 8]> {
    operands
        .filter_map(|operand| span_of(operand, model))
        .collect()
}
