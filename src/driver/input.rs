//! A file to check, and what kind it is.

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// Several times the largest real input: a HIP library with code for every GPU.
const MAX_BYTES: u64 = 2 << 30;
/// Brackets in IR. Real code nests a dozen deep, and LLVM's parser recurses until its stack ends.
const MAX_NESTING: usize = 500;
pub(super) const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Ir,
    Bitcode,
    Mir,
    Assembly,
    /// A code object, or a host binary or bundle that holds some.
    Binary,
}

impl Kind {
    pub fn of_extension(path: &Path) -> Option<Kind> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "ll" => Some(Kind::Ir),
            "bc" => Some(Kind::Bitcode),
            "mir" => Some(Kind::Mir),
            "s" | "asm" | "amdgcn" => Some(Kind::Assembly),
            "o" | "co" | "hsaco" | "hipfb" | "so" => Some(Kind::Binary),
            _ => None,
        }
    }

    pub(super) fn of_magic(bytes: &[u8]) -> Option<Kind> {
        let starts_with_any =
            |magics: &[&[u8]]| magics.iter().any(|magic| bytes.starts_with(magic));
        if starts_with_any(&[b"BC\xc0\xde", b"\xde\xc0\x17\x0b"]) {
            return Some(Kind::Bitcode);
        }
        starts_with_any(&[
            b"\x7fELF",
            b"!<arch>\n",
            b"__CLANG_OFFLOAD_BUNDLE__",
            b"CCOB",
        ])
        .then_some(Kind::Binary)
    }

    /// For an input whose name does not tell.
    fn of_text(text: &str) -> Kind {
        let has_line = |starts: &[&str]| {
            text.lines().any(|line| {
                starts
                    .iter()
                    .any(|start| line.trim_start().starts_with(start))
            })
        };
        if text.lines().any(|line| line.starts_with("body:")) {
            Kind::Mir
        } else if has_line(&["s_", "v_", ".amdgcn_target"]) && !has_line(&["define "]) {
            Kind::Assembly
        } else {
            Kind::Ir
        }
    }

    pub fn is_compiled(self) -> bool {
        matches!(self, Kind::Assembly | Kind::Binary)
    }

    pub fn is_text(self) -> bool {
        matches!(self, Kind::Ir | Kind::Mir | Kind::Assembly)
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
        let bytes = match self {
            Input::File(path) => read_file(Path::new(path))?,
            Input::Memory { bytes, .. } => bytes.clone(),
        };
        if bytes.is_empty() {
            return Err("the file is empty".to_owned());
        }
        if !self.kind(&bytes).is_text() {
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
        if let Some(line) =
            too_deeply_nested(&bytes).filter(|_| self.kind(&bytes) != Kind::Assembly)
        {
            return Err(format!(
                "line {line} nests brackets deeper than the limit of {MAX_NESTING}"
            ));
        }
        let text = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
        let mut plain = Vec::with_capacity(text.len() + 1);
        for line in text
            .strip_suffix(b"\n")
            .unwrap_or(text)
            .split(|byte| *byte == b'\n')
        {
            plain.extend_from_slice(line.strip_suffix(b"\r").unwrap_or(line));
            plain.push(b'\n');
        }
        Ok(plain)
    }

    pub fn kind(&self, bytes: &[u8]) -> Kind {
        Kind::of_magic(bytes)
            .or_else(|| Kind::of_extension(Path::new(&self.name())))
            .unwrap_or_else(|| Kind::of_text(&String::from_utf8_lossy(bytes)))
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

fn read_limited(reader: impl Read) -> Result<Vec<u8>, String> {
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
