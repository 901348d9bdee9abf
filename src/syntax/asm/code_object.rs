//! Code objects, and the bundles and host binaries that hold them.
//!
//! Sources: "ELF Code Object" and "Kernel Descriptor" in AMDGPUUsage, and "Clang Offload Bundler".

use memchr::memmem;
use object::elf::EM_AMDGPU;
use object::read::elf::{ElfFile64, FileHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SectionKind};
use rustc_hash::FxHashMap;

use crate::gpu::{Generation, Gpu};

const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
const COMPRESSED_MAGIC: &[u8] = b"CCOB";
const ELF_MAGIC: &[u8] = b"\x7fELF";
const MAX_UNCOMPRESSED_BYTES: u64 = 4 << 30;
const FUNCTION_SYMBOL: u8 = 2;
/// Code object version 2 marks a kernel so, and puts a header before its code.
const OLD_KERNEL_SYMBOL: u8 = 10;
const OLD_KERNEL_HEADER_BYTES: u64 = 256;
/// Bits of a kernel descriptor.
const TG_SPLIT_BIT: usize = 368;
const WAVE32_BIT: usize = 458;

pub struct CodeObject<'a> {
    pub gpu: &'static Gpu,
    /// In the order of their addresses.
    pub functions: Vec<MachineCode<'a>>,
}

pub struct MachineCode<'a> {
    pub name: String,
    pub address: u64,
    pub bytes: &'a [u8],
    pub is_kernel: bool,
    pub splits_workgroups: bool,
    /// `None` if no kernel descriptor says.
    pub is_wave64: Option<bool>,
    /// Its symbol says where it ends.
    pub has_size: bool,
}

/// Turns a compressed bundle into a plain one.
pub type Decompress = fn(&[u8]) -> Result<Vec<u8>, String>;
type Visitor<'v> = dyn FnMut(Result<CodeObject, String>) + 'v;

/// Visits each AMDGPU code object in a file. One that cannot be read does not hide the others.
pub fn code_objects(
    bytes: &[u8],
    decompress: Decompress,
    visit: &mut Visitor,
) -> Result<(), String> {
    if !bytes.starts_with(ELF_MAGIC) {
        return bundles(bytes, Some(decompress), visit);
    }
    let file = elf(bytes)?;
    if file.elf_header().e_machine(file.endian()) == EM_AMDGPU {
        visit(code_object(&file));
        return Ok(());
    }
    let section = file
        .section_by_name(".hip_fatbin")
        .and_then(|section| section.data().ok());
    let bytes =
        section.ok_or("this ELF file is not for an AMD GPU, and has no .hip_fatbin section")?;
    bundles(bytes, Some(decompress), visit)
}

fn elf(bytes: &[u8]) -> Result<ElfFile64<'_, Endianness>, String> {
    ElfFile64::parse(bytes).map_err(|error| format!("cannot read the ELF file: {error}"))
}

