//! What a function asks of the hardware, as its descriptor and the compiler's comments state it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::syntax::asm::Declared;

/// The names under which the forms of a descriptor give the bytes of scratch for each lane.
const SCRATCH: [&str; 3] = [
    ".amdhsa_private_segment_fixed_size",
    "workitem_private_segment_byte_size",
    "ScratchSize",
];
const OCCUPANCY: &str = "Occupancy";
/// Without HSA, only these comments give the modes and the size of LDS.
const COMMENTS: [&str; 3] = ["FloatMode", "IeeeMode", "LDSByteSize"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Descriptor {
    /// Those whose value can be worked out.
    pub fields: BTreeMap<String, i64>,
    pub scratch: Option<usize>,
    /// The waves that fit on one SIMD, by the compiler's count.
    pub occupancy: Option<usize>,
}

impl Descriptor {
    pub(super) fn of(declared: &Declared, function: &str) -> Descriptor {
        let value = |name| declared.evaluate(declared.field(function, name)?, &|_, _| None);
        let is_comment = |name: &str| name.starts_with(char::is_uppercase) || !name.contains('_');
        let names = declared.fields(function).iter().map(|(name, _)| *name);
        let has_descriptor = names.clone().any(|name| !is_comment(name));
        let kept = names.filter(|name| {
            if has_descriptor {
                !is_comment(name)
            } else {
                COMMENTS.contains(name)
            }
        });
        Descriptor {
            fields: kept
                .filter_map(|name| Some((name.to_owned(), value(name)?)))
                .collect(),
            scratch: SCRATCH
                .into_iter()
                .find_map(value)
                .and_then(|bytes| bytes.try_into().ok()),
            occupancy: value(OCCUPANCY).and_then(|waves| waves.try_into().ok()),
        }
    }

    /// Only such a kernel comes with the metadata from which a launch can be made.
    pub fn is_of_hsa_kernel(&self) -> bool {
        self.fields.keys().any(|name| name.starts_with(".amdhsa_"))
    }

    /// The fields that both have with different values, each with ours and the other's.
    pub fn differences<'a>(
        &'a self,
        other: &'a Descriptor,
    ) -> impl Iterator<Item = (&'a str, i64, i64)> {
        let both = self
            .fields
            .iter()
            .filter_map(|(name, own)| Some((name.as_str(), *own, *other.fields.get(name)?)));
        both.filter(|(_, own, other)| own != other)
    }
}
