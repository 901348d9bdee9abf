//! Random programs that are made to be run: each stores a few values that it calculates.
//!
//! A value is a tree of [shapes](shapes), whose leaves are loads, arguments and constants. Each
//! lane has cells of its own in memory, so there is no race. Divisors, indices and the conditions
//! of branches are never poison, so there is no undefined behaviour.

mod body;
mod constants;
mod control;
mod expand;
mod frame;
mod shapes;
mod style;
mod types;

use super::target::{Stage, Target};
use crate::rng::Rng;
use body::{Body, Value};
use frame::Frame;
use shapes::Shape;
use style::Style;
use types::Type;

struct Writer<'a> {
    target: &'a Target,
    rng: Rng,
    style: Style,
    frame: Frame,
    body: Body,
    /// The body is that of a helper, which has only its parameters to go by.
    is_in_callee: bool,
    /// The value that is being made must not be poison.
    is_strict: bool,
    /// The chance that a leaf of the current result is the same in all lanes.
    uniformity: usize,
}

/// The IR of one program. Its intrinsics are not declared, and lack the suffixes for their types.
pub fn write(target: &Target, mut rng: Rng) -> String {
    let mut writer = Writer {
        target,
        style: Style::choose(target, &mut rng),
        rng,
        frame: Frame::default(),
        body: Body::new(),
        is_in_callee: false,
        is_strict: false,
        uniformity: 0,
    };
    let held = writer.hold_values();
    for _ in 0..writer.style.results {
        writer.uniformity = writer.rng.pick(&writer.style.uniformities);
        writer.statement();
    }
    for value in &held {
        writer.store(value);
    }
    let text = writer.finish();
    // GlobalISel cannot translate bfloat, and half fits wherever it stands.
    if target.global_isel {
        text.replace("bfloat", "half")
    } else {
        text
    }
}

impl Writer<'_> {
    fn statement(&mut self) {
        let value = self.result();
        if self.rng.percent(self.style.branching) {
            self.store_sometimes(&value);
        } else {
            self.store(&value);
        }
    }

    /// A value whose last step is one of this program's own shapes.
    fn result(&mut self) -> Value {
        let (shape, depth) = (self.rng.pick(&self.style.menu), self.style.depth);
        let ty = self.style.type_for(shape, &mut self.rng);
        // Most combines start from a further use of what they match.
        let text = if self.may_use(shape) && self.rng.percent(50) {
            self.expand(shape, ty, depth)
        } else {
            None
        };
        let text = text.unwrap_or_else(|| self.value(ty, depth + 1));
        Value { text, ty }
    }

    /// A register or a constant that is the top of a tree no deeper than `depth`.
    fn value(&mut self, ty: Type, depth: usize) -> String {
        let may_be_poison = self.style.has_poison && !self.is_strict;
        let earlier: Vec<_> = self
            .body
            .in_scope
            .iter()
            .filter(|it| it.ty == ty)
            .cloned()
            .collect();
        if !earlier.is_empty()
            && (may_be_poison || !self.style.has_poison)
            && self.rng.percent(self.style.reuse)
        {
            return self.rng.pick(&earlier).text;
        }
        let text = self.new_value(ty, depth);
        self.body.in_scope.push(Value {
            text: text.clone(),
            ty,
        });
        text
    }

    fn new_value(&mut self, ty: Type, depth: usize) -> String {
        const ATTEMPTS: usize = 6;
        if depth == 0 || self.rng.percent(15) {
            return self.leaf(ty);
        }
        if self.rng.percent(self.style.branching) {
            return self.control(ty, depth - 1);
        }
        for attempt in 0..ATTEMPTS {
            let shape = if attempt < ATTEMPTS / 2 && self.rng.percent(80) {
                self.rng.pick(&self.style.menu)
            } else {
                self.rng.pick(&shapes::common())
            };
            if shape.gives(ty)
                && self.may_use(shape)
                && let Some(text) = self.expand(shape, ty, depth - 1)
            {
                return text;
            }
        }
        self.leaf(ty)
    }

    fn leaf(&mut self, ty: Type) -> String {
        if self.rng.percent(6) {
            return constants::any(ty, &mut self.rng);
        }
        if self.is_in_callee {
            return self.body.new_parameter(ty, false);
        }
        self.input(ty)
    }

    /// A value that is not poison, whatever the inputs are.
    fn defined_value(&mut self, ty: Type, depth: usize) -> String {
        let was_strict = std::mem::replace(&mut self.is_strict, true);
        let text = self.value(ty, depth);
        self.is_strict = was_strict;
        text
    }

    fn may_use(&self, shape: &Shape) -> bool {
        let has_whole_group =
            self.target.stage == Stage::Kernel && self.body.divergence == 0 && !self.is_in_callee;
        (!shape.may_be_poison || self.style.has_poison && !self.is_strict)
            && (!shape.needs_memory || !self.is_in_callee)
            && (!shape.needs_whole_group || has_whole_group)
    }
}
