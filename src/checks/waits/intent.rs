//! What the source asks for and machine code does not show: fences, orderings, address spaces.
//!
//! The obligations follow "Memory Model" in AMDGPUUsage.

use std::fmt;

use bitflags::bitflags;

use super::address::Address;
use super::hardware::Hardware;
use crate::code::ItemId;
use crate::isa::Action;
use crate::syntax::mir::{Facts, Instr, InstrId, MemFlags, Ordering};

bitflags! {
    /// What an operation does to memory.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Touch: u16 {
        const GLOBAL = 1 << 0;
        const SCRATCH = 1 << 1;
        const LDS = 1 << 2;
        const GDS = 1 << 3;
        const CONSTANT = 1 << 4;
        const GENERIC = Self::GLOBAL.bits() | Self::SCRATCH.bits() | Self::LDS.bits();
        const WRITES = 1 << 5;
        const ATOMIC = 1 << 6;
        const READS_AND_WRITES = 1 << 7;
        /// Writes LDS, though it counts as a vector load.
        const DIRECT = 1 << 8;
        const WRITE_BACK = 1 << 9;
        const INVALIDATE = 1 << 10;
        const AGENT_SCOPE = 1 << 11;
        /// The rest is a guess from the instruction.
        const GUESSED = 1 << 12;
        const COHERENT = 1 << 13;
        /// A write-back that no release depends on.
        const OPTIONAL = 1 << 14;
        /// A direct load that the source waits for by marks, and that no fence orders.
        const ASYNC = 1 << 15;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Thread,
    Wavefront,
    Workgroup,
    Cluster,
    Agent,
    System,
}

const SCOPE_NAMES: [(Scope, &str); 6] = [
    (Scope::Thread, "singlethread"),
    (Scope::Wavefront, "wavefront"),
    (Scope::Workgroup, "workgroup"),
    (Scope::Cluster, "cluster"),
    (Scope::Agent, "agent"),
    (Scope::System, "system"),
];

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(SCOPE_NAMES[*self as usize].1)
    }
}

/// A fence, or the ordering of an atomic access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Order {
    pub acquires: bool,
    pub releases: bool,
    pub is_sequential: bool,
    /// It is atomic, and promises nothing more than a plain access that is not torn.
    pub is_unordered: bool,
    pub scope: Scope,
    /// The address spaces that it orders.
    pub spaces: Touch,
    /// It orders accesses to different address spaces with each other.
    pub crosses_spaces: bool,
    /// The source does without its write-back and its invalidate.
    pub spares_caches: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Fence {
    pub op: ItemId,
    pub is_after: bool,
    pub order: Order,
}

/// What an instruction's memory operands say.
#[derive(Clone, Debug)]
pub struct Memory {
    pub spaces: Touch,
    pub is_volatile: bool,
    pub is_invariant: bool,
    pub is_nontemporal: bool,
    /// LLVM holds that nothing has written the memory since the kernel started.
    pub is_unclobbered: bool,
    pub pointee: Pointee,
    /// As `Touch::ASYNC`.
    pub is_async: bool,
    pub order: Option<Order>,
    pub instr: Option<InstrId>,
    /// Only where a rule will ask for them.
    pub addresses: Vec<Address>,
    /// Equal for accesses with the same addresses.
    pub site: u16,
}

/// What is known of the object that an access is to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pointee {
    /// A global variable.
    Variable,
    /// Perhaps that of a `noalias` parameter: no other known object overlaps it.
    Distinct,
    Unknown,
}

impl Touch {
    pub const ALL_SPACES: Touch = Touch::GENERIC.union(Touch::GDS);

    pub fn of_space(number: u32) -> Touch {
        match number {
            0 => Touch::GENERIC,
            2 => Touch::GDS,
            3 => Touch::LDS,
            5 => Touch::SCRATCH,
            1 | 7..=9 => Touch::GLOBAL,
            _ => Touch::CONSTANT,
        }
    }
}

/// Whether the compiler knows the tags that have this prefix.
fn is_known_tag(prefix: &str, facts: &Facts) -> bool {
    match prefix {
        "amdgpu-as" => facts.options.llvm_major < 22,
        "amdgcn-av" => facts.options.llvm_major >= 23,
        _ => true,
    }
}

impl Pointee {
    fn of(instr: &Instr, facts: &Facts) -> Pointee {
        let mut pointers = instr.memory.iter().map(|operand| operand.pointer.as_ref());
        let is_distinct = |position| {
            let access = facts.access(instr, position);
            access.is_some_and(|access| access.object_is_distinct || !access.scopes.is_empty())
        };
        if pointers.any(|pointer| pointer.is_some_and(|it| it.base.contains('@'))) {
            Pointee::Variable
        } else if (0..instr.memory.len()).all(is_distinct) {
            Pointee::Distinct
        } else {
            Pointee::Unknown
        }
    }
}

