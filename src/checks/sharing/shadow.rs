//! Remembers who has touched each byte, for as long as another access could meet theirs.

use rustc_hash::FxHashMap;

use super::effect::{Stream, Use};
use crate::code::ItemId;
use crate::run::machine::partial::{Basis, Toucher};
use crate::run::memory::Space;

/// A line is as long as a mask has bits.
const LINE: u64 = 64;
/// No GPU has more. An access beyond the end of LDS does nothing.
const MOST_LDS: u64 = 512 << 10;

/// One instruction as one wave ran it.
#[derive(Clone, Copy, Debug)]
pub struct Visit {
    pub item: ItemId,
    pub wave: u32,
    pub stream: Stream,
    /// Its place in the stream, from 1.
    pub number: u32,
    /// How often the wave had run the instruction before.
    pub trip: u32,
    /// How many barriers the group had passed.
    pub round: u32,
    /// How many calls the wave had made since.
    pub calls: u32,
    /// All its lanes have one address in global memory.
    pub is_crowded: bool,
    pub how: Use,
    pub may_be_atomic: bool,
    pub address: Basis,
    pub lanes: Basis,
    pub data: Option<Data>,
}

/// A digest of the addresses of a store, and one of its values.
#[derive(Clone, Copy, Debug)]
pub struct Data {
    pub addresses: u64,
    pub values: u64,
    pub basis: Basis,
}

impl Visit {
    /// Whether two waves do the same store. Tiles that several waves hold are written so, each wave
    /// with the same values.
    pub fn is_twin_of(&self, other: &Visit) -> bool {
        (self.item, self.trip) == (other.item, other.trip) && self.how.writes()
    }
}

/// Some bytes of one line.
#[derive(Clone, Copy, Debug)]
pub struct Bytes {
    pub space: Space,
    line: u64,
    mask: u64,
}

impl Bytes {
    /// The first of them that lie side by side.
    pub fn range(self) -> std::ops::Range<u64> {
        let skipped = self.mask.trailing_zeros();
        let start = self.line * LINE + u64::from(skipped);
        start..start + u64::from((self.mask >> skipped).trailing_ones())
    }
}

/// The bytes of one access.
#[derive(Default)]
pub struct Footprint {
    pub lines: Vec<Bytes>,
    /// Room to work in, with a mask for each line of LDS.
    masks: Vec<u64>,
    /// The highest address in LDS that it would like to have.
    pub lds_end: u64,
}

impl Footprint {
    pub fn clear(&mut self) {
        self.lines.clear();
        self.lds_end = 0;
    }

    fn add_line(&mut self, space: Space, line: u64, mask: u64) {
        match self.lines.last_mut() {
            Some(last) if (last.line, last.space) == (line, space) => last.mask |= mask,
            _ => self.lines.push(Bytes { space, line, mask }),
        }
    }
}

impl Toucher for Footprint {
    fn touch(&mut self, space: Space, mut address: u64, size: u32) {
        let mut end = address.saturating_add(size.into());
        if space == Space::Lds {
            self.lds_end = self.lds_end.max(end);
            end = end.min(MOST_LDS);
        }
        while address < end {
            let (line, first) = (address / LINE, address % LINE);
            let count = (end - address).min(LINE - first);
            self.add_line(space, line, u64::MAX >> (LINE - count) << first);
            address += count;
        }
    }

    /// Most of a run's time goes here. The lanes' bytes are gathered by line before they are listed.
    fn touch_lds(&mut self, addresses: &[u32], size: u32) {
        let (bytes, last_start) = (u64::MAX >> (LINE - u64::from(size)), LINE as u32 - size);
        if self.masks.is_empty() {
            self.masks.resize((MOST_LDS / LINE) as usize, 0);
        }
        let (mut lines, mut count, mut highest) = ([0; 65], 0, 0);
        for &address in addresses {
            let (line, first) = (address / LINE as u32, address % LINE as u32);
            highest = highest.max(address);
            match self.masks.get_mut(line as usize) {
                Some(mask) if first <= last_start => {
                    lines[count] = line;
                    count += usize::from(*mask == 0);
                    *mask |= bytes << first;
                }
                _ => self.touch(Space::Lds, address.into(), size),
            }
        }
        self.lines.extend(lines[..count].iter().map(|line| Bytes {
            space: Space::Lds,
            line: (*line).into(),
            mask: std::mem::take(&mut self.masks[*line as usize]),
        }));
        if count > 0 {
            self.lds_end = self.lds_end.max(u64::from(highest) + u64::from(size));
        }
    }
}

