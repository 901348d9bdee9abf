//! Machine code to text, and compressed bundles to plain ones.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::fmt::Write;

use llvm_sys::disassembler::{
    LLVMCreateDisasmCPUFeatures, LLVMDisasmContextRef, LLVMDisasmDispose, LLVMDisasmInstruction,
};

use super::ffi::Str;
use super::{MAJOR, tables};
use crate::gpu::{Generation, Gpu};
use crate::isa::{Effects, Opcode, Operation};

const WORD_BYTES: usize = 4;
/// The top six bits of gfx10's long VALU encoding.
const VOP3_PREFIX: u8 = 0b110101;
const EXEC_OPERAND: u8 = 0x7e;
const NULL_OPERAND: u8 = 0x7c;

unsafe extern "C" {
    fn LLVMInitializeAMDGPUDisassembler();
    fn wavediff_decompress_bundle(compressed: Str, out: *mut c_void) -> bool;
}

pub fn decompress_bundle(compressed: &[u8]) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::<u8>::new();
    // SAFETY: the shim only hands the vector back to `wavediff_append`.
    if unsafe { wavediff_decompress_bundle(Str::new(compressed), (&raw mut bytes).cast()) } {
        Ok(bytes)
    } else {
        Err(format!(
            "cannot decompress the bundle: {}",
            String::from_utf8_lossy(&bytes)
        ))
    }
}

pub struct Disassembler(LLVMDisasmContextRef);

impl Disassembler {
    pub fn new(gpu: &Gpu, is_wave64: bool) -> Result<Disassembler, String> {
        let unable = || {
            format!(
                "LLVM {MAJOR} cannot disassemble code for {}: verify its assembly",
                gpu.name
            )
        };
        // LLVM would abort.
        if gpu.generation < Generation::Gfx8 {
            return Err(unable());
        }
        super::initialize();
        // SAFETY: it only registers a constructor; inkwell leaves this part of the target out.
        unsafe { LLVMInitializeAMDGPUDisassembler() };
        let is_dropped = tables::require_known(gpu.name, "").is_err();
        let cpu =
            CString::new(if is_dropped { "gfx942" } else { gpu.name }).map_err(|_| unable())?;
        let has_both_sizes = (Generation::Gfx10..=Generation::Gfx12).contains(&gpu.generation);
        // The hardware addresses the halves of a VGPR from gfx11 on, whether or not the linked LLVM
        // would use that. Without the feature it cannot decode such instructions as `v_mov_b16`.
        let has_halves = gpu.generation >= Generation::Gfx11;
        let features = match (is_wave64 && has_both_sizes, has_halves) {
            (true, true) => c"+wavefrontsize64,+real-true16",
            (true, false) => c"+wavefrontsize64",
            (false, true) => c"+real-true16",
            (false, false) => c"",
        };
        let (triple, none) = (c"amdgcn-amd-amdhsa", std::ptr::null_mut());
        // SAFETY: LLVM copies the strings, and the callbacks are optional.
        let context = unsafe {
            LLVMCreateDisasmCPUFeatures(
                triple.as_ptr(),
                cpu.as_ptr(),
                features.as_ptr(),
                none,
                0,
                None,
                None,
            )
        };
        if context.is_null() {
            Err(unable())
        } else {
            Ok(Disassembler(context))
        }
    }

    /// One instruction a line, with its address in a comment as `llvm-objdump` has it.
    pub fn listing(&self, code: &[u8], address: u64) -> String {
        let mut listing = String::with_capacity(code.len() * 12);
        let mut line = [0u8; 512];
        let mut offset = 0;
        while let Some(word) = code
            .get(offset..)
            .and_then(|rest| rest.first_chunk::<WORD_BYTES>())
        {
            let (rest, address) = (&code[offset..], address.wrapping_add(offset as u64));
            let mut length = self.decode(rest, &mut line);
            if length == 0
                && let Some((mended, is_meant)) = with_unused_fields_mended(rest)
            {
                length = self.decode(&mended, &mut line);
                let opcode = text_of(&line).and_then(Opcode::first_in);
                if !opcode.is_some_and(is_meant) {
                    length = 0;
                }
            }
            // Writing to a string cannot fail.
            let _ = match text_of(&line) {
                Some(text) if length > 0 => {
                    writeln!(listing, "{} // {address:012X}:", text.trim_end())
                }
                _ => writeln!(listing, "\t.long {:#010x}", u32::from_le_bytes(*word)),
            };
            offset += length.max(WORD_BYTES);
        }
        for byte in code.get(offset..).unwrap_or_default() {
            let _ = writeln!(listing, "\t.byte {byte:#04x}");
        }
        listing
    }

    /// The length of the first instruction, or 0 if there is none.
    fn decode(&self, code: &[u8], text: &mut [u8]) -> usize {
        let (bytes, size) = (code.as_ptr().cast_mut(), code.len() as u64);
        // SAFETY: both lengths are true, and LLVM only reads the code.
        unsafe {
            LLVMDisasmInstruction(self.0, bytes, size, 0, text.as_mut_ptr().cast(), text.len())
        }
    }
}

fn text_of(line: &[u8]) -> Option<&str> {
    CStr::from_bytes_until_nul(line).ok()?.to_str().ok()
}

type OpcodeTest = fn(Opcode) -> bool;

/// LLVM refuses an instruction whose unused fields are not as its own assembler sets them. Returns
/// the first instruction with those fields set, and what its opcode must then be.
fn with_unused_fields_mended(code: &[u8]) -> Option<(Vec<u8>, OpcodeTest)> {
    let mut bytes = code[..code.len().min(3 * WORD_BYTES)].to_vec();
    match &mut bytes[..] {
        // Older compilers leave the result of a `v_cmpx` 0.
        [result @ 0, _, _, prefix, ..] if *prefix >> 2 == VOP3_PREFIX => {
            *result = EXEC_OPERAND;
            Some((bytes, |opcode| opcode.has(Effects::WRITES_EXEC)))
        }
        // AMD's own assembler leaves a tensor copy's dimension, mask and fifth address 0.
        [
            dimension @ 0,
            _,
            mask @ 0x31,
            0xd0,
            _,
            _,
            _,
            address @ 0,
            ..,
        ] => {
            (*dimension, *mask, *address) = (1, 0x71, NULL_OPERAND);
            Some((bytes, |opcode| {
                matches!(
                    opcode.operation,
                    Operation::CopyTensor | Operation::CopyTensorFromLds
                )
            }))
        }
        _ => None,
    }
}

impl Drop for Disassembler {
    fn drop(&mut self) {
        // SAFETY: the context is ours alone.
        unsafe { LLVMDisasmDispose(self.0) }
    }
}
