//! Whether two of a function's accesses overlap, from their memory operands and LLVM's answers.

use rustc_hash::FxHashMap;

use super::address::{Address, Overlap};
use super::intent::{Memory, Touch};
use super::program::Program;
use crate::code::{ItemId, Origin};
use crate::isa::{Action, Class, Unit};
use crate::syntax::mir::{AliasAnswers, Facts};

/// Accesses beyond this many different addresses share one site, which keeps the state small.
pub const LAST_SITE: u16 = 256;
const LDS_ADDRESS_SPACES: [u32; 2] = [0, 3];

impl Program<'_> {
    pub(super) fn has_direct_loads(&self) -> bool {
        self.direct_loads > 0
    }

    /// Fills in the addresses that the rules on direct loads and on scalar loads will ask for.
    pub(super) fn find_addresses(&mut self, facts: &Facts) {
        let has_direct_loads = self.has_direct_loads();
        let is_changing = |op| self.memory_of(op).is_some_and(Memory::may_change);
        let has_scalar_reads = self
            .ops
            .iter()
            .any(|op| op.class == Class::Memory(Unit::Scalar, Action::Load) && is_changing(op));
        let lanes = i64::from(facts.subtarget.wave_size());
        let mut sites = FxHashMap::default();
        for (op, item) in self.ops.iter().zip(&self.code.items) {
            let (Class::Memory(unit, action), Origin::Mir(instr), Some(index)) =
                (op.class, &item.origin, op.memory)
            else {
                continue;
            };
            let memory = &mut self.memory[index as usize];
            let is_lds = has_direct_loads && memory.spaces.contains(Touch::LDS);
            let is_global = has_scalar_reads
                && memory.may_change()
                && (unit == Unit::Scalar || action != Action::Load);
            if !is_lds && !is_global {
                continue;
            }
            let lanes = if action == Action::DirectLoad {
                lanes
            } else {
                1
            };
            let operands = instr.memory.iter().enumerate();
            let wanted = operands.filter(|(_, operand)| {
                !is_lds || LDS_ADDRESS_SPACES.contains(&operand.address_space)
            });
            memory.addresses = wanted
                .map(|(position, operand)| {
                    Address::new(operand, facts.access(instr, position), lanes)
                })
                .collect();
            if is_lds || unit == Unit::Scalar {
                let identity = |address: &Address| {
                    let pointer = address
                        .pointer
                        .as_ref()
                        .map(|pointer| (pointer.base.clone(), pointer.offset));
                    (pointer, address.bytes, address.metadata.clone())
                };
                let fresh = (sites.len() + 1).min(LAST_SITE.into()) as u16;
                memory.site = *sites
                    .entry(memory.addresses.iter().map(identity).collect::<Vec<_>>())
                    .or_insert(fresh);
            }
        }
        if has_direct_loads {
            self.alias_answers = facts.aliasing.clone().unwrap_or_default();
        }
    }

    pub fn overlap(&self, first: ItemId, second: ItemId) -> Overlap {
        let described = |id| {
            self.memory_of(self.op(id))
                .filter(|memory| !memory.addresses.is_empty())
        };
        let Some((a, b)) = described(first)
            .zip(described(second))
            .filter(|(a, _)| a.site != LAST_SITE)
        else {
            return Overlap::Unknown;
        };
        let pairs = a
            .addresses
            .iter()
            .flat_map(|own| b.addresses.iter().map(|theirs| own.overlap(theirs)));
        match pairs.max().unwrap_or(Overlap::Unknown) {
            Overlap::Unknown | Overlap::SameObject if self.llvm_sees_no_overlap(first, second) => {
                Overlap::NeverByAnalysis
            }
            // LLVM may not have been asked.
            Overlap::SameObject if self.direct_loads > AliasAnswers::MOST_DIRECT_LOADS => {
                Overlap::Unknown
            }
            overlap => overlap,
        }
    }

    pub fn llvm_sees_no_overlap(&self, first: ItemId, second: ItemId) -> bool {
        let instr = |id| self.memory_of(self.op(id)).and_then(|memory| memory.instr);
        let answers = &self.alias_answers;
        instr(first)
            .zip(instr(second))
            .is_some_and(|(a, b)| !answers.may_overlap(a, b) || !answers.may_overlap(b, a))
    }

    /// Whether LLVM takes `access` to be apart from another write to LDS that has the scopes of `write`.
    pub fn is_apart_from_write_of_same_scopes(&self, write: ItemId, access: ItemId) -> bool {
        let has_same_scopes = |other: &ItemId| {
            matches!(self.op(*other).class, Class::Memory(_, action) if action != Action::Load)
                && self.alias_metadata(*other) == self.alias_metadata(write)
        };
        (0..self.ops.len() as ItemId)
            .filter(has_same_scopes)
            .any(|other| self.llvm_sees_no_overlap(other, access))
    }

    /// Whether the IR names both addresses by one value.
    pub fn has_same_pointer(&self, first: ItemId, second: ItemId) -> bool {
        let bases = |id| {
            self.addresses(id)
                .iter()
                .filter_map(|address| Some(&address.pointer.as_ref()?.base))
        };
        bases(first).any(|base| bases(second).any(|other| base == other))
    }

    /// The access's `!alias.scope` and `!noalias`; empty if it has neither.
    pub fn alias_metadata(&self, id: ItemId) -> &str {
        self.addresses(id)
            .first()
            .map_or("", |address| &address.metadata)
    }

    /// Whether it has scopes or type-based alias information.
    pub fn has_alias_info(&self, id: ItemId) -> bool {
        self.addresses(id)
            .iter()
            .any(|address| address.has_alias_info)
    }

    fn addresses(&self, id: ItemId) -> &[Address] {
        self.memory_of(self.op(id))
            .map_or(&[], |memory| &memory.addresses)
    }
}
