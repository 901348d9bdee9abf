//! Holds the constants in the assembly against their initializers in the IR.
//!
//! Both interpreters read a constant from the IR, so no run could show a wrong one.

use crate::run::ir::program::Program;
use crate::run::machine::Listing;

/// What is wrong with the first constant that the program can reach and that has a wrong byte.
pub fn first_fault(program: &Program, listing: &Listing) -> Option<String> {
    program.constants().into_iter().find_map(|(name, wanted)| {
        let printed = listing.variable(name, &program.symbols)?;
        let is_wrong = |(offset, wanted): (usize, &Option<u8>)| {
            let wanted = (*wanted)?;
            let found = match printed.get(offset) {
                None => "nothing".to_owned(),
                Some(Some(byte)) if *byte != wanted => format!("`{byte:#x}`"),
                Some(_) => return None,
            };
            Some(format!(
                "the code has {found} in byte {offset} of the constant `{name}` where the IR has `{wanted:#x}`"
            ))
        };
        wanted.iter().enumerate().find_map(is_wrong)
    })
}
