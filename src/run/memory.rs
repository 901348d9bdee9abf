//! Sparse memory that remembers which bytes hold a value.

use rustc_hash::FxHashMap;

/// A page is as long as a mask has bits.
pub const PAGE_SIZE: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    /// Constant memory and buffers too.
    Global,
    Lds,
    /// The scratch of one work-item, by the offsets that its pointers hold, with no swizzling.
    Scratch {
        work_item: u32,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Page {
    pub bytes: [u8; PAGE_SIZE],
    /// Bit `n` is set if byte `n` holds a value.
    pub present: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    /// By the address of the first byte.
    pages: FxHashMap<(Space, u64), Page>,
}

impl Memory {
    /// The page that starts at `address`.
    pub fn page(&self, space: Space, address: u64) -> Option<&Page> {
        self.pages.get(&(space, address))
    }

    /// The page that starts at `address`, which is empty if it is new.
    pub fn page_mut(&mut self, space: Space, address: u64) -> &mut Page {
        self.pages.entry((space, address)).or_insert(Page {
            bytes: [0; PAGE_SIZE],
            present: 0,
        })
    }

    /// Each page after its space and address, in no particular order.
    pub fn pages(&self) -> impl Iterator<Item = (Space, u64, &Page)> {
        self.pages
            .iter()
            .map(|(&(space, address), page)| (space, address, page))
    }

    pub fn byte(&self, space: Space, address: u64) -> Option<u8> {
        let offset = address % PAGE_SIZE as u64;
        let page = self.page(space, address - offset)?;
        (page.present >> offset & 1 == 1).then_some(page.bytes[offset as usize])
    }

    pub fn write(&mut self, space: Space, mut address: u64, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let offset = (address % PAGE_SIZE as u64) as usize;
            let (head, tail) = bytes.split_at(bytes.len().min(PAGE_SIZE - offset));
            let page = self.page_mut(space, address - offset as u64);
            page.bytes[offset..][..head.len()].copy_from_slice(head);
            page.present |= (u64::MAX >> (PAGE_SIZE - head.len())) << offset;
            address = address.wrapping_add(head.len() as u64);
            bytes = tail;
        }
    }
}
