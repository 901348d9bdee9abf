//! What inkwell lacks for building atomics.

use inkwell::AtomicOrdering;
use inkwell::context::Context;
use inkwell::values::{AsValueRef, InstructionOpcode, InstructionValue};
use llvm_sys::core::{LLVMGetSyncScopeID, LLVMSetAtomicSyncScopeID, LLVMSetCmpXchgFailureOrdering};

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
