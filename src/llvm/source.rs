//! An input as LLVM is given it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Ir,
    Bitcode,
    Mir,
}

#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub language: Language,
    /// Ends in a NUL, which LLVM's lexers rely on.
    terminated: Vec<u8>,
}

impl Source {
    pub fn new(name: &str, language: Language, mut bytes: Vec<u8>) -> Source {
        bytes.push(0);
        Source {
            name: name.to_owned(),
            language,
            terminated: bytes,
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.terminated[..self.terminated.len() - 1]
    }

    pub(super) fn terminated(&self) -> &[u8] {
        &self.terminated
    }

    /// Empty for bitcode.
    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(if self.language == Language::Bitcode {
            &[]
        } else {
            self.bytes()
        })
    }
}

pub(super) fn into_text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}
