//! Runs the `values` check on what a compiler printed.

use crate::checks::Check;
use crate::checks::values::{Build, Checker, Ruling};
use crate::driver::Settings;
use crate::gpu::Triple;
use crate::llvm::{Compiled, Flags, Language, Source, refused_instructions};

/// Whether the check is wanted, and has IR to go by.
pub fn applies(settings: &Settings, source: &Source) -> bool {
    settings.checks.contains(&Check::Values) && source.language != Language::Mir
}

/// One ruling for each name, in their order.
pub fn judge<'n>(
    names: impl Iterator<Item = &'n str>,
    source: &Source,
    compiled: &Compiled,
    flags: &Flags,
    settings: &Settings,
) -> Vec<Ruling> {
    let Some(assembly) = &compiled.assembly else {
        return names
            .map(|_| Ruling::not_run("the compile ends before its assembly"))
            .collect();
    };
    let build = build_of(compiled, flags);
    let text = source.text();
    let checker = Checker::new(
        compiled.disassembled.as_deref().unwrap_or(&text),
        assembly,
        &build,
    );
    let assembler = |cpu: &str, features: &str, text: &str| {
        refused_instructions(&settings.compiler, cpu, features, text)
    };
    checker.check_all(&names.collect::<Vec<_>>(), settings.trials, &assembler)
}

pub(super) fn build_of(compiled: &Compiled, flags: &Flags) -> Build {
    Build {
        os: Triple::parse(&compiled.triple)
            .map_or("unknown", Triple::os)
            .to_owned(),
        cpu: compiled.cpu.clone(),
        overrides_functions: flags.overrides_functions,
        features: flags.features.clone(),
        uses_global_isel: flags.global_isel,
        options: flags.backend_options(compiled.llvm_major),
    }
}
