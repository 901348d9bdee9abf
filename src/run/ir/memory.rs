//! The memory of a trial: each byte with its certainty, its origin and who has touched it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::races::{Clock, Stamp};
use super::registers::{Certainty, Datum, lanes_in, low_bits};
use crate::run::memory::{PAGE_SIZE, Space};
use crate::run::signature::Scalar;

/// A store of one scalar by a wave.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub line: u32,
    pub scalar: Scalar,
    /// The operation, if it is an atomic one whose order makes no difference to the final value.
    pub commuting: Option<&'static str>,
}

/// Each mask has a bit for each byte.
struct Page {
    space: Space,
    address: u64,
    bytes: [u8; PAGE_SIZE],
    present: u64,
    unknown: u64,
    loose: u64,
    written: u64,
    /// Read as constant memory.
    constant: u64,
    /// The first byte of each scalar that was stored.
    starts: u64,
    /// For each byte written, a position in `Store::origins`.
    origins: [u32; PAGE_SIZE],
    /// Kept only where work-items can race.
    stamps: Option<Box<Stamps>>,
}

struct Stamps {
    reads: [Stamp; PAGE_SIZE],
    writes: [Stamp; PAGE_SIZE],
}

/// The bytes of one scalar, within one page.
#[derive(Clone, Copy)]
pub struct Cell {
    page: usize,
    offset: usize,
    size: usize,
}

/// A scalar that a trial left in memory, or a byte that remains of one.
#[derive(Clone, Copy, Debug)]
pub struct Written<'a> {
    pub space: Space,
    pub address: u64,
    pub scalar: Scalar,
    pub value: Datum,
    /// If work-items raced to store there, each value that may have come last.
    pub rivals: &'a [Datum],
    pub line: u32,
    pub work_item: u32,
}

/// A write changed what another work-item may or may not have read before.
pub struct Race;

pub struct Store {
    pages: Vec<Page>,
    positions: FxHashMap<(Space, u64), usize>,
    last_page: usize,
    origins: Vec<Origin>,
    /// By page and offset, the values of stores that raced, after the mark of the last of them.
    rivals: FxHashMap<(usize, usize), (u32, Vec<Datum>)>,
    has_many_work_items: bool,
    pub clock: Clock,
}

pub const BYTE: Scalar = Scalar::Integer { bits: 8 };

/// An origin's position and the work-item share a word.
const WORK_ITEM_BITS: u32 = 10;

impl Cell {
    fn range(self) -> Range<usize> {
        self.offset..self.offset + self.size
    }

    fn mask(self) -> u64 {
        low_bits(self.size as u32) << self.offset
    }
}

impl Page {
    fn bits(&self, cell: Cell) -> u64 {
        let bytes = self.bytes[cell.range()].iter().rev();
        bytes.fold(0, |bits, byte| bits << 8 | u64::from(*byte))
    }

    /// Whether the cell holds all of one stored scalar, and nothing else.
    fn is_intact(&self, cell: Cell) -> bool {
        let origins = &self.origins[cell.range()];
        self.written & cell.mask() == cell.mask()
            && self.starts & cell.mask() == 1 << cell.offset
            && origins.iter().all(|origin| *origin == origins[0])
    }
}

impl Store {
    pub fn new(work_items: u32, wave_size: u32) -> Store {
        Store {
            pages: Vec::new(),
            positions: FxHashMap::default(),
            last_page: 0,
            origins: Vec::new(),
            rivals: FxHashMap::default(),
            has_many_work_items: work_items > 1,
            clock: Clock::new(wave_size),
        }
    }

    /// The cell of `size` bytes at an address, unless it lies across two pages.
    #[inline]
    pub fn cell(&mut self, space: Space, address: u64, size: usize) -> Option<Cell> {
        let offset = address as usize % PAGE_SIZE;
        if offset + size > PAGE_SIZE {
            return None;
        }
        let address = address - offset as u64;
        let last = self.pages.get(self.last_page);
        if !last.is_some_and(|page| page.address == address && page.space == space) {
            self.last_page = self.find_page(space, address);
        }
        let page = self.last_page;
        Some(Cell { page, offset, size })
    }

    fn find_page(&mut self, space: Space, address: u64) -> usize {
        *self.positions.entry((space, address)).or_insert_with(|| {
            let is_shared = self.has_many_work_items && !matches!(space, Space::Scratch { .. });
            let nobody = [Stamp::default(); PAGE_SIZE];
            self.pages.push(Page {
                space,
                address,
                bytes: [0; PAGE_SIZE],
                present: 0,
                unknown: 0,
                loose: 0,
                written: 0,
                constant: 0,
                starts: 0,
                origins: [0; PAGE_SIZE],
                stamps: is_shared.then(|| {
                    Box::new(Stamps {
                        reads: nobody,
                        writes: nobody,
                    })
                }),
            });
            self.pages.len() - 1
        })
    }

