//! What an instruction puts in flight, and what it has a claim on until it is done.

use super::claim::Claim;
use super::marks::Channel;
use super::memory::MemoryOrder;
use super::model::{Kinds, Model};
use super::operation::{LoadClasses, Operation, Role, address_space, spans};
use super::pending::Pending;
use super::xcnt;
use crate::finding::Quirk;
use crate::gpu::Counter::{self, *};
use crate::gpu::Span;
use crate::passes::Change;
use crate::syntax::mir::{Encoding, Traits};

/// How the double-precision opcodes start that LLVM's tables do not mark as such, with the change that marks them.
const UNMARKED_DOUBLES: [(&str, Option<Change>); 8] = [
    ("V_ADD_F64", Some(Change::DoubleArithmeticMarked)),
    ("V_MUL_F64_pseudo", Some(Change::DoubleArithmeticMarked)),
    ("V_CMP", Some(Change::DoubleComparesMarked)),
    ("V_FMAC_", None),
    ("V_FMAAK_", None),
    ("V_FMAMK_", None),
    ("V_CVT_F64_", None),
    ("V_DUAL_", None),
];

pub struct Issue<'s, 'a> {
    pub operation: Operation<'a>,
    pub pending: &'s mut Pending<'a>,
    pub memory: &'s MemoryOrder<'a>,
    pub model: &'a Model<'a>,
}

impl Issue<'_, '_> {
    pub fn record(mut self) {
        let (operation, model) = (self.operation, self.model);
        if model.is_expert {
            self.expert_dependencies();
        }
        if let Some(channel) = Channel::of(&operation)
            && model.counts_copies
        {
            self.pending.marks.start(channel);
        }
        match operation.role {
            Role::AsyncMark => self.pending.marks.mark(model.quirks),
            Role::GlobalInvalidate => self.returning(Load, Kinds::INVALIDATE),
            Role::BufferInvalidate if model.counts_buffer_invalidates() => {
                self.returning(Load, Kinds::INVALIDATE)
            }
            Role::GlobalWriteBack => self.returning(Store, Kinds::STORE),
            Role::BufferWriteBack if !model.quirks.has(Quirk::UncountedWriteBack) => {
                self.returning(Load, Kinds::VECTOR)
            }
            Role::Message => self.returning(model.scalar_counter(), Kinds::MESSAGE),
            Role::ScalarQuery => self.returning(model.scalar_counter(), Kinds::SCALAR),
            Role::BarrierWithResult => {
                self.returning(Km, Kinds::BARRIER_RESULT);
                self.pending.claim_scc();
                self.pending.signal = Some(operation.instr);
            }
            _ if operation.is_cache_control() => {}
            _ if operation.is(Encoding::DS) && operation.is(Encoding::LGKM_CNT) => {
                self.data_share()
            }
            _ if operation.is(Encoding::VMEM) => self.vector_memory(),
            _ if operation.is(Encoding::SMEM) => {
                self.returning(model.scalar_counter(), Kinds::SCALAR);
                self.memory.claim_scalar_read(&operation, self.pending);
                self.translation(Kinds::SCALAR_ADDRESS);
            }
            _ if operation.traits.contains(Traits::CALL) => {
                self.pending.complete(model.drain);
                self.pending.assume_unknown_stores(model);
            }
            _ if operation.is(Encoding::LDS_DIRECT) => {
                self.on_expcnt(Kinds::PARAMETER_LOAD, &spans(operation.results(), model))
            }
            _ if operation.is(Encoding::EXPORT) => {
                self.on_expcnt(self.export_kind(), &spans(operation.instr.regs(), model))
            }
            _ => {}
        }
        if model.has_xcnt
            && model.has(Change::ImplicitXcntDrains)
            && xcnt::is_drained_by(&operation, model.quirks)
        {
            self.pending.complete_one(X, 0);
        }
    }

    fn start(&mut self, counter: Counter, kinds: Kinds, registers: impl IntoIterator<Item = Span>) {
        let queue = &mut self.pending[counter];
        queue.push(kinds, 1);
        for span in registers {
            queue.claim(span);
        }
    }

