//! The code sequence for one request.
//!
//! | Operation | Before it | After it |
//! |---|---|---|
//! | volatile | | wait for it |
//! | release | write back; wait for all earlier accesses | |
//! | acquire | | wait for it; invalidate |
//! | seq_cst load | wait for all earlier accesses | as acquire |
//! | fence | as release, or wait for earlier atomics; invalidate if it acquires | |

use super::policy::{self, Policy, SCOPE_DEV, SCOPE_SYS};
use super::request::{self, Atomicity, Hints, Operation, Request, Scope, Spaces};
use super::tables::{self, ByDirection, CacheControl, Completion, Mode, Model, Row};
use crate::finding::{Quirk, Quirks};
use crate::gpu::{Counter, Generation, Wait, WaitOpcode};
use crate::passes::Change;
use crate::syntax::mir::{
    Encoding, Facts, Instr, MemFlags, MemOperand, Operand, Ordering, Reg, RegFlags, RegOperand,
    Snapshot, intern,
};

#[derive(Default)]
pub struct Sequence {
    pub before: Vec<Instr>,
    pub after: Vec<Instr>,
}

/// The accesses that a wait is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Awaited {
    Everything,
    /// Atomics of either kind, which are never sampled.
    Atomics,
    /// Loads of any kind.
    Loads,
    /// A load or a read-modify-write that returns its value.
    ReturningAtomic,
    Stores,
}

pub struct Sequencer<'a> {
    facts: &'a Facts,
    generation: Generation,
    model: &'static Model,
    mode: Mode,
    quirks: Quirks,
    invalidates: bool,
    /// The function loads directly to LDS.
    loads_directly: bool,
}

impl<'a> Sequencer<'a> {
    pub fn new(Snapshot { function, facts }: &'a Snapshot, quirks: Quirks) -> Self {
        let mode = Mode::of(&facts.subtarget);
        let loads_directly = |instr: &Instr| {
            let operation = facts
                .opcodes
                .get(instr.opcode)
                .and_then(|info| request::operation(instr, info));
            operation == Some(Operation::Direct { to_lds: true })
        };
        Sequencer {
            facts,
            generation: facts.subtarget.generation(),
            model: tables::model(facts.subtarget.generation()),
            quirks,
            invalidates: facts.options.switch("amdgcn-skip-cache-invalidations") != Some(true),
            loads_directly: mode.has_direct_loads && function.instrs().any(loads_directly),
            mode,
        }
    }

    /// A plain store asks for nothing, but its own policy may still call for waits.
    pub fn plain_store(&self, instr: &Instr) -> Option<Request> {
        if !self.mode.drains_before_system_stores {
            return None;
        }
        let info = self.facts.opcodes.get(instr.opcode)?;
        let operation =
            request::operation(instr, info).filter(|operation| *operation == Operation::Store)?;
        let (accessed, hints) = (Spaces::empty(), Hints::empty());
        Some(Request {
            operation,
            encoding: info.encoding,
            accessed,
            atomicity: None,
            hints,
        })
    }

    /// Also sets the cache policy of `instr`.
    pub fn sequence(&self, request: &Request, instr: &mut Instr) -> Sequence {
        let position = policy::position(instr, request.encoding, self.facts);
        let mut absent = 0;
        let bits = match position.and_then(|position| instr.operands_mut().get_mut(position)) {
            Some(Operand::Imm(bits)) => bits,
            _ => &mut absent,
        };
        let mut sequence = Sequence::default();
        let is_unordered = request
            .atomicity
            .is_some_and(|atomic| atomic.ordering == Ordering::Unordered);
        if request.atomicity.is_none()
            || is_unordered && !self.quirks.has(Quirk::UnorderedDropsHints)
        {
            self.honour_hints(request, bits, &mut sequence);
        }
        if let Some(atomic) = &request.atomicity {
            self.set_scope(request, atomic, bits);
            self.order(request, atomic, &mut sequence);
        }
        self.guard(
            request,
            position.is_some() && SCOPE_SYS.holds_for(*bits),
            &mut sequence.before,
        );
        sequence
    }