    /// Gives a number by which `write` can name the origin.
    pub fn add_origin(&mut self, origin: Origin) -> u32 {
        self.origins.push(origin);
        self.origins.len() as u32 - 1
    }

    fn origin_of(&self, cell: Cell) -> Origin {
        self.origins[(self.pages[cell.page].origins[cell.offset] >> WORK_ITEM_BITS) as usize]
    }

    /// The bytes of the cell that have no value yet, as a mask from its first.
    #[inline]
    pub fn absent(&self, cell: Cell) -> u64 {
        (cell.mask() & !self.pages[cell.page].present) >> cell.offset
    }

    /// Gives byte `index` of the cell the value that it had at the start, or an undefined one.
    pub fn initialize(&mut self, cell: Cell, index: usize, byte: Option<u8>) {
        let (page, offset) = (&mut self.pages[cell.page], cell.offset + index);
        page.bytes[offset] = byte.unwrap_or(0);
        page.present |= 1 << offset;
        page.unknown |= u64::from(byte.is_none()) << offset;
    }

    /// Notes that the cell is read as constant memory, and tells whether it has been constant.
    pub fn take_as_constant(&mut self, cell: Cell) -> bool {
        let page = &mut self.pages[cell.page];
        page.constant |= cell.mask();
        page.written & cell.mask() == 0
    }

    pub fn is_constant(&self, cell: Cell) -> bool {
        self.pages[cell.page].constant & cell.mask() != 0
    }

    /// What the cell holds, whoever put it there.
    #[inline]
    pub fn peek(&self, cell: Cell, scalar: Scalar) -> Datum {
        let page = &self.pages[cell.page];
        let bits = page.bits(cell);
        if page.unknown & cell.mask() != 0 || bits & !low_bits(scalar.bits()) != 0 {
            Datum::UNKNOWN
        } else if page.loose & cell.mask() == 0 {
            Datum::exact(bits)
        } else if !page.is_intact(cell) || self.origin_of(cell).scalar != scalar {
            Datum::UNKNOWN
        } else if matches!(scalar, Scalar::Integer { .. }) {
            Datum::exact(bits)
        } else {
            Datum::loose(bits)
        }
    }

    /// Whether another work-item's write to the cell is unordered with an access now.
    #[inline]
    pub fn is_contended(&self, cell: Cell, work_item: u32) -> bool {
        let page = &self.pages[cell.page];
        let Some(stamps) = &page.stamps else {
            return false;
        };
        let mut writes = stamps.writes[cell.range()].iter();
        page.written & cell.mask() != 0 && writes.any(|w| self.clock.conflicts(*w, work_item))
    }

    /// Whether the last write to the cell is ordered with an access now, or came from this line.
    pub fn is_only_from(&self, cell: Cell, line: u32, work_item: u32) -> bool {
        !self.is_contended(cell, work_item) || self.origin_of(cell).line == line
    }

    /// Whether all writes to the cell since the last barrier were this commuting operation.
    pub fn has_only(&self, cell: Cell, operation: &str, work_item: u32) -> bool {
        let page = &self.pages[cell.page];
        let Some(stamps) = &page.stamps else {
            return true;
        };
        let mut writes = stamps.writes[cell.range()].iter();
        !writes.any(|write| self.clock.has_no_barrier_since(*write, work_item))
            || page.is_intact(cell) && self.origin_of(cell).commuting == Some(operation)
    }

    #[inline]
    pub fn read(&mut self, cell: Cell, scalar: Scalar, work_item: u32) -> Datum {
        if let Some(stamps) = &self.pages[cell.page].stamps {
            self.clock.watch(&stamps.writes[cell.range()], work_item);
        }
        if self.is_contended(cell, work_item) {
            return Datum::UNKNOWN;
        }
        if let Some(stamps) = &mut self.pages[cell.page].stamps {
            for read in &mut stamps.reads[cell.range()] {
                *read = self.clock.stamp(*read, work_item);
            }
        }
        self.peek(cell, scalar)
    }

