//! Holds the user's IR against the final code, for the orderings that MIR no longer shows.
//!
//! Nothing ties such a request to an instruction, so this only counts. The compiler may copy code,
//! and may merge what lies on different paths. But atomics that run together stay apart, so each
//! needs an instruction of its own with the bits of its scope. One control may serve many.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::fault::{Fault, Need, Suspect};
use super::source::{Request, Source};
use super::view::View;
use crate::checks::waits::Scope;
use crate::code::{Flags, ItemId};
use crate::isa::{Action, Class, Unit};

/// `known` has the faults that MIR's orderings show. None of those is reported again.
pub fn faults(view: &View, source: &Source, known: &[Fault]) -> Vec<Fault> {
    let mut faults = Vec::new();
    for action in [Action::Load, Action::Store, Action::Atomic] {
        for is_buffer in [true, false] {
            faults.extend(lost_bits(view, source, action, is_buffer));
        }
    }
    let controls = || view.ids().map(|id| view.control(id));
    if !known.iter().any(|it| matches!(it, Fault::WriteBack { .. })) {
        let reach = controls().filter_map(|it| it.writes_back).max();
        let lacks = |request: &Request| view.write_back_for(request.order) > reach;
        faults.extend(lost_control(source, Need::WriteBack, lacks));
    }
    if !known
        .iter()
        .any(|it| matches!(it, Fault::Invalidate { .. }))
    {
        let mut reach = controls().filter_map(|it| it.invalidates).max();
        if reach.is_some() && controls().any(|it| it.empties_outer) {
            reach = Some(Scope::System);
        }
        let lacks = |request: &Request| view.invalidate_for(request.order) > reach;
        faults.extend(lost_control(source, Need::Invalidate, lacks));
    }
    faults
}

/// One finding speaks for all, and is about a request on every path if there is one.
fn lost_control(source: &Source, need: Need, lacks: impl Fn(&Request) -> bool) -> Option<Fault> {
    let lacking = source.requests.iter().filter(|request| lacks(request));
    let request = *lacking.min_by_key(|request| request.block)?;
    Some(Fault::Lost {
        request,
        need,
        suspect: None,
        is_doubtful: request.block.is_some(),
    })
}

/// An access, with the widest scope that it serves or is already known to owe.
struct Supply {
    id: ItemId,
    reach: Scope,
}

fn supplies(view: &View, action: Action, is_buffer: bool) -> Vec<Supply> {
    let fits = |id: &ItemId| {
        // Before gfx8, a global pointer is reached by buffer instructions with `addr64`.
        let is_in_buffer = view.program.instruction(*id).is_some_and(|it| {
            matches!(it.class, Class::Memory(Unit::Buffer, _)) && !it.modifiers.has(Flags::ADDR64)
        });
        view.cached_action(*id) == Some(action) && (is_in_buffer || !is_buffer)
    };
    let supply = |id| {
        let reach = view.caches.atomics(action).reach(view.bits(id));
        let owed = view
            .order(id)
            .and_then(|it| view.bits_scope_for(action, it));
        Supply {
            id,
            reach: owed.map_or(reach, |owed| owed.max(reach)),
        }
    };
    view.ids().filter(fits).map(supply).collect()
}

fn lost_bits(view: &View, source: &Source, action: Action, is_buffer: bool) -> Option<Fault> {
    let is_of_kind = |request: &&Request| {
        request.is_cached && request.action == Some(action) && request.is_buffer == is_buffer
    };
    let mut demands: Vec<_> = source
        .requests
        .iter()
        .filter(is_of_kind)
        .filter_map(|request| Some((view.bits_scope_for(action, request.order)?, request)))
        .collect();
    if demands.is_empty() {
        return None;
    }
    let mut supplies = supplies(view, action, is_buffer);
    supplies.sort_by_key(|supply| Reverse(supply.reach));
    demands.sort_by_key(|(scope, request)| (request.block, Reverse(*scope)));
    // Within each group, the widest request takes the widest instruction, and so on down.
    let mut taken = FxHashMap::default();
    for (scope, request) in demands {
        let next = taken.entry(request.block).or_insert(0);
        let supply = supplies.get(*next);
        *next += 1;
        if supply.is_some_and(|supply| supply.reach >= scope) {
            continue;
        }
        let in_ir = source.buffer_accesses.iter().filter(|it| **it == action);
        let has_kept_all = is_buffer && supplies.len() >= in_ir.count();
        // A load from a buffer is deleted if its result is unused, even where it was atomic.
        let may_be_unused = is_buffer && action == Action::Load;
        if may_be_unused && supply.is_none() {
            continue;
        }
        let short = supplies.iter().filter(|supply| supply.reach < scope);
        return Some(Fault::Lost {
            request: *request,
            need: Need::Bits,
            suspect: supply.map(|supply| Suspect {
                access: supply.id,
                is_alone: short.count() == 1,
            }),
            is_doubtful: (request.block.is_some() || may_be_unused) && !has_kept_all,
        });
    }
    None
}
