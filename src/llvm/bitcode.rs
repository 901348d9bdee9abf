//! What a bitcode file is for, as far as the planning of jobs needs to know.

use std::io::Write;

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use serde::{Deserialize, Serialize};

use super::{isolate, retarget};
use crate::syntax::ir::text::CPU;

const KERNEL_CONVENTION: u32 = 91;

#[derive(Default, Serialize, Deserialize)]
pub struct Survey {
    pub triple: String,
    /// The first that a function names.
    pub cpu: Option<String>,
    /// In order.
    pub kernels: Vec<String>,
}

/// `None` if the linked LLVM cannot read it. LLVM may abort on damaged bitcode, so this forks, and
/// the process must have one thread.
pub fn survey_bitcode(bitcode: &[u8]) -> Option<Survey> {
    let answer = isolate::output_of_fork(|mut file| {
        // The job that compiles it will say what is wrong.
        let silence = isolate::memory_file().map(rustix::stdio::dup2_stderr);
        if silence.is_ok()
            && let Ok(json) = serde_json::to_vec(&survey(bitcode))
        {
            let _ = file.write_all(&json);
        }
    });
    serde_json::from_str(&answer.ok()?).ok()?
}

fn survey(bitcode: &[u8]) -> Option<Survey> {
    let context = Context::create();
    let buffer = MemoryBuffer::create_from_memory_range_copy(bitcode, "input");
    let module = Module::parse_bitcode_from_buffer(&buffer, &context).ok()?;
    let mut survey = Survey {
        triple: module.get_triple().as_str().to_string_lossy().into_owned(),
        ..Survey::default()
    };
    for function in module.get_functions() {
        survey.cpu = survey.cpu.or(retarget::attribute(function, CPU));
        if function.get_call_conventions() == KERNEL_CONVENTION && function.count_basic_blocks() > 0
        {
            let name = function.get_name().to_string_lossy();
            survey.kernels.push(name.into_owned());
        }
    }
    survey.kernels.sort_unstable();
    Some(survey)
}
