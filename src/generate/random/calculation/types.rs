//! The types that calculations use, and which of them go together.

use std::fmt;

use crate::rng::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Integer(u32),
    Half,
    BFloat,
    Float,
    Double,
}

use Element::*;

/// Each with how often it comes. The odd widths are those that the legalizer must widen or split.
const INTEGERS: [(usize, Element); 10] = [
    (3, Integer(1)),
    (1, Integer(4)),
    (6, Integer(8)),
    (12, Integer(16)),
    (1, Integer(24)),
    (30, Integer(32)),
    (1, Integer(33)),
    (1, Integer(48)),
    (12, Integer(64)),
    (1, Integer(128)),
];
const FLOATS: [(usize, Element); 4] = [(10, Half), (3, BFloat), (16, Float), (6, Double)];
const LENGTHS: [(usize, u32); 5] = [(30, 1), (9, 2), (2, 3), (4, 4), (1, 8)];

impl Element {
    pub fn bits(self) -> u32 {
        match self {
            Integer(bits) => bits,
            Half | BFloat => 16,
            Float => 32,
            Double => 64,
        }
    }

    fn all() -> impl Iterator<Item = (usize, Element)> {
        INTEGERS.into_iter().chain(FLOATS)
    }
}

/// A number, or a vector of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub element: Element,
    /// 1 for a number.
    pub length: u32,
}

impl Type {
    pub const FLAG: Type = Type::scalar(Integer(1));
    pub const WORD: Type = Type::scalar(Integer(32));

    pub const fn scalar(element: Element) -> Type {
        Type { element, length: 1 }
    }

    pub fn any(rng: &mut Rng) -> Type {
        Type::choose(rng, |_| true).expect("every type will do")
    }

    /// One of the usual types that `is_wanted`, by how common they are.
    pub fn choose(rng: &mut Rng, is_wanted: impl Fn(Type) -> bool) -> Option<Type> {
        let mut choices = Vec::new();
        for (element_weight, element) in Element::all() {
            for (length_weight, length) in LENGTHS {
                let ty = Type { element, length };
                if ty.bits() <= 512 && is_wanted(ty) {
                    choices.push((element_weight * length_weight, ty));
                }
            }
        }
        (!choices.is_empty()).then(|| rng.weighted(&choices))
    }

    /// Reads `i32` or `<4 x half>`.
    pub fn named(name: &str) -> Option<Type> {
        let vector = name.strip_prefix('<').and_then(|it| it.strip_suffix('>'));
        let (length, element) = vector.map_or(Some(("1", name)), |it| it.split_once(" x "))?;
        let (_, element) =
            Element::all().find(|(_, it)| Type::scalar(*it).to_string() == element)?;
        let length = length.parse().ok()?;
        Some(Type { element, length })
    }

    pub fn with(self, element: Element) -> Type {
        Type { element, ..self }
    }

    pub fn bits(self) -> u32 {
        self.element.bits() * self.length
    }

    pub fn is_integer(self) -> bool {
        matches!(self.element, Integer(_))
    }

    /// The type in which a value lies in memory, which has whole bytes and no padding.
    pub fn in_memory(self) -> Type {
        match self.element {
            Integer(bits) => self.with(Integer(bits.next_power_of_two().max(8))),
            _ => self,
        }
    }

    /// The room that a value takes in an array.
    pub fn bytes(self) -> u32 {
        (self.in_memory().bits() / 8).next_power_of_two()
    }

    /// The type that a letter in a shape stands for, if the shape's result has this one.
    pub fn relative(self, letter: char, rng: &mut Rng) -> Option<Type> {
        let bits = self.element.bits();
        let has_same_length = |other: Type| other.length == self.length;
        let is_alike =
            |other: Type| has_same_length(other) && other.is_integer() == self.is_integer();
        match letter {
            'T' => Some(self),
            'E' => Some(Type::scalar(self.element)),
            'B' => Some(self.with(Integer(1))),
            'S' => Some(self.with(Integer(bits))),
            'X' => Some(self.with(Integer(32))),
            'D' => (bits <= 64).then(|| self.with(Integer(2 * bits))),
            'H' => (bits >= 16 && bits.is_power_of_two()).then(|| self.with(Integer(bits / 2))),
            'N' => Type::choose(rng, |other| is_alike(other) && other.element.bits() < bits),
            'W' => Type::choose(rng, |other| is_alike(other) && other.element.bits() > bits),
            'I' => Type::choose(rng, |other| has_same_length(other) && other.is_integer()),
            'F' => Type::choose(rng, |other| has_same_length(other) && !other.is_integer()),
            'V' => Type::choose(rng, |other| {
                other.element == self.element && other.length > 1
            }),
            'R' => Type::choose(rng, |other| other != self && other.bits() == self.bits()),
            _ => unreachable!("the letter `{letter}` stands for no type"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.element {
            element if self.length > 1 => {
                write!(out, "<{} x {}>", self.length, Type::scalar(element))
            }
            Integer(bits) => write!(out, "i{bits}"),
            Half => write!(out, "half"),
            BFloat => write!(out, "bfloat"),
            Float => write!(out, "float"),
            Double => write!(out, "double"),
        }
    }
}
