//! Every reduction at every width, with each kind of input and each strategy.

use anyhow::{Context as _, Result};
use inkwell::IntPredicate;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::context::Context;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicValueEnum, FunctionValue, IntValue, PointerValue};

use super::File;
use super::builder::{Convention, ModuleBuilder};

const TRIPLE: &str = "amdgcn-amd-amdhsa";
const INTEGER_OPERATIONS: &[&str] = &[
    "umin", "umax", "min", "max", "add", "sub", "and", "or", "xor",
];
const FLOAT_OPERATIONS: &[&str] = &["fmin", "fmax", "fadd", "fsub"];
const STRATEGIES: [i64; 3] = [0, 1, 2];

/// One GPU for each way of lowering. gfx6 and gfx7 are left out, since LLVM 22 crashes on them; so
/// is gfx8 at 64 bits, where it uses an instruction from gfx9.
const TARGETS: &[&str] = &[
    "-mcpu=gfx900",
    "-mcpu=gfx942",
    "-mcpu=gfx1030",
    "-mcpu=gfx1100 -mattr=+wavefrontsize64",
    "-mcpu=gfx1200",
    "-mcpu=gfx1250",
];
const WORD_TARGET: &str = "-mcpu=gfx803";

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
enum Input {
    Uniform,
    Divergent,
    Constant,
    Poison,
    /// A divergent value on one side of a divergent branch, and a uniform one on the other.
    Branches,
    /// In each turn of a loop that lanes leave at different times.
    Loop,
}

const INPUTS: [Input; 6] = [
    Input::Uniform,
    Input::Divergent,
    Input::Constant,
    Input::Poison,
    Input::Branches,
    Input::Loop,
];

pub fn files() -> Result<Vec<File>> {
    let context = Context::create();
    let families: [(&str, BasicTypeEnum, _); 3] = [
        ("i32", context.i32_type().into(), INTEGER_OPERATIONS),
        ("i64", context.i64_type().into(), INTEGER_OPERATIONS),
        ("f32", context.f32_type().into(), FLOAT_OPERATIONS),
    ];
    let mut files = Vec::new();
    for (type_name, ty, operations) in families {
        let builder = ModuleBuilder::new(&context, &format!("wave-reduce-{type_name}"), TRIPLE);
        for operation in operations {
            for input in INPUTS {
                for strategy in STRATEGIES {
                    Case {
                        builder: &builder,
                        operation,
                        ty,
                        strategy,
                    }
                    .build(input)?;
                }
            }
        }
        let purpose =
            format!("Each {type_name} wave reduction, with each kind of input and each strategy.");
        files.push(builder.into_file(&purpose, runs(type_name != "i64"))?);
    }
    files.push(dynamic_alloca(&context)?);
    Ok(files)
}

fn runs(fits_a_word: bool) -> impl Iterator<Item = String> {
    let targets = fits_a_word
        .then_some(&WORD_TARGET)
        .into_iter()
        .chain(TARGETS);
    targets.flat_map(|target| ["", " -global-isel"].map(|selector| format!("{target}{selector}")))
}

struct Parameters<'c> {
    function: FunctionValue<'c>,
    out: PointerValue<'c>,
    uniform: BasicValueEnum<'c>,
    divergent: BasicValueEnum<'c>,
    lane_key: IntValue<'c>,
}

fn start<'c>(
    builder: &ModuleBuilder<'c>,
    name: &str,
    ty: BasicTypeEnum<'c>,
) -> Result<Parameters<'c>> {
    let types = [
        builder.pointer_type(1).into(),
        ty.into(),
        ty.into(),
        builder.context.i32_type().into(),
    ];
    let function = builder.start_function(name, Convention::Function, &types);
    let in_sgprs = builder
        .context
        .create_enum_attribute(Attribute::get_named_enum_kind_id("inreg"), 0);
    function.add_attribute(AttributeLoc::Param(1), in_sgprs);
    let parameter = |index, name| {
        function
            .get_nth_param(index)
            .inspect(|value| value.set_name(name))
            .context("no such parameter")
    };
    Ok(Parameters {
        function,
        out: parameter(0, "out")?.into_pointer_value(),
        uniform: parameter(1, "uniform")?,
        divergent: parameter(2, "divergent")?,
        lane_key: parameter(3, "key")?.into_int_value(),
    })
}

