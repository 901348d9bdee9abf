//! The IR as instruction selection receives it.

use inkwell::values::{AnyValue, FunctionValue};

pub struct SelectionInput {
    pub text: String,
}

impl SelectionInput {
    pub(super) fn of_live(function: FunctionValue) -> SelectionInput {
        SelectionInput { text: function.print_to_string().to_string() }
    }

    /// From a definition in the IR that opens an external compiler's MIR.
    pub(super) fn of_text(definition: &str) -> SelectionInput {
        SelectionInput { text: definition.to_owned() }
    }
}
