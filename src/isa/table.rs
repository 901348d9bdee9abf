//! Reads the files in `table/`, which have one row for each instruction.
//!
//! A heading in brackets gives the `Class` of the rows below it. A row has these columns:
//!
//! 1. Its names, oldest first. `name@gpus` is one that only some of the row's GPUs accept.
//! 2. The GPUs that have it (`Gpus`).
//! 3. Its `Operation`.
//! 4. Its operands (`Layout`).
//! 5. Its `Effects`, if it has any.
//!
//! The names and the GPUs are those that LLVM 24's assembler accepts. The rest follows AMD's ISA
//! manuals.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use strum::ParseError;

use super::gpus::Gpus;
use super::{Class, Description, Meaning, Opcode, Operation};
use crate::gpu::Gpu;

const FILES: &[&str] = &[
    include_str!("table/scalar.txt"),
    include_str!("table/scalar_memory.txt"),
    include_str!("table/control.txt"),
    include_str!("table/vector.txt"),
    include_str!("table/vector_compare.txt"),
    include_str!("table/vector_convert.txt"),
    include_str!("table/matrix.txt"),
    include_str!("table/lds.txt"),
    include_str!("table/buffer.txt"),
    include_str!("table/flat.txt"),
    include_str!("table/image.txt"),
    include_str!("table/pseudo.txt"),
];

/// The instructions that one name stands for, each with the GPUs on which it does.
pub(super) type Spellings = SmallVec<[(Gpus, Opcode); 1]>;

static BY_NAME: LazyLock<FxHashMap<&str, Spellings>> = LazyLock::new(|| {
    let mut by_name: FxHashMap<_, Spellings> = FxHashMap::default();
    let mut class = Class::Silent;
    for row in FILES.iter().flat_map(|file| rows(file)) {
        if let Some(heading) = row.strip_prefix('[') {
            class = Class::of_heading(heading.trim_end_matches(']')).expect(row);
            continue;
        }
        let opcode = Opcode(Box::leak(Box::new(describe(row, class).expect(row))));
        let [names, row_gpus] = columns(row);
        for name in names.split_whitespace() {
            let (name, gpus) = name.split_once('@').unwrap_or((name, row_gpus));
            by_name
                .entry(name)
                .or_default()
                .push((gpus.parse().expect(row), opcode));
        }
    }
    by_name
});

pub(super) fn rows(file: &'static str) -> impl Iterator<Item = &'static str> {
    file.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The first columns of a row. Those that it lacks are empty.
pub(super) fn columns<const COUNT: usize>(row: &str) -> [&str; COUNT] {
    let mut columns = row.split('|');
    std::array::from_fn(|_| columns.next().unwrap_or_default().trim())
}

fn describe(row: &'static str, class: Class) -> Result<Description, ParseError> {
    let [names, _, operation, layout, effects] = columns(row);
    Ok(Description {
        mnemonic: names.split([' ', '@']).next().unwrap_or(names),
        class,
        operation: Operation::of_column(operation)?,
        layout: layout.parse()?,
        effects: effects.parse()?,
    })
}

pub(super) fn load() {
    LazyLock::force(&BY_NAME);
}

pub(super) fn spellings(name: &str) -> Option<&'static Spellings> {
    BY_NAME.get(name)
}

/// Looks up a name of assembly, which has no pseudo instructions.
pub(super) fn find(name: &str, gpu: &Gpu) -> Option<Meaning> {
    let spellings = spellings(name)?;
    if let Some((_, opcode)) = spellings.iter().find(|(gpus, _)| gpus.contains(gpu)) {
        return Some(Meaning {
            opcode: *opcode,
            is_foreign: false,
        });
    }
    let (_, opcode) = spellings
        .last()
        .filter(|(_, opcode)| !opcode.layout.is_open)?;
    Some(Meaning {
        opcode: *opcode,
        is_foreign: true,
    })
}
