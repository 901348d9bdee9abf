//! Changes to what a kernel asks of the hardware.

use super::change::{Change, Class};
use crate::driver::profile::Profile;

/// The fields with these words in their names follow from the code, and the totals show them.
const SIZES: [&str; 8] = [
    "next_free",
    "accum_offset",
    "reserve_",
    "gpr_count",
    "private_segment_fixed_size",
    "private_segment_byte_size",
    "inst_pref_size",
    "granulated",
];

pub fn changes(old: &Profile, new: &Profile) -> Vec<Change> {
    let is_news =
        |name: &str| old.lines == new.lines || !SIZES.iter().any(|word| name.contains(word));
    let change = |(name, was, is): (&str, Option<i64>, Option<i64>)| {
        let [was, is] =
            [was, is].map(|value| value.map_or("not given".to_owned(), |it| it.to_string()));
        Change::new(Class::InstructionsChanged, "the kernel descriptor changed")
            .of_variant(name.trim_start_matches(".amdhsa_"))
            .because(format!("{name} was {was}, and is {is}"))
    };
    let differences = old.descriptor.differences(&new.descriptor);
    differences
        .filter(|(name, ..)| is_news(name))
        .map(change)
        .collect()
}
