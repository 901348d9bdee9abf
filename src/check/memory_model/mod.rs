use super::Comparison;
use crate::finding::{KnownBug, Rule};
use crate::llvm::Compilation;

pub const RULES: &[Rule] = &[];
pub const KNOWN_BUGS: &[KnownBug] = &[];

/// `None` until this pass is written.
pub fn comparison<'a>(_compilation: Compilation<'a>) -> Option<Box<dyn Comparison + 'a>> {
    None
}
