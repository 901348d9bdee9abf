//! Turns a shape into instructions. The head of `shapes/mod.rs` describes the notation.

use std::collections::btree_map::{BTreeMap, Entry};
use std::sync::LazyLock;

use regex::Regex;

use super::shapes::Shape;
use super::types::Type;
use super::{Writer, constants};

static HOLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{([^{}]*)\}|\$(\d+)").expect("valid pattern"));

/// What one use of a shape has settled.
struct Choices<'s> {
    types: BTreeMap<char, Type>,
    holes: BTreeMap<&'s str, String>,
    /// One for each step so far. It is empty if the step has none.
    results: Vec<String>,
    depth: usize,
}

/// The letter of the type that a hole is, or that it has.
fn letter_in(hole: &str) -> Option<char> {
    let last = hole.rsplit(':').next()?;
    last.parse().ok().filter(char::is_ascii_uppercase)
}

impl Writer<'_> {
    /// `None` if the shape needs a relative that `ty` lacks, such as a type narrower than `i1`.
    pub(super) fn expand(&mut self, shape: &Shape, ty: Type, depth: usize) -> Option<String> {
        let mut choices = Choices {
            types: BTreeMap::from([('T', ty)]),
            holes: BTreeMap::new(),
            results: Vec::new(),
            depth,
        };
        let holes = HOLE.captures_iter(shape.steps);
        for letter in holes.filter_map(|hole| letter_in(hole.get(1)?.as_str())) {
            if let Entry::Vacant(entry) = choices.types.entry(letter) {
                entry.insert(ty.relative(letter, &mut self.rng)?);
            }
        }
        if !self.frame.globals.contains(shape.declarations) {
            self.frame.globals += shape.declarations;
        }
        for step in shape.steps.split(';').map(str::trim) {
            let instruction = self.filled(step, &mut choices);
            if ["store ", "fence ", "call void "]
                .iter()
                .any(|start| step.starts_with(start))
            {
                self.body.effect(&instruction);
                choices.results.push(String::new());
            } else {
                choices.results.push(self.body.compute(&instruction));
            }
        }
        choices
            .results
            .into_iter()
            .rfind(|result| !result.is_empty())
    }

    fn filled<'s>(&mut self, step: &'s str, choices: &mut Choices<'s>) -> String {
        let (mut text, mut done) = (String::new(), 0);
        for found in HOLE.captures_iter(step) {
            text += &step[done..found.get_match().start()];
            done = found.get_match().end();
            let Some(hole) = found.get(1).map(|hole| hole.as_str()) else {
                text += &choices.results[found[2].parse::<usize>().expect("digits") - 1];
                continue;
            };
            if !choices.holes.contains_key(hole) {
                let filling = self.filling(hole, choices);
                choices.holes.insert(hole, filling);
            }
            text += &choices.holes[hole];
        }
        text + &step[done..]
    }

    fn filling(&mut self, hole: &str, choices: &Choices) -> String {
        if hole.contains('|') {
            return self.one_of(hole, choices);
        }
        let (name, ty) = hole.split_once(':').unwrap_or((hole, "T"));
        let ty = letter_in(ty).map_or(Type::named(ty), |letter| Some(choices.types[&letter]));
        let ty = ty.expect("a shape names only real types");
        let (result, rng) = (choices.types[&'T'], &mut self.rng);
        let bits = i128::from(ty.element.bits());
        if let Some(letter) = letter_in(name) {
            return choices.types[&letter].to_string();
        }
        if let Ok(number) = name.parse() {
            return constants::exactly(ty, number);
        }
        match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "a" | "b" | "c" | "d" => self.value(ty, choices.depth),
            "x" | "y" => self.defined_value(ty, choices.depth),
            "ak" if rng.percent(65) => self.value(ty, choices.depth),
            "k" | "ak" => constants::any(ty, rng),
            "u" => self.uniform_input(ty),
            "mask" => constants::any_mask(ty, rng),
            "shift" => constants::any_shift(ty, rng),
            "top" => constants::exactly(ty, bits - 1),
            "half" => constants::exactly(ty, bits / 2),
            "sign" => constants::exactly(ty, 1 << (bits - 1)),
            "amounts" => constants::exactly(ty, (1 << bits.ilog2()) - 1),
            "index" => rng.below(ty.length as usize).to_string(),
            "indices" => ((1 << ty.length.ilog2()) - 1).to_string(),
            "shuffle" => constants::shuffle(result.length, ty.length, rng),
            "pair" => format!("{{{result}, {ty}}}"),
            "bytes" => ty.bytes().to_string(),
            "icmp" => self.one_of("eq|ne|ult|ule|ugt|uge|slt|sle|sgt|sge", choices),
            "fcmp" => self.one_of(
                "oeq|one|olt|ole|ogt|oge|ord|uno|ueq|une|ult|ule|ugt|uge",
                choices,
            ),
            "wrap" => self.flags("nsw|nuw|nsw nuw", choices),
            "fast" => self.flags(
                "nnan|nsz|ninf|nnan nsz|nnan ninf|contract|contract nsz|fast",
                choices,
            ),
            "wave" => format!("i{}", if self.target.is_wave64() { 64 } else { 32 }),
            "cell" => self.output_cell(2 * ty.bytes()),
            "stack" => self.stack_array(ty),
            "tile" => self.tile(ty),
            "buffer" => self.buffer(),
            "clobbers" => self.clobbers(),
            _ => unreachable!("`{hole}` is no hole of a shape"),
        }
    }

    /// A choice may name an earlier step's result.
    fn one_of(&mut self, list: &str, choices: &Choices) -> String {
        let chosen = self.rng.pick(&list.split('|').collect::<Vec<_>>());
        match chosen
            .strip_prefix('$')
            .and_then(|number| number.parse::<usize>().ok())
        {
            Some(number) => choices.results[number - 1].clone(),
            None => chosen.to_owned(),
        }
    }

    fn flags(&mut self, list: &str, choices: &Choices) -> String {
        if self.style.has_poison && !self.is_strict && self.rng.percent(50) {
            self.one_of(list, choices)
        } else {
            String::new()
        }
    }

    /// Most of the low registers of one kind, which forces what lives there to be spilled or moved.
    fn clobbers(&mut self) -> String {
        let (kind, numbers): (_, Vec<_>) = if self.rng.percent(50) {
            ('v', (0..24).collect())
        } else {
            ('s', (4..30).chain(40..92).collect())
        };
        let names: Vec<_> = numbers
            .iter()
            .map(|number| format!("~{{{kind}{number}}}"))
            .collect();
        names.join(",")
    }
}
