//! The calls of LLVM's C API for IR that inkwell lacks, or offers only as `unsafe`.
#![allow(unsafe_code)]

use inkwell::AtomicOrdering;
use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::values::{
    AnyValueEnum, AsValueRef, BasicValue, FunctionValue, InstructionOpcode, InstructionValue,
    IntValue, PointerValue,
};
use llvm_sys::core::{
    LLVMBuildFreeze, LLVMGetSyncScopeID, LLVMIsAInstruction, LLVMSetAtomicSyncScopeID,
    LLVMSetCmpXchgFailureOrdering,
};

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

/// Gives an atomic instruction of `context` a named scope; the system scope's name is empty.
pub fn set_sync_scope(context: &Context, atomic: InstructionValue, scope: &str) {
    use InstructionOpcode::{AtomicCmpXchg, AtomicRMW, Fence, Load, Store};
    assert!(matches!(
        atomic.get_opcode(),
        Load | Store | Fence | AtomicRMW | AtomicCmpXchg
    ));
    // SAFETY: both handles are live, the name is copied, and these opcodes have a scope.
    unsafe {
        let number = LLVMGetSyncScopeID(context.raw(), scope.as_ptr().cast(), scope.len());
        LLVMSetAtomicSyncScopeID(atomic.as_value_ref(), number);
    }
}

/// inkwell still refuses a failure ordering stronger than the success one, which LLVM allows.
pub fn set_failure_ordering(compare_and_swap: InstructionValue, ordering: AtomicOrdering) {
    assert_eq!(
        compare_and_swap.get_opcode(),
        InstructionOpcode::AtomicCmpXchg
    );
    // SAFETY: the handle is live, and is a `cmpxchg`.
    unsafe { LLVMSetCmpXchgFailureOrdering(compare_and_swap.as_value_ref(), ordering.into()) }
}

/// The function that holds `user`, if that is an instruction.
pub(super) fn enclosing_function(user: AnyValueEnum) -> Option<FunctionValue> {
    // SAFETY: the value is live, and is wrapped as an instruction only once LLVM says it is one.
    let instruction = unsafe {
        let instruction = LLVMIsAInstruction(user.as_value_ref());
        (!instruction.is_null()).then(|| InstructionValue::new(instruction))
    };
    instruction?.get_parent()?.get_parent()
}

/// Deletes a function unless something refers to it. The caller must not use its handle again.
pub(super) fn delete_if_unused(function: FunctionValue) {
    if function.as_global_value().get_first_use().is_none() {
        // SAFETY: nothing in the module refers to the function.
        unsafe { function.delete() };
    }
}
