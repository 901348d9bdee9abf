//! The `sharing` check: can a wave use LDS too early, or race with another wave?
//!
//! **What is proved.** `copies` follows each copy between memory and LDS on every path. An access
//! with no copy pending is safe within its wave, and a wait on async marks must end what it promises.
//!
//! **What is run.** Whether two accesses meet depends on their addresses, which come from M0, ids,
//! constants and loop counters. So a work-group is run (`group`), on inputs that are chosen to reach
//! its loops (`search`), with only the instructions that addresses and branches need (`slice`). This
//! is testing: a fault that needs other inputs is missed. But a conflict is an error only if the run
//! is one that can happen, and both addresses follow from ids and constants (`conflict`).

mod conflict;
mod copies;
mod effect;
mod explore;
mod findings;
mod group;
mod judge;
mod launch;
mod ruling;
mod script;
mod search;
mod shadow;
mod signals;
mod size;
mod slice;
mod source;

pub use findings::RULES;
pub use launch::Stated;
pub use ruling::Ruling;
pub use source::Source;

use self::effect::Effects;
use self::judge::Judge;
use self::launch::Launch;
use self::size::Size;
use super::site::{Place, Site};
use super::waits::Program;
use crate::code::{Entry, ItemId};
use crate::isa::{Action, Class, Operation, Unit};
use crate::syntax::asm::Kernels;

/// All that is known of a function besides its code.
#[derive(Clone, Copy)]
pub struct Surroundings<'a, 'file> {
    pub kernels: &'a Kernels<'file>,
    pub source: Option<&'a Source<'file>>,
    pub stated: &'a Stated,
}

/// `None` for a function that cannot have such a fault, as most cannot. The cheapest tests come first.
pub fn judge(program: &Program, place: Place, surroundings: Surroundings) -> Option<Ruling> {
    let (
        code,
        Surroundings {
            kernels, stated, ..
        },
    ) = (program.code, surroundings);
    let source = match code.entry {
        Entry::Callee => None,
        _ => surroundings.source,
    };
    let writes_lds = (0..program.ops.len() as ItemId).any(|id| may_write_lds(program, id));
    let may_have_group =
        source.is_some_and(|it| it.may_have_groups() || stated.group_size.is_some());
    if !(writes_lds || may_have_group && program.knows_intent) {
        return None;
    }

    let in_ir = source.and_then(|source| source.size(place.name));
    let launch = Launch::new(code, place.name, kernels, in_ir, stated);
    let mut effects = Effects::new(program);
    // Many a kernel with no stated size and no barrier is a test that no one launches.
    let is_meant_so = launch.size != Size::Unstated || source.is_some_and(Source::has_barrier);
    let stores = effects
        .accesses()
        .any(|(_, it)| it.in_global && it.how.writes());
    if !(launch.has_group() && is_meant_so && stores) {
        effects.leave_out_global_memory();
        // A generic access is no sign of LDS in a kernel that has none.
        let is_generic = |id| matches!(code.item(id).class, Class::Memory(Unit::Flat, _));
        let has_lds = launch.descriptor.as_ref().is_some_and(|it| it.lds_size > 0)
            || effects.has_barrier()
            || effects.accesses().any(|(id, _)| !is_generic(id));
        let may_meet = launch.has_group() || launch.size == Size::OneWave && effects.has_barrier();
        if !(writes_lds && has_lds && (may_meet || effects.has_copies())) {
            return None;
        }
    }
    Some(Judge::new(program, Site { code, place }, &effects, &launch).rule(kernels, source))
}

fn may_write_lds(program: &Program, id: ItemId) -> bool {
    use Operation::{CopyFromLds, CopyTensor, CopyTensorFromLds, CopyToLds};
    match program.op(id).class {
        Class::Memory(Unit::Lds, Action::Store | Action::Atomic)
        | Class::Memory(_, Action::DirectLoad) => true,
        Class::Memory(Unit::Flat, Action::Store | Action::Atomic) => {
            program.spaces_of(id).0 && program.code.entry != Entry::Callee
        }
        Class::Memory(_, Action::Untracked) => matches!(
            program.code.item(id).operation(),
            Some(CopyToLds(_) | CopyFromLds(_) | CopyTensor | CopyTensorFromLds)
        ),
        _ => false,
    }
}
