//! Making `--mcpu` win over a function's own `"target-cpu"`.
//!
//! `llc` lets the attribute win, and would compile a kernel built for one GPU under the header of
//! another. A function's `"target-features"` describe its old GPU, so they go too.

use std::borrow::Cow;
use std::sync::LazyLock;

use inkwell::attributes::AttributeLoc;
use inkwell::module::Module;
use inkwell::values::FunctionValue;
use regex::Regex;

use crate::gpu::Gpu;

pub(super) const CPU: &str = "target-cpu";
pub(super) const FEATURES: &str = "target-features";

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

static CPU_IN_TEXT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""target-cpu"="([^"]*)""#).expect("valid pattern"));
static TARGET_IN_TEXT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""target-(cpu|features)"="[^"]*""#).expect("valid pattern"));

pub(super) fn cpu_in_text(text: &str) -> Option<&str> {
    let mut code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with([';', '#']));
    code.find_map(|line| Some(CPU_IN_TEXT.captures(line)?.get(1)?.as_str()))
}

/// For IR that the linked LLVM may be unable to read.
pub fn retarget_text(text: &str, cpu: &str) -> String {
    let retarget = |line| match cpu_in_text(line) {
        Some(own) if Gpu::named(own) != Gpu::named(cpu) => {
            TARGET_IN_TEXT.replace_all(line, regex::NoExpand(&format!("\"{CPU}\"=\"{cpu}\"")))
        }
        _ => Cow::Borrowed(line),
    };
    text.split_inclusive('\n').map(retarget).collect()
}
