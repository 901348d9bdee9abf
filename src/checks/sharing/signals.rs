//! Finds the signals of split barriers that no wait follows. That needs no addresses, and so no run.

use std::collections::{BTreeSet, VecDeque};

use super::effect::{Effects, Meeting};
use crate::code::ItemId;
use crate::isa::Class;

/// Each signal after which LDS is used and no path has a wait, with one such access.
pub fn without_wait(effects: &Effects) -> Vec<(ItemId, ItemId)> {
    let signals = (0..)
        .zip(&effects.all)
        .filter(|(_, it)| it.meeting == Some(Meeting::Signal));
    signals
        .filter_map(|(signal, _)| Some((signal, unguarded_access(effects, signal)?)))
        .collect()
}

fn unguarded_access(effects: &Effects, signal: ItemId) -> Option<ItemId> {
    let (code, flow) = (effects.code, &effects.code.flow);
    let (mut seen, mut starts, mut access) = (BTreeSet::new(), VecDeque::from([signal]), None);
    while let Some(start) = starts.pop_front() {
        let block = flow.block_of(start);
        for id in start..flow.items(block).end {
            let leaves = matches!(
                code.item(id).class,
                Class::Call | Class::TailCall | Class::Return
            );
            if leaves || effects.of(id).meeting == Some(Meeting::Await) {
                return None;
            }
            access = access.or(effects.of(id).access.and_then(|it| it.in_lds).map(|_| id));
        }
        let successors = flow.graph.successors(block).iter();
        starts.extend(
            successors
                .filter(|next| seen.insert(**next))
                .map(|next| flow.items(*next).start),
        );
    }
    access
}