    /// An operation that has yet to write its results, be they registers or LDS.
    fn returning(&mut self, counter: Counter, kinds: Kinds) {
        let operation = self.operation;
        self.start(counter, kinds, spans(operation.results(), self.model));
        if operation.is_async_load(self.model) {
            if counter == Load {
                self.pending.note_async_load();
            }
        } else if operation.stores() && (operation.is(Encoding::DS) || operation.loads_to_lds()) {
            self.memory
                .claim_lds_write(&operation, counter, self.pending);
        }
    }

    fn on_expcnt(&mut self, kind: Kinds, spans: &[Span]) {
        self.start(
            Exp,
            kind,
            spans.iter().copied().filter(|span| span.is_vector()),
        );
        // Issue stalls while this counter is full.
        self.pending[Exp].keep(self.model.limit(Exp).into());
    }

    fn export_kind(&self) -> Kinds {
        match self.operation.instr.immediates().next() {
            Some(12..=16) => Kinds::EXPORT_POSITION,
            Some(32..=63) => Kinds::EXPORT_PARAMETER,
            _ => Kinds::EXPORT_COLOUR,
        }
    }

    fn data_share(&mut self) {
        let instr = self.operation.instr;
        // The gds bit follows the offsets, where there is one.
        let has_gds_bit =
            instr.immediates().nth(1).is_some() && instr.immediates().next_back() != Some(0);
        if self.operation.role != Role::AlwaysGds && !has_gds_bit {
            return self.returning(Ds, Kinds::LDS);
        }
        self.returning(Ds, Kinds::GDS);
        self.pending[Ds].claim(Claim::Gds);
        let count = if self.operation.stores() {
            usize::MAX
        } else {
            1
        };
        self.on_expcnt(
            Kinds::GDS_SOURCES,
            &spans(
                instr
                    .uses()
                    .filter(|source| !source.is_implicit())
                    .take(count),
                self.model,
            ),
        );
    }

    fn vector_memory(&mut self) {
        let (operation, model) = (self.operation, self.model);
        let reaches_memory = operation.reaches_vector_memory();
        if reaches_memory {
            let (counter, kind) = self.vector_counter();
            self.returning(counter, kind);
            let flat_class =
                (!model.quirks.has(Quirk::FlatSamplerWaw)).then_some(LoadClasses::PLAIN);
            if let Some(classes) = operation.possible_load_classes(model).or(flat_class) {
                for span in spans(operation.results(), model) {
                    self.pending.add_load_classes(span, classes);
                }
            }
            self.translation(Kinds::VECTOR_ADDRESS);
        }
        if !operation.is(Encoding::FLAT) {
            if model.traits.reads_store_data_late && operation.stores() {
                self.on_expcnt(
                    Kinds::STORE_DATA,
                    &spans(operation.instr.regs().take(1), model),
                );
            }
        } else if self.may_reach_lds() {
            self.returning(Ds, Kinds::LDS);
            if reaches_memory && !operation.encoding.is_direct() {
                let is_unordered =
                    model.traits.flat_is_unordered && !model.quirks.has(Quirk::FlatPartialWait);
                for counter in [Load, Ds] {
                    self.pending[counter].claim(Claim::GenericFlat);
                    if is_unordered {
                        self.pending[counter].kinds |= Kinds::UNORDERED_FLAT;
                    }
                }
            }
        }
    }

    fn may_reach_lds(&self) -> bool {
        let operation = &self.operation;
        operation.is_flat_to_lds()
            && !self.model.splits_work_groups
            && (!operation.encoding.is_direct()
                || self.model.quirks.has(Quirk::DirectLoadOnLgkmcnt))
    }

    fn vector_counter(&self) -> (Counter, Kinds) {
        let (operation, model) = (&self.operation, self.model);
        let returns_nothing =
            operation.stores() && (!operation.loads() || operation.is(Encoding::ATOMIC_NO_RETURN));
        if returns_nothing && model.has_store_counter && !operation.loads_to_lds() {
            return (
                Store,
                if self.may_reach_scratch() {
                    Kinds::SCRATCH_STORE
                } else {
                    Kinds::STORE
                },
            );
        }
        if returns_nothing && model.tells_stores_from_loads() && !operation.loads_to_lds() {
            return (Load, Kinds::STORE_AMONG_LOADS);
        }
        if !model.traits.split_counters {
            return (Load, Kinds::VECTOR);
        }
        match operation.load_class() {
            Some(LoadClasses::SAMPLER) => (Sample, Kinds::SAMPLE),
            Some(LoadClasses::BVH) => (Bvh, Kinds::BVH),
            _ => (Load, Kinds::VECTOR),
        }
    }

