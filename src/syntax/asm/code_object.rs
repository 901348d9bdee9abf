//! The code in a code object.
//!
//! Sources: "ELF Code Object" and "Kernel Descriptor" in AMDGPUUsage.

use object::read::elf::{ElfFile64, FileHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SectionKind};
use rustc_hash::FxHashMap;

use crate::gpu::{Generation, Gpu};

const FUNCTION_SYMBOL: u8 = 2;
/// Code object version 2 marks a kernel so, and puts a header before its code.
const OLD_KERNEL_SYMBOL: u8 = 10;
const OLD_KERNEL_HEADER_BYTES: u64 = 256;
/// Bits of a kernel descriptor.
const TG_SPLIT_BIT: usize = 368;
const WAVE32_BIT: usize = 458;

pub struct CodeObject<'a> {
    pub gpu: &'static Gpu,
    /// The version of LLVM that `.comment` names.
    pub llvm_major: Option<u32>,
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

pub(super) fn elf(bytes: &[u8]) -> Result<ElfFile64<'_, Endianness>, String> {
    ElfFile64::parse(bytes).map_err(|error| format!("cannot read the ELF file: {error}"))
}

/// The GPU that a code object is for.
pub fn gpu_of(bytes: &[u8]) -> Result<&'static Gpu, String> {
    let file = elf(bytes)?;
    let machine = file.elf_header().e_flags(file.endian()).0 as u8;
    Gpu::with_elf_machine(machine).ok_or_else(|| {
        format!("the code object is for a GPU that wavediff does not know ({machine:#x})")
    })
}

pub fn code_object(bytes: &[u8]) -> Result<CodeObject<'_>, String> {
    let (file, gpu) = (elf(bytes)?, gpu_of(bytes)?);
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
    let comment = file
        .section_by_name(".comment")
        .and_then(|section| section.data().ok());
    let llvm_major = super::llvm_major(&String::from_utf8_lossy(comment.unwrap_or_default()));
    Ok(CodeObject {
        gpu,
        llvm_major,
        functions,
    })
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
