//! The data that lies beside the code: its bytes as assembly spells them, and a digest of all of it.

use std::hash::{Hash, Hasher};

use object::{Object, ObjectSection, ObjectSymbol};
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
    /// `None` if the line is no directive that LLVM prints for data.
    pub(super) fn of_line(line: &'a str) -> Option<Datum<'a>> {
        let (directive, rest) = line.trim_ascii().split_once([' ', '\t'])?;
        let operands = rest.split(';').next()?.trim_ascii();
        Some(match directive {
            ".byte" => Datum::Number(1, operands),
            ".short" => Datum::Number(2, operands),
            ".long" => Datum::Number(4, operands),
            ".quad" => Datum::Number(8, operands),
            ".zero" => {
                let (count, byte) = operands.split_once(',').unwrap_or((operands, "0"));
                let count = count.parse().ok().filter(|count| *count <= LONGEST_FILL)?;
                Datum::Bytes(vec![byte.trim().parse().ok()?; count])
            }
            ".ascii" => Datum::Bytes(string(rest)?),
            ".asciz" => Datum::Bytes([string(rest)?, vec![0]].concat()),
            _ => return None,
        })
    }
}

/// The bytes of the quoted string with which the text starts.
fn string(text: &str) -> Option<Vec<u8>> {
    let mut rest = text.trim_ascii().strip_prefix('"')?.bytes();
    let mut bytes = Vec::new();
    loop {
        bytes.push(match rest.next()? {
            b'"' => return Some(bytes),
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

fn holds_data(section: &str) -> bool {
    let name = section.trim_start_matches('"');
    name.starts_with(".rodata") || name.starts_with(".data")
}

/// Changes with the contents of the data sections. Names, comments and kernel descriptors are left out.
pub fn data_digest_of_text(text: &str) -> u64 {
    const DIRECTIVES: [&str; 16] = [
        ".byte", ".short", ".hword", ".word", ".int", ".long", ".quad", ".octa", ".float",
        ".single", ".double", ".zero", ".fill", ".ascii", ".asciz", ".string",
    ];
    let (mut digest, mut is_in_data) = (FxHasher::default(), false);
    for line in text.lines() {
        let code = if line.contains('"') {
            line
        } else {
            line.split(';').next().unwrap_or(line)
        };
        let mut words = code
            .split_ascii_whitespace()
            .skip_while(|word| word.ends_with(':'));
        match words.next() {
            Some(".section") => is_in_data = words.next().is_some_and(holds_data),
            Some(name @ (".text" | ".data" | ".rodata" | ".bss")) => is_in_data = holds_data(name),
            Some(directive) if is_in_data && DIRECTIVES.contains(&directive) => {
                (directive, Vec::from_iter(words)).hash(&mut digest);
            }
            _ => {}
        }
    }
    digest.finish()
}

/// The same for a code object.
pub fn data_digest_of_object(bytes: &[u8]) -> Result<u64, String> {
    let (file, mut digest) = (elf(bytes)?, FxHasher::default());
    for section in file.sections() {
        if !section.name().is_ok_and(holds_data) {
            continue;
        }
        let mut data = section.data().map_err(|error| error.to_string())?.to_vec();
        let descriptors = file.symbols().filter(|symbol| {
            symbol.section_index() == Some(section.index())
                && symbol.name().is_ok_and(|name| name.ends_with(".kd"))
        });
        for symbol in descriptors {
            let start = symbol.address().wrapping_sub(section.address()) as usize;
            for byte in data.iter_mut().skip(start).take(symbol.size() as usize) {
                *byte = 0;
            }
        }
        // One more descriptor at either end moves no data against the rest.
        let first = data.iter().position(|byte| *byte != 0);
        if let Some((first, last)) = first.zip(data.iter().rposition(|byte| *byte != 0)) {
            data[first..=last].hash(&mut digest);
        }
    }
    Ok(digest.finish())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_and_fills_give_their_bytes() {
        for (line, bytes) in [
            (r#".asciz "a;\"\n\377" ; note"#, &b"a;\"\n\xff\0"[..]),
            (".ascii\t\"\\\\\"", b"\\"),
            (".zero 3,7", &[7, 7, 7]),
            (".zero 2", &[0, 0]),
        ] {
            assert_eq!(Datum::of_line(line), Some(Datum::Bytes(bytes.to_vec())));
        }
        assert_eq!(Datum::of_line(".ascii \"open"), None);
    }
}
