//! The data that lies beside the code: its bytes as assembly spells them, and a digest of all of it.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind, SymbolKind};
use rustc_hash::FxHasher;

use super::code_object::elf;

/// A stretch of data.
#[derive(Debug, PartialEq)]
pub enum Datum<'a> {
    /// A number of so many bytes, as an expression.
    Number(usize, &'a str),
    Bytes(Vec<u8>),
}

/// No real table comes near this, and a wrong count must not fill our memory.
const LONGEST_FILL: usize = 1 << 24;

impl<'a> Datum<'a> {
    /// `None` if the code is not one of the directives that LLVM prints for data.
    pub(super) fn of_directive(code: &'a str) -> Option<Vec<Datum<'a>>> {
        let (directive, operands) = code.split_once([' ', '\t'])?;
        let numbers = |size| {
            let texts = operands.split(',').map(str::trim_ascii);
            texts.map(|text| Datum::Number(size, text)).collect()
        };
        Some(match directive {
            ".byte" => numbers(1),
            ".short" => numbers(2),
            ".long" => numbers(4),
            ".quad" => numbers(8),
            ".zero" => {
                let (count, byte) = operands.split_once(',').unwrap_or((operands, "0"));
                let count = count
                    .trim()
                    .parse()
                    .ok()
                    .filter(|count| *count <= LONGEST_FILL)?;
                vec![Datum::Bytes(vec![byte.trim().parse().ok()?; count])]
            }
            ".ascii" => vec![Datum::Bytes(string(operands)?)],
            ".asciz" => vec![Datum::Bytes([string(operands)?, vec![0]].concat())],
            _ => return None,
        })
    }
}

/// The bytes of a quoted string. `None` if anything follows it.
fn string(text: &str) -> Option<Vec<u8>> {
    let mut rest = text.trim_ascii().strip_prefix('"')?.bytes();
    let mut bytes = Vec::new();
    loop {
        bytes.push(match rest.next()? {
            b'"' => return rest.next().is_none().then_some(bytes),
            b'\\' => match rest.next()? {
                b'b' => 0x08,
                b'f' => 0x0c,
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                quoted @ (b'"' | b'\\') => quoted,
                // LLVM prints any other byte as three octal digits.
                first => {
                    let digits = [first, rest.next()?, rest.next()?];
                    u8::from_str_radix(str::from_utf8(&digits).ok()?, 8).ok()?
                }
            },
            plain => plain,
        });
    }
}

/// Changes with the data of a code object: that in sections of its own, and that among the code.
/// Kernel descriptors are left out.
pub fn data_digest(bytes: &[u8]) -> Result<u64, String> {
    let (file, mut digest) = (elf(bytes)?, FxHasher::default());
    for section in file.sections() {
        let is_code = section.kind() == SectionKind::Text;
        if !is_code && !holds_data(&section) {
            continue;
        }
        let whole = section.data().map_err(|error| error.to_string())?;
        let (descriptors, variables) = objects_in(&file, &section, whole.len());
        if is_code {
            for variable in variables {
                whole[variable].hash(&mut digest);
            }
            continue;
        }
        let mut data = whole.to_vec();
        for descriptor in &descriptors {
            data[descriptor.clone()].fill(0);
        }
        // One more descriptor at either end moves no data against the rest.
        let first = data.iter().position(|byte| *byte != 0);
        if let Some((first, last)) = first.zip(data.iter().rposition(|byte| *byte != 0)) {
            data[first..=last].hash(&mut digest);
        }
        // An address in a table is zeros until the object is linked.
        for (offset, relocation) in section.relocations() {
            if let RelocationTarget::Symbol(index) = relocation.target()
                && !descriptors.iter().any(|it| it.contains(&(offset as usize)))
            {
                let name = file.symbol_by_index(index).and_then(|it| it.name_bytes());
                (name.ok(), relocation.addend()).hash(&mut digest);
            }
        }
    }
    Ok(digest.finish())
}

/// Where a section's descriptors lie in it, and where its variables. One with no size ends at the next symbol.
fn objects_in<'a>(
    file: &impl Object<'a>,
    section: &impl ObjectSection<'a>,
    length: usize,
) -> (Vec<Range<usize>>, Vec<Range<usize>>) {
    let symbols: Vec<_> = file
        .symbols()
        .filter(|symbol| symbol.section_index() == Some(section.index()))
        .map(|it| {
            (
                (it.address().wrapping_sub(section.address()) as usize).min(length),
                it,
            )
        })
        .collect();
    let (mut descriptors, mut variables) = (Vec::new(), Vec::new());
    for (start, symbol) in symbols
        .iter()
        .filter(|(_, it)| it.kind() == SymbolKind::Data)
    {
        let end = match symbol.size() as usize {
            0 => {
                let starts = symbols.iter().map(|(other, _)| *other);
                starts.filter(|other| other > start).min().unwrap_or(length)
            }
            size => start.saturating_add(size).min(length),
        };
        if symbol.name().is_ok_and(|name| name.ends_with(".kd")) {
            descriptors.push(*start..end);
        } else {
            variables.push(*start..end);
        }
    }
    (descriptors, variables)
}

/// The tables that the toolchain makes for unwinding and linking change whenever code moves.
fn holds_data<'a>(section: &impl ObjectSection<'a>) -> bool {
    use SectionKind::{Data, ReadOnlyData, ReadOnlyString};
    matches!(section.kind(), Data | ReadOnlyData | ReadOnlyString)
        && !matches!(section.name(), Ok(".eh_frame" | ".eh_frame_hdr" | ".got"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_and_fills_give_their_bytes() {
        for (line, bytes) in [
            (r#".asciz "a;\"\n\377""#, &b"a;\"\n\xff\0"[..]),
            (".ascii\t\"\\\\\"", b"\\"),
            (".zero 3,7", &[7, 7, 7]),
            (".zero 2", &[0, 0]),
        ] {
            assert_eq!(
                Datum::of_directive(line),
                Some(vec![Datum::Bytes(bytes.to_vec())])
            );
        }
        assert_eq!(Datum::of_directive(".ascii \"open"), None);
        assert_eq!(Datum::of_directive(r#".ascii "a", "b""#), None);
    }
}