/// A linker lays the bundles of all its inputs one after another, with zeros between them.
fn bundles(
    mut bytes: &[u8],
    decompress: Option<Decompress>,
    visit: &mut Visitor,
) -> Result<(), String> {
    while let Some(start) = bytes.iter().position(|byte| *byte != 0) {
        bytes = &bytes[start..];
        let length = match decompress {
            Some(decompress) if bytes.starts_with(COMPRESSED_MAGIC) => {
                let length =
                    compressed_length(bytes).ok_or("the compressed bundle has a damaged header")?;
                bundles(&decompress(&bytes[..length])?, None, visit)?;
                length
            }
            _ if bytes.starts_with(BUNDLE_MAGIC) => {
                bundle(bytes, visit).ok_or("the bundle is cut short")?
            }
            _ => return Err("this is neither a code object nor a HIP bundle".to_owned()),
        };
        bytes = &bytes[length..];
    }
    Ok(())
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

/// Returns the bundle's length.
/// ```text
/// bundle := magic count:8 {offset:8 size:8 id-length:8 id} contents
/// ```
fn bundle(bytes: &[u8], visit: &mut Visitor) -> Option<usize> {
    let mut at = BUNDLE_MAGIC.len() + 8;
    let mut end = at;
    for _ in 0..integer(bytes, BUNDLE_MAGIC.len(), 8)? {
        let (offset, size) = (integer(bytes, at, 8)?, integer(bytes, at + 8, 8)?);
        let id = bytes.get(at + 24..)?.get(..integer(bytes, at + 16, 8)?)?;
        let contents = bytes.get(offset..)?.get(..size)?;
        at += 24 + id.len();
        end = end.max(at).max(offset + size);
        if memmem::find(id, b"amdgcn").is_some() && size > 0 {
            let object = elf(contents).and_then(|file| code_object(&file));
            visit(object.map_err(|reason| format!("{}: {reason}", String::from_utf8_lossy(id))));
        }
    }
    Some(end)
}

fn code_object<'a>(file: &ElfFile64<'a, Endianness>) -> Result<CodeObject<'a>, String> {
    let machine = file.elf_header().e_flags(file.endian()).0 as u8;
    let gpu = Gpu::with_elf_machine(machine).ok_or_else(|| {
        format!("the code object is for a GPU that wavediff does not know ({machine:#x})")
    })?;
    let mut descriptors = FxHashMap::default();
    let mut starts = Vec::new();
    for symbol in file.symbols().chain(file.dynamic_symbols()) {
        let Some(section) = symbol
            .section_index()
            .and_then(|index| file.section_by_index(index).ok())
        else {
            continue;
        };
        let name = String::from_utf8_lossy(symbol.name_bytes().unwrap_or_default());
        let kind = symbol.elf_symbol().st_info.0 & 0xf;
        let header = if kind == OLD_KERNEL_SYMBOL {
            OLD_KERNEL_HEADER_BYTES
        } else {
            0
        };
        let address = symbol.address().saturating_add(header);
        let offset = address
            .checked_sub(section.address())
            .and_then(|offset| usize::try_from(offset).ok());
        let Some(bytes) = section
            .data()
            .ok()
            .zip(offset)
            .and_then(|(data, offset)| data.get(offset..))
        else {
            continue;
        };
        if let Some(kernel) = name.strip_suffix(".kd") {
            descriptors.insert(kernel.to_owned(), bytes);
        } else if section.kind() == SectionKind::Text {
            let is_function =
                matches!(kind, FUNCTION_SYMBOL | OLD_KERNEL_SYMBOL) || symbol.is_global();
            let size = usize::try_from(symbol.size().saturating_sub(header)).unwrap_or(usize::MAX);
            let code = MachineCode {
                name: name.into_owned(),
                address,
                bytes: bytes.get(..size).filter(|_| size > 0).unwrap_or(bytes),
                is_kernel: kind == OLD_KERNEL_SYMBOL,
                splits_workgroups: false,
                is_wave64: None,
                has_size: size > 0,
            };
            starts.extend(is_function.then_some((section.index().0, code)));
        }
    }
    let mut functions = without_overlaps(starts);
    if functions.is_empty() {
        functions.extend(
            file.sections()
                .filter(|section| section.kind() == SectionKind::Text)
                .filter_map(whole),
        );
    }
    describe_kernels(&mut functions, &descriptors, gpu.generation);
    Ok(CodeObject { gpu, functions })
}

/// For code that has no symbols.
fn whole<'a>(section: impl ObjectSection<'a>) -> Option<MachineCode<'a>> {
    Some(MachineCode {
        name: section.name().ok()?.to_owned(),
        address: section.address(),
        bytes: section.data().ok().filter(|bytes| !bytes.is_empty())?,
        is_kernel: false,
        splits_workgroups: false,
        is_wave64: None,
        has_size: false,
    })
}

/// Drops aliases, and ends each function of unknown size where the next begins.
fn without_overlaps(mut starts: Vec<(usize, MachineCode)>) -> Vec<MachineCode> {
    starts.sort_by_key(|(section, code)| (*section, code.address));
    starts.dedup_by_key(|(section, code)| (*section, code.address));
    for index in 1..starts.len() {
        let (section, next) = (starts[index].0, starts[index].1.address);
        if let (own, code) = &mut starts[index - 1]
            && *own == section
        {
            code.bytes = code
                .bytes
                .get(..(next - code.address) as usize)
                .unwrap_or(code.bytes);
        }
    }
    starts.into_iter().map(|(_, code)| code).collect()
}

/// A callee has no descriptor, and runs in the mode of the kernels beside it.
fn describe_kernels(
    functions: &mut [MachineCode],
    descriptors: &FxHashMap<String, &[u8]>,
    generation: Generation,
) {
    let bit = |bytes: &[u8], bit: usize| {
        bytes
            .get(bit / 8)
            .is_some_and(|byte| byte >> (bit % 8) & 1 != 0)
    };
    let can_split = matches!(generation, Generation::Gfx90a | Generation::Gfx942);
    let all_split =
        !descriptors.is_empty() && descriptors.values().all(|bytes| bit(bytes, TG_SPLIT_BIT));
    let all_wave64 = (!descriptors.is_empty())
        .then(|| descriptors.values().all(|bytes| !bit(bytes, WAVE32_BIT)));
    for function in functions {
        let own = descriptors.get(&function.name);
        function.is_kernel |= own.is_some();
        function.splits_workgroups =
            can_split && own.map_or(all_split, |bytes| bit(bytes, TG_SPLIT_BIT));
        function.is_wave64 = own.map(|bytes| !bit(bytes, WAVE32_BIT)).or(all_wave64);
    }
}
