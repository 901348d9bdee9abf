//! Code that the back end cannot see into: inline assembly and calls.

use anyhow::Result;
use inkwell::types::BasicMetadataTypeEnum;
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum};

use super::Writer;
use crate::generate::random::target::On;
use crate::generate::random::types::Space;
use crate::gpu::Generation::*;

/// LLVM's number for `amdgpu_gfx`, the convention of what shaders call.
const GRAPHICS_CALLEE: u32 = 100;
/// Low enough that a clobber of nearly all is short, and high enough for any one instruction.
const SPILLING_VGPRS: usize = 48;

impl<'c> Writer<'_, 'c> {
    /// Its result, if the constraints name one, is a 32-bit integer.
    fn inline(
        &self,
        text: &str,
        constraints: &[String],
        inputs: &[BasicValueEnum<'c>],
    ) -> Result<Option<BasicValueEnum<'c>>> {
        let types: Vec<BasicMetadataTypeEnum> =
            inputs.iter().map(|input| input.get_type().into()).collect();
        let signature = if constraints
            .iter()
            .any(|constraint| constraint.starts_with('='))
        {
            self.context.i32_type().fn_type(&types, false)
        } else {
            self.context.void_type().fn_type(&types, false)
        };
        let assembly = self.context.create_inline_asm(
            signature,
            text.to_owned(),
            constraints.join(","),
            true,
            false,
            None,
            false,
        );
        let inputs: Vec<BasicMetadataValueEnum> =
            inputs.iter().map(|input| (*input).into()).collect();
        Ok(self
            .code
            .build_indirect_call(signature, assembly, &inputs, "")?
            .try_as_basic_value()
            .basic())
    }

    /// Assembly that keeps its side of the contract: it declares what it writes, and waits for its own loads.
    pub fn assembly(&mut self) -> Result<()> {
        let (vgpr, sgpr) = (self.rng.below(10), self.rng.within(20..=28));
        let wait = if self.target.is(On::since(Gfx12)) {
            "s_wait_dscnt 0"
        } else {
            "s_waitcnt lgkmcnt(0)"
        };
        let (text, constraints, inputs) = match self.rng.below(if self.target.is(On::since(Gfx8)) {
            6
        } else {
            5
        }) {
            0 | 1 => (
                format!("v_mov_b32 v{vgpr}, 1"),
                format!("~{{v{vgpr}}}"),
                vec![],
            ),
            2 => (
                format!("s_mov_b32 s{sgpr}, 1"),
                format!("~{{s{sgpr}}}"),
                vec![],
            ),
            3 => (
                "v_not_b32 $0, $1".to_owned(),
                "=v,v".to_owned(),
                vec![self.vector().into()],
            ),
            4 => (
                "v_mov_b32 $0, 7".to_owned(),
                format!("={{v{vgpr}}}"),
                vec![],
            ),
            _ => (
                format!("ds_bpermute_b32 $0, $1, $1\n{wait}"),
                "=v,v".to_owned(),
                vec![self.vector().into()],
            ),
        };
        let constraints: Vec<_> = [constraints]
            .into_iter()
            .chain(self.rng.percent(50).then(|| "~{memory}".into()))
            .collect();
        if let Some(result) = self.inline(&text, &constraints, &inputs)? {
            self.keep(result)?;
        }
        Ok(())
    }

    /// Makes VGPRs limit occupancy, which is when LLVM frees them before the program ends.
    pub fn high_register(&mut self) -> Result<()> {
        self.inline("", &["~{v120}".to_owned()], &[]).map(drop)
    }

    /// Leaves the live values too few registers.
    pub fn spill(&mut self) -> Result<()> {
        let limit = self
            .context
            .create_string_attribute("amdgpu-num-vgpr", &SPILLING_VGPRS.to_string());
        self.function
            .add_attribute(inkwell::attributes::AttributeLoc::Function, limit);
        let clobbers: Vec<_> = if self.rng.percent(70) {
            (0..SPILLING_VGPRS - 4)
                .map(|index| format!("~{{v{index}}}"))
                .collect()
        } else {
            (4..30)
                .chain(40..92)
                .map(|index| format!("~{{s{index}}}"))
                .collect()
        };
        self.inline("", &clobbers, &[]).map(drop)
    }

    /// Of an external function, by name or through a pointer that a scalar load brings.
    pub fn call(&mut self) -> Result<()> {
        let word = self.context.i32_type();
        let signature = word.fn_type(&[word.into()], false);
        let convention = if self.target.stage.is_shader() {
            GRAPHICS_CALLEE
        } else {
            0
        };
        let callee = if self.rng.percent(30) {
            let table = self.object(Space::Constant)?.pointer;
            self.code
                .build_load(self.ir.pointer_type(0), table, "")?
                .into_pointer_value()
        } else {
            let module = &self.ir.module;
            let callee = module
                .get_function("callee")
                .unwrap_or_else(|| module.add_function("callee", signature, None));
            callee.set_call_conventions(convention);
            callee.as_global_value().as_pointer_value()
        };
        let call = self
            .code
            .build_indirect_call(signature, callee, &[self.vector().into()], "")?;
        call.set_call_convention(convention);
        if let Some(result) = call.try_as_basic_value().basic() {
            self.keep(result)?;
        }
        Ok(())
    }
}
