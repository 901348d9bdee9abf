//! The memory of one run. A page is filled when it is first touched: from the launch, from the
//! code's own tables, and with junk where neither has a byte.

use rustc_hash::FxHashMap;

use crate::run::launch::{Filling, MACHINE_ADDRESSES, lanes_in};
use crate::run::machine::ones;
use crate::run::machine::wave::Junk;
use crate::run::memory::{Memory, PAGE_SIZE, Space};

struct Page {
    space: Space,
    address: u64,
    bytes: [u8; PAGE_SIZE],
    written: u64,
}

pub struct Store<'a> {
    initial: [&'a Memory; 2],
    filling: Option<Filling>,
    junk: Junk,
    /// Some byte of the program's global memory has been written twice.
    pub has_rewritten: bool,
    pages: Vec<Page>,
    positions: FxHashMap<(Space, u64), usize>,
    last: usize,
}

fn is_programs(space: Space, address: u64) -> bool {
    space == Space::Global && !MACHINE_ADDRESSES.contains(&address)
}

impl<'a> Store<'a> {
    pub fn new(initial: [&'a Memory; 2], filling: Option<Filling>, junk: Junk) -> Self {
        Store {
            initial,
            filling,
            has_rewritten: false,
            junk,
            pages: Vec::new(),
            positions: FxHashMap::default(),
            last: 0,
        }
    }

    #[inline]
    fn page(&mut self, space: Space, address: u64) -> &mut Page {
        if !self
            .pages
            .get(self.last)
            .is_some_and(|page| page.address == address && page.space == space)
        {
            self.last = *self
                .positions
                .entry((space, address))
                .or_insert(self.pages.len());
            if self.last == self.pages.len() {
                self.add_page(space, address);
            }
        }
        &mut self.pages[self.last]
    }

    fn add_page(&mut self, space: Space, address: u64) {
        let bytes = self.initial_bytes(space, address);
        self.pages.push(Page {
            space,
            address,
            bytes,
            written: 0,
        });
    }

    fn initial_bytes(&self, space: Space, address: u64) -> [u8; PAGE_SIZE] {
        let owner = match space {
            Space::Scratch { work_item } => u64::from(work_item) << 48,
            Space::Global | Space::Lds => 0,
        };
        let mut bytes = [0; PAGE_SIZE];
        for (index, word) in (0..).zip(bytes.chunks_exact_mut(8)) {
            word.copy_from_slice(&self.junk.at((address ^ owner) + index).to_le_bytes());
        }
        if let Some(filling) = self.filling
            && is_programs(space, address)
        {
            for (offset, word) in (0..).step_by(4).zip(bytes.chunks_exact_mut(4)) {
                word.copy_from_slice(&filling.word_at(address + offset).to_le_bytes());
            }
        }
        match self
            .initial
            .iter()
            .find_map(|memory| memory.page(space, address))
        {
            Some(page) if page.present == u64::MAX => bytes = page.bytes,
            Some(page) => {
                for offset in lanes_in(page.present) {
                    bytes[offset] = page.bytes[offset];
                }
            }
            None => {}
        }
        bytes
    }

    #[inline]
    pub fn read(&mut self, space: Space, mut address: u64, mut bytes: &mut [u8]) {
        while !bytes.is_empty() {
            let offset = address as usize % PAGE_SIZE;
            let (head, tail) = bytes.split_at_mut(bytes.len().min(PAGE_SIZE - offset));
            head.copy_from_slice(
                &self.page(space, address - offset as u64).bytes[offset..][..head.len()],
            );
            (address, bytes) = (address.wrapping_add(head.len() as u64), tail);
        }
    }

    #[inline]
    pub fn write(&mut self, space: Space, mut address: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let offset = address as usize % PAGE_SIZE;
            let (head, tail) = bytes.split_at(bytes.len().min(PAGE_SIZE - offset));
            let page = self.page(space, address - offset as u64);
            page.bytes[offset..][..head.len()].copy_from_slice(head);
            let mask = ones(head.len() as u32) << offset;
            let was_written = page.written & mask != 0;
            page.written |= mask;
            self.has_rewritten |= was_written && is_programs(space, address);
            (address, bytes) = (address.wrapping_add(head.len() as u64), tail);
        }
    }

    /// What was written in the pages that are wanted, and what of that differs from the start.
    pub fn written(
        &self,
        is_wanted: impl Fn(Space, u64) -> bool,
    ) -> (Memory, Vec<(Space, u64, u64)>) {
        let (mut memory, mut changed) = (Memory::default(), Vec::new());
        for page in self
            .pages
            .iter()
            .filter(|page| page.written != 0 && is_wanted(page.space, page.address))
        {
            let copy = memory.page_mut(page.space, page.address);
            (copy.bytes, copy.present) = (page.bytes, page.written);
            let initial = self.initial_bytes(page.space, page.address);
            let differing =
                lanes_in(page.written).filter(|offset| page.bytes[*offset] != initial[*offset]);
            changed.push((
                page.space,
                page.address,
                differing.map(|offset| 1 << offset).sum(),
            ));
        }
        (memory, changed)
    }
}
