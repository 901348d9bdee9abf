//! A shader that is given every kind of operand, and calls buffer intrinsics on them.

use anyhow::{Context as _, Result};
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::types::{BasicType, BasicTypeEnum};
use inkwell::values::{BasicMetadataValueEnum, BasicValue, BasicValueEnum, IntValue};

use crate::generate::builder::{Convention, ModuleBuilder};

/// One of the four families of intrinsics.
#[derive(Clone, Copy)]
pub struct Form {
    pub prefix: &'static str,
    pub has_index: bool,
    has_pointer: bool,
}

pub const FORMS: [Form; 4] = [
    Form {
        prefix: "raw",
        has_index: false,
        has_pointer: false,
    },
    Form {
        prefix: "raw.ptr",
        has_index: false,
        has_pointer: true,
    },
    Form {
        prefix: "struct",
        has_index: true,
        has_pointer: false,
    },
    Form {
        prefix: "struct.ptr",
        has_index: true,
        has_pointer: true,
    },
];

/// The arguments that all the intrinsics share.
#[derive(Clone, Copy)]
pub struct Place<'c> {
    pub resource: BasicValueEnum<'c>,
    pub index: IntValue<'c>,
    pub offset: IntValue<'c>,
    pub scalar_offset: IntValue<'c>,
    pub auxiliary: i64,
}

pub struct Shader<'a, 'c> {
    pub out: &'a ModuleBuilder<'c>,
    form: Form,
    /// A uniform resource at a divergent index and offset.
    pub place: Place<'c>,
    pub divergent_resource: BasicValueEnum<'c>,
    pub uniform: IntValue<'c>,
    pub divergent: IntValue<'c>,
    lds: BasicValueEnum<'c>,
    /// Two different values to make data of.
    wide: [IntValue<'c>; 2],
    /// Each result is stored at an offset of its own.
    kept: i64,
}

/// 32-bit unsigned integers in either encoding of formats: valid on every generation.
const FORMAT: i64 = 20;

impl<'a, 'c> Shader<'a, 'c> {
    pub fn start(out: &'a ModuleBuilder<'c>, form: Form, name: &str) -> Self {
        const UNIFORM_PARAMETERS: u32 = 3;
        let (int, wide) = (out.context.i32_type(), out.context.i128_type());
        let resource = if form.has_pointer {
            out.pointer_type(8).into()
        } else {
            int.vec_type(4).into()
        };
        let (int, wide, lds) = (int.into(), wide.into(), out.pointer_type(3).into());
        let name = format!("{}.{name}", form.prefix).replace('.', "_");
        let function = out.start_function(
            &name,
            Convention::ComputeShader,
            &[resource, int, lds, resource, int, int, int, wide, wide],
        );
        let in_sgprs = out
            .context
            .create_enum_attribute(Attribute::get_named_enum_kind_id("inreg"), 0);
        for index in 0..UNIFORM_PARAMETERS {
            function.add_attribute(AttributeLoc::Param(index), in_sgprs);
        }
        let given = function.get_params();
        let int = |index: usize| given[index].into_int_value();
        Shader {
            out,
            form,
            place: Place {
                resource: given[0],
                index: int(4),
                offset: int(5),
                scalar_offset: out.i32(0),
                auxiliary: 0,
            },
            uniform: int(1),
            lds: given[2],
            divergent_resource: given[3],
            divergent: int(6),
            wide: [int(7), int(8)],
            kept: 0,
        }
    }

    /// One of two values of a type of `bits` bits.
    pub fn data(
        &self,
        which: usize,
        ty: BasicTypeEnum<'c>,
        bits: u32,
    ) -> Result<BasicValueEnum<'c>> {
        let width = self
            .out
            .context
            .custom_width_int_type(bits.try_into()?)
            .map_err(anyhow::Error::msg)?;
        let narrow = self
            .out
            .code
            .build_int_truncate_or_bit_cast(self.wide[which], width, "")?;
        Ok(match ty {
            BasicTypeEnum::PointerType(pointer) => {
                self.out.code.build_int_to_ptr(narrow, pointer, "")?.into()
            }
            _ => self.out.code.build_bit_cast(narrow, ty, "")?,
        })
    }

    /// `middle` stands between the resource and the address, `last` before the auxiliary bits.
    fn call(
        &self,
        operation: &str,
        overloads: &[BasicTypeEnum<'c>],
        [data, middle, last]: [&[BasicValueEnum<'c>]; 3],
        place: Place<'c>,
    ) -> Result<Option<BasicValueEnum<'c>>> {
        let mut arguments = [data, &[place.resource], middle].concat();
        arguments.extend(
            self.form
                .has_index
                .then_some(place.index.as_basic_value_enum()),
        );
        arguments.extend([place.offset, place.scalar_offset].map(BasicValueEnum::from));
        arguments.extend(
            operation
                .starts_with("tbuffer")
                .then(|| self.out.i32(FORMAT).as_basic_value_enum()),
        );
        arguments.extend(
            last.iter()
                .copied()
                .chain([self.out.i32(place.auxiliary).into()]),
        );
        let arguments: Vec<BasicMetadataValueEnum> =
            arguments.into_iter().map(Into::into).collect();
        self.out.intrinsic(
            &format!("llvm.amdgcn.{}.{operation}", self.form.prefix),
            overloads,
            &arguments,
        )
    }

    pub fn load(
        &self,
        operation: &str,
        ty: impl BasicType<'c>,
        place: Place<'c>,
    ) -> Result<BasicValueEnum<'c>> {
        self.call(
            operation,
            &[ty.as_basic_type_enum()],
            [&[], &[], &[]],
            place,
        )?
        .context("a load has a result")
    }

    pub fn store(&self, operation: &str, data: BasicValueEnum<'c>, place: Place<'c>) -> Result<()> {
        self.call(operation, &[data.get_type()], [&[data], &[], &[]], place)
            .map(drop)
    }

    pub fn atomic(
        &self,
        operation: &str,
        data: &[BasicValueEnum<'c>],
        place: Place<'c>,
    ) -> Result<BasicValueEnum<'c>> {
        let overloads: Vec<_> = data.iter().take(1).map(BasicValueEnum::get_type).collect();
        self.call(
            &format!("buffer.atomic.{operation}"),
            &overloads,
            [data, &[], &[]],
            place,
        )?
        .context("an atomic has a result")
    }

    pub fn load_to_lds(&self, bytes: i64, immediate: i64, place: Place<'c>) -> Result<()> {
        let (middle, last) = (
            [self.lds, self.out.i32(bytes).into()],
            [self.out.i32(immediate).into()],
        );
        self.call("buffer.load.lds", &[], [&[], &middle, &last], place)
            .map(drop)
    }

    /// A place that no other result goes to.
    pub fn fresh_place(&mut self) -> Place<'c> {
        self.kept += 16;
        Place {
            offset: self.out.i32(self.kept),
            scalar_offset: self.uniform,
            ..self.place
        }
    }

    /// Stores a result, which keeps it alive and lets the comparison see what became of it.
    pub fn keep(&mut self, result: impl BasicValue<'c>) -> Result<()> {
        let place = self.fresh_place();
        self.store("buffer.store", result.as_basic_value_enum(), place)
    }

    /// A load, a store and an atomic of one dword.
    pub fn access_in_each_way(&mut self, place: Place<'c>) -> Result<()> {
        let loaded = self.load("buffer.load", self.out.context.i32_type(), place)?;
        let old = self.atomic("swap", &[loaded], place)?;
        self.store("buffer.store", old, place)
    }
}
