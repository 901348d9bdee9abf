//! What every generator needs on top of inkwell.

use anyhow::{Context as _, Result, anyhow};
use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use inkwell::targets::TargetTriple;
use inkwell::types::{BasicMetadataTypeEnum, BasicTypeEnum, PointerType};
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, FunctionValue, IntValue};

use super::File;

/// LLVM's numbers for the calling conventions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    Function = 0,
    ComputeShader = 90,
}

pub struct ModuleBuilder<'c> {
    pub context: &'c Context,
    pub module: Module<'c>,
    pub code: Builder<'c>,
}

impl<'c> ModuleBuilder<'c> {
    pub fn new(context: &'c Context, name: &str, triple: &str) -> Self {
        let module = context.create_module(name);
        module.set_triple(&TargetTriple::create(triple));
        module.set_data_layout(&crate::llvm::data_layout().get_data_layout());
        ModuleBuilder {
            context,
            module,
            code: context.create_builder(),
        }
    }

    /// Starts from text. LLVM's reader declares the intrinsics that it calls.
    pub fn parse(context: &'c Context, name: &str, triple: &str, text: &str) -> Result<Self> {
        let layout = crate::llvm::data_layout().get_data_layout();
        let layout = layout.as_str().to_string_lossy();
        let text =
            format!("target datalayout = \"{layout}\"\ntarget triple = \"{triple}\"\n{text}\0");
        let buffer = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), name);
        let module = context
            .create_module_from_ir(buffer)
            .map_err(|problem| anyhow!("generated invalid IR: {problem}"))?;
        Ok(ModuleBuilder {
            context,
            module,
            code: context.create_builder(),
        })
    }

    /// Adds a function that returns nothing, and puts `code` in its entry block.
    pub fn start_function(
        &self,
        name: &str,
        convention: Convention,
        parameters: &[BasicMetadataTypeEnum<'c>],
    ) -> FunctionValue<'c> {
        let function = self.module.add_function(
            name,
            self.context.void_type().fn_type(parameters, false),
            None,
        );
        function.set_call_conventions(convention as u32);
        self.code
            .position_at_end(self.context.append_basic_block(function, "entry"));
        function
    }

    pub fn pointer_type(&self, address_space: u16) -> PointerType<'c> {
        self.context.ptr_type(address_space.into())
    }

    pub fn i32(&self, value: i64) -> IntValue<'c> {
        self.context
            .i32_type()
            .const_int(value.cast_unsigned() & u64::from(u32::MAX), false)
    }

    /// Calls an intrinsic, named without the suffixes that `overloads` add. `None` if it returns nothing.
    pub fn intrinsic(
        &self,
        name: &str,
        overloads: &[BasicTypeEnum<'c>],
        arguments: &[BasicMetadataValueEnum<'c>],
    ) -> Result<Option<BasicValueEnum<'c>>> {
        let callee = Intrinsic::find(name)
            .and_then(|intrinsic| intrinsic.get_declaration(&self.module, overloads));
        let callee = callee.with_context(|| format!("LLVM has no intrinsic {name}"))?;
        Ok(self
            .code
            .build_call(callee, arguments, "")?
            .try_as_basic_value()
            .basic())
    }

    /// The module as a lit test, with one RUN line for each set of `llc` flags.
    pub fn into_file(
        self,
        purpose: &str,
        runs: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<File> {
        let name = self.module.get_name().to_string_lossy().into_owned();
        self.module
            .verify()
            .map_err(|problem| anyhow!("generated invalid IR in {name}: {problem}"))?;
        let triple = self.module.get_triple();
        let triple = triple.as_str().to_string_lossy();
        let runs: String = runs
            .into_iter()
            .map(|flags| format!("; RUN: llc -mtriple={triple} {} < %s\n", flags.as_ref()))
            .collect();
        Ok(File {
            name: format!("{name}.ll"),
            text: format!(
                "{runs}; {purpose}\n\n{}",
                self.module.print_to_string().to_string()
            ),
        })
    }
}
