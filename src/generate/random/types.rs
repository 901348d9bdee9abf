//! The types and the address spaces that programs use.

use inkwell::context::Context;
use inkwell::types::BasicTypeEnum;

use super::target::{On, Target};
use crate::gpu::Generation::Gfx7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    Halves(u32),
    Words(u32),
    Floats(u32),
    Pointer(Space),
}

impl Type {
    pub fn of(self, context: &Context) -> BasicTypeEnum<'_> {
        match self {
            Type::I8 => context.i8_type().into(),
            Type::I16 => context.i16_type().into(),
            Type::I32 => context.i32_type().into(),
            Type::I64 => context.i64_type().into(),
            Type::F16 => context.f16_type().into(),
            Type::F32 => context.f32_type().into(),
            Type::F64 => context.f64_type().into(),
            Type::Halves(count) => context.f16_type().vec_type(count).into(),
            Type::Words(count) => context.i32_type().vec_type(count).into(),
            Type::Floats(count) => context.f32_type().vec_type(count).into(),
            Type::Pointer(space) => context.ptr_type((space as u16).into()).into(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Flat = 0,
    Global = 1,
    Gds = 2,
    Lds = 3,
    Constant = 4,
    Private = 5,
    Buffer = 7,
    Resource = 8,
}

impl Space {
    pub fn exists_on(self, target: &Target) -> bool {
        match self {
            Space::Flat => target.is(On::since(Gfx7)),
            Space::Gds => target.is(On::GDS) && target.stage.is_shader(),
            Space::Lds => target.has_lds(),
            _ => true,
        }
    }
}
