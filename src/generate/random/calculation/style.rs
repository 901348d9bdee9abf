//! One program's habits. A program draws on only a few shapes and types, so that rare pairs meet.

use super::shapes::{self, Shape};
use super::types::Type;
use crate::generate::random::target::Target;
use crate::rng::Rng;

/// Chances are in percent.
pub struct Style {
    pub menu: Vec<&'static Shape>,
    /// The types that results have, where their shapes allow.
    types: Vec<Type>,
    pub results: usize,
    pub depth: usize,
    /// That a value comes from a branch, a loop or a call.
    pub branching: usize,
    /// That an operand is a value from before.
    pub reuse: usize,
    /// For each result, one of these is the chance that a leaf is uniform.
    pub uniformities: [usize; 2],
    /// Instructions may have flags that make poison, and read lanes that are not active.
    pub has_poison: bool,
    /// How many wide values stay alive through the whole program.
    pub held: usize,
}

impl Style {
    pub fn choose(target: &Target, rng: &mut Rng) -> Style {
        let mut menu = Vec::new();
        for _ in 0..rng.within(1..=3) {
            let subject = rng.weighted(shapes::SUBJECTS);
            let suitable: Vec<_> = subject.iter().filter(|shape| shape.suits(target)).collect();
            for _ in 0..rng.within(1..=4).min(suitable.len()) {
                menu.push(rng.pick(&suitable));
            }
        }
        if menu.is_empty() {
            menu = shapes::common();
        }
        Style {
            has_poison: rng.percent(15) || menu.iter().any(|shape| shape.may_be_poison),
            menu,
            types: (0..3).map(|_| Type::any(rng)).collect(),
            results: rng.within(2..=8),
            depth: rng.weighted(&[(4, 1), (4, 2), (1, 3)]),
            branching: rng.pick(&[0, 0, 0, 10, 30]),
            reuse: rng.pick(&[10, 30, 60]),
            uniformities: [(); 2].map(|()| rng.pick(&[0, 0, 0, 40, 100, 100])),
            held: if rng.percent(6) {
                rng.within(3..=14)
            } else {
                0
            },
        }
    }

    pub fn type_for(&self, shape: &Shape, rng: &mut Rng) -> Type {
        let favourite = rng.pick(&self.types);
        if shape.gives(favourite) {
            favourite
        } else {
            shape.any_type(rng)
        }
    }
}
