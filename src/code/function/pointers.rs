//! Jumps and calls through a register that may hold one of several addresses.
//!
//! Hand-written code picks a subroutine once, keeps its address in a register, and calls it from many
//! places. This follows each address that the function works out to the jumps that use it.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::item::Item;
use crate::gpu::{RegFile, RegRange, Span};

/// A jump or a call whose target the instructions just before it do not give.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub index: usize,
    /// The first SGPR of its target.
    pub register: u16,
}

/// What a site's register may hold.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Reach {
    pub places: BTreeSet<usize>,
    /// On some path it holds something else.
    pub is_open: bool,
}

/// All indices count in `items`.
pub(super) struct Code<'c> {
    pub items: &'c [Item<'c>],
    /// The known jumps, and the ways into the known subroutines.
    pub edges: FxHashMap<usize, Vec<usize>>,
    /// Whether control goes on to the next item, at once or after a call.
    pub goes_on: &'c dyn Fn(usize) -> bool,
    /// The place whose address an item leaves in this SGPR.
    pub address_made: &'c dyn Fn(usize, u16) -> Option<usize>,
}

pub(super) fn sgprs(first: u16, len: u16) -> Span {
    Span::from(RegRange {
        file: RegFile::Sgpr,
        first,
        len,
        half: None,
    })
}

pub(super) fn writes(item: &Item, registers: Span) -> bool {
    let instruction = item.instruction.as_ref();
    instruction.is_some_and(|it| it.writes().any(|span| span.overlaps(registers)))
}

impl Code<'_> {
    /// One for each site. A target that is found may lead to more code, so this goes on until none is.
    pub fn resolve(mut self, sites: &[Site]) -> Vec<Reach> {
        let registers: BTreeSet<u16> = sites.iter().map(|site| site.register).collect();
        let mut reaches = vec![Reach::default(); sites.len()];
        loop {
            let before = reaches.clone();
            for &register in &registers {
                self.follow(register, sites, &mut reaches);
            }
            if reaches == before {
                return reaches;
            }
            for ((site, old), new) in sites.iter().zip(&before).zip(&reaches) {
                let found = new.places.difference(&old.places);
                self.edges.entry(site.index).or_default().extend(found);
            }
        }
    }

    fn follow(&self, register: u16, sites: &[Site], reaches: &mut [Reach]) {
        let low = sgprs(register, 1);
        let is_written: Vec<bool> = self.items.iter().map(|item| writes(item, low)).collect();
        // For each address, and for `None`, the items from which the register holds it.
        let mut starts = BTreeMap::from([(None, vec![0])]);
        for index in (0..self.items.len()).filter(|index| is_written[*index]) {
            let own = starts.entry((self.address_made)(index, register));
            own.or_default().extend(self.successors(index));
        }
        for (place, mut work) in starts {
            let mut holds = vec![false; self.items.len()];
            while let Some(index) = work.pop() {
                if !std::mem::replace(&mut holds[index], true) && !is_written[index] {
                    work.extend(self.successors(index));
                }
            }
            for (site, reach) in sites.iter().zip(&mut *reaches) {
                if site.register == register && holds[site.index] {
                    reach.places.extend(place);
                    reach.is_open |= place.is_none();
                }
            }
        }
    }

    fn successors(&self, index: usize) -> impl Iterator<Item = usize> {
        let falls = index + 1 < self.items.len() && (self.goes_on)(index);
        let jumps = self.edges.get(&index).into_iter().flatten().copied();
        jumps.chain(falls.then_some(index + 1))
    }
}
