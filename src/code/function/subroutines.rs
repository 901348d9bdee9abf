//! Calls of code within the function, which need not wait for anything on entry or on return.
//!
//! Each call gets a copy of its subroutine behind the function's end. What is pending at one call
//! then never seems to come out at another.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::item::{Context, Gap, Item, ItemId};
use crate::gpu::{RegFile, RegRange, Span};
use crate::isa::Class;

/// Nested calls multiply the copies.
const MAX_COPIED_ITEMS: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(super) struct LocalCall {
    pub site: ItemId,
    pub target: ItemId,
    /// The first SGPR of the return address.
    pub link: u16,
}

#[derive(Default)]
pub(super) struct Subroutines {
    /// In layout order.
    pub calls: Vec<LocalCall>,
    /// The jumps through a register that may be returns, each with its first SGPR.
    pub exits: FxHashMap<ItemId, u16>,
    /// The items that each target reaches, in layout order.
    bodies: FxHashMap<ItemId, Vec<ItemId>>,
    jumps: FxHashMap<ItemId, ItemId>,
}

impl LocalCall {
    fn loses_its_way_back_at(self, item: &Item) -> bool {
        let link = Span::from(RegRange {
            file: RegFile::Sgpr,
            first: self.link,
            len: 2,
            half: None,
        });
        let instruction = item.instruction.as_ref();
        instruction.is_some_and(|it| it.writes().any(|span| span.overlaps(link)))
    }
}

impl Subroutines {
    fn call_at(&self, id: ItemId) -> Option<LocalCall> {
        let index = self
            .calls
            .binary_search_by_key(&id, |call| call.site)
            .ok()?;
        Some(self.calls[index])
    }

    /// What control reaches from `start`, stepping over calls.
    fn reach(&self, builder: &Builder, start: ItemId) -> Vec<ItemId> {
        let mut seen = BTreeSet::new();
        let mut work = vec![start];
        while let Some(id) = work.pop() {
            if id == builder.next_id() || !seen.insert(id) {
                continue;
            }
            work.extend(self.jumps.get(&id));
            let stops = builder.item(id).class.ends_flow() || builder.edges.dead_ends.contains(&id);
            if !stops || self.call_at(id).is_some() {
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
        self.jumps = builder.edges.jumps.iter().copied().collect();
        let main = self.reach(builder, 0);
        for call in &self.calls {
            if !self.bodies.contains_key(&call.target) {
                self.bodies
                    .insert(call.target, self.reach(builder, call.target));
            }
            for &id in &self.bodies[&call.target] {
                if call.loses_its_way_back_at(builder.item(id)) {
                    let problem = "calls code that changes its return address";
                    return Err(builder.item(call.site).origin.gap(problem));
                }
                let item = &mut builder.items[id as usize];
                item.context |= Context::SHARED;
                if self.exits.get(&id) == Some(&call.link) && main.binary_search(&id).is_err() {
                    item.class = Class::Jump;
                }
            }
        }
        Ok(())
    }

    /// Adds the copies, once the function's own items are complete.
    pub fn expand(&self, builder: &mut Builder) -> Result<(), Gap> {
        let size = builder.next_id();
        // Each call, with the item that stands for it: itself, or its copy in another subroutine.
        let mut work: Vec<_> = self.calls.iter().map(|call| (*call, call.site)).collect();
        while let Some((call, site)) = work.pop() {
            let body = &self.bodies[&call.target];
            let first = builder.next_id();
            if (first - size) as usize + body.len() > MAX_COPIED_ITEMS {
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
                } else if let Some(target) = self.jumps.get(&original) {
                    builder.edges.jumps.push((id, copy_of(*target)));
                } else if let Some(inner) = self.call_at(original) {
                    work.push((inner, id));
                } else if builder.edges.dead_ends.contains(&original) {
                    builder.edges.dead_ends.push(id);
                }
                builder.items.push(item);
            }
        }
        Ok(())
    }
}
