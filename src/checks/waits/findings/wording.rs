//! Causes, reasons and advice in words.

use crate::checks::waits::{Cause, Hazard, Level, Program, Reason, Requirement, Stream, Traits};
use crate::code::ItemId;
use crate::gpu::{Counter, Wait};
use crate::isa::Class;

const UNSEEN_ORDERING: &str =
    "a fence, an atomic or a volatile access, which this code does not show";

/// The mnemonic, or who stands behind a producer that is no instruction of ours.
pub fn name(program: &Program, id: ItemId) -> String {
    match program.op(id).class {
        Class::InlineAssembly => "inline assembly".to_owned(),
        Class::Epilog => "the next shader part".to_owned(),
        _ => format!(
            "`{}`",
            program
                .code
                .text(id)
                .split_whitespace()
                .next()
                .unwrap_or_default()
        ),
    }
}

pub fn is_caller(program: &Program, producer: ItemId) -> bool {
    producer == 0 && program.op(0).class == Class::Label
}

pub fn producer_name(program: &Program, id: ItemId) -> String {
    match program.op(id).class {
        _ if is_caller(program, id) => "an access by the caller".to_owned(),
        Class::Call => "a store by the callee".to_owned(),
        _ => name(program, id),
    }
}

pub fn count(program: &Program, counter: Counter, count: u8) -> String {
    Wait::on(counter, count)
        .display(program.hardware.generation)
        .to_string()
}

pub fn requirement(requirement: Requirement) -> String {
    let kind = |is_fence| if is_fence { "fence" } else { "atomic" };
    match requirement {
        Requirement::Release { scope, is_fence } => format!("{scope} release {}", kind(is_fence)),
        Requirement::Acquire { scope, is_fence } => format!("{scope} acquire {}", kind(is_fence)),
        Requirement::Sequence { scope } => format!("{scope} seq_cst load"),
        Requirement::Volatile => "volatile access".to_owned(),
        Requirement::AlwaysGds => "always-GDS instruction".to_owned(),
    }
}

pub fn message(program: &Program, hazard: &Hazard) -> String {
    let (producer, consumer) = (
        producer_name(program, hazard.producer),
        name(program, hazard.consumer),
    );
    match hazard.cause {
        Cause::Read(register) => {
            format!("{consumer} may read {register} before {producer} has written it")
        }
        Cause::Overwrite(register) => {
            format!("{consumer} may write {register} before {producer} has written it")
        }
        Cause::LateSource(register) => {
            format!("{consumer} may write {register} while {producer} still needs it")
        }
        Cause::Order(
            own @ (Requirement::Volatile
            | Requirement::AlwaysGds
            | Requirement::Acquire {
                is_fence: false, ..
            }),
        ) => {
            format!(
                "the {} {producer} may be unfinished at {consumer}",
                requirement(own)
            )
        }
        Cause::Order(other) => {
            format!(
                "{producer} may be unfinished at {consumer}, despite the {}",
                requirement(other)
            )
        }
        Cause::DirectLoad => {
            format!("{consumer} may access LDS before the direct load {producer} has written it")
        }
        Cause::LdsReuse => {
            format!("the direct load {consumer} may write LDS before {producer} has accessed it")
        }
        Cause::ScalarOvertaken => {
            format!("{consumer} may overtake the scalar load {producer} of the same object")
        }
        Cause::Entry => {
            format!("{consumer} runs before the function has waited for its caller's accesses")
        }
        Cause::Return => format!("the function may return with {producer} unfinished"),
        Cause::Barrier => {
            format!("{consumer} needs idle counters on this GPU, but {producer} may be unfinished")
        }
        Cause::WriteBack => {
            format!("{consumer} may come before the write-back {producer} has finished")
        }
        Cause::BeforeWriteBack => {
            format!("the write-back {consumer} may start before {producer} has finished")
        }
        Cause::Invalidate => {
            format!("{consumer} may read stale data before the invalidate {producer} has finished")
        }
        Cause::SystemStore => {
            format!("the system-scope store {consumer} may be issued with {producer} unfinished")
        }
        Cause::Replay => {
            format!("{consumer} must happen once, but a replay of {producer} may repeat it")
        }
        Cause::BusyGds => format!("{consumer} needs GDS idle, but {producer} may be unfinished"),
        Cause::GsDone => format!("GS_DONE may be sent with {producer} unfinished"),
        Cause::Dealloc => {
            format!("MSG_DEALLOC_VGPRS frees scratch, which {producer} may still be writing")
        }
        Cause::StaleVccz => {
            format!("{consumer} reads vccz, which may disagree with vcc since {producer}")
        }
        Cause::DirtyScalarCache => {
            format!("the program may end with the data of {producer} still in the scalar cache")
        }
        Cause::MissingNop => format!("{consumer} needs an `s_nop` directly before it"),
        Cause::UnseenOrdering { .. } => UNSEEN_ORDERING.to_owned(),
        Cause::Perhaps(reason) => reason.to_owned(),
    }
}

