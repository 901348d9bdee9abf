//! Digests of what a code object's functions rest on beside their own instructions.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use object::read::elf::{ElfFile64, ElfSection64, ElfSymbol64};
use object::{
    Endianness, Object, ObjectSection, ObjectSymbol, Relocation, RelocationTarget, SectionIndex,
    SectionKind, SymbolKind,
};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet, FxHasher};

use super::code_object::elf;

type File<'a> = ElfFile64<'a, Endianness>;
type Section<'a, 'f> = ElfSection64<'a, 'f, Endianness>;
type Symbol<'a, 'f> = ElfSymbol64<'a, 'f, Endianness>;
/// Their names, by the number of their section and their address.
type Functions<'a> = BTreeMap<(usize, u64), &'a [u8]>;

const KERNEL_ALIGNMENT: u64 = 256;

pub struct DataDigests {
    /// Of all data, in sections of its own or among the code. Kernel descriptors are left out.
    data: u64,
    /// Of the addresses that the linker has yet to put into each function, if there are any.
    references: FxHashMap<String, Option<u64>>,
    /// The same for all the code, which stands in for a function that has no symbol.
    all_references: Option<u64>,
    /// The functions that could be launched: they are exported, and start where a kernel may.
    launchable: FxHashSet<String>,
}

/// A symbol of a function or a variable.
struct Extent<'a> {
    name: Cow<'a, str>,
    is_function: bool,
    is_launchable: bool,
    /// Within its section.
    bytes: Range<usize>,
}

impl DataDigests {
    pub fn of_object(bytes: &[u8]) -> Result<DataDigests, String> {
        let file = elf(bytes)?;
        let (functions, mut symbols) = (functions_of(&file), symbols_by_section(&file));
        let (mut data, mut all_references) = (FxHasher::default(), Vec::new());
        let (mut references, mut launchable) = (FxHashMap::default(), FxHashSet::default());
        for section in file.sections() {
            let is_code = section.kind() == SectionKind::Text;
            if !is_code && !holds_data(&section) {
                continue;
            }
            let whole = section.data().map_err(|error| error.to_string())?;
            let own_symbols = symbols.remove(&section.index()).unwrap_or_default();
            let mut extents = extents_in(&section, &own_symbols, whole.len())?;
            let mut addresses = addresses_in(&file, &section, &functions);
            let mut contents = Cow::Borrowed(whole);
            for descriptor in extents.extract_if(.., |it| it.name.ends_with(".kd")) {
                addresses.drain(within(&addresses, &descriptor.bytes));
                contents.to_mut()[descriptor.bytes].fill(0);
            }
            if !is_code {
                // One more descriptor at the end moves no data.
                let length = contents.iter().rposition(|byte| *byte != 0);
                if length.is_some() || !addresses.is_empty() {
                    (length.map(|last| &contents[..=last]), addresses).hash(&mut data);
                }
                continue;
            }
            all_references.extend(addresses.iter().map(|(_, target)| *target));
            for extent in extents {
                let own = &addresses[within(&addresses, &extent.bytes)];
                let targets: Vec<_> = own.iter().map(|(_, target)| *target).collect();
                if extent.is_launchable {
                    launchable.insert(extent.name.to_string());
                }
                if extent.is_function {
                    references.insert(extent.name.to_string(), digest_of(&targets));
                } else {
                    (&contents[extent.bytes], targets).hash(&mut data);
                }
            }
        }
        // In a linked object, the loader fills in the addresses that tables hold.
        for (address, relocation) in file.dynamic_relocations().into_iter().flatten() {
            (address, relocation.addend(), relocation.target()).hash(&mut data);
        }
        Ok(DataDigests {
            data: data.finish(),
            references,
            launchable,
            all_references: digest_of(&all_references),
        })
    }

    pub fn is_launchable(&self, name: &str) -> bool {
        self.launchable.contains(name)
    }

    /// Changes with what the function refers to, and with any data of the file if it `may_read_data`.
    pub fn of_function(&self, name: &str, may_read_data: bool) -> u64 {
        let references = self.references.get(name).unwrap_or(&self.all_references);
        let data = (may_read_data || references.is_some()).then_some(self.data);
        FxBuildHasher.hash_one((data, references))
    }
}

fn digest_of(targets: &[u64]) -> Option<u64> {
    (!targets.is_empty()).then(|| FxBuildHasher.hash_one(targets))
}

