//! The names that assembly gives to numbers, such as `HW_REG_MODE` or `SCOPE_SYS`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::gpus::Gpus;
use super::table::{columns, rows};
use crate::gpu::Gpu;

static SYMBOLS: LazyLock<FxHashMap<&str, Vec<(Gpus, i64)>>> = LazyLock::new(|| {
    let mut symbols: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for row in rows(include_str!("table/symbols.txt")) {
        let [name, gpus, value] = columns(row);
        let meaning = (gpus.parse().expect(row), value.parse().expect(row));
        symbols.entry(name).or_default().push(meaning);
    }
    symbols
});

/// The number that a name stands for, in either case.
pub fn symbol(name: &str, gpu: &Gpu) -> Option<i64> {
    let meanings = SYMBOLS
        .get(name)
        .or_else(|| SYMBOLS.get(&*name.to_ascii_uppercase()))?;
    let (_, value) = meanings.iter().find(|(gpus, _)| gpus.contains(gpu))?;
    Some(*value)
}