    fn row(&self, scope: Scope) -> &'static Row {
        match scope {
            Scope::Wavefront => &tables::NOTHING,
            Scope::Workgroup if self.mode.spreads_workgroups => &self.model.spread_workgroup,
            Scope::Workgroup => &self.model.workgroup,
            Scope::Cluster => &self.model.cluster,
            Scope::Agent => &self.model.agent,
            Scope::System => &self.model.system,
        }
    }

    /// Only global memory is cached.
    fn cached_row(&self, scope: Scope, spaces: Spaces) -> &'static Row {
        if spaces.contains(Spaces::GLOBAL) {
            self.row(scope)
        } else {
            &tables::NOTHING
        }
    }

    /// The row that has an atomic's write-back and invalidate.
    fn controlled_row(&self, atomic: &Atomicity) -> &'static Row {
        if atomic.controls_caches {
            self.cached_row(atomic.scope, atomic.ordered)
        } else {
            &tables::NOTHING
        }
    }

    /// Sets the bits that hang on an access alone, whatever its ordering.
    pub fn finish_policy(&self, instr: &mut Instr) {
        if !self.mode.has_non_volatile_bit || !Change::NonVolatileBit.is_in(self.facts) {
            return;
        }
        let Some(info) = self.facts.opcodes.get(instr.opcode) else {
            return;
        };
        let is_unshared = |operand: &MemOperand| {
            operand.flags.contains(MemFlags::INVARIANT)
                || operand.target_flags.contains(&"amdgpu-thread-private")
        };
        let is_non_volatile = !instr.memory.is_empty() && instr.memory.iter().all(is_unshared);
        let is_monitor = instr.opcode.contains("_LOAD_MONITOR_");
        if (is_non_volatile || is_monitor)
            && let Some(position) = policy::position(instr, info.encoding, self.facts)
            && let Operand::Imm(bits) = &mut instr.operands_mut()[position]
        {
            if is_non_volatile {
                policy::NV.apply(bits);
            }
            // A monitor watches L2, so its load must get that far.
            if is_monitor && policy::SCOPE_CU.holds_for(*bits) {
                policy::SCOPE_SE.apply(bits);
            }
        }
    }

    fn honour_hints(&self, request: &Request, bits: &mut i64, sequence: &mut Sequence) {
        let is_load = match request.operation {
            Operation::Load | Operation::Direct { to_lds: true } => true,
            Operation::Store | Operation::Direct { to_lds: false } => false,
            Operation::ReadModifyWrite { .. } | Operation::Fence => return,
        };
        let choose = |policies: &ByDirection| {
            if is_load {
                policies.load
            } else {
                policies.store
            }
        };
        let is_volatile = request.hints.contains(Hints::VOLATILE);
        let is_last_use =
            request.hints.contains(Hints::LAST_USE) && request.operation != Operation::Store;
        let nontemporal = request
            .hints
            .contains(Hints::NONTEMPORAL)
            .then(|| choose(&self.model.nontemporal));
        let last_use = if is_last_use {
            self.model.last_use
        } else {
            None
        };
        if let Some(temporal) = last_use.or(nontemporal)
            && (self.model.hints_combine || !is_volatile)
        {
            temporal.apply(bits);
        }
        if is_volatile {
            choose(&self.model.volatile).apply(bits);
            let is_constant = request.accessed.contains(Spaces::CONSTANT);
            let is_global = is_constant && !self.quirks.has(Quirk::UnwaitedVolatileConstant);
            if is_global
                || request
                    .accessed
                    .intersects(Spaces::GLOBAL | Spaces::SCRATCH)
            {
                let awaited = if is_load {
                    Awaited::Loads
                } else {
                    Awaited::Stores
                };
                self.emit_wait(self.vector_wait(awaited), &mut sequence.after);
            }
        }
    }

    fn set_scope(&self, request: &Request, atomic: &Atomicity, bits: &mut i64) {
        let policy = match request.operation {
            _ if atomic.ordering == Ordering::Unordered => policy::AS_IS,
            Operation::Load => self.cached_row(atomic.scope, atomic.ordered).load,
            Operation::Store => self.cached_row(atomic.scope, atomic.ordered).store,
            _ => {
                self.cached_row(atomic.scope, request.accessed)
                    .read_modify_write
            }
        };
        policy.apply(bits);
        // A cooperative atomic works only at the device's scope or wider.
        if request.hints.contains(Hints::COOPERATIVE) && !SCOPE_SYS.holds_for(*bits) {
            SCOPE_DEV.apply(bits);
        }
    }

    fn order(
        &self,
        request: &Request,
        atomic: &Atomicity,
        Sequence { before, after }: &mut Sequence,
    ) {
        let either =
            |test: fn(Ordering) -> bool| test(atomic.ordering) || atomic.failure.is_some_and(test);
        let (releases, acquires) = (either(Ordering::releases), either(Ordering::acquires));
        if request.operation == Operation::Load {
            if atomic.ordering == Ordering::SeqCst {
                self.wait(atomic, atomic.ordered, Awaited::Everything, before);
            }
        } else if releases {
            self.release(atomic, before);
        }
        if !acquires {
            return;
        }
        match request.operation {
            Operation::Store | Operation::Direct { .. } => return,
            Operation::Load | Operation::ReadModifyWrite { returns: true } => {
                self.wait(atomic, request.accessed, Awaited::ReturningAtomic, after);
            }
            Operation::ReadModifyWrite { returns: false } => {
                self.wait(atomic, request.accessed, Awaited::Stores, after);
            }
            Operation::Fence if releases => {}
            Operation::Fence => self.wait(atomic, atomic.ordered, Awaited::Atomics, after),
        }
        self.invalidate(atomic, after);
    }

    fn release(&self, atomic: &Atomicity, out: &mut Vec<Instr>) {
        let write_back = self.controlled_row(atomic).write_back;
        if !write_back.is_empty()
            && self.mode.cache_controls_overtake
            && !self.quirks.has(Quirk::EarlyWriteBack)
        {
            self.emit_wait(self.vector_wait(Awaited::Everything), out);
        }
        out.extend(
            write_back
                .iter()
                .map(|control| self.cache_control(*control)),
        );
        let release = Atomicity {
            ordering: Ordering::Release,
            ..*atomic
        };
        self.wait(&release, atomic.ordered, Awaited::Everything, out);
    }

    fn invalidate(&self, atomic: &Atomicity, out: &mut Vec<Instr>) {
        let invalidate = self.controlled_row(atomic).invalidate;
        if !self.invalidates || invalidate.is_empty() {
            return;
        }
        out.extend(
            invalidate
                .iter()
                .map(|control| self.cache_control(*control)),
        );
        let can_be_overtaken = self.mode.cache_controls_overtake && atomic.scope >= Scope::Agent;
        if can_be_overtaken && !self.quirks.has(Quirk::UnwaitedInvalidate) {
            self.emit_wait(self.vector_wait(Awaited::Loads), out);
        }
    }

    /// Waits until the `awaited` accesses to `spaces` are visible in the atomic's scope.
    fn wait(&self, atomic: &Atomicity, spaces: Spaces, awaited: Awaited, out: &mut Vec<Instr>) {
        let releases = atomic.ordering.releases();
        let completes = match self.row(atomic.scope).completion {
            Completion::Never => false,
            Completion::OnRelease => releases,
            Completion::Always => true,
        };
        let has_vector = completes && spaces.intersects(Spaces::GLOBAL | Spaces::SCRATCH);
        let mut wait = if has_vector {
            self.vector_wait(awaited)
        } else {
            Wait::NONE
        };

        // All waves see LDS, and GDS, in one order: only other spaces can get ahead of them.
        let has_lds = self.mode.has_lds && spaces.contains(Spaces::LDS);
        let shares_lds = has_lds && atomic.scope >= Scope::Workgroup;
        let narrowest_gds_scope = if self.mode.has_lds {
            Scope::Cluster
        } else {
            Scope::Workgroup
        };
        let shares_gds = spaces.contains(Spaces::GDS)
            && atomic.scope >= narrowest_gds_scope
            && self.generation < Generation::Gfx12;
        let releases_direct =
            self.loads_directly && has_lds && releases && awaited == Awaited::Everything;
        if atomic.across_spaces && (shares_lds || shares_gds)
            || releases_direct && !self.quirks.has(Quirk::DirectLoadOvertakesLds)
        {
            wait.tighten(Counter::Ds, 0);
        }
        let awaits_direct = match atomic.scope {
            Scope::Wavefront => false,
            Scope::Workgroup => self.mode.has_direct_loads && has_lds && releases,
            _ => {
                releases_direct
                    && !has_vector
                    && !self.quirks.has(Quirk::WideReleaseSkipsDirectLoads)
            }
        };
        let start = out.len();
        self.emit_wait(wait, out);
        if awaits_direct {
            let has_combined = wait[Counter::Load].or(wait[Counter::Ds]).is_some();
            out.insert(
                start + usize::from(has_combined),
                Instr::new("S_WAITCNT_lds_direct", []),
            );
        }
    }

    fn vector_wait(&self, awaited: Awaited) -> Wait {
        let has_images =
            self.mode.has_image_counters && matches!(awaited, Awaited::Everything | Awaited::Loads);
        let has_stores = !matches!(awaited, Awaited::Loads | Awaited::ReturningAtomic);
        let counters = [
            (Counter::Load, awaited != Awaited::Stores),
            (Counter::Sample, has_images),
            (Counter::Bvh, has_images),
            (self.model.store_counter, has_stores),
        ];
        Wait::drain(
            counters
                .into_iter()
                .filter_map(|(counter, is_awaited)| is_awaited.then_some(counter)),
        )
    }

    /// The waits that the hardware needs just before an access, whatever its ordering.
    fn guard(&self, request: &Request, has_system_scope: bool, out: &mut Vec<Instr>) {
        let must_run_once = match (request.operation, request.atomicity) {
            (Operation::Store | Operation::ReadModifyWrite { .. }, Some(_)) => true,
            (Operation::ReadModifyWrite { .. }, None) | (_, Some(_)) => false,
            (_, None) => request.hints.contains(Hints::VOLATILE),
        };
        if must_run_once
            && self.mode.replays_accesses
            && request.encoding.intersects(Encoding::VMEM)
        {
            out.push(soft_wait(WaitOpcode::Single(Counter::X), 0));
        }
        let is_plain_store = request.operation == Operation::Store && request.atomicity.is_none();
        if is_plain_store && has_system_scope && self.mode.drains_before_system_stores {
            let wait = self
                .vector_wait(Awaited::Everything)
                .and(Wait::on(Counter::Km, 0));
            let order = [
                Counter::Load,
                Counter::Sample,
                Counter::Bvh,
                Counter::Km,
                Counter::Store,
            ];
            out.extend(single_waits(wait, &order));
        }
    }

    fn emit_wait(&self, wait: Wait, out: &mut Vec<Instr>) {
        if self.generation >= Generation::Gfx12 {
            let order = [
                Counter::Bvh,
                Counter::Sample,
                Counter::Load,
                Counter::Store,
                Counter::Ds,
            ];
            return out.extend(single_waits(wait, &order));
        }
        if wait[Counter::Load].or(wait[Counter::Ds]).is_some() {
            out.push(soft_wait(
                WaitOpcode::Combined,
                WaitOpcode::Combined.encode(self.generation, wait),
            ));
        }
        if wait[Counter::Store].is_some() {
            out.push(soft_wait(WaitOpcode::Vscnt, 0));
        }
    }

    fn cache_control(&self, control: CacheControl) -> Instr {
        let (opcode, policy) = tables::for_driver(control, &self.facts.subtarget);
        let exec = Operand::Reg(RegOperand::new(Reg::special("exec"), RegFlags::IMPLICIT));
        let scope = policy.map(|Policy { value, .. }| Operand::Imm(value));
        Instr::new(opcode, scope.into_iter().chain([exec]).collect::<Vec<_>>())
    }
}

fn single_waits(wait: Wait, order: &[Counter]) -> impl Iterator<Item = Instr> {
    let awaited = order
        .iter()
        .filter(move |counter| wait[**counter].is_some());
    awaited.map(|counter| soft_wait(WaitOpcode::Single(*counter), 0))
}

/// A wait that wait insertion may drop if nothing is pending.
fn soft_wait(opcode: WaitOpcode, immediate: i64) -> Instr {
    let null = Operand::Reg(RegOperand::new(Reg::special("sgpr_null"), RegFlags::UNDEF));
    let operands = (opcode == WaitOpcode::Vscnt)
        .then_some(null)
        .into_iter()
        .chain([Operand::Imm(immediate)]);
    Instr::new(
        intern(&format!("{}_soft", opcode.mir_name())),
        operands.collect::<Vec<_>>(),
    )
}