impl Order {
    pub fn new(ordering: Ordering, scope_name: &str, own_spaces: Touch) -> Option<Order> {
        let within_space = scope_name
            .strip_suffix("one-as")
            .map(|name| name.trim_end_matches('-'));
        let scope = match within_space.unwrap_or(scope_name) {
            "" => Scope::System,
            name => SCOPE_NAMES.iter().find(|(_, known)| *known == name)?.0,
        };
        // Nobody beyond this scope can see the location.
        let widest = match own_spaces {
            spaces if Touch::SCRATCH.contains(spaces) => Scope::Thread,
            spaces if (Touch::SCRATCH | Touch::LDS).contains(spaces) => Scope::Workgroup,
            spaces if (Touch::SCRATCH | Touch::LDS | Touch::GDS).contains(spaces) => Scope::Agent,
            _ => Scope::System,
        };
        Some(Order {
            acquires: ordering.acquires(),
            releases: ordering.releases(),
            is_sequential: ordering == Ordering::SeqCst,
            is_unordered: ordering == Ordering::Unordered,
            scope: scope.min(widest),
            spaces: if within_space.is_some() {
                own_spaces
            } else {
                Touch::ALL_SPACES
            },
            crosses_spaces: within_space.is_none(),
            spares_caches: false,
        })
    }

    pub(super) fn of_fence(instr: &Instr, facts: &Facts) -> Option<Order> {
        let mut numbers = instr.immediates();
        let ordering = Ordering::from_fence_operand(numbers.next()?)?;
        let mut order = Order::new(
            ordering,
            facts
                .scope_names
                .get(usize::try_from(numbers.next()?).ok()?)?,
            Touch::ALL_SPACES,
        )?;
        order.relax(facts.tags_of(instr), true, |prefix| {
            is_known_tag(prefix, facts)
        });
        Some(order)
    }

    /// Applies those tags of an `!mmra` whose prefix counts.
    pub fn relax(
        &mut self,
        tags: &[(String, String)],
        is_fence: bool,
        counts: impl Fn(&str) -> bool,
    ) {
        let mut named = Touch::empty();
        for (prefix, suffix) in tags.iter().filter(|(prefix, _)| counts(prefix)) {
            match (prefix.as_str(), suffix.as_str()) {
                ("amdgpu-as" | "amdgpu-synchronize-as", "local") => named |= Touch::LDS,
                ("amdgpu-as" | "amdgpu-synchronize-as", "global") => named |= Touch::GLOBAL,
                ("amdgcn-av", "none") => self.spares_caches = true,
                _ => {}
            }
        }
        if is_fence && !named.is_empty() {
            self.spaces = named;
        }
    }

    pub(super) fn covers_global(self, hardware: &Hardware, is_release: bool) -> bool {
        let in_workgroup =
            hardware.workgroup_spans_caches || is_release && hardware.workgroup_release_drains;
        self.spaces.contains(Touch::GLOBAL)
            && (self.scope > Scope::Workgroup || self.scope == Scope::Workgroup && in_workgroup)
    }

    /// All waves see LDS accesses in one order, so only another address space can overtake them.
    pub(super) fn covers_lds(self, hardware: &Hardware) -> bool {
        let has_lds = self.spaces.contains(Touch::LDS) && !hardware.splits_workgroups;
        has_lds && self.scope >= Scope::Workgroup && self.crosses_spaces
    }

    pub(super) fn covers_gds(self) -> bool {
        self.spaces.contains(Touch::GDS) && self.scope >= Scope::Agent && self.crosses_spaces
    }

    /// A release also waits for direct loads to LDS (llvm-project#150887).
    pub(super) fn covers_direct_loads(self) -> bool {
        self.spaces.contains(Touch::LDS) && self.scope >= Scope::Workgroup
    }
}

impl Memory {
    pub fn may_change(&self) -> bool {
        !self.is_invariant && self.spaces.contains(Touch::GLOBAL)
    }

    /// `None` if the instruction has no memory operand.
    pub(super) fn of(instr: &Instr, action: Action, facts: &Facts) -> Option<Memory> {
        let own_spaces = instr
            .memory
            .iter()
            .map(|operand| Touch::of_space(operand.address_space))
            .reduce(Touch::union)?;
        let is_never_private = own_spaces == Touch::GENERIC
            && (0..instr.memory.len()).all(|position| {
                facts
                    .access(instr, position)
                    .is_some_and(|access| access.is_never_private)
            });
        let order = instr.memory.iter().find_map(|operand| {
            let mut order = Order::new(operand.ordering?, operand.scope.unwrap_or(""), own_spaces)?;
            order.acquires |= operand.failure_ordering.is_some_and(Ordering::acquires);
            order.releases |= operand.failure_ordering.is_some_and(Ordering::releases);
            order.relax(facts.tags_of(instr), false, |prefix| {
                is_known_tag(prefix, facts)
            });
            Some(order)
        });
        Some(Memory {
            spaces: if is_never_private {
                own_spaces - Touch::SCRATCH
            } else {
                own_spaces
            },
            is_volatile: instr
                .memory
                .iter()
                .any(|operand| operand.flags.contains(MemFlags::VOLATILE)),
            is_invariant: instr
                .memory
                .iter()
                .all(|operand| operand.flags.contains(MemFlags::INVARIANT)),
            is_nontemporal: instr
                .memory
                .iter()
                .all(|operand| operand.flags.contains(MemFlags::NON_TEMPORAL)),
            is_unclobbered: instr
                .memory
                .iter()
                .all(|operand| operand.target_flags.contains(&"amdgpu-noclobber")),
            pointee: Pointee::of(instr, facts),
            // From LLVM 23 a direct load's last operand says whether it is asynchronous.
            is_async: action == Action::DirectLoad
                && facts.options.llvm_major >= 23
                && instr.immediates().next_back() == Some(1),
            order,
            instr: instr.id,
            addresses: Vec::new(),
            site: 0,
        })
    }
}
