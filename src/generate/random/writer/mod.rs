//! Random programs that are aimed at what wait insertion and its neighbours get wrong.
//!
//! A program is one function whose state is a few 32-bit slots. Each statement reads some slots and
//! writes others, so results stay in flight for a random stretch, across joins and back edges. Each
//! program draws on only a few kinds of statement, which makes rare pairs meet far more often than
//! an even mix would.
//!
//! No program has undefined behaviour. Addresses are masked into their objects, shift counts are
//! masked, what decides a branch or an address is frozen, loops count down, and barriers stand only
//! where the whole work-group goes.

mod arithmetic;
mod control;
mod intrinsic;
mod memory;
mod opaque;
mod statement;
mod values;

use anyhow::Result;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum};
use inkwell::values::{BasicValueEnum, FunctionValue, IntValue};

use super::Rng;
use super::target::{Stage, Target};
use super::types::{Space, Type};
use crate::generate::builder::ModuleBuilder;
use control::Exits;
use memory::Objects;
use statement::Style;
use values::Slots;

/// The largest work-group.
pub const LANES: i64 = 128;

/// A function under construction. The other modules add its statements.
pub struct Writer<'a, 'c> {
    pub ir: &'a ModuleBuilder<'c>,
    pub context: &'c Context,
    pub code: &'a Builder<'c>,
    pub function: FunctionValue<'c>,
    pub target: &'a Target,
    pub rng: Rng,
    pub style: Style,
    pub objects: Objects<'c>,
    /// Below `LANES`.
    pub lane_id: IntValue<'c>,
    pub slots: Slots<'c>,
    /// The enclosing loops, after the function itself.
    pub exits: Vec<Exits<'c>>,
    /// How many of the enclosing branches and loops are divergent.
    pub divergence: usize,
}

/// Name, type, and whether the value must be the same for all lanes.
const PARAMETERS: [(&str, Type, bool); 12] = [
    ("table", Type::Pointer(Space::Constant), true),
    ("buffer", Type::Words(4), true),
    ("tile0", Type::Pointer(Space::Lds), true),
    ("tile1", Type::Pointer(Space::Lds), true),
    ("m", Type::I32, true),
    ("n", Type::I32, true),
    ("a", Type::Pointer(Space::Global), false),
    ("b", Type::Pointer(Space::Global), false),
    ("any", Type::Pointer(Space::Flat), false),
    ("x", Type::I32, false),
    ("y", Type::I32, false),
    ("z", Type::I32, false),
];

pub fn parameter<'c>(function: FunctionValue<'c>, name: &str) -> BasicValueEnum<'c> {
    let position = PARAMETERS.iter().position(|(own, ..)| *own == name);
    position
        .and_then(|position| function.get_nth_param(position as u32))
        .expect("a listed parameter")
}

pub fn build(ir: &ModuleBuilder, target: &Target, mut rng: Rng) -> Result<()> {
    let style = Style::choose(target, &mut rng);
    let vector_slots = rng.within(2..=6);
    let returns = target.stage != Stage::Kernel && rng.percent(40);
    let float = ir.context.f32_type().into();
    let result = returns.then(|| {
        ir.context
            .struct_type(&vec![float; vector_slots], false)
            .into()
    });
    let function = declare(ir, target, result, &mut rng);
    ir.code
        .position_at_end(ir.context.append_basic_block(function, "entry"));
    let integer = |name| parameter(function, name).into_int_value();
    let lane_id = if target.stage.is_shader() {
        integer("z")
    } else {
        ir.intrinsic("llvm.amdgcn.workitem.id.x", &[], &[])?
            .expect("a result")
            .into_int_value()
    };
    let lane_id = ir.code.build_and(lane_id, ir.i32(LANES - 1), "lane")?;
    // A kernel's parameters are uniform, whatever their use here.
    let x = if target.stage == Stage::Kernel {
        ir.code.build_xor(integer("x"), lane_id, "")?
    } else {
        integer("x")
    };
    let vector = [lane_id, x, integer("y")]
        .into_iter()
        .cycle()
        .take(vector_slots)
        .collect();
    let mut writer = Writer {
        ir,
        context: ir.context,
        code: &ir.code,
        function,
        target,
        objects: Objects::new(ir, function, target, &mut rng)?,
        rng,
        style,
        lane_id,
        slots: Slots {
            vector,
            uniform: vec![integer("m"), integer("n")],
        },
        exits: Vec::new(),
        divergence: 0,
    };
    writer.body()?;
    writer.finish(result)
}

fn declare<'c>(
    ir: &ModuleBuilder<'c>,
    target: &Target,
    result: Option<BasicTypeEnum<'c>>,
    rng: &mut Rng,
) -> FunctionValue<'c> {
    let context = ir.context;
    let types: Vec<BasicMetadataTypeEnum> = PARAMETERS
        .iter()
        .map(|(_, ty, _)| ty.of(context).into())
        .collect();
    let signature = result.map_or(context.void_type().fn_type(&types, false), |result| {
        result.fn_type(&types, false)
    });
    let function = ir.module.add_function("program", signature, None);
    function.set_call_conventions(target.stage as u32);
    let keyword = |name| context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0);
    function.add_attribute(AttributeLoc::Function, keyword("convergent"));
    for (key, value) in &target.attributes {
        function.add_attribute(
            AttributeLoc::Function,
            context.create_string_attribute(key, value),
        );
    }
    let (are_apart, are_scalar) = (rng.percent(40), rng.percent(50));
    for (((name, ty, is_uniform), value), index) in
        PARAMETERS.iter().zip(function.get_param_iter()).zip(0..)
    {
        value.set_name(name);
        let is_global = *ty == Type::Pointer(Space::Global);
        if target.stage != Stage::Kernel && (*is_uniform || is_global && are_scalar) {
            function.add_attribute(AttributeLoc::Param(index), keyword("inreg"));
        }
        if is_global && are_apart {
            function.add_attribute(AttributeLoc::Param(index), keyword("noalias"));
        }
    }
    function
}

impl<'c> Writer<'_, 'c> {
    /// Returns or stores the slots, so that what went into them is not dead.
    fn finish(&mut self, result: Option<BasicTypeEnum<'c>>) -> Result<()> {
        let slots = self.slots.vector.clone();
        if let Some(result) = result {
            let mut all = result.into_struct_type().get_poison();
            for (slot, index) in slots.into_iter().zip(0..) {
                let float = self
                    .code
                    .build_bit_cast(slot, self.context.f32_type(), "")?;
                all = self
                    .code
                    .build_insert_value(all, float, index, "")?
                    .into_struct_value();
            }
            self.code.build_return(Some(&all))?;
            return Ok(());
        }
        // Some programs end on their last statement, with whatever that leaves in flight.
        if self.rng.percent(80) {
            let sum = slots
                .into_iter()
                .try_fold(self.lane_id, |sum, slot| self.code.build_xor(sum, slot, ""))?;
            let place = self.address(Space::Global)?;
            self.code.build_store(place.pointer, sum)?;
        }
        self.code.build_return(None)?;
        Ok(())
    }
}
