//! The declarations of the C++ shim in `shim/`.
#![allow(unsafe_code)]

use std::ffi::{c_char, c_int, c_void};
use std::marker::PhantomData;

use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef, LLVMValueRef};

pub enum Session {}
pub enum Live {}
pub enum Machine {}
pub enum Printer {}
pub enum Subtarget {}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Str<'a> {
    data: *const u8,
    size: usize,
    borrowed: PhantomData<&'a [u8]>,
}

impl<'a> Str<'a> {
    pub fn new(bytes: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        let bytes = bytes.as_ref();
        Str {
            data: bytes.as_ptr(),
            size: bytes.len(),
            borrowed: PhantomData,
        }
    }

    pub fn bytes(self) -> &'a [u8] {
        // SAFETY: both sides make a `Str` only from bytes that live for `'a`; an empty one may be null.
        if self.size == 0 {
            &[]
        } else {
            unsafe { std::slice::from_raw_parts(self.data, self.size) }
        }
    }
}

/// The shim's `Bytes`, which it only hands back to `wavediff_append`.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Bytes(*mut c_void);

#[unsafe(no_mangle)]
extern "C" fn wavediff_append(out: Bytes, text: Str) {
    // SAFETY: `collect` made `out`, and holds the vector for as long as the shim has it.
    unsafe { &mut *out.0.cast::<Vec<u8>>() }.extend_from_slice(text.bytes());
}

/// The text that a call into the shim writes.
pub fn collect(write: impl FnOnce(Bytes)) -> String {
    let mut bytes = Vec::with_capacity(256);
    write(Bytes((&raw mut bytes).cast()));
    super::source::into_text(bytes)
}

#[repr(C)]
pub struct TargetSpec<'a> {
    pub triple: Str<'a>,
    pub cpu: Str<'a>,
    pub features: Str<'a>,
    pub opt_level: u8,
    pub global_isel: bool,
    pub names_selector: bool,
    pub tolerant: bool,
    pub verbose_asm: bool,
}

#[repr(C)]
pub struct TapSpec {
    pub pass: Str<'static>,
    pub after: bool,
    pub edits: bool,
    pub replaces: bool,
    pub last: bool,
}

#[repr(C)]
pub struct OpcodeRow {
    pub name: Str<'static>,
    pub encoding: u64,
    pub traits: u32,
}

pub type OnTap = extern "C" fn(observer: *mut c_void, tap: usize, function: *const Live);

unsafe extern "C" {
    pub fn wavediff_register_passes();
    pub fn wavediff_set_options(
        arguments: *const *const c_char,
        count: c_int,
        errors: Bytes,
    ) -> bool;
    pub fn wavediff_new_session(context: LLVMContextRef) -> *mut Session;
    pub fn wavediff_free_session(session: *mut Session);
    pub fn wavediff_errors<'a>(session: *const Session) -> Str<'a>;
    pub fn wavediff_has_invalid_ir(session: *const Session) -> bool;
    pub fn wavediff_set_target(session: *mut Session, spec: &TargetSpec);
    pub fn wavediff_machine(session: *const Session) -> *const Machine;
    pub fn wavediff_load(
        session: *mut Session,
        context: LLVMContextRef,
        name: Str,
        source: Str,
        is_mir: bool,
    ) -> LLVMModuleRef;
    pub fn wavediff_run(
        session: *mut Session,
        module: LLVMModuleRef,
        only_passes: Str,
        taps: *const TapSpec,
        tap_count: usize,
        callback: OnTap,
        observer: *mut c_void,
        assembly: Bytes,
    );

    pub fn wavediff_ir_function(function: *const Live) -> LLVMValueRef;
    pub fn wavediff_subtarget(function: *const Live) -> *const Subtarget;
    pub fn wavediff_print_attributes(function: *const Live, out: Bytes);
    pub fn wavediff_print_convention(function: *const Live, out: Bytes);
    pub fn wavediff_print_scope_names(context: LLVMContextRef, out: Bytes);
    pub fn wavediff_edit(function: *const Live, script: Str);
    pub fn wavediff_new_printer(module: LLVMModuleRef) -> *mut Printer;
    pub fn wavediff_free_printer(printer: *mut Printer);
    pub fn wavediff_print_quickly(
        printer: *mut Printer,
        function: *const Live,
        is_late: bool,
        out: Bytes,
    );
    pub fn wavediff_print_mir(function: *const Live, out: Bytes);
    pub fn wavediff_describe_instrs(function: *const Live, with_memory: bool, out: Bytes);

    pub fn wavediff_opcode_count(machine: *const Machine) -> usize;
    pub fn wavediff_opcode(machine: *const Machine, opcode: usize) -> OpcodeRow;
    pub fn wavediff_default_subtarget(machine: *const Machine) -> *const Subtarget;
    pub fn wavediff_cpu_name<'a>(subtarget: *const Subtarget) -> Str<'a>;
    pub fn wavediff_knows_cpu(subtarget: *const Subtarget, name: Str) -> bool;
    pub fn wavediff_print_features(subtarget: *const Subtarget, only_enabled: bool, out: Bytes);
}
