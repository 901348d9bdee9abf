//! Collects the items and the edges of a function. Both front ends feed it.

use super::flow::{Edges, Flow};
use super::item::{Item, ItemId};
use super::{Callee, Entry, Function};
use crate::code::Target;
use crate::gpu::Subtarget;

pub(super) struct Builder<'a> {
    pub target: Target,
    pub items: Vec<Item<'a>>,
    pub edges: Edges,
    pub calls: Vec<(ItemId, Callee)>,
}

impl<'a> Builder<'a> {
    pub fn new(subtarget: &Subtarget, capacity: usize) -> Self {
        Builder {
            target: Target::of(subtarget),
            items: Vec::with_capacity(capacity),
            edges: Edges::default(),
            calls: Vec::new(),
        }
    }

    pub fn next_id(&self) -> ItemId {
        self.items.len() as ItemId
    }

    pub fn item(&self, id: ItemId) -> &Item<'a> {
        &self.items[id as usize]
    }

    pub fn finish(self, subtarget: Subtarget, entry: Entry) -> Function<'a> {
        Function {
            subtarget,
            entry,
            flow: Flow::new(&self.items, self.edges),
            items: self.items,
            calls: self.calls,
            fences: Vec::new(),
            is_compiled: true,
            originals: Vec::new(),
        }
    }
}
