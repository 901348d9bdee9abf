//! Whether two accesses overlap, from their memory operands.

use rustc_hash::FxHashMap;

use super::intent::{Memory, Touch};
use super::opcode::{Action, Kind, Unit};
use super::program::{OpId, Origin, Program};
use crate::syntax::mir::{Access, Facts, MemOperand, Pointer};

/// Accesses beyond this many different addresses share one site, which keeps the state small.
pub const LAST_SITE: u16 = 256;
const LDS_ADDRESS_SPACES: [u32; 2] = [0, 3];

#[derive(Clone, Debug)]
pub struct Address {
    access: Access,
    pointer: Option<Pointer>,
    bytes: Option<i64>,
    /// As printed: `!alias.scope !5, !noalias !2`.
    metadata: String,
    has_alias_info: bool,
}

/// Ordered from harmless to certain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Overlap {
    Never,
    /// If the IR's `!noalias` is true.
    NeverByMetadata,
    /// If LLVM's alias analysis is right.
    NeverByAnalysis,
    Unknown,
    SameObject,
    Certain,
}

impl Address {
    fn new(operand: &MemOperand, access: Option<&Access>, lanes: i64) -> Address {
        let bytes = operand
            .size_in_bits()
            .map(|bits| i64::from(bits.div_ceil(8)));
        let scopes = operand
            .metadata
            .iter()
            .filter(|(key, _)| matches!(*key, "!alias.scope" | "!noalias"));
        Address {
            access: access.cloned().unwrap_or_default(),
            pointer: operand.pointer.clone().filter(Pointer::is_ir_value),
            // A direct load's operand gives one lane's bytes, and the lanes write side by side.
            bytes: bytes.map(|bytes| {
                if lanes > 1 && bytes <= 16 {
                    bytes.max(4) * lanes
                } else {
                    bytes
                }
            }),
            has_alias_info: operand
                .metadata
                .iter()
                .any(|(key, _)| key.contains("alias") || *key == "!tbaa"),
            metadata: scopes
                .map(|(key, node)| format!("{key} {node}"))
                .collect::<Vec<_>>()
                .join(", "),
        }
    }

    /// In some domain, `other` excludes every scope that this is in.
    fn is_excluded_by(&self, other: &Address) -> bool {
        let (scopes, excluded) = (&self.access.scopes, &other.access.excluded_scopes);
        let all_in = |domain| {
            scopes
                .iter()
                .filter(|own| own.domain == domain)
                .all(|own| excluded.contains(own))
        };
        scopes.iter().any(|scope| all_in(scope.domain))
    }

    fn overlap(&self, other: &Address) -> Overlap {
        let (own, theirs) = (&self.access, &other.access);
        let is_same_object = own.object.is_some() && own.object == theirs.object;
        let same_base = self
            .pointer
            .as_ref()
            .zip(other.pointer.as_ref())
            .filter(|(a, b)| a.base == b.base);
        let offsets = same_base
            .map(|(a, b)| (a.offset, b.offset))
            .or(own.offset.zip(theirs.offset).filter(|_| is_same_object));
        let meet = offsets
            .zip(self.bytes.zip(other.bytes))
            .map(|((a, b), (a_bytes, b_bytes))| {
                a < b.saturating_add(b_bytes) && b < a.saturating_add(a_bytes)
            });
        match meet {
            Some(false) => Overlap::Never,
            _ if !is_same_object && own.object_is_distinct && theirs.object_is_distinct => {
                Overlap::Never
            }
            _ if self.is_excluded_by(other) || other.is_excluded_by(self) => {
                Overlap::NeverByMetadata
            }
            Some(true) => Overlap::Certain,
            _ if is_same_object || own.scopes.iter().any(|scope| theirs.scopes.contains(scope)) => {
                Overlap::SameObject
            }
            _ => Overlap::Unknown,
        }
    }
}

impl Program<'_> {
    pub(super) fn has_direct_loads(&self) -> bool {
        self.ops
            .iter()
            .any(|op| matches!(op.kind, Kind::Memory(_, Action::DirectLoad)))
    }

    /// Fills in the addresses that the rules on direct loads and on scalar loads will ask for.
    pub(super) fn find_addresses(&mut self, facts: &Facts) {
        let has_direct_loads = self.has_direct_loads();
        let is_changing = |op| self.memory_of(op).is_some_and(Memory::may_change);
        let has_scalar_reads = self
            .ops
            .iter()
            .any(|op| op.kind == Kind::Memory(Unit::Scalar, Action::Load) && is_changing(op));
        let lanes = i64::from(facts.subtarget.wave_size());
        let mut sites = FxHashMap::default();
        for op in &self.ops {
            let (Kind::Memory(unit, action), Origin::Mir(instr), Some(index)) =
                (op.kind, &op.origin, op.memory)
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

    pub fn overlap(&self, first: OpId, second: OpId) -> Overlap {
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
            overlap => overlap,
        }
    }

    pub fn llvm_sees_no_overlap(&self, first: OpId, second: OpId) -> bool {
        let instr = |id| self.memory_of(self.op(id)).and_then(|memory| memory.instr);
        let answers = &self.alias_answers;
        instr(first)
            .zip(instr(second))
            .is_some_and(|(a, b)| !answers.may_overlap(a, b) || !answers.may_overlap(b, a))
    }

    /// Whether LLVM takes `access` to be apart from another write to LDS that has the scopes of `write`.
    pub fn is_apart_from_namesake(&self, write: OpId, access: OpId) -> bool {
        let is_namesake = |other: &OpId| {
            matches!(self.op(*other).kind, Kind::Memory(_, action) if action != Action::Load)
                && self.alias_metadata(*other) == self.alias_metadata(write)
        };
        (0..self.ops.len() as OpId)
            .filter(is_namesake)
            .any(|other| self.llvm_sees_no_overlap(other, access))
    }

    /// Whether the IR names both addresses by one value.
    pub fn has_same_pointer(&self, first: OpId, second: OpId) -> bool {
        let bases = |id| {
            self.addresses(id)
                .iter()
                .filter_map(|address| Some(&address.pointer.as_ref()?.base))
        };
        bases(first).any(|base| bases(second).any(|other| base == other))
    }

    /// The access's `!alias.scope` and `!noalias`; empty if it has neither.
    pub fn alias_metadata(&self, id: OpId) -> &str {
        self.addresses(id)
            .first()
            .map_or("", |address| &address.metadata)
    }

    /// Whether it has scopes or type-based alias information.
    pub fn has_alias_info(&self, id: OpId) -> bool {
        self.addresses(id)
            .iter()
            .any(|address| address.has_alias_info)
    }

    fn addresses(&self, id: OpId) -> &[Address] {
        self.memory_of(self.op(id))
            .map_or(&[], |memory| &memory.addresses)
    }
}

impl Memory {
    pub(super) fn may_change(&self) -> bool {
        !self.is_invariant && self.spaces.contains(Touch::GLOBAL)
    }
}
