//! Each pair of integer operations, with its sources in each kind of register and its result used in
//! each way; and trees of bitwise operations for `v_bitop3_b32`.

use anyhow::{Context as _, Result};
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::values::IntValue;

use super::File;
use super::builder::{Convention, ModuleBuilder};

const TRIPLE: &str = "amdgcn-amd-amdhsa";
/// None of the instructions; the first; a wider constant bus and literals; `v_bitop3_b32` with each bus.
const PAIR_GPUS: &[&str] = &["gfx803", "gfx900", "gfx1030", "gfx950", "gfx1250"];
const TREE_GPUS: &[&str] = &["gfx950", "gfx1250"];

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
enum Op {
    Add,
    Shl,
    And,
    Or,
    Xor,
}

const BITWISE: [Op; 3] = [Op::And, Op::Or, Op::Xor];
const OPS: [Op; 5] = [Op::Add, Op::Shl, Op::And, Op::Or, Op::Xor];

/// A letter for each source: `v` in a VGPR, `s` in an SGPR, `i` an inline constant, `l` a literal,
/// `u` uniform but in a VGPR.
const SOURCES: &[&str] = &[
    "vvv", "svv", "vsv", "vvs", "ssv", "svs", "vss", "sss", "viv", "vvi", "vii", "vis", "vlv",
    "vvl", "vll", "vls", "uuu",
];

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
enum Shape {
    InnerFirst,
    InnerSecond,
    /// The inner result has a second use.
    Shared,
    /// Both operands of the outer operation are operations.
    #[strum(to_string = "Rivals{0}")]
    Rivals(Op),
}

pub fn files() -> Result<Vec<File>> {
    let context = Context::create();
    let runs = |gpus: &'static [&str]| {
        gpus.iter()
            .flat_map(|gpu| ["", " -global-isel"].map(|selector| format!("-mcpu={gpu}{selector}")))
    };
    let mut files = Vec::new();
    for outer in OPS {
        let builder = ModuleBuilder::new(
            &context,
            &format!("three-op-{outer}").to_lowercase(),
            TRIPLE,
        );
        for inner in OPS {
            let others = [Shape::InnerSecond, Shape::Shared]
                .into_iter()
                .chain(OPS.map(Shape::Rivals));
            for (shape, sources) in SOURCES
                .iter()
                .map(|sources| (Shape::InnerFirst, *sources))
                .chain(others.map(|shape| (shape, "vvv")))
            {
                pair(&builder, [outer, inner], shape, sources)?;
            }
        }
        files.push(builder.into_file(
            &format!("{outer} of each operation, fusable or not."),
            runs(PAIR_GPUS),
        )?);
    }
    let builder = ModuleBuilder::new(&context, "three-op-trees", TRIPLE);
    for outer in BITWISE {
        for left in BITWISE {
            for right in BITWISE {
                trees(&builder, [outer, left, right])?;
            }
        }
    }
    files.push(builder.into_file(
        "Bitwise functions of three values, with sources repeated and negated.",
        runs(TREE_GPUS),
    )?);
    Ok(files)
}

struct Body<'a, 'c> {
    builder: &'a ModuleBuilder<'c>,
    sources: Vec<IntValue<'c>>,
}

