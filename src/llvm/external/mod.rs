//! Snapshots from an external `llc`, in two runs from the original input.
//!
//! The first stops at instruction selection and prints MIR, which has the final IR and each function's
//! header. The second goes on to the assembly, and dumps each function at the other stages on the way.
//! One cannot pick up where the other stopped, since handing MIR back to LLVM is lossy.

mod aliasing;
mod dumps;
mod gather;
mod invocation;
mod numbering;
mod process;
mod route;

use std::path::Path;

use dumps::{Dumps, Line};
use gather::Gatherer;
pub use invocation::Invocation;
use invocation::documents;
use route::Route;

use super::isolate::is_diagnostic;
use super::{Compiled, Error, Flags, Language, Observer, Source, Stage};
use crate::syntax::mir::Documents;

pub(super) fn compile(
    llc: &Path,
    source: &Source,
    flags: &Flags,
    observer: &mut dyn Observer,
) -> Result<Compiled, Error> {
    let invocation = Invocation::new(llc, source, flags)?;
    let route = Route::new(flags, invocation.llvm_major);
    if flags.only_passes.is_empty() && observer.last_stage().is_none() {
        let assembly = compile_whole(&invocation, &route, source.language, observer)?;
        return invocation.compiled(source, Some(assembly));
    }
    compile_part(&invocation, &route, observer)?;
    invocation.compiled(source, None)
}

fn compile_whole(
    invocation: &Invocation,
    route: &Route,
    language: Language,
    observer: &mut dyn Observer,
) -> Result<String, Error> {
    let (wanted, first_stop) = (observer.stages(None), route.first_stop());
    let wants_early = Stage::ALL
        .iter()
        .any(|stage| !stage.is_late() && wanted.contains(*stage));
    let at_first_stop = || invocation.run([route.stop_at(first_stop)]);
    // If selection fails on one function, the second run can still show the functions before it.
    let (text, has_code, early_failure) = match route.stop_before_selection() {
        None => (at_first_stop()?, true, None),
        Some(stop) if !wants_early => (invocation.run([stop])?, false, None),
        Some(stop) => match at_first_stop() {
            Ok(text) => (text, true, None),
            Err(error @ Error::Stopped(_)) => return Err(error),
            Err(error) => match invocation.run([stop]) {
                Ok(text) => (text, false, Some(error)),
                Err(_) => return Err(error),
            },
        },
    };
    let mut arguments = vec!["-disable-verify".to_owned()];
    if !observer.wants_comments() {
        arguments.push("-asm-verbose=0".to_owned());
    }

    let Documents { ir, functions } = documents(&text)?;
    let ir = ir.unwrap_or_default();
    let whole_ir = numbering::with_dumped_nodes(&ir, invocation, route)?;
    let reader = invocation.reader(&whole_ir);
    let mut gatherer = Gatherer::new(route, &whole_ir, reader, &functions, wanted, observer);
    if has_code {
        // MIR comes with stubs in place of IR, which say nothing of what a function needs.
        if wants_early && language != Language::Mir {
            gatherer.survey_ir(&ir, &invocation.cpu);
        }
        gatherer.add_printed(first_stop, &text, functions)?;
    }
    drop(text);
    let is_dumped = |stage: &Stage| {
        route.reaches(*stage)
            && if has_code {
                *stage != first_stop
            } else {
                stage.is_late()
            }
    };
    let dumped: Vec<_> = Stage::ALL.into_iter().filter(is_dumped).collect();
    arguments.extend(route.dump_arguments(gatherer.expect_dumps(&dumped)));

    let (mut dumps, mut has_erred) = (Dumps::default(), false);
    let assembly = invocation.run_listening(arguments, &mut |line| {
        // After an error LLVM goes on with code that means nothing.
        match dumps.take(line)? {
            Line::Message => {
                has_erred |= is_diagnostic(line);
                return Ok(false);
            }
            Line::EndOf(dump) if !has_erred => gatherer.add_dump(&dump)?,
            Line::EndOf(_) | Line::InDump => {}
        }
        Ok(true)
    })?;
    gatherer.finish()?;
    match early_failure {
        Some(error) => Err(error),
        None => Ok(assembly),
    }
}

/// For `-run-pass`, and for an observer that stops early. These are short runs with few stages, so
/// each stage is printed as MIR by a run of its own.
fn compile_part(
    invocation: &Invocation,
    route: &Route,
    observer: &mut dyn Observer,
) -> Result<(), Error> {
    let (wanted, last_stage) = (observer.stages(None), observer.last_stage());
    let mut printed: Vec<(Stage, String)> = Vec::new();
    for stage in Stage::ALL {
        if !wanted.contains(stage)
            || !route.reaches(stage)
            || last_stage.is_some_and(|last| last < stage)
        {
            continue;
        }
        let stop = route.stop_at(stage);
        let text = match printed.last() {
            Some((earlier, text)) if route.stop_at(*earlier) == stop => text.clone(),
            _ if last_stage.is_some() => {
                invocation.run([stop, "-global-isel-abort=0".to_owned()])?
            }
            _ => invocation.run([stop])?,
        };
        printed.push((stage, text));
    }
    let Some((_, first)) = printed.first() else {
        return Ok(());
    };
    let Documents { ir, functions } = documents(first)?;
    let ir = ir.unwrap_or_default();
    let reader = invocation.reader(&ir);
    let mut gatherer = Gatherer::new(route, &ir, reader, &functions, wanted, observer);
    for (stage, text) in &printed {
        gatherer.add_printed(*stage, text, documents(text)?.functions)?;
    }
    gatherer.finish()
}

/// What `llc` says when it is to make an object file of this assembly.
pub(super) fn assembler_messages(llc: &Path, cpu: &str, features: &str, text: &str) -> String {
    let quoted = |line: &str| line.replace('\\', "\\5C").replace('"', "\\22");
    let module: String = text
        .lines()
        .map(|line| format!("module asm \"{}\"\n", quoted(line)))
        .collect();
    let arguments = [
        "-mtriple=amdgcn--",
        &format!("-mcpu={cpu}"),
        &format!("-mattr={features}"),
        "-filetype=obj",
        "-o=-",
    ];
    let mut messages = String::new();
    // It fails in any case if an instruction names a label, as those are left out.
    let _ = process::run(
        llc,
        &arguments.map(str::to_owned),
        module.as_bytes(),
        &mut |line| {
            messages.push_str(line);
            Ok(true)
        },
    );
    messages
}

pub(super) fn major(llc: &Path) -> Result<u32, Error> {
    Ok(process::version(llc)?.major)
}

/// The line of `--version` that names the release.
pub(super) fn release(llc: &Path) -> Result<String, Error> {
    let text = process::run(llc, &["--version".to_owned()], &[], &mut |_| Ok(false))?;
    let line = text.lines().find(|line| line.contains("LLVM version"));
    Ok(line.unwrap_or("an unknown version").trim().to_owned())
}

/// Whether a symbol that compiled code refers to is an intrinsic, and not one of the back end's own variables.
pub fn is_unknown_intrinsic(symbol: &str) -> bool {
    let is_variable = [".lds", ".dynlds", ".table"]
        .iter()
        .any(|own| symbol.contains(own));
    symbol.starts_with("llvm.") && (!is_variable || symbol.contains(".load."))
}
