//! What a function asks of the hardware, as its descriptor and the compiler's comments state it.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::syntax::asm::{Declared, Metadata};

/// The names under which the forms of a descriptor give the bytes of scratch for each lane.
const SCRATCH: [&str; 3] = [
    ".amdhsa_private_segment_fixed_size",
    "workitem_private_segment_byte_size",
    "ScratchSize",
];
const HSA_FIELD: &str = ".amdhsa_";
const OCCUPANCY: &str = "Occupancy";
/// Without HSA, only these comments give the modes and the size of LDS.
const COMMENTS: [&str; 3] = ["FloatMode", "IeeeMode", "LDSByteSize"];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Descriptor {
    /// Those whose value can be worked out.
    pub fields: BTreeMap<String, i64>,
    /// The others. LLVM's own formulas have a digest that changes with them; of the rest nothing is known.
    pub formulas: BTreeMap<String, Option<u64>>,
    pub scratch: Option<usize>,
    /// The waves that fit on one SIMD, by the compiler's count.
    pub occupancy: Option<usize>,
}

impl Descriptor {
    pub(super) fn of(declared: &Declared, function: &str) -> Descriptor {
        let value = |name| declared.field(function, name, &|_, _| None);
        let is_comment = |name: &str| name.starts_with(char::is_uppercase) || !name.contains('_');
        let names = declared.field_names(function);
        let has_descriptor = names.clone().any(|name| !is_comment(name));
        let kept = names.filter(|name| {
            if has_descriptor {
                !is_comment(name)
            } else {
                COMMENTS.contains(name)
            }
        });
        let (mut fields, mut formulas) = (BTreeMap::new(), BTreeMap::new());
        for name in kept {
            if let Some(value) = value(name) {
                fields.insert(name.to_owned(), value);
            } else if let Some(text) = declared.formula(function, name) {
                let sample = declared.evaluate(text, &stand_in);
                let digest = sample.map(|sample| FxBuildHasher.hash_one((text.trim(), sample)));
                formulas.insert(name.to_owned(), digest);
            }
        }
        Descriptor {
            fields,
            formulas,
            scratch: SCRATCH
                .into_iter()
                .find_map(value)
                .and_then(|bytes| bytes.try_into().ok()),
            occupancy: value(OCCUPANCY).and_then(|waves| waves.try_into().ok()),
        }
    }

    /// With no IR, nothing else says how the host lays out the arguments and sizes the launch.
    pub(super) fn add_metadata(&mut self, metadata: &Metadata) {
        let mut add = |name: &str, value: Option<u32>| {
            if let Some(value) = value {
                self.fields.insert(format!("metadata.{name}"), value.into());
            }
        };
        add("group_segment_fixed_size", metadata.lds_size);
        add("private_segment_fixed_size", metadata.scratch_size);
        add("kernarg_segment_size", metadata.size_of_arguments);
        add("max_flat_workgroup_size", metadata.most_work_items);
        for (axis, size) in metadata.required_size.into_iter().flatten().enumerate() {
            add(&format!("reqd_workgroup_size[{axis}]"), Some(size));
        }
        for (position, argument) in metadata.arguments.iter().enumerate() {
            let name = format!("args[{position}].{}", argument.value_kind);
            add(&format!("{name}.offset"), Some(argument.offset));
            add(&format!("{name}.size"), Some(argument.size));
        }
    }

    /// Only such a kernel comes with the metadata from which a launch can be made.
    pub fn is_of_hsa_kernel(&self) -> bool {
        self.fields.keys().any(|name| name.starts_with(HSA_FIELD))
    }

    /// The fields with different values, each with ours and the other's. Only between two HSA
    /// kernels does a missing field count, since the others may be mere comments.
    pub fn differences<'a>(
        &'a self,
        other: &'a Descriptor,
    ) -> impl Iterator<Item = (&'a str, Option<i64>, Option<i64>)> {
        let counts_missing = self.is_of_hsa_kernel() && other.is_of_hsa_kernel();
        let names: BTreeSet<_> = self.fields.keys().chain(other.fields.keys()).collect();
        names.into_iter().filter_map(move |name| {
            let [own, others] = [self, other].map(|side| side.fields.get(name).copied());
            let counts = counts_missing || own.is_some() && others.is_some();
            (counts && own != others).then_some((name.as_str(), own, others))
        })
    }

    /// The fields that neither side can work out, and that may have different values.
    pub fn other_formulas<'a>(
        &'a self,
        other: &'a Descriptor,
        files_differ: bool,
    ) -> impl Iterator<Item = &'a str> {
        let differing = self.formulas.iter().filter(move |(name, own)| {
            let others = other.formulas.get(*name);
            others.is_some_and(|others| others != *own || own.is_none() && files_differ)
        });
        differing.map(|(name, _)| name.as_str())
    }

    /// Drops the fields that only one of the two has, and the formulas, which each compiler spells
    /// in its own way.
    pub fn keep_common_fields(&mut self, other: &mut Descriptor) {
        self.formulas.clear();
        other.formulas.clear();
        self.fields
            .retain(|name, _| other.fields.contains_key(name));
        other
            .fields
            .retain(|name, _| self.fields.contains_key(name));
    }
}

/// A value for what the assembler works out from the GPU and the code, or the linker from another file.
fn stand_in(name: &str, arguments: &[i64]) -> Option<i64> {
    const FUNCTIONS: [&str; 4] = ["totalnumvgprs", "extrasgprs", "occupancy", "instprefsize"];
    let is_resource = name.trim_start_matches('.').contains('.');
    let mixed = arguments
        .iter()
        .fold(1, |all: i64, it| all.wrapping_mul(3).wrapping_add(*it));
    (FUNCTIONS.contains(&name) || is_resource).then_some(mixed)
}
