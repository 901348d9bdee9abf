//! The attributes of a function, a call, a parameter or a result.

use super::Type;

/// Linkage and the calling convention are among a function's keywords, as they look the same.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Attributes<'a> {
    /// Each keyword with its argument: `("align", "4")`, `("memory", "none")`, `("inreg", "")`.
    pub keywords: Vec<(&'a str, &'a str)>,
    /// Each `"key"="value"`. A key alone has an empty value.
    pub strings: Vec<(&'a str, &'a str)>,
    /// The type in `byval(T)` or `byref(T)`.
    pub pointee: Option<Type>,
}

impl<'a> Attributes<'a> {
    pub fn has(&self, keyword: &str) -> bool {
        self.argument(keyword).is_some()
    }

    pub fn argument(&self, keyword: &str) -> Option<&'a str> {
        let found = self.keywords.iter().find(|(name, _)| *name == keyword);
        found.map(|(_, argument)| *argument)
    }

    pub fn number(&self, keyword: &str) -> Option<u64> {
        self.argument(keyword)?.trim().parse().ok()
    }

    /// Of several values for one key, the last holds.
    pub fn string(&self, key: &str) -> Option<&'a str> {
        let found = self.strings.iter().rfind(|(name, _)| *name == key);
        found.map(|(_, value)| *value)
    }

    /// The bounds in `range(i32 0, 10)`.
    pub fn range(&self) -> Option<(i128, i128)> {
        let (low, high) = self.argument("range")?.split_once(',')?;
        let low = low.split_whitespace().nth(1)?;
        Some((low.parse().ok()?, high.trim().parse().ok()?))
    }

    /// The calling convention as IR spells it. A numbered one is `cc`.
    pub fn convention(&self) -> &'a str {
        let mut names = self.keywords.iter().map(|(name, _)| *name);
        let is_convention = |name: &&str| {
            name.starts_with("amdgpu_") || name.ends_with("_kernel") || name.ends_with("cc")
        };
        names.find(is_convention).unwrap_or("ccc")
    }
}
