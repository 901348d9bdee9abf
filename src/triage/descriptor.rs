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

pub fn changes(old: &Profile, new: &Profile, files_differ: bool) -> Vec<Change> {
    let is_news =
        |name: &str| old.lines == new.lines || !SIZES.iter().any(|word| name.contains(word));
    let shown = |value: Option<i64>| value.map_or("not given".to_owned(), |it| it.to_string());
    let values = old.descriptor.differences(&new.descriptor);
    let values =
        values.map(|(name, was, is)| (name, format!("was {}, and is {}", shown(was), shown(is))));
    let formulas = old.descriptor.other_formulas(&new.descriptor, files_differ);
    let formulas = formulas.map(|name| {
        (
            name,
            "cannot be worked out, and may have changed".to_owned(),
        )
    });
    let change = |(name, what): (&str, String)| {
        Change::new(Class::InstructionsChanged, "the kernel descriptor changed")
            .of_variant(name.trim_start_matches(".amdhsa_"))
            .because(format!("{name} {what}"))
    };
    let news = values.chain(formulas).filter(|(name, _)| is_news(name));
    news.map(change).collect()
}