struct Case<'a, 'c> {
    builder: &'a ModuleBuilder<'c>,
    operation: &'a str,
    ty: BasicTypeEnum<'c>,
    strategy: i64,
}

impl<'c> Case<'_, 'c> {
    fn build(&self, input: Input) -> Result<()> {
        let name = format!("{}_{input}_strategy{}", self.operation, self.strategy).to_lowercase();
        let parameters = start(self.builder, &name, self.ty)?;
        let (constant, poison): (BasicValueEnum, BasicValueEnum) = match self.ty {
            BasicTypeEnum::FloatType(ty) => (ty.const_float(1.5).into(), ty.get_poison().into()),
            ty => (
                ty.into_int_type().const_int(123, false).into(),
                ty.into_int_type().get_poison().into(),
            ),
        };
        let result = match input {
            Input::Uniform => self.reduce(parameters.uniform)?,
            Input::Divergent => self.reduce(parameters.divergent)?,
            Input::Constant => self.reduce(constant)?,
            Input::Poison => self.reduce(poison)?,
            Input::Branches => self.in_branches(&parameters)?,
            Input::Loop => self.in_loop(&parameters)?,
        };
        self.builder.code.build_store(parameters.out, result)?;
        self.builder.code.build_return(None)?;
        Ok(())
    }

    fn reduce(&self, value: BasicValueEnum<'c>) -> Result<BasicValueEnum<'c>> {
        let name = format!("llvm.amdgcn.wave.reduce.{}", self.operation);
        let arguments = [value.into(), self.builder.i32(self.strategy).into()];
        self.builder
            .intrinsic(&name, &[self.ty], &arguments)?
            .context("a reduction has a result")
    }

    fn in_branches(&self, parameters: &Parameters<'c>) -> Result<BasicValueEnum<'c>> {
        let ModuleBuilder { context, code, .. } = self.builder;
        let [low, high, join] = ["low", "high", "join"]
            .map(|name| context.append_basic_block(parameters.function, name));
        let is_low = code.build_int_compare(
            IntPredicate::ULT,
            parameters.lane_key,
            self.builder.i32(16),
            "",
        )?;
        code.build_conditional_branch(is_low, low, high)?;
        code.position_at_end(join);
        let merged = code.build_phi(self.ty, "")?;
        for (block, value) in [(low, parameters.divergent), (high, parameters.uniform)] {
            code.position_at_end(block);
            merged.add_incoming(&[(&self.reduce(value)?, block)]);
            code.build_unconditional_branch(join)?;
        }
        code.position_at_end(join);
        Ok(merged.as_basic_value())
    }

    fn in_loop(&self, parameters: &Parameters<'c>) -> Result<BasicValueEnum<'c>> {
        let ModuleBuilder { context, code, .. } = self.builder;
        let entry = code
            .get_insert_block()
            .context("the function has an entry")?;
        let [body, exit] =
            ["body", "exit"].map(|name| context.append_basic_block(parameters.function, name));
        code.build_unconditional_branch(body)?;
        code.position_at_end(body);
        let turn = code.build_phi(context.i32_type(), "turn")?;
        let result = self.reduce(parameters.divergent)?;
        let next = code.build_int_add(
            turn.as_basic_value().into_int_value(),
            self.builder.i32(1),
            "",
        )?;
        turn.add_incoming(&[(&self.builder.i32(0), entry), (&next, body)]);
        let goes_on = code.build_int_compare(IntPredicate::ULT, next, parameters.lane_key, "")?;
        code.build_conditional_branch(goes_on, body, exit)?;
        code.position_at_end(exit);
        Ok(result)
    }
}

fn dynamic_alloca(context: &Context) -> Result<File> {
    let builder = ModuleBuilder::new(context, "wave-reduce-alloca", TRIPLE);
    let word = context.i32_type();
    for (name, is_divergent) in [("uniform_size", false), ("divergent_size", true)] {
        let parameters = start(&builder, name, word.into())?;
        let count = if is_divergent {
            parameters.divergent
        } else {
            parameters.uniform
        };
        let array = builder
            .code
            .build_array_alloca(word, count.into_int_value(), "array")?;
        builder
            .code
            .build_store(array, parameters.lane_key)?
            .set_volatile(true)?;
        builder.code.build_return(None)?;
    }
    builder.into_file(
        "A dynamic alloca, whose size is the largest that any lane asks for.",
        runs(true),
    )
}
