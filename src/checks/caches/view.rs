//! What each instruction of a function means for the caches.

use super::fault::{Fault, Purpose};
use super::hardware::{Bits, Caches};
use crate::checks::waits::{Memory, Order, Program, Scope, Touch};
use crate::code::ItemId;
use crate::isa::{Action, Cache, Class, Operation, Unit};

pub struct View<'a> {
    pub program: &'a Program<'a>,
    pub caches: Caches,
    /// The user has told the compiler to leave the invalidates out.
    pub skips_invalidates: bool,
}

/// What a cache control does to the vector caches.
#[derive(Clone, Copy, Default)]
pub struct Control {
    /// The widest scope that it serves by itself.
    pub writes_back: Option<Scope>,
    pub invalidates: Option<Scope>,
    pub empties_outer: bool,
}

impl View<'_> {
    pub fn ids(&self) -> std::ops::Range<ItemId> {
        0..self.program.ops.len() as ItemId
    }

    pub fn memory(&self, id: ItemId) -> Option<&Memory> {
        self.program.memory_of(self.program.op(id))
    }

    pub fn order(&self, id: ItemId) -> Option<Order> {
        // AMDGPUUsage takes an atomic load of constant memory for a plain one.
        let memory = self.memory(id)?;
        if memory.spaces == Touch::CONSTANT {
            return None;
        }
        memory.order
    }

    pub fn bits(&self, id: ItemId) -> Bits {
        let instruction = self.program.instruction(id);
        instruction.map_or(Bits::empty(), |it| Bits::of(it.modifiers.cache))
    }

    /// The action of an access that may reach global memory through the vector caches.
    pub fn cached_action(&self, id: ItemId) -> Option<Action> {
        let op = self.program.op(id);
        let may_be_global = match self.memory(id) {
            Some(memory) => memory.spaces.contains(Touch::GLOBAL),
            None => !matches!(op.class, Class::Memory(Unit::Scratch, _)),
        };
        op.vector_action()
            .filter(|action| may_be_global && *action != Action::Query)
    }

    pub fn control(&self, id: ItemId) -> Control {
        let item = self.program.code.item(id);
        let Class::Cache(Cache::WriteBack | Cache::Invalidate | Cache::OldInvalidate) = item.class
        else {
            return Control::default();
        };
        let operation = item.operation();
        let is_both = operation == Some(Operation::InvalidateAndWriteBack);
        let writes_back = is_both || operation == Some(Operation::WriteBack);
        let invalidates = is_both
            || operation == Some(Operation::Invalidate)
            || operation == Some(Operation::InvalidateVolatile) && self.caches.marks_volatile_lines;
        let bits = self.bits(id);
        Control {
            writes_back: writes_back.then(|| self.caches.write_backs.reach(bits)),
            invalidates: invalidates.then(|| self.caches.invalidates.reach(bits)),
            empties_outer: operation == Some(Operation::InvalidateOuter),
        }
    }

    /// The scope at which an ordering concerns global memory, which alone is cached.
    pub fn cached_scope(&self, order: Order) -> Option<Scope> {
        (order.spaces.contains(Touch::GLOBAL) && !order.spares_caches)
            .then(|| self.caches.real_scope(order.scope))
    }

    /// The scope that its write-back must reach, if it needs one.
    pub fn write_back_for(&self, order: Order) -> Option<Scope> {
        self.cached_scope(order)
            .filter(|scope| order.releases && *scope > self.caches.write_backs.free)
    }

    /// The scope that its invalidate must reach, if it needs one.
    pub fn invalidate_for(&self, order: Order) -> Option<Scope> {
        let is_due = order.acquires && !self.skips_invalidates;
        self.cached_scope(order)
            .filter(|scope| is_due && *scope > self.caches.invalidates.free)
    }

    /// The scope that the bits of an atomic access to global memory must reach, if it needs any.
    pub fn bits_scope_for(&self, action: Action, order: Order) -> Option<Scope> {
        let scope = self.caches.real_scope(order.scope);
        (!order.is_unordered && scope > self.caches.atomics(action).free).then_some(scope)
    }

    /// The cache bits that an access is to have, if any.
    pub fn needed_bits(&self, id: ItemId) -> Option<(Purpose, Bits)> {
        let (action, memory) = (self.program.op(id).vector_action()?, self.memory(id)?);
        let (purpose, bits) = if let Some(order) = memory.order {
            let scope = self.bits_scope_for(self.cached_action(id)?, order)?;
            let bits = self.caches.atomics(action).bits_for(scope)?;
            (Purpose::Atomic(scope), bits)
        } else if memory.is_volatile {
            (Purpose::Volatile, self.caches.volatile(action))
        } else if memory.is_nontemporal {
            (Purpose::Nontemporal, self.caches.nontemporal(action))
        } else {
            return None;
        };
        (!bits.is_empty()).then_some((purpose, bits))
    }

    pub fn lacking_bits(&self, access: ItemId) -> Option<Fault> {
        let (purpose, needed) = self.needed_bits(access)?;
        let bits = self.bits(access);
        let is_served = match purpose {
            // On gfx942 the bit for the agent serves the work-group too.
            Purpose::Atomic(scope) => {
                self.caches.atomics(self.cached_action(access)?).reach(bits) >= scope
            }
            Purpose::Volatile | Purpose::Nontemporal => bits.contains(needed),
        };
        (!is_served).then_some(Fault::Bits {
            access,
            purpose,
            needed,
        })
    }
}
