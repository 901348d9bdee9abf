//! Making `--mcpu` win over a function's own `"target-cpu"`.
//!
//! `llc` lets the attribute win, and would compile a kernel built for one GPU under the header of
//! another. A function's `"target-features"` describe its old GPU, so they go too.

use inkwell::attributes::AttributeLoc;
use inkwell::module::Module;
use inkwell::values::FunctionValue;

use crate::gpu::Gpu;
use crate::syntax::ir::text::{CPU, FEATURES};

pub(super) fn attribute(function: FunctionValue, key: &str) -> Option<String> {
    let found = function.get_string_attribute(AttributeLoc::Function, key)?;
    Some(found.get_string_value().to_string_lossy().into_owned())
}

pub(super) fn retarget_module(module: &Module, cpu: &str) {
    for function in module.get_functions() {
        if attribute(function, CPU).is_some_and(|own| Gpu::named(&own) != Gpu::named(cpu)) {
            function.remove_string_attribute(AttributeLoc::Function, CPU);
            function.remove_string_attribute(AttributeLoc::Function, FEATURES);
        }
    }
}
