//! Names that live as long as the process.

use std::cell::RefCell;

use rustc_hash::FxHashSet;

/// A lasting copy of a name from a small vocabulary (opcodes, classes, types), so that the model
/// has no lifetimes and passes can `match` on string literals.
pub fn intern(name: &str) -> &'static str {
    thread_local! {
        static NAMES: RefCell<FxHashSet<&'static str>> = RefCell::default();
    }
    NAMES.with_borrow_mut(|names| {
        names.get(name).copied().unwrap_or_else(|| {
            let lasting: &'static str = String::leak(name.to_owned());
            names.insert(lasting);
            lasting
        })
    })
}
