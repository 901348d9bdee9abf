//! What must have finished before an instruction may start, or before the next one may.

use super::claim::{Claim, registers};
use super::memory::MemoryOrder;
use super::model::{Kinds, Model};
use super::operation::{LoadClasses, Operation, Role, span_of, spans};
use super::pending::Pending;
use crate::finding::Quirk;
use crate::gpu::Counter::*;
use crate::gpu::{Span, Wait};
use crate::graph::BlockId;
use crate::syntax::mir::{Encoding, RegOperand, Traits};

const MESSAGE_ID_MASK: i64 = 0xf;
const GS_DONE_MESSAGE: i64 = 3;

/// `flush` is what a loop's preheader waits for here.
pub fn before<'a>(
    operation: &Operation<'a>,
    block: BlockId,
    flush: Wait,
    pending: &mut Pending,
    memory: &mut MemoryOrder<'a>,
    model: &Model,
) -> Wait {
    let mut wait = match operation.role {
        Role::Return => at_return(pending, model),
        Role::ProgramEnd => Wait::NONE,
        Role::Message if ends_geometry(operation, model) => Wait::on(Load, 0),
        _ if operation.traits.contains(Traits::CALL) => at_call(operation, pending, model),
        Role::BarrierWait => {
            settle_barrier_result(operation, pending, model);
            Wait::NONE
        }
        _ => {
            let may_conflict = operation.footprint & pending.watched(model) != 0;
            let mut wait = by_role(operation, pending, model);
            memory.await_earlier_accesses(operation, block, pending, &mut wait);
            if may_conflict {
                for operand in operation.instr.regs() {
                    await_operand(operation, operand, pending, model, &mut wait);
                }
            }
            wait
        }
    };
    wait = pending.needed_part(wait, Wait::NONE, model);
    // The hardware orders VALU after VALU, and address translation after address translation.
    if operation.is_alu(model) {
        wait[VaVdst] = None;
    }
    if operation.is(Encoding::VMEM)
        && !operation.is_cache_control()
        && let Some(count) = wait[X].take()
        && model.quirks.has(Quirk::XcntAssumedDrained)
    {
        pending.complete_one(X, count);
    }
    // Nothing may stand between two terminators.
    if model.forces_all_to_zero && !operation.traits.contains(Traits::TERMINATOR) {
        wait = model.drain;
    }
    wait = wait.and(flush);
    if model.forces_loads_to_zero && wait[Load].is_some() {
        wait[Load] = Some(0);
    }
    wait
}

pub fn after(operation: &Operation, pending: &Pending, model: &Model) -> Wait {
    let mut wait = Wait::NONE;
    if model.is_precise && (operation.loads() || operation.stores()) {
        let counts_as_store = operation.stores() && !operation.is(Encoding::ATOMIC_RETURN);
        wait = if counts_as_store {
            model.drain_with_stores()
        } else {
            model.drain
        };
        // The next gap would find these waits needless, and erase them.
        if !model.quirks.has(Quirk::ExpertPreciseMemory) {
            (wait[VaVdst], wait[VmVsrc]) = (None, None);
        }
    }
    if operation.role == Role::AlwaysGds {
        wait[Ds] = Some(0);
    }
    pending.needed_part(wait, Wait::NONE, model)
}

fn at_return(pending: &Pending, model: &Model) -> Wait {
    let mut wait = model.drain;
    // An invalidate writes no register, so the caller need not know of it.
    if pending.loads_are_invalidates(model) {
        wait[Load] = None;
    }
    wait
}

/// The callee drains the counters, so only its address and the return address matter.
fn at_call(call: &Operation, pending: &Pending, model: &Model) -> Wait {
    let mut wait = Wait::NONE;
    let addresses = call
        .instr
        .operands
        .iter()
        .take(call.instr.result_count + 1)
        .filter_map(|operand| operand.reg());
    for span in spans(addresses, model) {
        pending.await_claims(model.scalar_counter(), span, model, &mut wait);
    }
    if call.instr.opcode.starts_with("SI_CS_CHAIN_TC") && !model.quirks.has(Quirk::ChainCallExec) {
        pending.await_claims(X, Span::EXEC, model, &mut wait);
    }
    wait
}

fn ends_geometry(message: &Operation, model: &Model) -> bool {
    model.traits.has_gs_done_message
        && message
            .instr
            .immediates()
            .next()
            .is_some_and(|id| id & MESSAGE_ID_MASK == GS_DONE_MESSAGE)
}

/// Once a barrier has been passed, the answer to the signal on it has arrived.
fn settle_barrier_result(wait: &Operation, pending: &mut Pending, model: &Model) {
    let barrier = wait.instr.immediates().next();
    if pending
        .signal
        .take_if(|signal| barrier.is_some() && signal.immediates().next() == barrier)
        .is_some()
    {
        let queue = &mut pending[Km];
        if queue.kinds == Kinds::BARRIER_RESULT {
            queue.keep(0);
        } else if !model.quirks.has(Quirk::BarrierAnswerCounted) {
            // It overtook older operations, so the queue stays out of order.
            return;
        }
        queue.kinds -= Kinds::BARRIER_RESULT;
    }
}