    fn may_reach_scratch(&self) -> bool {
        let (operation, instr) = (&self.operation, self.operation.instr);
        if operation.is(Encoding::FLAT_SCRATCH | Encoding::FLAT_GLOBAL | Encoding::IMAGE)
            || !self.model.has_flat_scratch
        {
            return operation.is(Encoding::FLAT_SCRATCH);
        }
        let may_be_private =
            |(position, operand): (usize, &crate::syntax::mir::MemOperand)| match operand
                .address_space
            {
                address_space::FLAT => !self
                    .model
                    .facts
                    .access(instr, position)
                    .is_some_and(|access| access.is_never_private),
                space => space == address_space::PRIVATE,
            };
        instr.memory.is_empty() || instr.memory.iter().enumerate().any(may_be_private)
    }

    /// The sources must stay as they are until the address is translated, in case of a replay.
    fn translation(&mut self, kind: Kinds) {
        if !self.model.has_xcnt {
            return;
        }
        // The hardware drains xcnt when scalar and vector accesses alternate.
        let queue = &mut self.pending[X];
        if !kind.contains(queue.kinds) {
            queue.keep(0);
            queue.kinds = Kinds::empty();
        }
        self.start(X, kind, spans(self.operation.instr.uses(), self.model));
    }

    fn expert_dependencies(&mut self) {
        let (operation, model) = (self.operation, self.model);
        let vectors = |spans: smallvec::SmallVec<[Span; 8]>| {
            spans.into_iter().filter(|span| span.is_vector())
        };
        let sources = vectors(spans(operation.instr.uses(), model));
        if operation.is_alu(model)
            || operation.instr.is_inline_asm() && !model.quirks.has(Quirk::ExpertAsmUntracked)
        {
            let opcode = operation.instr.opcode;
            if opcode.starts_with("V_WMMA_SCALE") && model.has(Change::ScaledMatrixCountsTwice) {
                self.start(VaVdst, self.alu_kind(), []);
            }
            let results = vectors(spans(operation.instr.defs(), model));
            self.start(VaVdst, self.alu_kind(), results);
            if !model.quirks.has(Quirk::ExpertValuRead) {
                for span in sources {
                    self.pending[VaVdst].claim(Claim::AluRead(span));
                }
            }
            return;
        }
        let paths = [
            (Encoding::FLAT, Kinds::FLAT_SOURCES),
            (Encoding::DS, Kinds::LDS_SOURCES),
            (Encoding::VMEM, Kinds::BUFFER_SOURCES),
        ];
        if let Some((_, kind)) = paths
            .into_iter()
            .find(|(encoding, _)| operation.is(*encoding))
        {
            self.start(VmVsrc, kind, sources);
        }
    }

    /// Each of the VALU's pipelines finishes in its own order.
    fn alu_kind(&self) -> Kinds {
        let (operation, opcode) = (&self.operation, self.operation.instr.opcode);
        let is_matrix =
            operation.is(Encoding::WMMA | Encoding::SWMMAC) && !opcode.contains("16X16X4_");
        let is_unmarked = |(start, fix): &(&str, Option<Change>)| {
            opcode.starts_with(start) && !fix.is_some_and(|fix| self.model.has(fix))
        };
        // Of two kinds at once, it is in order with nothing.
        let unknown = Kinds::ALU_PLAIN | Kinds::ALU_DOUBLE;
        if operation.instr.is_inline_asm() {
            unknown
        } else if is_matrix || operation.is(Encoding::DOT) {
            Kinds::ALU_MATRIX
        } else if operation.is(Encoding::TRANSCENDENTAL) {
            Kinds::ALU_TRANSCENDENTAL
        } else if !opcode.contains("_F64") {
            Kinds::ALU_PLAIN
        } else if !UNMARKED_DOUBLES.iter().any(is_unmarked) {
            Kinds::ALU_DOUBLE
        } else if self.model.quirks.has(Quirk::ExpertDoubleAsPlain) {
            Kinds::ALU_PLAIN
        } else {
            unknown
        }
    }
}
