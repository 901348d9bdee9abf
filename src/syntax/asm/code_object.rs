//! The code in a code object: every byte of each code section, whether or not a symbol covers it.
//!
//! Sources: "ELF Code Object" and "Kernel Descriptor" in AMDGPUUsage.

use std::borrow::Cow;
use std::ops::Range;

use object::read::elf::{ElfFile64, ElfSection64, FileHeader};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SectionKind};
use rustc_hash::FxHashMap;

use super::relocation::relocate;
use super::{Body, Function, PADDING_WORDS, Statement, parse_fragment};
use crate::gpu::{Generation, Gpu};

const HSA_ABI: u8 = 64;
/// A symbol with no type and local binding.
const LOCAL_LABEL: u8 = 0;
const DATA_SYMBOL: u8 = 1;
const FUNCTION_SYMBOL: u8 = 2;
/// Code object version 2 marks a kernel so, and puts a header before its code.
const OLD_KERNEL_SYMBOL: u8 = 10;
const OLD_KERNEL_HEADER_BYTES: usize = 256;
/// Bits of a kernel descriptor.
const TG_SPLIT_BIT: usize = 368;
const WAVE32_BIT: usize = 458;

pub struct CodeObject<'a> {
    pub gpu: &'static Gpu,
    /// The version of LLVM that `.comment` names.
    pub llvm_major: Option<u32>,
    /// Its header says that XNACK is off.
    pub rules_out_xnack: bool,
    /// By section, and then by address.
    pub pieces: Vec<MachineCode<'a>>,
    /// For each section, the labels that the assembler kept, in the order of their addresses.
    pub labels: FxHashMap<u32, Vec<(u64, String)>>,
    pub has_line_table: bool,
}

/// The code of one symbol, or a stretch between symbols.
#[derive(Default)]
pub struct MachineCode<'a> {
    pub name: String,
    pub address: u64,
    pub bytes: Cow<'a, [u8]>,
    /// `None` if no kernel descriptor says.
    pub is_wave64: Option<bool>,
    /// As `Function::is_compiled`.
    pub is_compiled: bool,
    section: u32,
    has_symbol: bool,
    /// Its symbol says where it ends.
    has_size: bool,
    is_kernel: bool,
    pub is_called: bool,
    splits_workgroups: bool,
    /// The addresses of the jumps and calls whose targets only the linker knows.
    unlinked_jumps: Vec<u64>,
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
    if file.sections().next().is_none() {
        return Err(
            "the code object has no section headers, so its code cannot be found".to_owned(),
        );
    }
    let mut pieces = Vec::new();
    for section in file.sections() {
        if section.kind() == SectionKind::Text {
            pieces.extend(pieces_of(&file, &section)?);
        }
    }
    describe_kernels(&mut pieces, &descriptors(&file), gpu.generation);
    let comment = file
        .section_by_name(".comment")
        .and_then(|section| section.data().ok());
    let llvm_major = super::llvm_major(&String::from_utf8_lossy(comment.unwrap_or_default()));
    // The assembler alone makes none of these sections.
    let is_compilers = |name: &str| name.starts_with(".AMDGPU.") || name == ".note.GNU-stack";
    if llvm_major.is_some()
        || file
            .sections()
            .any(|each| each.name().is_ok_and(is_compilers))
    {
        let is_hsa = file.elf_header().e_ident().os_abi.0 == HSA_ABI;
        for piece in pieces.iter_mut().filter(|piece| piece.has_size) {
            piece.is_compiled = true;
            piece.is_called = is_hsa && !piece.is_kernel;
        }
    }
    Ok(CodeObject {
        gpu,
        llvm_major,
        rules_out_xnack: rules_out_xnack(&file),
        labels: labels(&file),
        has_line_table: file.section_by_name(".debug_line").is_some(),
        pieces,
    })
}

