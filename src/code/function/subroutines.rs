//! Calls of code within the function, which need not wait for anything on entry or on return.
//!
//! Each call gets a copy of its subroutine behind the function's end. What is pending at one call
//! then never seems to come out at another.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::Builder;
use super::item::{Context, Gap, ItemId};
use super::pointers::{sgprs, writes};
use crate::isa::Class;

/// Nested calls multiply the copies.
const MAX_COPIED_ITEMS: usize = 1 << 20;

/// A call through a register has one of these for each subroutine that it may go to.
#[derive(Clone, Copy)]
pub(super) struct LocalCall {
    pub site: ItemId,
    pub target: ItemId,
    /// The first SGPR of the return address.
    pub link: u16,
}

#[derive(Default)]
pub(super) struct Subroutines {
    /// In layout order, once the bodies are found.
    pub calls: Vec<LocalCall>,
    /// The jumps through a register that may be returns, each with its first SGPR.
    pub exits: FxHashMap<ItemId, u16>,
    /// The first SGPR of each address that was taken to outlast calls.
    pub pointers: BTreeSet<u16>,
    /// The items that each target reaches, in layout order.
    bodies: FxHashMap<ItemId, Vec<ItemId>>,
    jumps: FxHashMap<ItemId, Vec<ItemId>>,
    dead_ends: FxHashSet<ItemId>,
}

impl Subroutines {
    fn calls_at(&self, id: ItemId) -> &[LocalCall] {
        let rest = &self.calls[self.calls.partition_point(|call| call.site < id)..];
        &rest[..rest.partition_point(|call| call.site == id)]
    }

    fn jumps_at(&self, id: ItemId) -> &[ItemId] {
        self.jumps.get(&id).map_or(&[], Vec::as_slice)
    }

    /// What control reaches from `start`, stepping over calls.
    fn reach(&self, builder: &Builder, start: ItemId) -> Vec<ItemId> {
        let mut seen = BTreeSet::new();
        let mut work = vec![start];
        while let Some(id) = work.pop() {
            if id == builder.next_id() || !seen.insert(id) {
                continue;
            }
            work.extend(self.jumps_at(id));
            let stops = builder.item(id).class.ends_flow() || self.dead_ends.contains(&id);
            if !stops || !self.calls_at(id).is_empty() {
                work.push(id + 1);
            }
        }
        seen.into_iter().collect()
    }

    /// Also turns the subroutines' returns into jumps, which only their copies will follow.
    pub fn find_bodies(&mut self, builder: &mut Builder) -> Result<(), Gap> {
        if self.calls.is_empty() {
            return Ok(());
        }
        self.calls.sort_by_key(|call| call.site);
        for &(from, to) in &builder.edges.jumps {
            self.jumps.entry(from).or_default().push(to);
        }
        self.dead_ends.extend(&builder.edges.dead_ends);
        let main = self.reach(builder, 0);
        let mut seen = FxHashSet::default();
        for call in &self.calls {
            if !seen.insert((call.target, call.link)) {
                continue;
            }
            let body = self.reach(builder, call.target);
            for &id in &body {
                let changes = |first: &u16| writes(builder.item(id), sgprs(*first, 2));
                let site = &builder.item(call.site).origin;
                if changes(&call.link) {
                    return Err(site.gap("calls code that changes its return address"));
                }
                if self.pointers.iter().any(changes) {
                    return Err(site.gap("calls code that changes the target of another jump"));
                }
                let item = &mut builder.items[id as usize];
                item.context |= Context::SHARED;
                if self.exits.get(&id) == Some(&call.link) && main.binary_search(&id).is_err() {
                    item.class = Class::Jump;
                }
            }
            self.bodies.insert(call.target, body);
        }
        Ok(())
    }

    /// Adds the copies, once the function's own items are complete, and returns their originals.
    pub fn expand(&self, builder: &mut Builder) -> Result<Vec<ItemId>, Gap> {
        let (size, mut originals) = (builder.next_id(), Vec::new());
        // Each call, with the item that stands for it: itself, or its copy in another subroutine.
        let mut work: Vec<_> = self.calls.iter().map(|call| (*call, call.site)).collect();
        while let Some((call, site)) = work.pop() {
            let body = &self.bodies[&call.target];
            let first = builder.next_id();
            if originals.len() + body.len() > MAX_COPIED_ITEMS {
                let problem = "is one of too many subroutine calls";
                return Err(builder.item(call.site).origin.gap(problem));
            }
            let copy_of = |id: ItemId| first + body.partition_point(|other| *other < id) as ItemId;
            builder.edges.dead_ends.push(first - 1);
            builder.edges.jumps.push((site, copy_of(call.target)));
            for (id, &original) in (first..).zip(body) {
                let mut item = builder.item(original).clone();
                if self.exits.get(&original) == Some(&call.link) {
                    item.class = Class::Jump;
                    if call.site + 1 < size {
                        builder.edges.jumps.push((id, site + 1));
                    }
                } else if self.dead_ends.contains(&original) {
                    builder.edges.dead_ends.push(id);
                }
                for target in self.jumps_at(original) {
                    builder.edges.jumps.push((id, copy_of(*target)));
                }
                work.extend(self.calls_at(original).iter().map(|inner| (*inner, id)));
                builder.items.push(item);
            }
            originals.extend(body);
        }
        Ok(originals)
    }
}
