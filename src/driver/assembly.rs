//! Reads a file of assembly as LLVM's assembler does.
//!
//! Most files need no assembler: a compiler's output says each instruction once, in plain words. Those
//! are read as they are, whichever version of LLVM made them.

use std::path::Path;

use super::{Job, Settings, clang};
use crate::gpu::{Generation, Gpu};
use crate::llvm::{self, Assembly, Disassembler};
use crate::syntax::asm::{self, Assembled, Expanded, Module};

/// The assembler needs some GPU to find the directive that names the real one.
const ANY_GPU: &str = "gfx900";

/// Gives the code and the data of a text as an object, which has no descriptors and no metadata.
pub(super) type GetObject<'a> = &'a dyn Fn() -> Option<Vec<u8>>;

/// Hands `read` the module, and why it was not expanded if it should have been. The functions that
/// needed the expansion then cannot be lifted. A plain text is assembled only if `read` asks for its object.
pub(super) fn with_module<T>(
    text: &str,
    job: &Job,
    settings: &Settings,
    read: impl FnOnce(&Module, Option<&str>, GetObject) -> T,
) -> T {
    let plain = asm::parse(text);
    match assemble(text, &plain, job, settings, false) {
        Ok(Some((assembled, target))) => {
            drop(plain);
            let (expanded, object) = target.expand(assembled);
            read(&expanded.module(), None, &|| Some(object.clone()))
        }
        Ok(None) => read(&plain, None, &|| {
            let (assembled, _) = assemble(text, &plain, job, settings, true).ok()??;
            Some(assembled.object)
        }),
        Err(problem) => read(&plain, Some(&problem), &|| None),
    }
}

/// `None` if the text needs no expansion, and the caller no object.
fn assemble(
    text: &str,
    plain: &Module,
    job: &Job,
    settings: &Settings,
    wants_object: bool,
) -> Result<Option<(Assembled, Target)>, String> {
    let name = job.input.name();
    let chosen = job.flags.named_cpu().and_then(Gpu::named);
    let gpu = chosen.or_else(|| Gpu::named(plain.gpu.as_deref()?));
    let arguments: Vec<_> = job.clang_arguments(settings).map(String::as_str).collect();
    let is_for_preprocessor = name.ends_with(".S")
        || arguments
            .iter()
            .any(|it| it.ends_with("assembler-with-cpp"));
    let (folders, symbols) = assembler_options(job, settings, &arguments);

    let preprocessed;
    let text = if is_for_preprocessor && (plain.needs_preprocessor || !arguments.is_empty()) {
        let cpu = gpu.and_then(llvm::encoding_cpu);
        preprocessed = clang::preprocess(job, settings, cpu).map_err(|error| error.to_string())?;
        &preprocessed
    } else if plain.needs_preprocessor {
        return Err("only a file that is named `.S` goes through the C preprocessor".to_owned());
    } else if wants_object || plain.needs_assembler || !symbols.is_empty() {
        text
    } else {
        return Ok(None);
    };

    let assembly = Assembly {
        name: &name,
        text,
        cpu: ANY_GPU,
        features: &job.flags.features.join(","),
        folders: &folders,
        symbols: &symbols,
    };
    llvm::require_known("", assembly.features).map_err(|error| error.to_string())?;
    let mut target = Target {
        gpu,
        is_wave64: plain.has_wave64 || assembly.features.contains("+wavefrontsize64"),
    };
    let mut assembled = target.assemble(assembly)?;
    // The directives that describe the target may stand in an included file, or under a condition.
    let directives = assembled.target_directives();
    let stated = asm::parse(&directives);
    let real = Target {
        gpu: chosen.or_else(|| Gpu::named(stated.gpu.as_deref()?)),
        is_wave64: stated.has_wave64 || assembly.features.contains("+wavefrontsize64"),
    };
    if real != target {
        (target, assembled) = (real, real.assemble(assembly)?);
    }
    Ok(Some((assembled, target)))
}

/// The folders of `.include` and the symbols, from our own flags and from those for clang.
fn assembler_options(
    job: &Job,
    settings: &Settings,
    arguments: &[&str],
) -> (Vec<String>, Vec<(String, i64)>) {
    let (mut folders, mut symbols) = (
        settings.sources.folders.clone(),
        settings.sources.symbols.clone(),
    );
    let base = clang::working_folder(job, settings).unwrap_or(Path::new(""));
    let words = arguments.iter().flat_map(|argument| {
        let list = argument.strip_prefix("-Wa,");
        list.map_or(vec![*argument], |list| list.split(',').collect())
    });
    let mut words = words.peekable();
    while let Some(word) = words.next() {
        if let Some(joined) = word.strip_prefix("-I") {
            let folder = words.next_if(|_| joined.is_empty()).unwrap_or(joined);
            folders.push(base.join(folder).to_string_lossy().into_owned());
        } else if word.trim_start_matches('-') == "defsym" {
            symbols.extend(words.next().and_then(|it| parse_symbol(it).ok()));
        }
    }
    // Last comes the file's own folder, so that a tree of sources can be checked from anywhere.
    let own = job.input.path().and_then(Path::parent);
    for folder in own.into_iter().chain([base]) {
        if folder != Path::new("") {
            folders.push(folder.to_string_lossy().into_owned());
        }
    }
    (folders, symbols)
}

/// `NAME=VALUE`, as `--defsym` has it.
pub fn parse_symbol(text: &str) -> Result<(String, i64), &'static str> {
    let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
    parts
        .and_then(|(name, value)| Some((name.to_owned(), asm::constant(value)?)))
        .ok_or("expected NAME=NUMBER, such as UNROLL=4")
}

#[derive(Clone, Copy, PartialEq)]
struct Target {
    gpu: Option<&'static Gpu>,
    is_wave64: bool,
}

impl Target {
    /// Of the assembler's record, only the object outlives the expansion.
    fn expand(self, assembled: Assembled) -> (Expanded, Vec<u8>) {
        let expanded = match self.gpu.map(|gpu| Disassembler::new(gpu, self.is_wave64)) {
            Some(Ok(disassembler)) => {
                assembled.expand(Some(&|code| disassembler.instruction(code)))
            }
            _ => assembled.expand(None),
        };
        (expanded, assembled.object)
    }

    /// The file does not say which syntax its 16-bit instructions have, so this takes the one of
    /// which the assembler refuses less.
    fn assemble(self, assembly: Assembly) -> Result<Assembled, String> {
        let generation = self.gpu.map_or(Generation::Gfx9, |gpu| gpu.generation);
        // A GPU that is too new still has its macros expanded. Its instructions stay as written.
        let newest = || Gpu::all().iter().rev().find_map(llvm::encoding_cpu);
        let cpu = self
            .gpu
            .and_then(|gpu| llvm::encoding_cpu(gpu).or_else(newest));
        let mut features = assembly.features.to_owned();
        if self.is_wave64 && (Generation::Gfx10..=Generation::Gfx12).contains(&generation) {
            features += ",+wavefrontsize64";
        }
        let with = |features: &str| {
            Assembly {
                cpu: cpu.unwrap_or(assembly.cpu),
                features,
                ..assembly
            }
            .run()
        };
        let first = with(&features)?;
        if first.refusals() == 0 || generation < Generation::Gfx11 {
            return Ok(first);
        }
        let second = with(&format!("{features},+real-true16"))?;
        Ok(std::cmp::min_by_key(first, second, Assembled::refusals))
    }
}