/// From code object version 4 the mode has two bits, and may be left open. Before, it has one.
fn rules_out_xnack(file: &ElfFile64<Endianness>) -> bool {
    const VERSION_4: u8 = 2;
    const OFF: u32 = 2;
    let header = file.elf_header();
    let mode = header.e_flags(file.endian()).0 >> 8 & 3;
    if header.e_ident().os_abi.0 == HSA_ABI && header.e_ident().abi_version >= VERSION_4 {
        mode == OFF
    } else {
        mode & 1 == 0
    }
}

/// The names of a code object's kernels, in order.
pub fn kernels_of(bytes: &[u8]) -> Vec<String> {
    let names = elf(bytes).map(|file| descriptors(&file).into_keys().collect());
    let mut names: Vec<String> = names.unwrap_or_default();
    names.sort_unstable();
    names
}

fn labels(file: &ElfFile64<Endianness>) -> FxHashMap<u32, Vec<(u64, String)>> {
    let mut labels = FxHashMap::<_, Vec<_>>::default();
    for symbol in file.symbols() {
        if let (Some(section), Ok(name)) = (symbol.section_index(), symbol.name())
            && symbol.elf_symbol().st_info.0 == LOCAL_LABEL
            && !name.is_empty()
        {
            let own = labels.entry(section.0 as u32).or_default();
            own.push((symbol.address(), name.to_owned()));
        }
    }
    for own in labels.values_mut() {
        own.sort_unstable();
    }
    labels
}

/// A symbol in a code section.
struct Symbol {
    name: String,
    /// Offsets in the section. Empty if it has no size.
    bytes: Range<usize>,
    kind: u8,
}

/// The functions and the data of a section, in order and without aliases.
fn symbols_in(file: &ElfFile64<Endianness>, section: &ElfSection64<Endianness>) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    for symbol in file.symbols().chain(file.dynamic_symbols()) {
        let kind = symbol.elf_symbol().st_info.0 & 0xf;
        let is_wanted = match kind {
            FUNCTION_SYMBOL | OLD_KERNEL_SYMBOL => true,
            DATA_SYMBOL => symbol.size() > 0,
            _ => symbol.is_global(),
        };
        let start = symbol.address().wrapping_sub(section.address());
        if is_wanted && symbol.section_index() == Some(section.index()) && start <= section.size() {
            let end = start.saturating_add(symbol.size()).min(section.size());
            symbols.push(Symbol {
                name: String::from_utf8_lossy(symbol.name_bytes().unwrap_or_default()).into_owned(),
                bytes: start as usize..end as usize,
                kind,
            });
        }
    }
    symbols.sort_by_key(|symbol| (symbol.bytes.start, symbol.bytes.is_empty()));
    symbols.dedup_by_key(|symbol| symbol.bytes.start);
    symbols
}

fn pieces_of<'a>(
    file: &ElfFile64<'a, Endianness>,
    section: &ElfSection64<'a, '_, Endianness>,
) -> Result<Vec<MachineCode<'a>>, String> {
    let section_name = section.name().unwrap_or_default();
    let mut data = Cow::Borrowed(
        section
            .data()
            .map_err(|error| format!("cannot read the section {section_name}: {error}"))?,
    );
    let unlinked_jumps = relocate(file, section, &mut data);
    let piece = |bytes: Range<usize>| MachineCode {
        name: format!("{section_name}+{:#x}", bytes.start),
        address: section.address().wrapping_add(bytes.start as u64),
        section: section.index().0 as u32,
        unlinked_jumps: unlinked_jumps.clone(),
        bytes: match &data {
            Cow::Borrowed(data) => Cow::Borrowed(&data[bytes]),
            Cow::Owned(data) => Cow::Owned(data[bytes].to_vec()),
        },
        ..MachineCode::default()
    };
    let between = |bytes: Range<usize>| {
        let first = data[bytes.clone()]
            .chunks(4)
            .position(|word| !is_padding(word))?;
        Some(piece(bytes.start + 4 * first..bytes.end))
    };
    let mut pieces = Vec::new();
    let mut covered = 0;
    let mut symbols = symbols_in(file, section).into_iter().peekable();
    while let Some(Symbol { name, bytes, kind }) = symbols.next() {
        pieces.extend(between(covered..bytes.start));
        let next = symbols.peek().map_or(data.len(), |next| next.bytes.start);
        let has_size = !bytes.is_empty() && bytes.end <= next;
        covered = if has_size { bytes.end } else { next };
        let is_kernel = kind == OLD_KERNEL_SYMBOL;
        let header = if is_kernel {
            OLD_KERNEL_HEADER_BYTES
        } else {
            0
        };
        if kind != DATA_SYMBOL && !name.ends_with(".kd") {
            pieces.push(MachineCode {
                name,
                has_symbol: true,
                has_size,
                is_kernel,
                ..piece(covered.min(bytes.start + header)..covered)
            });
        }
    }
    pieces.extend(between(covered..data.len()));
    Ok(pieces)
}

