//! The bundles and host binaries that hold code objects.
//!
//! Source: "Clang Offload Bundler".

use memchr::memmem;
use object::elf::EM_AMDGPU;
use object::read::elf::FileHeader;
use object::{Object, ObjectSection};
use serde::{Deserialize, Serialize};

use super::code_object::elf;

const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const ELF_MAGIC: &[u8] = b"\x7fELF";
const MAX_UNCOMPRESSED_BYTES: u64 = 4 << 30;

/// Where a code object is in its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ObjectPlace {
    pub bundle: u32,
    pub entry: u32,
}

/// What should be one code object.
pub struct Entry<'a> {
    pub place: ObjectPlace,
    /// The bundle's name for it. Empty outside a bundle.
    pub id: String,
    pub bytes: Result<&'a [u8], String>,
}

/// Turns a compressed bundle into a plain one.
pub type Decompress = fn(&[u8]) -> Result<Vec<u8>, String>;

/// Visits each AMDGPU entry of a file, or only the one asked for. Whatever cannot be read is an
/// entry too, and does not hide the others.
pub fn entries(
    bytes: &[u8],
    decompress: Decompress,
    only: Option<ObjectPlace>,
    visit: &mut dyn FnMut(Entry),
) {
    let mut walk = Walk {
        only,
        next: ObjectPlace::default(),
        visit,
    };
    if let Err(problem) = walk.file(bytes, decompress) {
        walk.found(String::new(), Err(problem));
    }
}

struct Walk<'v> {
    only: Option<ObjectPlace>,
    next: ObjectPlace,
    visit: &'v mut dyn FnMut(Entry),
}

impl Walk<'_> {
    fn found(&mut self, id: String, bytes: Result<&[u8], String>) {
        let place = self.next;
        self.next.entry += 1;
        if self.only.is_none_or(|only| only == place) {
            (self.visit)(Entry { place, id, bytes });
        }
    }

    fn file(&mut self, bytes: &[u8], decompress: Decompress) -> Result<(), String> {
        if !bytes.starts_with(ELF_MAGIC) {
            return self.bundles(bytes, decompress);
        }
        let file = elf(bytes)?;
        if file.elf_header().e_machine(file.endian()) == EM_AMDGPU {
            self.found(String::new(), Ok(bytes));
            return Ok(());
        }
        let section = file
            .section_by_name(".hip_fatbin")
            .and_then(|section| section.data().ok())
            .ok_or("this ELF file is not for an AMD GPU, and has no .hip_fatbin section")?;
        self.bundles(section, decompress)
    }

    /// A linker lays the bundles of all its inputs one after another, with zeros between them.
    fn bundles(&mut self, mut bytes: &[u8], decompress: Decompress) -> Result<(), String> {
        while let Some(start) = bytes.iter().position(|byte| *byte != 0) {
            bytes = &bytes[start..];
            let length = if bytes.starts_with(COMPRESSED_MAGIC) {
                self.compressed_bundle(bytes, decompress)?
            } else {
                self.bundle(bytes)?
            };
            bytes = &bytes[length..];
            self.next = ObjectPlace {
                bundle: self.next.bundle + 1,
                entry: 0,
            };
        }
        Ok(())
    }

    /// Returns the bundle's length.
    fn compressed_bundle(&mut self, bytes: &[u8], decompress: Decompress) -> Result<usize, String> {
        let length =
            compressed_length(bytes).ok_or("the compressed bundle has a damaged header")?;
        if self.only.is_none_or(|only| only.bundle == self.next.bundle)
            && let Err(problem) = decompress(&bytes[..length]).and_then(|plain| self.bundle(&plain))
        {
            self.found(String::new(), Err(problem));
        }
        Ok(length)
    }

    /// Returns the bundle's length.
    /// ```text
    /// bundle := magic count:8 {offset:8 size:8 id-length:8 id} contents
    /// ```
    fn bundle(&mut self, bytes: &[u8]) -> Result<usize, String> {
        const CUT_SHORT: &str = "the bundle is cut short";
        if !bytes.starts_with(BUNDLE_MAGIC) {
            return Err("this is neither a code object nor a HIP bundle".to_owned());
        }
        let field = |at| integer(bytes, at, 8).ok_or(CUT_SHORT);
        let slice = |at: usize, length: usize| bytes.get(at..)?.get(..length);
        let mut at = BUNDLE_MAGIC.len() + 8;
        let mut end = at;
        for _ in 0..field(BUNDLE_MAGIC.len())? {
            let (offset, size) = (field(at)?, field(at + 8)?);
            let id = slice(at + 24, field(at + 16)?).ok_or(CUT_SHORT)?;
            at += 24 + id.len();
            end = end.max(at).max(offset.saturating_add(size));
            let id = String::from_utf8_lossy(id);
            // From LLVM 23 a triple may start with `amdgpu`.
            if size > 0 && (id.contains("amdgcn") || id.contains("amdgpu")) {
                let contents = slice(offset, size).ok_or_else(|| CUT_SHORT.to_owned());
                self.found(id.into_owned(), contents);
            }
        }
        Ok(end.min(bytes.len()))
    }
}

fn integer(bytes: &[u8], at: usize, width: usize) -> Option<usize> {
    let mut padded = [0; 8];
    padded[..width].copy_from_slice(bytes.get(at..)?.get(..width)?);
    u64::from_le_bytes(padded).try_into().ok()
}

/// ```text
/// header := "CCOB" version:2 method:2 [total size] plain size  hash:8
/// ```
fn compressed_length(bytes: &[u8]) -> Option<usize> {
    let (length, plain) = match integer(bytes, 4, 2)? {
        1 => (
            memmem::find(&bytes[4..], COMPRESSED_MAGIC).map_or(bytes.len(), |at| at + 4),
            integer(bytes, 8, 4)?,
        ),
        2 => (integer(bytes, 8, 4)?, integer(bytes, 12, 4)?),
        _ => (integer(bytes, 8, 8)?, integer(bytes, 16, 8)?),
    };
    (0 < length && length <= bytes.len() && plain as u64 <= MAX_UNCOMPRESSED_BYTES)
        .then_some(length)
}