fn by_role(operation: &Operation, pending: &Pending, model: &Model) -> Wait {
    match operation.role {
        Role::OrderedInvalidate => Wait::on(Load, 0),
        Role::Barrier if model.barrier_needs_idle_counters => model.drain_with_stores(),
        Role::VcczBranch
            if model.traits.scalar_load_corrupts_vccz
                && pending[Ds].kinds.contains(Kinds::SCALAR) =>
        {
            Wait::on(Ds, 0)
        }
        Role::EarlyExit
            if !model.quirks.has(Quirk::EarlyExitExec)
                && pending[Exp].kinds.intersects(Kinds::READS_EXEC_LATE) =>
        {
            Wait::on(Exp, 0)
        }
        Role::AlwaysGds => {
            let may_be_overtaken =
                !pending[Ds].is_ordered() && !model.quirks.has(Quirk::GdsCountOutOfOrder);
            let largest = if may_be_overtaken {
                0
            } else {
                model.limit(Ds) - 1
            };
            let count = |age: u32| age.min(largest.into()) as u8;
            pending[Ds]
                .age(Claim::Gds)
                .map_or(Wait::NONE, |age| Wait::on(Ds, count(age)))
        }
        _ => Wait::NONE,
    }
}

fn await_operand(
    operation: &Operation,
    operand: &RegOperand,
    pending: &mut Pending,
    model: &Model,
    wait: &mut Wait,
) {
    let Some(span) = span_of(operand, model) else {
        return;
    };
    if !is_really_accessed(operation, operand, model) {
        return;
    }
    let own_span = span;
    let touches_both_halves = model.halves_interfere && operation.is(Encoding::VALU);
    let span = if touches_both_halves {
        span.widened()
    } else {
        span
    };
    let writes = operand.is_def();
    if writes
        && span == Span::SCC
        && model.quirks.has(Quirk::SccOnXcnt)
        && let Some(age) = pending.age_mistaken_for_scc()
    {
        pending.await_age(X, age, model, wait);
    }
    if writes && model.is_expert && span.is_vector() && !model.quirks.has(Quirk::ExpertValuRead) {
        pending.await_claims(VaVdst, Claim::AluRead(span), model, wait);
    }
    let mut await_on = |counter| pending.await_claims(counter, span, model, wait);
    if writes {
        await_on(X);
    }
    if !span.is_vector() {
        await_on(model.scalar_counter());
        if writes
            && span.overlaps(Span::EXEC)
            && pending[Exp].kinds.intersects(Kinds::READS_EXEC_LATE)
        {
            wait.tighten(Exp, 0);
        }
        return;
    }
    await_on(Ds);
    if writes || pending[Exp].kinds.contains(Kinds::PARAMETER_LOAD) {
        await_on(Exp);
    }
    if model.is_expert {
        await_on(VaVdst);
        if writes {
            await_on(VmVsrc);
        }
    }
    if !(writes && follows_in_order(operation, pending.load_classes(span), model)) {
        for counter in [Load, Sample, Bvh] {
            await_on(counter);
        }
        pending.forget_load_classes(own_span);
    }
}

fn is_really_accessed(operation: &Operation, operand: &RegOperand, model: &Model) -> bool {
    if operation.is(Encoding::TIED_SOURCE_NOT_READ) && is_tied_source(operation, operand) {
        return false;
    }
    // A memory instruction lists VGPRs implicitly only to keep a larger register alive.
    let is_for_liveness = operand.is_implicit()
        && (operation.loads() || operation.stores())
        && (!operation.instr.is_inline_asm() || model.quirks.has(Quirk::AsmClobberIgnored));
    !(is_for_liveness && registers(operand).is_some_and(Span::is_vector))
}

/// MIR does not print a tie that the opcode implies. That of a d16 load is its last explicit operand.
fn is_tied_source(operation: &Operation, operand: &RegOperand) -> bool {
    let mut operands = operation.instr.operands.iter().map(|operand| operand.reg());
    let last = operands
        .rfind(|operand| !operand.is_some_and(RegOperand::is_implicit))
        .flatten();
    operand.tied_def.is_some()
        || operation.instr.opcode.contains("D16")
            && last.is_some_and(|last| std::ptr::eq(last, operand))
}

/// Whether a load's write is sure to land after those of the earlier loads to the same register.
fn follows_in_order(load: &Operation, earlier: LoadClasses, model: &Model) -> bool {
    let is_sure =
        |own: LoadClasses| earlier.is_empty() || earlier == own && own.bits().count_ones() == 1;
    model.loads_write_in_order && load.possible_load_classes(model).is_some_and(is_sure)
}
