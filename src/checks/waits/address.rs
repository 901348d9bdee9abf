//! Where a memory operand points, and whether two such places overlap.

use crate::syntax::mir::{Access, MemOperand, Pointer};

#[derive(Clone, Debug)]
pub struct Address {
    access: Access,
    pub pointer: Option<Pointer>,
    pub bytes: Option<i64>,
    /// As printed: `!alias.scope !5, !noalias !2`.
    pub metadata: String,
    pub has_alias_info: bool,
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
    pub fn new(operand: &MemOperand, access: Option<&Access>, lanes: i64) -> Address {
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

    pub fn overlap(&self, other: &Address) -> Overlap {
        let (own, theirs) = (&self.access, &other.access);
        let is_same_object = own.object.is_some() && own.object == theirs.object;
        let same_base = self
            .pointer
            .as_ref()
            .zip(other.pointer.as_ref())
            .filter(|(a, b)| a.base == b.base);
        let offsets = match same_base {
            Some((a, b)) => Some((a.offset, b.offset)),
            None if is_same_object => own.offset.zip(theirs.offset),
            None => None,
        };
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
