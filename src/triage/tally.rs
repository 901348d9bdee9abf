//! Counting things on both sides, and the views of a function that comparisons share.

use std::collections::BTreeMap;

use crate::driver::profile::{Line, Profile, Role};
use crate::isa;

/// For each key, where it occurs on the old and on the new side.
pub struct Tally<Key>(pub BTreeMap<Key, Places>);

#[derive(Default)]
pub struct Places {
    pub old: Vec<usize>,
    pub new: Vec<usize>,
}

impl Places {
    pub fn grew(&self) -> bool {
        self.new.len() > self.old.len()
    }

    pub fn is_on_both_sides(&self) -> bool {
        !self.old.is_empty() && !self.new.is_empty()
    }

    /// The places on the side that has more.
    pub fn surplus(&self) -> (Vec<usize>, Vec<usize>) {
        if self.grew() {
            (Vec::new(), self.new.clone())
        } else {
            (self.old.clone(), Vec::new())
        }
    }
}

impl<Key: Ord> Tally<Key> {
    pub fn of<'a, Keys: IntoIterator<Item = (Key, usize)>>(
        old: &'a Profile,
        new: &'a Profile,
        keys: impl Fn(&'a Profile) -> Keys,
    ) -> Self {
        let mut places: BTreeMap<Key, Places> = BTreeMap::new();
        for (key, place) in keys(old) {
            places.entry(key).or_default().old.push(place);
        }
        for (key, place) in keys(new) {
            places.entry(key).or_default().new.push(place);
        }
        Tally(places)
    }

    pub fn differences(&self) -> impl Iterator<Item = (&Key, &Places)> {
        self.0
            .iter()
            .filter(|(_, places)| places.old.len() != places.new.len())
    }
}

/// Each with its position.
pub fn lines_of(profile: &Profile, role: Role) -> impl Iterator<Item = (&Line, usize)> {
    profile
        .lines
        .iter()
        .zip(0..)
        .filter(move |(line, _)| line.role == role)
}

pub fn is_skeleton(role: Role) -> bool {
    matches!(role, Role::Work | Role::Label)
}

/// The code without its waits and padding.
pub fn skeleton(profile: &Profile) -> impl Iterator<Item = &Line> {
    profile.lines.iter().filter(|line| is_skeleton(line.role))
}

/// The same instructions in the same order, perhaps on other registers.
pub fn is_aligned(old: &Profile, new: &Profile) -> bool {
    let is_alike = |(was, is): (&Line, &Line)| operations(&was.text).eq(operations(&is.text));
    skeleton(old).count() == skeleton(new).count() && skeleton(old).zip(skeleton(new)).all(is_alike)
}

/// The operations of a line, whichever encoding its registers and its neighbour allowed.
pub fn operations(text: &str) -> impl Iterator<Item = String> {
    let names = text
        .split("::")
        .filter_map(|half| half.split_whitespace().next());
    names.map(isa::plain_mnemonic)
}

/// The words after the mnemonic.
pub fn operands(text: &str) -> impl Iterator<Item = &str> {
    text.split([' ', ','])
        .filter(|word| !word.is_empty())
        .skip(1)
}

/// A line with each register reduced to its file: `v_add_u32 v, 4, v`.
pub fn without_registers(text: &str) -> String {
    let blank = |word| {
        let operand = str::trim_start_matches(word, ['-', '|']);
        let (file, rest) = operand.split_at_checked(1).unwrap_or_default();
        let is_numbered = rest
            .trim_start_matches('[')
            .starts_with(|c: char| c.is_ascii_digit());
        match file {
            "v" | "s" | "a" if is_numbered => &word[..word.len() - rest.len()],
            _ if operand.starts_with("vcc") => "s",
            _ => word,
        }
    };
    let halves = text.split("::").zip(operations(text));
    let words = halves.flat_map(|(half, name)| {
        std::iter::once(name).chain(operands(half).map(blank).map(Into::into))
    });
    words.collect::<Vec<_>>().join(" ")
}
