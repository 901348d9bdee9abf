//! The `caches` check: does each atomic and fence have the cache bits and controls of its scope?
//!
//! **Claim.** Each atomic or volatile access has the cache bits that AMDGPUUsage gives it. On every
//! path, a release has written the caches back before the next store, and an acquire has emptied
//! them before the next access to global memory. Nothing that an acquire guards is read through
//! the scalar cache. Whether a control has finished in time is for the `waits` check to say.
//!
//! **Method.** The orderings of MIR from before the memory legalizer are placed in the final code,
//! as for `waits`, and `paths` follows them. An ordering may be lost before it reaches MIR, so
//! `census` also holds the IR that the user gave against the final code.
//!
//! The tables in `hardware` owe nothing to those of the `memory-model` pass.

mod census;
mod fault;
mod findings;
mod hardware;
mod paths;
mod source;
mod view;

pub use findings::RULES;
pub use source::{Source, may_synchronize};

use self::fault::Fault;
use self::findings::Describer;
use self::hardware::Caches;
use self::source::Request;
use self::view::View;
use super::site::{Place, Site};
use super::waits::{Order, Pointee, Program};
use crate::finding::Finding;

/// The option with which LLVM leaves out all invalidates.
pub const SKIP_INVALIDATES: &str = "amdgcn-skip-cache-invalidations";

/// Checks a function whose orderings are in place. `source` comes only with final code.
///
/// `None` if the function asks nothing of this GPU's caches, so that nothing could have failed.
pub fn check(
    program: &Program,
    place: Place,
    source: Option<&Source>,
    skips_invalidates: bool,
) -> Option<Vec<Finding>> {
    let view = View {
        program,
        caches: Caches::new(&program.code.subtarget),
        skips_invalidates,
    };
    if !asks_anything(&view, source) {
        return None;
    }
    let mut faults: Vec<_> = view.ids().filter_map(|id| view.lacking_bits(id)).collect();
    let on_paths = paths::faults(&view).into_iter();
    faults.extend(on_paths.filter_map(|fault| weigh_aliasing(fault, &view, source)));
    if let Some(source) = source {
        faults.extend(census::faults(&view, source, &faults));
    }
    let describer = Describer {
        view: &view,
        site: Site {
            code: program.code,
            place,
        },
    };
    Some(faults.iter().map(|it| describer.describe(*it)).collect())
}

fn asks_anything(view: &View, source: Option<&Source>) -> bool {
    let needs_control =
        |order: Order| view.write_back_for(order).is_some() || view.invalidate_for(order).is_some();
    let needs_bits = |request: &Request| {
        request.is_cached
            && request
                .action
                .is_some_and(|action| view.bits_scope_for(action, request.order).is_some())
    };
    let mut requests = source.into_iter().flat_map(|source| &source.requests);
    view.program.fence_orders().any(needs_control)
        || view
            .ids()
            .any(|id| view.needed_bits(id).is_some() || view.order(id).is_some_and(needs_control))
        || requests.any(|request| needs_bits(request) || needs_control(request.order))
}

/// No other thread writes what a `noalias` parameter points to, so a scalar load may read that.
/// Only the IR says whether there is such a parameter.
fn weigh_aliasing(fault: Fault, view: &View, source: Option<&Source>) -> Option<Fault> {
    let Fault::ScalarLoad { load, guard, .. } = fault else {
        return Some(fault);
    };
    let is_doubtful = match view.memory(load)?.pointee {
        _ if !source?.has_noalias_parameter => false,
        Pointee::Variable => false,
        Pointee::Distinct => return None,
        Pointee::Unknown => true,
    };
    Some(Fault::ScalarLoad {
        load,
        guard,
        is_doubtful,
    })
}
