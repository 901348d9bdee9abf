//! Reads the IR that instruction selection receives, from the live function or from text.

mod read;

use inkwell::attributes::AttributeLoc;
use inkwell::context::Context;
use inkwell::values::FunctionValue;

use super::session::Session;
use super::{Language, Source, retarget};
use crate::ir::SelectionInput;
use crate::syntax::ir;

impl SelectionInput {
    /// Takes time in proportion to the function, which printing it would not.
    pub fn of_live(function: FunctionValue) -> SelectionInput {
        read::function(function)
    }
}

/// Shows `visit` each function that an external compiler's IR defines, with its name or number. It
/// shows none if the linked LLVM cannot read that IR. `cpu` is for those that name no GPU, as a
/// compiler names none when the triple does.
pub(super) fn visit_functions(ir: &str, cpu: &str, mut visit: impl FnMut(&str, FunctionValue)) {
    let context = Context::create();
    let session = Session::new(&context);
    let source = Source::new(
        "selection input",
        Language::Ir,
        ir::text::for_linked_llvm(ir).into_bytes(),
    );
    let Ok(module) = session.load(&source) else {
        return;
    };
    let mut number = module
        .get_globals()
        .filter(|global| global.get_name().is_empty())
        .count();
    for function in module.get_functions() {
        let mut name = function.get_name().to_string_lossy().into_owned();
        if name.is_empty() {
            name = number.to_string();
            number += 1;
        }
        if function.count_basic_blocks() > 0 {
            if retarget::attribute(function, ir::text::CPU).is_none() {
                let attribute = context.create_string_attribute(ir::text::CPU, cpu);
                function.add_attribute(AttributeLoc::Function, attribute);
            }
            visit(&name, function);
        }
    }
}
