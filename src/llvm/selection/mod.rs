//! Reads the IR that instruction selection receives, from the live function or from text.

mod read;

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::values::FunctionValue;
use rustc_hash::FxHashMap;

use crate::ir::SelectionInput;

impl SelectionInput {
    /// Takes time in proportion to the function, which printing it would not.
    pub fn of_live(function: FunctionValue) -> SelectionInput {
        read::function(function)
    }

    /// Each function of the IR that opens an external compiler's MIR, by name or number. Empty if the
    /// linked LLVM cannot read that IR.
    pub(super) fn of_text(module: &str) -> FxHashMap<String, SelectionInput> {
        let context = Context::create();
        let buffer =
            MemoryBuffer::create_from_memory_range_copy(module.as_bytes(), "selection input");
        let Ok(module) = context.create_module_from_ir(buffer) else {
            return FxHashMap::default();
        };
        let mut numbers = module
            .get_globals()
            .filter(|global| global.get_name().is_empty())
            .count()..;
        let named =
            module
                .get_functions()
                .map(|function| match function.get_name().to_string_lossy() {
                    name if name.is_empty() => {
                        (numbers.next().unwrap_or_default().to_string(), function)
                    }
                    name => (name.into_owned(), function),
                });
        named
            .map(|(name, function)| (name, read::function(function)))
            .collect()
    }
}
