//! Tells GPU code from the other files of a folder, whatever its name.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;

use memchr::memmem;
use regex::bytes::Regex;

use super::InputKind;
use super::input::{ARCHIVE_MAGIC, BYTE_ORDER_MARK, THIN_ARCHIVE_MAGIC, ZIP_MAGIC};
use crate::syntax::asm;

/// Other files include these, or a compiler made them on its way.
const FRAGMENTS: [&str; 6] = ["inc", "h", "hpp", "i", "ii", "hipi"];
/// A file is read to its end only if this much of it looks like code.
const HEAD_BYTES: u64 = 64 << 10;
/// Of a file that starts like code, no more than this is searched.
const MAX_SEARCHED_BYTES: u64 = 2 << 30;

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?-u){text}")).expect("valid pattern")
}

/// The kind of GPU code that a file holds, or `None` if it holds something else.
///
/// Text whose extension names a kind has that kind, so that a damaged source file is reported.
pub fn kind_of_file(path: &Path) -> io::Result<Option<InputKind>> {
    kind_of_content(path, File::open(path)?)
}

/// The same for a member of an archive.
pub(super) fn kind_of_content(
    name: &Path,
    mut content: impl Read,
) -> io::Result<Option<InputKind>> {
    let mut head = Vec::new();
    (&mut content).take(HEAD_BYTES).read_to_end(&mut head)?;
    let (named, extension) = (InputKind::of_extension(name), name.extension());
    let is_container = head.starts_with(b"\x7fELF") || head.starts_with(ARCHIVE_MAGIC);
    if !is_container {
        // A library's name may also belong to a linker script. Documents and models are ZIP files too.
        let holds_none = named == Some(InputKind::Binary) && is_linker_script(&head)
            || head.starts_with(THIN_ARCHIVE_MAGIC)
            || head.starts_with(ZIP_MAGIC) && extension.is_none_or(|it| it != "whl")
            || FRAGMENTS.iter().any(|it| extension == Some(it.as_ref()));
        match InputKind::of_magic(&head).or(named) {
            _ if holds_none => return Ok(None),
            Some(InputKind::Assembly | InputKind::Ir) => {}
            Some(kind) => return Ok(Some(kind)),
            None if head.contains(&0) || !starts_like_code(&head) => return Ok(None),
            None => {}
        }
    }
    let mut bytes = head;
    content.take(MAX_SEARCHED_BYTES).read_to_end(&mut bytes)?;
    let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
    Ok(match named {
        _ if is_container => (!is_host_code_alone(&bytes)).then_some(InputKind::Binary),
        Some(InputKind::Assembly) if is_host_assembly(text) => None,
        Some(InputKind::Ir) if is_host_ir(text) => None,
        Some(kind) => Some(kind),
        None => kind_of_text(text),
    })
}

/// It has no line that only a GPU's assembly has, and some that a CPU's has.
fn is_host_assembly(text: &[u8]) -> bool {
    static SIGNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"(?mi)^\s*(\S+:\s*)?(\.amdgcn|\.amdhsa|\.amdgpu|\.section\s+\.AMDGPU|[sv]_\w+\s)",
            r"(?m)\.note\.GNU-stack|%[re][a-ds][xip]\b|^\s*(retq?|\.intel_syntax.*|\.arch arm.*)\s*$",
        ]
        .map(pattern)
    });
    let [gpu, cpu] = &*SIGNS;
    !gpu.is_match(text) && cpu.is_match(text)
}

/// A RUN line may compile IR for another triple than its own.
fn is_host_ir(text: &[u8]) -> bool {
    static SIGNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r#"(?m)^\s*target triple\s*=\s*"(x86|i.86|aarch64|arm|powerpc|riscv|nvptx|spir)"#,
            r"RUN:.*amdg",
        ]
        .map(pattern)
    });
    let [triple, run_line] = &*SIGNS;
    triple.is_match(text) && !run_line.is_match(text)
}

