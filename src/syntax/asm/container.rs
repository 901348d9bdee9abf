//! The bundles and host binaries that hold code objects.
//!
//! Sources: "Clang Offload Bundler", and "Offloading Design" in clang's documentation.

use memchr::memmem;
use object::elf::EM_AMDGPU;
use object::read::elf::FileHeader;
use object::{Object, ObjectSection};
use serde::{Deserialize, Serialize};

use super::code_object::elf;

const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
/// What clang's new driver wraps each piece of device code in.
pub const OFFLOAD_MAGIC: &[u8] = b"\x10\xff\x10\xad";
const ELF_MAGIC: &[u8] = b"\x7fELF";
const CUT_SHORT: &str = "the bundle is cut short";
const MAX_UNCOMPRESSED_BYTES: u64 = 4 << 30;

/// Where a code object is in its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ObjectPlace {
    pub bundle: u32,
    pub entry: u32,
}

/// One piece of device code.
pub struct Entry<'a> {
    pub place: ObjectPlace,
    /// The bundle's name for it. Empty outside a bundle.
    pub id: String,
    pub content: Content<'a>,
}

pub enum Content<'a> {
    /// It should be a code object, or bitcode for an AMD GPU.
    Code(&'a [u8]),
    /// It is for another kind of device.
    Foreign,
    Damaged(String),
}

/// Turns a compressed bundle into a plain one.
pub type Decompress = fn(&[u8]) -> Result<Vec<u8>, String>;

/// Visits each entry of a file, or only the one asked for. Whatever cannot be read is an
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
        walk.found(String::new(), Content::Damaged(problem));
    }
}

struct Walk<'v> {
    only: Option<ObjectPlace>,
    next: ObjectPlace,
    visit: &'v mut dyn FnMut(Entry),
}

impl Walk<'_> {
    fn found(&mut self, id: String, content: Content) {
        let place = self.next;
        self.next.entry += 1;
        if self.only.is_none_or(|only| only == place) {
            (self.visit)(Entry { place, id, content });
        }
    }

    fn file(&mut self, bytes: &[u8], decompress: Decompress) -> Result<(), String> {
        if !bytes.starts_with(ELF_MAGIC) {
            return self.bundles(bytes, decompress);
        }
        let file = elf(bytes)?;
        if file.elf_header().e_machine(file.endian()) == EM_AMDGPU {
            self.found(String::new(), Content::Code(bytes));
            return Ok(());
        }
        for section in file.sections() {
            let name = section.name().unwrap_or_default();
            let data = || {
                let problem = |error| format!("cannot read the section {name}: {error}");
                section.data().map_err(problem)
            };
            if name == ".hip_fatbin" || name == ".llvm.offloading" {
                self.bundles(data()?, decompress)?;
            } else if let Some(id) = name.as_bytes().strip_prefix(BUNDLE_MAGIC) {
                // Relocatable device code has a section for each entry.
                self.named(&String::from_utf8_lossy(id), Some(data()?));
            }
        }
        Ok(())
    }

    /// `contents` is `None` if the file ends before they do.
    fn named(&mut self, id: &str, contents: Option<&[u8]>) {
        // From LLVM 23 a triple may start with `amdgpu`. AMD's SPIR-V goes by `amdgcnspirv`.
        let is_ours = (id.contains("amdgcn") || id.contains("amdgpu")) && !id.contains("spirv");
        let content = match contents {
            _ if id.starts_with("host") => return,
            Some([]) => return,
            _ if !is_ours => Content::Foreign,
            Some(bytes) => Content::Code(bytes),
            None => Content::Damaged(CUT_SHORT.to_owned()),
        };
        self.found(id.to_owned(), content);
    }

    /// A linker lays the bundles of all its inputs one after another, with zeros between them.
    fn bundles(&mut self, mut bytes: &[u8], decompress: Decompress) -> Result<(), String> {
        while let Some(start) = bytes.iter().position(|byte| *byte != 0) {
            bytes = &bytes[start..];
            let length = if bytes.starts_with(COMPRESSED_MAGIC) {
                self.compressed_bundle(bytes, decompress)?
            } else if bytes.starts_with(OFFLOAD_MAGIC) {
                self.offload_binary(bytes).ok_or(CUT_SHORT)?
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
            self.found(String::new(), Content::Damaged(problem));
        }
        Ok(length)
    }

    /// Returns its length. Version 1 has one entry, and no size in a string's record.
    /// ```text
    /// binary := magic version:4 size:8 entries:8 count:8
    /// entry  := kinds:4 flags:4 strings:8 count:8 image:8 size:8
    /// string := key:8 value:8 [size:8]
    /// ```
    fn offload_binary(&mut self, bytes: &[u8]) -> Option<usize> {
        const ENTRY_BYTES: usize = 40;
        let bytes = bytes.get(..integer(bytes, 8, 8)?)?;
        let field = |at: usize, nth: usize| integer(bytes, at.checked_add(8 * nth)?, 8);
        let text = |at: usize| bytes.get(at..)?.split(|byte| *byte == 0).next();
        let (count, string_bytes) = match integer(bytes, 4, 4)? {
            1 => (1, 16),
            _ => (field(0, 3)?, 24),
        };
        for index in 0..count {
            let entry = field(0, 2)?.checked_add(index * ENTRY_BYTES)?;
            let (mut triple, mut gpu) = (&[][..], &[][..]);
            for index in 0..field(entry, 2)? {
                let string = field(entry, 1)?.checked_add(index * string_bytes)?;
                match text(field(string, 0)?)? {
                    b"triple" => triple = text(field(string, 1)?)?,
                    b"arch" => gpu = text(field(string, 1)?)?,
                    _ => {}
                }
            }
            let id = [triple, gpu].join(&b"--"[..]);
            let (start, size) = (field(entry, 3)?, field(entry, 4)?);
            let image = bytes.get(start..).and_then(|rest| rest.get(..size));
            self.named(&String::from_utf8_lossy(&id), image);
        }
        Some(bytes.len())
    }

    /// Returns the bundle's length.
    /// ```text
    /// bundle := magic count:8 {offset:8 size:8 id-length:8 id} contents
    /// ```
    fn bundle(&mut self, bytes: &[u8]) -> Result<usize, String> {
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
            self.named(&String::from_utf8_lossy(id), slice(offset, size));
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
