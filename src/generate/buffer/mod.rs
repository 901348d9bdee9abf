//! Every buffer intrinsic in each of its four forms, with offsets at each boundary.
//!
//! A file holds what the same GPUs can all do, and runs each of them through both selectors.

mod shader;

use anyhow::Result;
use inkwell::context::Context;
use inkwell::types::{BasicType, BasicTypeEnum};
use inkwell::values::{BasicValue, IntValue};

use super::File;
use super::builder::ModuleBuilder;
use shader::{FORMS, Form, Place, Shader};

const ALL: &str = "gfx600 gfx700 gfx803 gfx900 gfx90a gfx942 gfx1010 gfx1100 gfx1200 gfx1250";
const WITH_FORMATS: &str = "gfx600 gfx700 gfx803 gfx900 gfx90a gfx942 gfx1010 gfx1100 gfx1200";

const WITH_D16: &str = "gfx803 gfx810 gfx900 gfx942 gfx1010 gfx1100 gfx1200";

/// The files that one of LLVM 22's selectors stops on, with the flag for the other.
const ONE_SELECTOR: [(&str, &str); 3] = [
    ("atomics-fadd-bf16", ""),
    ("formats-d16-xyz", ""),
    ("operands-soffset", " -global-isel"),
];

/// Around the limit of each generation's immediate field, and of a signed and an unsigned dword.
const BOUNDARIES: [i64; 14] = [
    0,
    1,
    4,
    4092,
    4095,
    4096,
    4100,
    8191,
    0x7f_ffff,
    0x80_0000,
    0x100_0004,
    0x7fff_ffff,
    -0x8000_0000,
    -4,
];

/// Each cache policy bit, the two places of the swizzle bit, and the volatile bit.
const AUXILIARY_BITS: [i64; 10] = [1, 2, 4, 8, 16, 32, 64, 0x17, 0x7f, 1 << 31];

/// What goes in a file, for one form.
#[derive(Clone, Copy)]
enum Contents {
    Offsets,
    /// By the kind of scalar offset.
    Operands(&'static [&'static str]),
    Policies,
    /// By type.
    Plain(&'static [&'static str]),
    Formatted(&'static [&'static str]),
    /// Loads that also return a status: the operation, and the types.
    Status(&'static str, &'static [&'static str]),
    Atomics {
        operations: &'static [&'static str],
        types: &'static [&'static str],
        can_return: bool,
    },
    /// By bytes per lane.
    ToLds(&'static [i64]),
}

use Contents::*;

const fn atomics(operations: &'static [&'static str], types: &'static [&'static str]) -> Contents {
    Atomics {
        operations,
        types,
        can_return: true,
    }
}

const INTEGER_ATOMICS: &[&str] = &[
    "swap", "cmpswap", "add", "sub", "smin", "umin", "smax", "umax", "and", "or", "xor", "inc",
    "dec",
];