/// A linker pads with zeros.
fn is_padding(word: &[u8]) -> bool {
    word.iter().all(|byte| *byte == 0)
        || PADDING_WORDS
            .iter()
            .any(|known| known.to_le_bytes() == word)
}

impl MachineCode<'_> {
    /// The functions in its disassembly.
    ///
    /// A stretch with no symbol may hold several, so it is cut wherever control cannot go on.
    /// `join_connected` puts together again what jumps connect.
    pub fn functions<'s>(&'s self, listing: &'s str) -> Vec<Function<'s>> {
        let mut statements = parse_fragment(listing);
        for statement in &mut statements {
            if statement
                .address
                .is_some_and(|address| self.unlinked_jumps.contains(&address))
            {
                statement.body = Body::Opaque("goes to a symbol of another object: link it first");
            }
        }
        if self.has_symbol {
            statements.insert(0, Statement::entry());
            return vec![self.function(statements)];
        }
        let mut functions: Vec<Function> = Vec::new();
        let mut has_ended = true;
        for statement in statements {
            if has_ended {
                if self.is_padding_at(&statement) && !statement.is(&["s_nop"]) {
                    continue;
                }
                functions.push(self.function(vec![Statement::entry()]));
            }
            has_ended = statement.ends_flow();
            if let Some(function) = functions.last_mut() {
                function.statements.push(statement);
            }
        }
        functions.retain(|function| {
            !function.statements[1..]
                .iter()
                .all(|each| self.is_padding_at(each))
        });
        functions
    }

    fn is_padding_at(&self, statement: &Statement) -> bool {
        match statement.address {
            Some(address) => {
                let rest = &self.bytes[address.wrapping_sub(self.address) as usize..];
                rest.get(..4).is_some_and(is_padding)
            }
            None => statement.text == ".long 0x00000000",
        }
    }

    fn function<'s>(&'s self, statements: Vec<Statement<'s>>) -> Function<'s> {
        Function {
            name: &self.name,
            line: 1,
            statements,
            is_kernel: self.is_kernel,
            splits_workgroups: self.splits_workgroups,
            is_whole: self.has_size,
            other_names: Vec::new(),
            other_starts: Vec::new(),
            is_compiled: self.is_compiled,
            is_called: self.is_called,
            is_wave64: self.is_wave64,
            section: self.section,
            end_address: Some(self.address.wrapping_add(self.bytes.len() as u64)),
        }
    }
}

/// The bytes of each kernel's descriptor, by the kernel's name.
pub(super) fn descriptors<'a>(file: &ElfFile64<'a, Endianness>) -> FxHashMap<String, &'a [u8]> {
    let symbols = file.symbols().chain(file.dynamic_symbols());
    symbols
        .filter_map(|symbol| {
            let name = String::from_utf8_lossy(symbol.name_bytes().ok()?.strip_suffix(b".kd")?);
            let section = file.section_by_index(symbol.section_index()?).ok()?;
            let offset = usize::try_from(symbol.address().checked_sub(section.address())?).ok()?;
            Some((name.into_owned(), section.data().ok()?.get(offset..)?))
        })
        .collect()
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
