//! Instructions that inkwell cannot build, or only in `unsafe` code.

use inkwell::builder::Builder;
use inkwell::values::{AsValueRef, IntValue, PointerValue};
use llvm_sys::core::LLVMBuildFreeze;

/// `pointer`, that many bytes further on.
pub fn offset_pointer<'c>(
    code: &Builder<'c>,
    pointer: PointerValue<'c>,
    bytes: IntValue<'c>,
) -> PointerValue<'c> {
    if bytes.get_zero_extended_constant() == Some(0) {
        return pointer;
    }
    let byte = pointer.get_type().get_context().i8_type();
    // SAFETY: one index into bytes is valid for any pointer.
    unsafe { code.build_in_bounds_gep(byte, pointer, &[bytes], "") }
        .expect("the builder is in a block")
}

pub fn freeze<'c>(code: &Builder<'c>, value: IntValue<'c>) -> IntValue<'c> {
    assert!(code.get_insert_block().is_some());
    // SAFETY: both handles are live, and the result has the operand's type.
    unsafe {
        IntValue::new(LLVMBuildFreeze(
            code.as_mut_ptr(),
            value.as_value_ref(),
            c"".as_ptr(),
        ))
    }
}
