//! The bytes of the data beside the code, as assembly spells them.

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
