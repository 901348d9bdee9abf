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

/// Whether some function of the text is for a GPU other than `cpu`.
pub(super) fn names_other_gpu(text: &str, cpu: &str) -> bool {
    let mut named = CPU_IN_TEXT.captures_iter(text);
    named.any(|found| Gpu::named(&found[1]) != Gpu::named(cpu))
}

/// Gives every function that the text defines a quoted attribute with no value.
pub(super) fn with_attribute(text: &str, attribute: &str) -> String {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)^[ \t]*define\s[^@]*@("[^"]*"|[-\w$.]+)\s*\("#).expect("valid pattern")
    });
    static BEFORE_ATTRIBUTES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\)(\s*(local_)?unnamed_addr)?(\s*addrspace\(\d+\))?").expect("valid pattern")
    });
    let (mut edited, mut rest) = (String::new(), text);
    while let Some(opening) = OPENING.find(rest) {
        let mut depth = 1;
        let length = rest[opening.end()..].bytes().position(|byte| {
            depth += i32::from(byte == b'(') - i32::from(byte == b')');
            depth == 0
        });
        let Some(closing) = length.map(|length| opening.end() + length) else {
            break;
        };
        let place = closing
            + BEFORE_ATTRIBUTES
                .find(&rest[closing..])
                .map_or(0, |found| found.end());
        edited += &format!("{} \"{attribute}\"", &rest[..place]);
        rest = &rest[place..];
    }
    edited + rest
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