pub fn producer_label(hazard: &Hazard) -> String {
    match hazard.cause {
        Cause::Read(register) | Cause::Overwrite(register) => format!("writes {register} later"),
        Cause::LateSource(register) => format!("may read {register} later"),
        Cause::StaleVccz => "may leave vccz wrong".to_owned(),
        Cause::DirtyScalarCache => "writes only the cache".to_owned(),
        _ => "may still be in flight".to_owned(),
    }
}

/// What the consumer lacks.
pub fn remedy(program: &Program, hazard: &Hazard) -> String {
    match hazard.cause {
        Cause::StaleVccz if program.hardware.scalar_loads_corrupt_vccz => {
            "lgkmcnt(0), then a write of vcc".to_owned()
        }
        Cause::StaleVccz => "a write of all of vcc".to_owned(),
        Cause::DirtyScalarCache => "s_dcache_wb".to_owned(),
        Cause::MissingNop => "s_nop 0".to_owned(),
        _ => hazard
            .needs
            .display(program.hardware.generation)
            .to_string(),
    }
}

/// Why a hazard is a warning and not an error.
pub fn doubt(program: &Program, hazard: &Hazard) -> Option<&'static str> {
    Some(match (hazard.cause, hazard.stream) {
        _ if hazard.level == Level::Error => return None,
        (_, Stream::VectorReplay | Stream::ScalarReplay) => {
            "sources disagree on whether xcnt has drained by itself here"
        }
        (_, Stream::StoreSources | Stream::GdsSources) => {
            "the access is done, but no source says that this stands in for expcnt"
        }
        (_, Stream::Valu(_)) => {
            "this is safe if the VALU's pipelines finish in order, on which sources disagree"
        }
        _ if hazard.is_disputed => {
            "sources disagree on whether a count above 0 holds while a scalar or flat access is pending"
        }
        (Cause::Overwrite(_), _) => {
            "sources disagree on whether LDS loads write a register in order"
        }
        (Cause::DirectLoad | Cause::LdsReuse, _) => {
            "this is safe if the two addresses never overlap"
        }
        (Cause::ScalarOvertaken, _) => {
            "this is safe if the store never hits the bytes that are loaded"
        }
        (Cause::Return, _) if !program.op(hazard.producer).is(Traits::INLINE) => {
            "this is safe if no other shader part follows"
        }
        (Cause::Dealloc, _) => "this is safe if the address is never in scratch",
        (Cause::SystemStore, _) => {
            "this is safe if the store is atomic, which assembly does not show"
        }
        _ if matches!(
            program.op(hazard.consumer).class,
            Class::End | Class::Call | Class::TailCall
        ) =>
        {
            "the memory model asks for the wait, though the counter drains here anyway"
        }
        _ => "the compiler cannot see accesses in inline assembly, so their waits are the author's",
    })
}

/// A wait's reason for a listing: its category, a colon, and the two ends.
pub fn reason(program: &Program, reason: &Reason, place: impl Fn(ItemId) -> String) -> String {
    let end = |id, name: String| {
        if is_caller(program, id) {
            name
        } else {
            format!("{name}{}", place(id))
        }
    };
    let producer = end(reason.producer, producer_name(program, reason.producer));
    let consumer = end(reason.consumer, name(program, reason.consumer));
    let ends = format!("{producer} before {consumer}");
    match reason.cause {
        Cause::Read(register) => format!("use: {register} from {producer} is read by {consumer}"),
        Cause::Overwrite(register) => {
            format!("overwrite: {register} from {producer} is written by {consumer}")
        }
        Cause::LateSource(register) => {
            format!("late source: {register} of {producer} is written by {consumer}")
        }
        Cause::Order(Requirement::Volatile) => format!("volatile: {ends}"),
        Cause::Order(Requirement::AlwaysGds) | Cause::BusyGds => format!("GDS: {ends}"),
        Cause::Order(
            own @ (Requirement::Release { is_fence: true, .. }
            | Requirement::Acquire { is_fence: true, .. }),
        ) => {
            format!("fence: the {} orders {ends}", requirement(own))
        }
        Cause::Order(own) => format!("atomic: the {} orders {ends}", requirement(own)),
        Cause::DirectLoad | Cause::LdsReuse => format!("direct load: {ends}"),
        Cause::ScalarOvertaken => format!("scalar load: {ends}"),
        Cause::Entry => "entry: the caller's accesses".to_owned(),
        Cause::Return => format!("return: {producer}"),
        Cause::Barrier => format!("barrier: {ends}"),
        Cause::WriteBack | Cause::BeforeWriteBack | Cause::Invalidate => format!("cache: {ends}"),
        Cause::SystemStore => format!("system store: {ends}"),
        Cause::Replay => format!("replay: {ends}"),
        Cause::GsDone | Cause::Dealloc => format!("message: {ends}"),
        Cause::StaleVccz | Cause::DirtyScalarCache | Cause::MissingNop => format!("vccz: {ends}"),
        Cause::UnseenOrdering { .. } => format!("perhaps: {UNSEEN_ORDERING}"),
        Cause::Perhaps(what) => format!("perhaps: {what}"),
    }
}
