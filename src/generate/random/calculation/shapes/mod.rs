//! The pieces that calculations are made of, as data. They are those that LLVM's combines match.
//!
//! A shape is a few steps of IR, apart by semicolons. `$2` is the result of its second step, and the
//! last result is that of the shape. Braces mark a hole, and the same hole is filled the same way.
//!
//! | Hole | Filled with |
//! |---|---|
//! | `{T}` | The type of the result. `Type::relative` has the other letters. |
//! | `{a}` to `{d}` | An operand of type T. `{a:N}` and `{a:i32}` give the type, and `{a2}` is another. |
//! | `{x}`, `{y}`; `{u}` | An operand that is never poison; a uniform input. |
//! | `{k}`, `{mask}`, `{shift}`; `{ak}` | A constant of that kind; an operand or a constant. |
//! | `{-1}`, `{top}`, `{half}`, `{sign}` | That number; the width less one, half of it, the sign bit. |
//! | `{amounts}`, `{indices}` | A mask that keeps a shift, or an index into a vector, in range. |
//! | `{add\|sub}`, `{icmp}`, `{fcmp}` | One of these words; a predicate. |
//! | `{pair:B}` | A structure of a T and that type. |
//! | `{wrap}`, `{fast}` | Flags that may make poison, or nothing. |
//! | `{cell}`, `{stack}`, `{tile}`, `{buffer}` | Global memory of the lane's own, an alloca, LDS, a resource. |

mod floats;
mod integers;
mod memory;
mod waves;

use super::types::Type;
use crate::generate::random::target::{On, Target};
use crate::rng::Rng;

/// Each with how likely a program is to draw on it.
pub const SUBJECTS: &[(usize, &[Shape])] = &[
    (6, integers::COMMON),
    (8, integers::BITS),
    (8, integers::ARITHMETIC),
    (8, integers::IDIOMS),
    (3, integers::HARDWARE),
    (5, integers::VECTORS),
    (4, floats::COMMON),
    (8, floats::SPECIAL),
    (7, floats::IDIOMS),
    (4, memory::ROUND_TRIPS),
    (6, memory::NEIGHBOURS),
    (2, memory::ATOMICS),
    (1, memory::PIPELINES),
    (3, waves::CROSS_LANE),
    (2, waves::MATRICES),
];

/// Those that any program may use, on any GPU.
pub fn common() -> Vec<&'static Shape> {
    integers::COMMON.iter().chain(floats::COMMON).collect()
}

/// The types that a shape's result may have.
#[derive(Clone, Copy)]
enum Gives {
    Any,
    Integers,
    /// Integers of 8 to 64 bits, in a power of two.
    Words,
    Floats,
    Flags,
    Scalars,
    Vectors,
    /// Whatever lies in memory as it is.
    Stored,
    /// Their names, apart by commas.
    Only(&'static str),
}

pub struct Shape {
    gives: Gives,
    pub steps: &'static str,
    on: On,
    wave32_only: bool,
    /// The first version of LLVM that has its intrinsics.
    since: u32,
    /// Of the intrinsics that the linked LLVM does not know.
    pub declarations: &'static str,
    pub may_be_poison: bool,
    /// It uses the program's arguments, which a callee does not have.
    pub needs_memory: bool,
    pub needs_whole_group: bool,
}

const fn shape(gives: Gives, steps: &'static str) -> Shape {
    Shape {
        gives,
        steps,
        on: On::ALL,
        wave32_only: false,
        since: 0,
        declarations: "",
        may_be_poison: false,
        needs_memory: false,
        needs_whole_group: false,
    }
}

impl Shape {
    const fn on(self, on: On) -> Shape {
        Shape { on, ..self }
    }

    const fn wave32(self) -> Shape {
        Shape {
            wave32_only: true,
            ..self
        }
    }

    const fn since(self, since: u32, declarations: &'static str) -> Shape {
        Shape {
            since,
            declarations,
            ..self
        }
    }

    const fn may_be_poison(self) -> Shape {
        Shape {
            may_be_poison: true,
            ..self
        }
    }

    const fn with_memory(self) -> Shape {
        Shape {
            needs_memory: true,
            ..self
        }
    }

    const fn with_whole_group(self) -> Shape {
        Shape {
            needs_whole_group: true,
            ..self
        }
    }

    pub fn suits(&self, target: &Target) -> bool {
        target.is(self.on)
            && target.llvm_major >= self.since
            && !(self.wave32_only && target.is_wave64())
            && (target.has_lds() || !self.needs_whole_group)
    }

    pub fn gives(&self, ty: Type) -> bool {
        let bits = ty.element.bits();
        match self.gives {
            Gives::Any => true,
            Gives::Integers => ty.is_integer(),
            Gives::Words => ty.is_integer() && matches!(bits, 8 | 16 | 32 | 64),
            Gives::Floats => !ty.is_integer(),
            Gives::Flags => bits == 1,
            Gives::Scalars => ty.length == 1,
            Gives::Vectors => ty.length > 1,
            Gives::Stored => ty == ty.in_memory(),
            Gives::Only(names) => names.split(", ").any(|name| Type::named(name) == Some(ty)),
        }
    }

    pub fn any_type(&self, rng: &mut Rng) -> Type {
        let ty = match self.gives {
            Gives::Only(names) => Type::named(rng.pick(&names.split(", ").collect::<Vec<_>>())),
            _ => Type::choose(rng, |ty| self.gives(ty)),
        };
        ty.expect("each shape gives some type")
    }
}