fn is_linker_script(head: &[u8]) -> bool {
    static COMMAND: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?m)^(INPUT|GROUP) ?\("));
    COMMAND.is_match(head)
}

/// An ELF file or an archive that is whole, and shows no sign of GPU code anywhere.
fn is_host_code_alone(bytes: &[u8]) -> bool {
    // An ELF header with the machine EM_AMDGPU, or what clang wraps GPU code in.
    static GPU_CODE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?s)\x7fELF.{14}\xe0\x00|\.hip_fatbin\x00|\.llvm\.offloading\x00|__CLANG_OFFLOAD_BUNDLE__",
        )
    });
    let is_whole = !bytes.starts_with(b"\x7fELF") || object::File::parse(bytes).is_ok();
    // An archive may hold bitcode, whose triple stands in its table of symbols.
    let has_bitcode =
        bytes.starts_with(ARCHIVE_MAGIC) && memmem::find(bytes, b"-amd-amd").is_some();
    is_whole && !has_bitcode && !GPU_CODE.is_match(bytes)
}

/// Prose and scripts may quote code, but do not start with it.
fn starts_like_code(head: &[u8]) -> bool {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let comment = r"(;|//|#).*|(?s:/\*.*?\*/)";
        let ir = r"(target|source_filename|define|declare|module|attributes) |[@%$!]";
        let assembly = r"\.\w|\S+:|[a-z]+_\w+\s+[^\s=(]|s_\w+\s*$|\w+\s*=\s*\d";
        pattern(&format!(
            r"(?m)\A(\s|{comment})*^[ \t]*({ir}|{assembly}|---)"
        ))
    });
    OPENING.is_match(head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head))
}

fn kind_of_text(text: &[u8]) -> Option<InputKind> {
    static SIGNS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
        [
            r"(?m)^\s*```",
            r"(?m)^body:\s*\|",
            r"(?m)^\s*define .*@.*\(",
            r"(?m)^\s*target triple\s*=",
            asm::SURE_SIGN,
        ]
        .map(pattern)
    });
    let [markdown, mir, ir, triple, assembly] = &*SIGNS;
    let names_gpu = memmem::find(text, b"amdg").is_some();
    let is_for_host = triple.is_match(text) && !names_gpu;
    if markdown.is_match(text) || is_for_host {
        None
    } else if mir.is_match(text) {
        Some(InputKind::Mir)
    } else if ir.is_match(text) {
        Some(InputKind::Ir)
    } else {
        assembly.is_match(text).then_some(InputKind::Assembly)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(contents: &str) -> Option<InputKind> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, contents).unwrap();
        kind_of_file(file.path()).unwrap()
    }

    #[test]
    fn code_is_known_by_its_content() {
        for (contents, expected) in [
            (
                "\u{feff}; ModuleID = 'k'\r\ndefine void @k() {\r\n",
                InputKind::Ir,
            ),
            ("# RUN: llc\n---\nname: k\nbody: |\n", InputKind::Mir),
            (
                "/* A\nkernel. */\n\t.text\nk:\n\ts_endpgm",
                InputKind::Assembly,
            ),
            ("v_mov_b32 v0, 0\ns_endpgm\n", InputKind::Assembly),
            (
                "\nk.o:\tfile format elf64-amdgpu\n\ts_endpgm // 00\n",
                InputKind::Assembly,
            ),
            ("\x7fELF, cut short", InputKind::Binary),
        ] {
            assert_eq!(kind(contents), Some(expected), "{contents}");
        }
    }

    #[test]
    fn what_only_quotes_code_is_none() {
        for contents in [
            "",
            "# Notes\n\nEnd with\n\n    s_endpgm\n",
            "import os\ncode = \"\"\"\ns_endpgm\n\"\"\"\n",
            "target triple = \"nvptx64-nvidia-cuda\"\ndefine void @k() {\n",
            "{\"name\": \"k\"}",
        ] {
            assert_eq!(kind(contents), None, "{contents}");
        }
    }
}