#[rustfmt::skip]
const FILES: &[(&str, Contents, &str)] = &[
    ("offsets", Offsets, "gfx600 gfx803 gfx942 gfx1010 gfx1100 gfx1200 gfx1250"),
    ("operands", Operands(&["constant", "uniform"]), ALL),
    ("operands-soffset", Operands(&["divergent"]), ALL),
    ("policies", Policies, ALL),
    ("widths", Plain(&["i8", "i16", "f16", "i32", "f32", "v2i16", "i64", "f64", "p1", "v2f32", "v4f16", "v4i32", "v2i64", "v8i16"]), ALL),
    ("widths-96", Plain(&["v3i32", "v3f32"]), "gfx700 gfx803 gfx942 gfx1010 gfx1100 gfx1200 gfx1250"),
    ("formats", Formatted(&["f32", "v2f32", "v3f32", "v4f32"]), WITH_FORMATS),
    ("formats-d16", Formatted(&["f16", "v2f16", "v4f16"]), WITH_D16),
    ("formats-d16-xyz", Formatted(&["v3f16"]), WITH_D16),
    ("status", Status("buffer.load", &["i8", "i16", "i32", "v2i32", "v3i32", "v4i32"]), "gfx700 gfx803 gfx900 gfx1010 gfx1100 gfx1200"),
    ("status-formats", Status("buffer.load.format", &["f32", "v2f32", "v3f32", "v4f32"]), "gfx700 gfx803 gfx900 gfx1010 gfx1100 gfx1200"),
    ("atomics", atomics(INTEGER_ATOMICS, &["i32", "i64"]), ALL),
    ("atomics-clamp", atomics(&["sub.clamp.u32"], &["i32"]), "gfx1030 gfx1100 gfx1200 gfx1250"),
    ("atomics-cond-sub", atomics(&["cond.sub.u32"], &["i32"]), "gfx1200 gfx1250"),
    ("atomics-fadd", atomics(&["fadd", "swap"], &["f32"]), "gfx90a gfx942 gfx1100 gfx1200 gfx1250"),
    ("atomics-fadd-no-return", Atomics { operations: &["fadd"], types: &["f32", "v2f16"], can_return: false }, "gfx908"),
    ("atomics-fadd-f16", atomics(&["fadd"], &["v2f16"]), "gfx90a gfx942 gfx1200 gfx1250"),
    ("atomics-fadd-bf16", atomics(&["fadd"], &["v2bf16"]), "gfx950 gfx1200 gfx1250"),
    ("atomics-fadd-f64", atomics(&["fadd"], &["f64"]), "gfx90a gfx942 gfx1250"),
    ("atomics-minmax", atomics(&["fmin", "fmax"], &["f32"]), "gfx600 gfx700 gfx1010 gfx1100 gfx1200 gfx1250"),
    ("atomics-minmax-f64", atomics(&["fmin", "fmax"], &["f64"]), "gfx600 gfx700 gfx90a gfx942 gfx1010 gfx1250"),
    ("lds", ToLds(&[1, 2, 4]), "gfx900 gfx90a gfx942 gfx1010 gfx1030"),
    ("lds-wide", ToLds(&[12, 16]), "gfx950"),
];

pub fn files() -> Result<Vec<File>> {
    let context = Context::create();
    let build = |&(name, contents, gpus): &(&str, Contents, &str)| {
        let out = ModuleBuilder::new(&context, &format!("buffer-{name}"), "amdgcn-amd-amdpal");
        for form in FORMS {
            Maker { out: &out, form }.fill(contents)?;
        }
        let only = ONE_SELECTOR.iter().find(|(file, _)| *file == name);
        let selectors = &only.map_or(vec!["", " -global-isel"], |(_, flag)| vec![flag]);
        let runs = gpus.split(' ').flat_map(|gpu| {
            selectors
                .iter()
                .map(move |flag| format!("-mcpu={gpu}{flag}"))
        });
        out.into_file(&format!("Buffer intrinsics in each form: {name}."), runs)
    };
    FILES.iter().map(build).collect()
}

struct Maker<'a, 'c> {
    out: &'a ModuleBuilder<'c>,
    form: Form,
}

impl<'a, 'c> Maker<'a, 'c> {
    fn fill(&self, contents: Contents) -> Result<()> {
        match contents {
            Offsets => self.offsets(),
            Operands(kinds) => self.operands(kinds),
            Policies => self.policies(),
            Plain(types) => types.iter().try_for_each(|ty| self.plain(ty)),
            Formatted(types) => types.iter().try_for_each(|ty| self.formatted(ty)),
            // LLVM declares this one form with a result of floats only.
            Status("buffer.load.format", _) if self.form.prefix == "raw.ptr" => Ok(()),
            Status(operation, types) => types.iter().try_for_each(|ty| self.status(operation, ty)),
            Atomics {
                operations,
                types,
                can_return,
            } => {
                let cases = operations
                    .iter()
                    .flat_map(|operation| types.iter().map(move |ty| (operation, ty)));
                cases
                    .into_iter()
                    .try_for_each(|(operation, ty)| self.atomic(operation, ty, can_return))
            }
            ToLds(sizes) => sizes.iter().try_for_each(|bytes| self.to_lds(*bytes)),
        }
    }

    fn function(
        &self,
        name: &str,
        body: impl FnOnce(&mut Shader<'a, 'c>) -> Result<()>,
    ) -> Result<()> {
        body(&mut Shader::start(self.out, self.form, name))?;
        self.out.code.build_return(None)?;
        Ok(())
    }

