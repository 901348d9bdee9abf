//! One made-up instruction for each of LLVM's opcodes, for the tests of our table.
#![allow(unsafe_code)]

use super::ffi::{self, Bytes, Str};

unsafe extern "C" {
    fn wavediff_print_samples(cpu: Str, features: Str, pseudos: bool, out: Bytes);
}

/// One line for each opcode that the GPU has: its operands as LLVM's tables give them, in the syntax
/// of MIR, and after a tab its assembly.
pub fn real_samples(cpu: &str, features: &str) -> String {
    samples(cpu, features, false)
}

/// One line of MIR for each opcode that MIR has.
pub fn pseudo_samples(cpu: &str) -> String {
    samples(cpu, "", true)
}

fn samples(cpu: &str, features: &str, pseudos: bool) -> String {
    super::initialize();
    // SAFETY: the shim reads the strings only during the call.
    ffi::collect(|out| unsafe {
        wavediff_print_samples(Str::new(cpu), Str::new(features), pseudos, out)
    })
}
