//! Calls of the catalogue's intrinsics.

use anyhow::{Context as _, Result};
use inkwell::intrinsics::Intrinsic;
use inkwell::types::BasicTypeEnum;
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum};

use super::memory::{OBJECT_BYTES, Place};
use super::{LANES, Writer, parameter};
use crate::generate::random::catalogue::{Argument, Entry};
use crate::generate::random::types::Space;
use crate::llvm::offset_pointer;

/// Around the limits of the immediate offset's field, in each generation.
const BUFFER_OFFSETS: [i64; 9] = [0, 0, 0, 16, 64, 4080, 4096, 8208, 1 << 23];

impl<'c> Writer<'_, 'c> {
    pub fn any_intrinsic(&mut self, entries: &[Entry]) -> Result<()> {
        let suitable: Vec<_> = entries
            .iter()
            .filter(|entry| entry.suits(self.target))
            .collect();
        let entry = self.rng.pick(&suitable);
        let name = format!(
            "llvm.amdgcn.{}",
            self.rng.pick(&entry.names.split(' ').collect::<Vec<_>>())
        );
        let overloads: Vec<_> = entry
            .overloads
            .iter()
            .map(|types| self.rng.pick(types).of(self.context))
            .collect();
        let callee = Intrinsic::find(&name)
            .and_then(|found| found.get_declaration(&self.ir.module, &overloads));
        let callee = callee.with_context(|| format!("LLVM has no intrinsic {name}"))?;
        let mut in_lds = None;
        let mut arguments: Vec<BasicMetadataValueEnum> = Vec::new();
        for (position, parameter) in callee.get_param_iter().enumerate() {
            let argument = entry
                .arguments
                .get(position)
                .unwrap_or(&Argument::OneOf(&[0]));
            arguments.push(
                self.argument(*argument, parameter.get_type(), &mut in_lds)?
                    .into(),
            );
        }
        let result = self
            .code
            .build_call(callee, &arguments, "")?
            .try_as_basic_value();
        if let Some((place, call)) = in_lds.zip(result.instruction()) {
            self.add_alias_scopes(call, place)?;
        }
        // An atomic whose result is unused becomes another instruction.
        let is_used = !name.contains("atomic") || self.rng.percent(60);
        if is_used && let Some(value) = result.basic() {
            self.keep(value)?;
        }
        if name.contains("async") {
            self.await_asynchronous()
        } else {
            Ok(())
        }
    }

    /// That counter is the programmer's to wait on.
    fn await_asynchronous(&mut self) -> Result<()> {
        self.pin()?;
        if self.rng.percent(70) {
            let space = self
                .rng
                .pick(&[Space::Lds, Space::Private, Space::Constant]);
            self.load(space)?;
        }
        self.ir
            .intrinsic(
                "llvm.amdgcn.s.wait.asynccnt",
                &[],
                &[self.context.i16_type().const_zero().into()],
            )
            .map(drop)
    }

    fn argument(
        &mut self,
        argument: Argument,
        ty: BasicTypeEnum<'c>,
        in_lds: &mut Option<Place<'c>>,
    ) -> Result<BasicValueEnum<'c>> {
        Ok(match argument {
            Argument::Data => self.value(ty)?,
            Argument::Uniform => self.uniform().into(),
            Argument::Index => self.masked(true, 31)?.into(),
            Argument::UniformIndex => self.masked(false, 31)?.into(),
            Argument::OneOf(choices) => match ty {
                BasicTypeEnum::IntType(integer) => {
                    integer.const_int(self.rng.pick(choices), false).into()
                }
                _ => ty.const_zero(),
            },
            Argument::Buffer if ty.is_pointer_type() => {
                self.object(Space::Resource)?.pointer.into()
            }
            Argument::Buffer => parameter(self.function, "buffer"),
            Argument::Descriptor => {
                let offset = self.ir.i32(32 * self.rng.below(2) as i64);
                let pointer =
                    offset_pointer(self.code, self.object(Space::Constant)?.pointer, offset);
                self.code.build_load(ty, pointer, "")?
            }
            Argument::Offset => {
                let variable = if self.rng.percent(80) {
                    self.masked(true, (LANES - 1) * 16)?
                } else {
                    self.ir.i32(0)
                };
                self.code
                    .build_int_add(variable, self.ir.i32(self.rng.pick(&BUFFER_OFFSETS)), "")?
                    .into()
            }
            Argument::UniformOffset if self.rng.percent(60) => {
                self.ir.i32(self.rng.pick(&[0, 0, 16])).into()
            }
            Argument::UniformOffset => self.masked(false, (LANES - 1) * 16)?.into(),
            Argument::Address(space) => self.address(space)?.pointer.into(),
            Argument::Object(space) => in_lds.insert(self.object(space)?).pointer.into(),
            Argument::Staging => {
                let own = self.code.build_int_mul(self.lane_id, self.ir.i32(16), "")?;
                let offset = self
                    .code
                    .build_int_add(own, self.ir.i32(OBJECT_BYTES), "")?;
                offset_pointer(
                    self.code,
                    in_lds.insert(self.object(Space::Lds)?).pointer,
                    offset,
                )
                .into()
            }
        })
    }
}