/// The bytes of a line that one visit has touched. This repeats what is asked of it most.
#[derive(Clone, Copy)]
struct Mark {
    mask: u64,
    /// Its position among all visits.
    visit: u32,
    number: u32,
    wave: u8,
    stream: Stream,
    how: Use,
    is_known: bool,
}

impl Mark {
    /// Whatever could meet the earlier access could also meet this one.
    fn stands_for(&self, earlier: &Mark) -> bool {
        (self.wave, self.stream, self.how) == (earlier.wave, earlier.stream, earlier.how)
            && (self.is_known || !earlier.is_known)
    }
}

#[derive(Default)]
pub struct Shadow {
    visits: Vec<Visit>,
    lds: Vec<Vec<Mark>>,
    global: FxHashMap<u64, Vec<Mark>>,
}

impl Shadow {
    /// Adds an access, and tells `meet` of each earlier one to the same bytes that it conflicts
    /// with. `over` gives for a wave and a stream how many accesses are ordered before all that any
    /// wave has yet to do.
    pub fn add(
        &mut self,
        visit: Visit,
        lines: impl Iterator<Item = Bytes>,
        over: impl Fn(usize, Stream) -> u32,
        mut meet: impl FnMut(&Visit, Bytes),
    ) {
        let mut new = Mark {
            mask: 0,
            visit: self.visits.len() as u32,
            number: visit.number,
            wave: visit.wave as u8,
            stream: visit.stream,
            how: visit.how,
            is_known: visit.address.is_known(),
        };
        self.visits.push(visit);
        for bytes in lines {
            let marks = if bytes.space == Space::Lds {
                if self.lds.len() <= bytes.line as usize {
                    self.lds.resize(bytes.line as usize + 1, Vec::new());
                }
                &mut self.lds[bytes.line as usize]
            } else {
                self.global.entry(bytes.line).or_default()
            };
            new.mask = bytes.mask;
            let mut may_conflict = false;
            marks.retain_mut(|earlier| {
                if earlier.number <= over(earlier.wave.into(), earlier.stream) {
                    return false;
                }
                if new.stands_for(earlier) {
                    earlier.mask &= !new.mask;
                }
                let is_in_order = (earlier.wave, earlier.stream) == (new.wave, new.stream);
                may_conflict |= earlier.mask & new.mask != 0
                    && !is_in_order
                    && earlier.how.conflicts_with(new.how);
                earlier.mask != 0
            });
            if may_conflict {
                for earlier in marks.iter().filter(|it| it.how.conflicts_with(new.how)) {
                    let mask =
                        earlier.mask & new.mask & !rewritten(&self.visits, marks, earlier, &new);
                    if mask != 0 {
                        meet(
                            &self.visits[earlier.visit as usize],
                            Bytes { mask, ..bytes },
                        );
                    }
                }
            }
            marks.push(new);
        }
    }
}

/// The bytes for which a reader has itself done the other wave's store before. It gets that value,
/// whoever comes last.
fn rewritten(visits: &[Visit], marks: &[Mark], earlier: &Mark, later: &Mark) -> u64 {
    if earlier.wave == later.wave || earlier.how.writes() == later.how.writes() {
        return 0;
    }
    let (read, write) = if later.how.writes() {
        (earlier, later)
    } else {
        (later, earlier)
    };
    let is_twin = |own: &&Mark| {
        own.wave == read.wave
            && own.visit < read.visit
            && visits[own.visit as usize].is_twin_of(&visits[write.visit as usize])
    };
    marks
        .iter()
        .filter(is_twin)
        .fold(0, |mask, own| mask | own.mask)
}