    /// Work-items that write different values, in an order that matters, leave an unknown one.
    #[inline]
    pub fn write(
        &mut self,
        cell: Cell,
        mut value: Datum,
        origin: u32,
        work_item: u32,
    ) -> Result<(), Race> {
        let Origin {
            scalar, commuting, ..
        } = self.origins[origin as usize];
        if let Some(stamps) = &self.pages[cell.page].stamps {
            if commuting.is_none() {
                self.clock.watch(&stamps.reads[cell.range()], work_item);
                self.clock.watch(&stamps.writes[cell.range()], work_item);
            }
            let changes = || self.absent(cell) != 0 || self.peek(cell, scalar) != value;
            let mut reads = stamps.reads[cell.range()].iter();
            if reads.any(|read| self.clock.conflicts(*read, work_item)) && changes() {
                return Err(Race);
            }
            if commuting.is_none() && self.is_contended(cell, work_item) && changes() {
                self.add_rival(cell, scalar, value, origin << WORK_ITEM_BITS | work_item);
                value = Datum::UNKNOWN;
            }
        }

        let (page, mask) = (&mut self.pages[cell.page], cell.mask());
        if let Some(stamps) = &mut page.stamps {
            for write in &mut stamps.writes[cell.range()] {
                *write = self.clock.stamp(*write, work_item);
            }
        }
        for (index, offset) in cell.range().enumerate() {
            page.bytes[offset] = (value.bits >> (8 * index)) as u8;
            page.origins[offset] = origin << WORK_ITEM_BITS | work_item;
        }
        let mask_if = |condition| if condition { mask } else { 0 };
        // The bits that pad an integer such as `i1` to whole bytes are not specified.
        let is_loose = value.certainty == Certainty::Loose || scalar.bits() % 8 != 0;
        page.present |= mask;
        page.written |= mask;
        page.starts = page.starts & !mask | 1 << cell.offset;
        page.unknown = page.unknown & !mask | mask_if(value.certainty == Certainty::Unknown);
        page.loose = page.loose & !mask | mask_if(is_loose);
        Ok(())
    }

    fn rivals_in(&self, cell: Cell) -> &[Datum] {
        match self.rivals.get(&(cell.page, cell.offset)) {
            Some((mark, values)) if *mark == self.pages[cell.page].origins[cell.offset] => values,
            _ => &[],
        }
    }

    /// Notes a value that races with those in the cell, as long as all are whole scalars of one type.
    fn add_rival(&mut self, cell: Cell, scalar: Scalar, value: Datum, mark: u32) {
        if !self.pages[cell.page].is_intact(cell) || self.origin_of(cell).scalar != scalar {
            return;
        }
        let (goes_on, earlier) = (!self.rivals_in(cell).is_empty(), self.peek(cell, scalar));
        let (last, values) = self.rivals.entry((cell.page, cell.offset)).or_default();
        if !goes_on {
            *values = vec![earlier];
        }
        *last = mark;
        values.push(value);
    }

    /// Makes undefined whatever has been stored in a range of addresses.
    pub fn forget(&mut self, space: Space, addresses: Range<u64>) {
        for address in addresses.step_by(PAGE_SIZE) {
            if let Some(page) = self.positions.get(&(space, address)) {
                self.pages[*page].unknown = self.pages[*page].present;
            }
        }
    }

    /// The bytes that were written in the page that starts at `address`, as a mask.
    pub fn written_in_page(&self, space: Space, address: u64) -> u64 {
        let page = self.positions.get(&(space, address));
        page.map_or(0, |page| self.pages[*page].written)
    }

    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    pub fn has_written_below(&self, space: Space, end: u64) -> bool {
        let mut pages = self.pages.iter();
        pages.any(|page| page.space == space && page.address < end && page.written != 0)
    }

    /// Visits what was written in each page that `is_wanted`, in the order of first use.
    pub fn visit_written<E>(
        &self,
        is_wanted: impl Fn(Space, u64) -> bool,
        mut visit: impl FnMut(Written) -> Result<(), E>,
    ) -> Result<(), E> {
        for (position, page) in self.pages.iter().enumerate() {
            if page.written == 0 || !is_wanted(page.space, page.address) {
                continue;
            }
            let mut left = page.written;
            while let Some(offset) = lanes_in(left).next() {
                let mut cell = Cell {
                    page: position,
                    offset,
                    size: 1,
                };
                let Origin {
                    line, mut scalar, ..
                } = self.origin_of(cell);
                cell.size = scalar.bits().div_ceil(8) as usize;
                let mut rivals = &[][..];
                if offset + cell.size > PAGE_SIZE || !page.is_intact(cell) {
                    (cell.size, scalar) = (1, BYTE);
                } else if page.unknown & cell.mask() != 0 {
                    rivals = self.rivals_in(cell);
                }
                left &= !cell.mask();
                visit(Written {
                    space: page.space,
                    address: page.address + offset as u64,
                    scalar,
                    value: self.peek(cell, scalar),
                    rivals,
                    line,
                    work_item: page.origins[offset] % (1 << WORK_ITEM_BITS),
                })?;
            }
        }
        Ok(())
    }
}