impl<'a, 'c> Body<'a, 'c> {
    /// Starts a function with one source for each letter of `kinds`.
    fn start(builder: &'a ModuleBuilder<'c>, name: &str, kinds: &str) -> Result<Self> {
        let ModuleBuilder { context, code, .. } = builder;
        let (word, float) = (context.i32_type(), context.f32_type());
        let types: Vec<_> = std::iter::once(builder.pointer_type(1).into())
            .chain(kinds.chars().map(|_| word.into()))
            .collect();
        let function = builder.start_function(&name.to_lowercase(), Convention::Function, &types);
        let mut sources = Vec::new();
        for (position, kind) in (1..).zip(kinds.chars()) {
            let parameter = function
                .get_nth_param(position)
                .context("no such parameter")?
                .into_int_value();
            if matches!(kind, 's' | 'u') {
                let in_sgprs =
                    context.create_enum_attribute(Attribute::get_named_enum_kind_id("inreg"), 0);
                function.add_attribute(AttributeLoc::Param(position), in_sgprs);
            }
            sources.push(match kind {
                'i' => builder.i32(3 + i64::from(position)),
                'l' => builder.i32(0x1234_5600 + 37 * i64::from(position)),
                'u' => {
                    let square = code
                        .build_bit_cast(parameter, float, "")?
                        .into_float_value();
                    code.build_bit_cast(code.build_float_mul(square, square, "")?, word, "")?
                        .into_int_value()
                }
                _ => parameter,
            });
        }
        Ok(Body { builder, sources })
    }

    fn apply(&self, op: Op, a: IntValue<'c>, b: IntValue<'c>) -> Result<IntValue<'c>> {
        let code = &self.builder.code;
        // A shift by a literal would be poison.
        let amount = b
            .get_zero_extended_constant()
            .map_or(b, |amount| self.builder.i32((amount % 32).cast_signed()));
        Ok(match op {
            Op::Add => code.build_int_add(a, b, ""),
            Op::Shl => code.build_left_shift(a, amount, ""),
            Op::And => code.build_and(a, b, ""),
            Op::Or => code.build_or(a, b, ""),
            Op::Xor => code.build_xor(a, b, ""),
        }?)
    }

    fn finish(self, results: &[IntValue<'c>]) -> Result<()> {
        let code = &self.builder.code;
        let out = code
            .get_insert_block()
            .and_then(|block| block.get_parent()?.get_first_param())
            .context("no output")?;
        for result in results {
            code.build_store(out.into_pointer_value(), *result)?
                .set_volatile(true)?;
        }
        code.build_return(None)?;
        Ok(())
    }
}

fn pair(builder: &ModuleBuilder, [outer, inner]: [Op; 2], shape: Shape, kinds: &str) -> Result<()> {
    let name = format!("{inner}_{outer}_{kinds}_{shape}");
    let body = Body::start(builder, &name, &format!("{kinds}v"))?;
    let [a, b, c, d] = [0, 1, 2, 3].map(|index| body.sources[index]);
    let first = body.apply(inner, a, b)?;
    let results = match shape {
        Shape::InnerFirst => vec![body.apply(outer, first, c)?],
        Shape::InnerSecond => vec![body.apply(outer, c, first)?],
        Shape::Shared => vec![body.apply(outer, first, c)?, first],
        Shape::Rivals(rival) => vec![body.apply(outer, first, body.apply(rival, c, d)?)?],
    };
    body.finish(&results)
}

/// `outer(left(a, b), right(x, y))`, for several choices of `x` and `y`.
fn trees(builder: &ModuleBuilder, [outer, left, right]: [Op; 3]) -> Result<()> {
    for (x, y) in [
        ("a", "c"),
        ("c", "b"),
        ("not_a", "c"),
        ("not_c", "b"),
        ("not_a", "not_b"),
    ] {
        let body = Body::start(
            builder,
            &format!("{outer}_{left}_a_b_{right}_{x}_{y}"),
            "vvv",
        )?;
        let source = |name: &str| -> Result<_> {
            let value = body.sources[["a", "b", "c"]
                .iter()
                .position(|letter| name.ends_with(letter))
                .context("no such source")?];
            if name.starts_with("not") {
                body.apply(Op::Xor, value, builder.i32(-1))
            } else {
                Ok(value)
            }
        };
        let first = body.apply(left, source("a")?, source("b")?)?;
        let result = body.apply(outer, first, body.apply(right, source(x)?, source(y)?)?)?;
        body.finish(&[result])?;
    }
    Ok(())
}
