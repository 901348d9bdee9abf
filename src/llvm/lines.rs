//! The source line of each address of a code object, from its DWARF.
#![allow(unsafe_code)]

use std::ffi::c_void;

use rustc_hash::FxHashMap;

use super::ffi::Str;
use crate::syntax::asm::Location;

#[derive(Default)]
pub struct LineTable {
    /// Each section and address from which a location holds, in order.
    rows: Vec<((u32, u64), Option<Location>)>,
    numbers: FxHashMap<String, u32>,
}

#[repr(C)]
struct Row<'a> {
    section: u32,
    address: u64,
    line: u32,
    column: u32,
    file: Str<'a>,
}

unsafe extern "C" {
    fn wavediff_read_lines(object: Str, out: *mut c_void);
}

#[unsafe(no_mangle)]
extern "C" fn wavediff_add_line(out: &mut LineTable, row: &Row) {
    let fresh = out.numbers.len() as u32;
    let name = String::from_utf8_lossy(row.file.bytes()).into_owned();
    let location = Location {
        file: *out.numbers.entry(name).or_insert(fresh),
        line: row.line,
        column: row.column,
    };
    out.rows.push((
        (row.section, row.address),
        (row.line > 0).then_some(location),
    ));
}

impl LineTable {
    pub fn read(object: &[u8]) -> LineTable {
        let mut table = LineTable::default();
        // SAFETY: the shim only hands the table back to `wavediff_add_line`.
        unsafe { wavediff_read_lines(Str::new(object), (&raw mut table).cast()) };
        // One function may start where another ends.
        table
            .rows
            .sort_by_key(|(start, location)| (*start, location.is_some()));
        table
    }

    /// The names of the numbers in `Location::file`.
    pub fn files(&self) -> Vec<(u32, &str)> {
        let numbered = self.numbers.iter();
        numbered.map(|(name, number)| (*number, &**name)).collect()
    }

    pub fn location(&self, section: u32, address: u64) -> Option<Location> {
        let is_linked = self.rows.first()?.0.0 == 0;
        let section = if is_linked { 0 } else { section };
        let count = self.rows.partition_point(|row| row.0 <= (section, address));
        let ((own, _), location) = self.rows[..count].last()?;
        if *own == section { *location } else { None }
    }
}
