//! Runs the `sharing` check, which goes before that of the waits and spares it some warnings.

use super::values::build_of;
use crate::checks::Check;
use crate::checks::sharing::{self, Ruling, Surroundings};
use crate::checks::site::Place;
use crate::checks::waits::Program;
use crate::driver::{Settings, Task};
use crate::llvm::{Compiled, Flags, Language, Source};
use crate::syntax::asm::Kernels;

/// The file that some functions are in, and the IR that it was made of.
pub struct File<'a> {
    pub kernels: Kernels<'a>,
    source: Option<sharing::Source<'a>>,
}

impl<'a> File<'a> {
    pub fn without_ir(kernels: Kernels<'a>) -> Self {
        File {
            kernels,
            source: None,
        }
    }

    /// `text` is that of `source`.
    pub fn compiled(compiled: &'a Compiled, source: &Source, text: &'a str, flags: &Flags) -> Self {
        let ir = compiled.disassembled.as_deref().unwrap_or(text);
        File {
            kernels: Kernels::of_text(compiled.assembly.as_deref().unwrap_or_default()),
            source: (source.language != Language::Mir)
                .then(|| sharing::Source::new(ir, build_of(compiled, flags))),
        }
    }

    /// `None` if the check is not wanted, or does not apply.
    pub fn judge(
        &self,
        program: &mut Program,
        place: Place,
        settings: &Settings,
    ) -> Option<Ruling> {
        if !settings.wants(Check::Sharing) {
            return None;
        }
        let surroundings = Surroundings {
            kernels: &self.kernels,
            source: self.source.as_ref(),
            stated: &settings.launch,
        };
        let mut ruling = sharing::judge(program, place, surroundings)?;
        program.decided = std::mem::take(&mut ruling.decided);
        if settings.task == Task::Hunt {
            ruling.keep_compilers_faults();
        }
        Some(ruling)
    }
}