/// The tables that the toolchain makes for unwinding and linking change whenever code moves.
fn holds_data(section: &Section) -> bool {
    use SectionKind::{Data, ReadOnlyData, ReadOnlyString};
    matches!(section.kind(), Data | ReadOnlyData | ReadOnlyString)
        && !matches!(section.name(), Ok(".eh_frame" | ".eh_frame_hdr" | ".got"))
}

/// The symbols of functions and variables.
fn symbols_by_section<'a, 'f>(file: &'f File<'a>) -> FxHashMap<SectionIndex, Vec<Symbol<'a, 'f>>> {
    let mut symbols = FxHashMap::<_, Vec<_>>::default();
    for symbol in file.symbols().chain(file.dynamic_symbols()) {
        if let Some(section) = symbol.section_index()
            && (is_function(&symbol) || symbol.kind() == SymbolKind::Data)
        {
            symbols.entry(section).or_default().push(symbol);
        }
    }
    symbols
}

/// A symbol with no size ends where the next one starts.
fn extents_in<'a>(
    section: &Section,
    symbols: &[Symbol<'a, '_>],
    length: usize,
) -> Result<Vec<Extent<'a>>, String> {
    let mut extents = Vec::new();
    for symbol in symbols {
        let name = symbol.name_bytes().map_err(|error| error.to_string())?;
        let start = (symbol.address().wrapping_sub(section.address()) as usize).min(length);
        extents.push(Extent {
            name: String::from_utf8_lossy(name),
            is_function: is_function(symbol),
            is_launchable: symbol.is_global()
                && section.align() >= KERNEL_ALIGNMENT
                && symbol.address().is_multiple_of(KERNEL_ALIGNMENT),
            bytes: start..start.saturating_add(symbol.size() as usize).min(length),
        });
    }
    let mut starts: Vec<_> = extents.iter().map(|it| it.bytes.start).collect();
    starts.sort_unstable();
    for extent in extents.iter_mut().filter(|it| it.bytes.is_empty()) {
        let next = starts.partition_point(|start| *start <= extent.bytes.start);
        extent.bytes.end = starts.get(next).copied().unwrap_or(length);
    }
    Ok(extents)
}

/// Which of the sorted addresses are to be put among these bytes.
fn within(addresses: &[(usize, u64)], bytes: &Range<usize>) -> Range<usize> {
    let before = |bound| addresses.partition_point(|(offset, _)| *offset < bound);
    before(bytes.start)..before(bytes.end)
}

/// The offsets at which the linker is to put an address, in order, each with a digest of that address.
fn addresses_in(file: &File, section: &Section, functions: &Functions) -> Vec<(usize, u64)> {
    let digest = |relocation: Relocation| {
        FxBuildHasher.hash_one((target_of(file, &relocation, functions), relocation.flags()))
    };
    let mut addresses: Vec<_> = section
        .relocations()
        .map(|(offset, relocation)| (offset as usize, digest(relocation)))
        .collect();
    addresses.sort_unstable();
    addresses
}

/// As a name and a distance from it. Code is known by its function, wherever that lies, and data by
/// its place in its section.
fn target_of<'a>(
    file: &File<'a>,
    relocation: &Relocation,
    functions: &Functions<'a>,
) -> Option<(&'a [u8], u64)> {
    let RelocationTarget::Symbol(index) = relocation.target() else {
        return Some((b"", relocation.addend() as u64));
    };
    let symbol = file.symbol_by_index(index).ok()?;
    let offset = symbol.address().wrapping_add_signed(relocation.addend());
    let Some(section) = symbol.section_index() else {
        return Some((symbol.name_bytes().ok()?, offset));
    };
    if symbol.kind() == SymbolKind::Text {
        return Some((symbol.name_bytes().ok()?, relocation.addend() as u64));
    }
    // A local function is given by its section and its offset there.
    match functions
        .range((section.0, 0)..=(section.0, offset))
        .next_back()
    {
        Some(((_, start), name)) => Some((name, offset - start)),
        None => Some((
            file.section_by_index(section).ok()?.name_bytes().ok()?,
            offset,
        )),
    }
}

fn functions_of<'a>(file: &File<'a>) -> Functions<'a> {
    let functions = file.symbols().filter(is_function);
    functions
        .filter_map(|it| Some(((it.section_index()?.0, it.address()), it.name_bytes().ok()?)))
        .collect()
}

fn is_function(symbol: &Symbol) -> bool {
    symbol.elf_symbol().st_info.st_type() == object::elf::STT_FUNC
}
