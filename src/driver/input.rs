//! A file to check, and what kind it is.

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use crate::syntax::asm;

/// Several times the largest real input: a HIP library with code for every GPU.
const MAX_BYTES: u64 = 2 << 30;
/// Brackets in IR. Real code nests a dozen deep, and LLVM's parser recurses until its stack ends.
const MAX_NESTING: usize = 500;
pub(super) const ARCHIVE_MAGIC: &[u8] = b"!<arch>\n";
/// Such an archive only names its members.
pub(super) const THIN_ARCHIVE_MAGIC: &[u8] = b"!<thin>\n";
pub(super) const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
pub(super) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    Ir,
    Bitcode,
    Mir,
    Assembly,
    /// A code object; or a host binary, a bundle, an archive or a wheel that holds device code.
    Binary,
    /// HIP or OpenCL, for clang.
    Source,
}

impl InputKind {
    pub fn of_extension(path: &Path) -> Option<InputKind> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "ll" => Some(InputKind::Ir),
            "bc" => Some(InputKind::Bitcode),
            "mir" => Some(InputKind::Mir),
            "s" | "asm" | "amdgcn" => Some(InputKind::Assembly),
            "o" | "co" | "hsaco" | "hipfb" | "so" => Some(InputKind::Binary),
            "hip" | "cl" | "cu" | "cpp" | "cc" | "cxx" => Some(InputKind::Source),
            _ => None,
        }
    }

    pub(super) fn of_magic(bytes: &[u8]) -> Option<InputKind> {
        let starts_with_any =
            |magics: &[&[u8]]| magics.iter().any(|magic| bytes.starts_with(magic));
        if starts_with_any(&[b"BC\xc0\xde", b"\xde\xc0\x17\x0b"]) {
            return Some(InputKind::Bitcode);
        }
        starts_with_any(&[
            b"\x7fELF",
            ARCHIVE_MAGIC,
            b"__CLANG_OFFLOAD_BUNDLE__",
            b"CCOB",
            asm::OFFLOAD_MAGIC,
            ZIP_MAGIC,
            THIN_ARCHIVE_MAGIC,
        ])
        .then_some(InputKind::Binary)
    }

    /// For an input whose name does not tell.
    pub(super) fn of_text(text: &str) -> InputKind {
        let has_line = |is_sign: fn(&str) -> bool| text.lines().map(str::trim_start).any(is_sign);
        if text.lines().any(|line| line.starts_with("body:")) {
            InputKind::Mir
        } else if has_line(asm::starts_like_assembly)
            && !has_line(|line| line.starts_with("define "))
        {
            InputKind::Assembly
        } else {
            InputKind::Ir
        }
    }

    pub fn is_compiled(self) -> bool {
        matches!(self, InputKind::Assembly | InputKind::Binary)
    }

    pub fn is_text(self) -> bool {
        matches!(self, InputKind::Ir | InputKind::Mir | InputKind::Assembly)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Input {
    File(OsString),
    /// Standard input or a generated program, with the name to report it under.
    Memory {
        name: String,
        bytes: Vec<u8>,
    },
}

impl Input {
    pub fn name(&self) -> String {
        match self {
            Input::File(path) => path.to_string_lossy().into_owned(),
            Input::Memory { name, .. } => name.clone(),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        match self {
            Input::File(path) => Some(Path::new(path)),
            Input::Memory { .. } => None,
        }
    }

    /// The contents. Text comes without a byte order mark and each line ends in a plain newline.
    pub fn read(&self) -> Result<Vec<u8>, String> {
        let mut bytes = match self {
            Input::File(path) => read_file(Path::new(path))?,
            Input::Memory { bytes, .. } => bytes.clone(),
        };
        if bytes.is_empty() {
            return Err("the file is empty".to_owned());
        }
        let kind = self.kind(&bytes);
        if !kind.is_text() {
            return Ok(bytes);
        }
        if bytes.contains(&0) {
            return Err(
                "the file holds NUL bytes, so it is binary or UTF-16: save it as UTF-8 text"
                    .to_owned(),
            );
        }
        if !bytes.contains(&b'\n') && bytes.trim_ascii_end().contains(&b'\r') {
            return Err(
                "the file's lines end in a bare carriage return: save it with LF or CRLF"
                    .to_owned(),
            );
        }
        if kind != InputKind::Assembly
            && let Some(line) = too_deeply_nested(&bytes)
        {
            return Err(format!(
                "line {line} nests brackets deeper than the limit of {MAX_NESTING}"
            ));
        }
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        if !bytes.ends_with(b"\n") {
            bytes.push(b'\n');
        }
        if bytes.contains(&b'\r') {
            static LINE_END: LazyLock<Regex> =
                LazyLock::new(|| Regex::new("\r\n").expect("valid pattern"));
            bytes = LINE_END.replace_all(&bytes, b"\n").into_owned();
        }
        Ok(bytes)
    }

    pub fn kind(&self, bytes: &[u8]) -> InputKind {
        InputKind::of_magic(bytes)
            .or_else(|| InputKind::of_extension(Path::new(&self.name())))
            .unwrap_or_else(|| InputKind::of_text(&String::from_utf8_lossy(bytes)))
    }

    pub fn from_stdin() -> Result<Input, String> {
        Ok(Input::Memory {
            name: "-".to_owned(),
            bytes: read_limited(std::io::stdin())?,
        })
    }
}

fn too_deeply_nested(text: &[u8]) -> Option<usize> {
    let (mut depth, mut in_string, mut in_comment) = (0usize, false, false);
    let position = text.iter().position(|byte| {
        match byte {
            b'\n' => (in_string, in_comment) = (false, false),
            _ if in_comment => {}
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b';' => in_comment = true,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_NESTING
    });
    position.map(|position| memchr::memchr_iter(b'\n', &text[..position]).count() + 1)
}

fn too_large() -> String {
    format!(
        "the file is larger than the limit of {} GiB",
        MAX_BYTES >> 30
    )
}

fn read_file(path: &Path) -> Result<Vec<u8>, String> {
    let file =
        std::fs::File::open(path).map_err(|error| format!("cannot read the file: {error}"))?;
    if file
        .metadata()
        .is_ok_and(|metadata| metadata.len() > MAX_BYTES)
    {
        return Err(too_large());
    }
    read_limited(file)
}

pub(super) fn read_limited(reader: impl Read) -> Result<Vec<u8>, String> {
    let mut bytes = Vec::new();
    reader
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| format!("cannot read the file: {error}"))?;
    if bytes.len() as u64 > MAX_BYTES {
        Err(too_large())
    } else {
        Ok(bytes)
    }
}
