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

/// A GPU that the linked LLVM knows, and that encodes its instructions as this one does.
pub fn encoding_cpu(gpu: &Gpu) -> Option<&'static str> {
    if tables::require_known(gpu.name, "").is_ok() {
        return Some(gpu.name);
    }
    // LLVM has dropped gfx940 and gfx941, and later versions have added GPUs to known families.
    let is_known = |other: &&Gpu| tables::require_known(other.name, "").is_ok();
    let mut kin = Gpu::all().iter().filter(is_known);
    Some(
        kin.find(|it| it.instruction_set == gpu.instruction_set)?
            .name,
    )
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
        let cpu = encoding_cpu(gpu).and_then(|name| CString::new(name).ok());
        let cpu = cpu.ok_or_else(unable)?;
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
        let mut offset = 0;
        while let Some(word) = code
            .get(offset..)
            .and_then(|rest| rest.first_chunk::<WORD_BYTES>())
        {
            let address = address.wrapping_add(offset as u64);
            // Writing to a string cannot fail.
            let _ = match self.instruction(&code[offset..]) {
                Some((text, length)) => {
                    offset += length;
                    writeln!(listing, "\t{text} // {address:012X}:")
                }
                None => {
                    offset += WORD_BYTES;
                    writeln!(listing, "\t.long {:#010x}", u32::from_le_bytes(*word))
                }
            };
        }
        for byte in code.get(offset..).unwrap_or_default() {
            let _ = writeln!(listing, "\t.byte {byte:#04x}");
        }
        listing
    }

    /// The text and the length of the first instruction.
    pub fn instruction(&self, code: &[u8]) -> Option<(String, usize)> {
        let mut line = [0u8; 512];
        let mut length = self.decode(code, &mut line);
        if length == 0 {
            let (mended, is_meant) = with_unused_fields_mended(code)?;
            length = self.decode(&mended, &mut line);
            if length == 0 || !is_meant(Opcode::first_in(text_of(&line)?)?) {
                return None;
            }
        }
        Some((text_of(&line)?.trim().to_owned(), length))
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