    /// A type by its name in an intrinsic, such as `v2f16`, with its size in bits.
    fn type_named(&self, name: &str) -> Result<(BasicTypeEnum<'c>, u32)> {
        let context = self.out.context;
        let (lanes, element) = name
            .strip_prefix('v')
            .map_or(("1", name), |rest| rest.split_at(1));
        let lanes: u32 = lanes.parse()?;
        let bits = if element == "p1" {
            64
        } else {
            element.trim_start_matches(char::is_alphabetic).parse()?
        };
        let float = |ty: inkwell::types::FloatType<'c>| {
            if lanes > 1 {
                ty.vec_type(lanes).into()
            } else {
                ty.into()
            }
        };
        let ty = match element {
            "p1" => self.out.pointer_type(1).into(),
            "bf16" => float(context.bf16_type()),
            "f16" => float(context.f16_type()),
            "f32" => float(context.f32_type()),
            "f64" => float(context.f64_type()),
            _ => {
                let int = context
                    .custom_width_int_type(u32::try_into(bits)?)
                    .map_err(anyhow::Error::msg)?;
                if lanes > 1 {
                    int.vec_type(lanes).into()
                } else {
                    int.into()
                }
            }
        };
        Ok((ty, lanes * bits))
    }

    /// With an offset register and without.
    fn both_modes(&self, shader: &Shader<'a, 'c>) -> [Place<'c>; 2] {
        [
            shader.place,
            Place {
                offset: self.out.i32(2048),
                ..shader.place
            },
        ]
    }

    fn offsets(&self) -> Result<()> {
        let code = &self.out.code;
        for kind in [
            "constant",
            "uniform",
            "divergent",
            "no_wrap",
            "disjoint",
            "scalar",
        ] {
            self.function(&format!("offset_{kind}"), |shader| {
                for amount in BOUNDARIES.map(|amount| self.out.i32(amount)) {
                    let Place {
                        offset: base,
                        mut scalar_offset,
                        ..
                    } = shader.place;
                    let offset = match kind {
                        "constant" => amount,
                        "uniform" => code.build_int_add(shader.uniform, amount, "")?,
                        "divergent" => code.build_int_add(base, amount, "")?,
                        "no_wrap" => code.build_int_nuw_add(base, amount, "")?,
                        "disjoint" => self.disjoint_or(base, amount)?,
                        _ => {
                            scalar_offset = amount;
                            base
                        }
                    };
                    shader.access_in_each_way(Place {
                        offset,
                        scalar_offset,
                        ..shader.place
                    })?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn disjoint_or(&self, base: IntValue<'c>, amount: IntValue<'c>) -> Result<IntValue<'c>> {
        let code = &self.out.code;
        let sum = code.build_or(code.build_and(base, amount.const_not(), "")?, amount, "")?;
        if let Some(instruction) = sum.as_instruction_value() {
            instruction.set_disjoint_flag(true)?;
        }
        Ok(sum)
    }

    /// A divergent resource or scalar offset needs a waterfall loop.
    fn operands(&self, scalar_kinds: &[&str]) -> Result<()> {
        for (resource, scalar) in scalar_kinds
            .iter()
            .flat_map(|scalar| [("uniform", *scalar), ("divergent", *scalar)])
        {
            self.function(&format!("{resource}_resource_{scalar}_soffset"), |shader| {
                let values = |divergent| [self.out.i32(0), shader.uniform, divergent];
                let (indices, offsets) = (values(shader.place.index), values(shader.place.offset));
                let scalar_offset = match scalar {
                    "constant" => self.out.i32(64),
                    "uniform" => shader.uniform,
                    _ => shader.divergent,
                };
                let resource = if resource == "uniform" {
                    shader.place.resource
                } else {
                    shader.divergent_resource
                };
                for index in indices
                    .into_iter()
                    .take(if self.form.has_index { 3 } else { 1 })
                {
                    for offset in offsets {
                        shader.access_in_each_way(Place {
                            resource,
                            index,
                            offset,
                            scalar_offset,
                            auxiliary: 0,
                        })?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn policies(&self) -> Result<()> {
        self.function("policies", |shader| {
            for auxiliary in AUXILIARY_BITS {
                let place = Place {
                    auxiliary,
                    ..shader.place
                };
                shader.access_in_each_way(place)?;
                let loaded =
                    shader.load("atomic.buffer.load", self.out.context.i32_type(), place)?;
                // The lowest bit would ask for a result.
                shader.atomic(
                    "add",
                    &[loaded],
                    Place {
                        auxiliary: auxiliary & !1,
                        ..place
                    },
                )?;
            }
            Ok(())
        })
    }

    fn plain(&self, name: &str) -> Result<()> {
        let (ty, bits) = self.type_named(name)?;
        let (code, dword) = (&self.out.code, self.out.context.i32_type());
        self.function(name, |shader| {
            for place in self.both_modes(shader) {
                shader.store("buffer.store", shader.data(0, ty, bits)?, place)?;
                shader.keep(shader.load("buffer.load", ty, place)?)?;
                if ty.is_int_type() && bits < 32 {
                    let load = |shader: &Shader<'a, 'c>| shader.load("buffer.load", ty, place);
                    shader.keep(code.build_int_z_extend(
                        load(shader)?.into_int_value(),
                        dword,
                        "",
                    )?)?;
                    shader.keep(code.build_int_s_extend(
                        load(shader)?.into_int_value(),
                        dword,
                        "",
                    )?)?;
                }
            }
            Ok(())
        })
    }

    fn formatted(&self, name: &str) -> Result<()> {
        let (ty, bits) = self.type_named(name)?;
        for (load, store) in [
            ("buffer.load.format", "buffer.store.format"),
            ("tbuffer.load", "tbuffer.store"),
        ] {
            self.function(&format!("{load}.{name}"), |shader| {
                for place in self.both_modes(shader) {
                    shader.store(store, shader.data(0, ty, bits)?, place)?;
                    let elsewhere = shader.fresh_place();
                    shader.store(store, shader.load(load, ty, place)?, elsewhere)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    fn status(&self, operation: &str, name: &str) -> Result<()> {
        let context = self.out.context;
        let pair = context.struct_type(
            &[self.type_named(name)?.0, context.i32_type().into()],
            false,
        );
        self.function(name, |shader| {
            for place in self.both_modes(shader) {
                let loaded = shader
                    .load(operation, pair.as_basic_type_enum(), place)?
                    .into_struct_value();
                for field in 0..2 {
                    shader.keep(self.out.code.build_extract_value(loaded, field, "")?)?;
                }
            }
            Ok(())
        })
    }

    fn atomic(&self, operation: &str, name: &str, can_return: bool) -> Result<()> {
        let (ty, bits) = self.type_named(name)?;
        self.function(&format!("{operation}.{name}"), |shader| {
            let both = [shader.data(0, ty, bits)?, shader.data(1, ty, bits)?];
            let data = &both[..if operation == "cmpswap" { 2 } else { 1 }];
            // A divergent resource keeps LLVM from merging the lanes' atomics at a constant offset.
            let [with_register, constant] = self.both_modes(shader);
            for place in [
                with_register,
                Place {
                    resource: shader.divergent_resource,
                    ..constant
                },
            ] {
                shader.atomic(operation, data, place)?;
                if can_return {
                    shader.keep(shader.atomic(operation, data, place)?)?;
                }
            }
            Ok(())
        })
    }

    fn to_lds(&self, bytes: i64) -> Result<()> {
        self.function(&format!("lds_{bytes}"), |shader| {
            for offset in [
                self.out.i32(0),
                self.out.i32(8),
                shader.uniform,
                shader.place.offset,
            ] {
                for (immediate, scalar_offset, auxiliary) in [
                    (0, self.out.i32(0), 0),
                    (4095, shader.uniform, 0x0b),
                    (4, self.out.i32(64), 1 << 31),
                ] {
                    shader.load_to_lds(
                        bytes,
                        immediate,
                        Place {
                            offset,
                            scalar_offset,
                            auxiliary,
                            ..shader.place
                        },
                    )?;
                }
            }
            Ok(())
        })
    }
}
