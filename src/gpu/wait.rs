//! The counters, and how each generation encodes a wait on them.
//!
//! Sources: "waitcnt" in the instruction syntax pages of each GPU, and the ISA guides.

use std::fmt;
use std::ops::{Index, IndexMut};

use super::Generation;

/// Named as on gfx12. Before it, `Load` is vmcnt, `Ds` is lgkmcnt and `Store` is vscnt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Counter {
    Load,
    Ds,
    Exp,
    Store,
    Sample,
    Bvh,
    Km,
    X,
    VaVdst,
    VmVsrc,
}

use Counter::*;

impl Counter {
    pub const COUNT: usize = 10;
    pub const ALL: [Counter; Self::COUNT] =
        [Load, Ds, Exp, Store, Sample, Bvh, Km, X, VaVdst, VmVsrc];

    /// The counter's all-ones value, which in a wait means "do not wait"; `None` if the GPU lacks it.
    pub fn max(self, generation: Generation) -> Option<u8> {
        use Generation::*;
        let widths: &[(Generation, u8)] = match self {
            Load => &[(Gfx6, 4), (Gfx9, 6)],
            Ds => &[(Gfx6, 4), (Gfx10, 6)],
            Exp => &[(Gfx6, 3)],
            Store => &[(Gfx10, 6)],
            Sample => &[(Gfx12, 6)],
            Bvh => &[(Gfx12, 3)],
            Km => &[(Gfx12, 5)],
            X => &[(Gfx1250, 6), (Gfx13, 0)],
            VaVdst => &[(Gfx10, 4)],
            VmVsrc => &[(Gfx10, 3)],
        };
        widths
            .iter()
            .rfind(|(since, _)| *since <= generation)
            .filter(|(_, bits)| *bits > 0)
            .map(|(_, bits)| (1 << bits) - 1)
    }

    pub fn name(self, generation: Generation) -> &'static str {
        let (before_gfx12, since_gfx12) = match self {
            Load => ("vmcnt", "loadcnt"),
            Ds => ("lgkmcnt", "dscnt"),
            Store => ("vscnt", "storecnt"),
            Exp => return "expcnt",
            Sample => return "samplecnt",
            Bvh => return "bvhcnt",
            Km => return "kmcnt",
            X => return "xcnt",
            VaVdst => return "depctr_va_vdst",
            VmVsrc => return "depctr_vm_vsrc",
        };
        if generation >= Generation::Gfx12 {
            since_gfx12
        } else {
            before_gfx12
        }
    }
}

/// For each counter, how many operations may still be outstanding afterwards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Wait([Option<u8>; Counter::COUNT]);

impl Wait {
    pub const NONE: Wait = Wait([None; Counter::COUNT]);

    pub fn on(counter: Counter, count: u8) -> Wait {
        let mut wait = Wait::NONE;
        wait[counter] = Some(count);
        wait
    }

    pub fn drain(counters: impl IntoIterator<Item = Counter>) -> Wait {
        counters
            .into_iter()
            .fold(Wait::NONE, |wait, counter| wait.and(Wait::on(counter, 0)))
    }

    pub fn is_none(&self) -> bool {
        // Without a branch for each counter: the passes ask this several times an instruction.
        self.0.iter().fold(true, |all, count| all & count.is_none())
    }

    pub fn iter(self) -> impl Iterator<Item = (Counter, u8)> {
        Counter::ALL
            .into_iter()
            .filter_map(move |counter| Some((counter, self[counter]?)))
    }

    pub fn tighten(&mut self, counter: Counter, count: u8) {
        self[counter] = Some(self[counter].map_or(count, |old| old.min(count)));
    }

    /// The wait that does the work of both.
    pub fn and(mut self, other: Wait) -> Wait {
        for (counter, count) in other.iter() {
            self.tighten(counter, count);
        }
        self
    }

    /// Whether this waits at least as long as `other` on every counter.
    pub fn covers(self, other: Wait) -> bool {
        self.and(other) == self
    }

    /// Prints as `vmcnt(0) lgkmcnt(1)`.
    pub fn display(self, generation: Generation) -> impl fmt::Display {
        // Assembly lists expcnt between the other two.
        let mut parts: Vec<_> = self.iter().collect();
        parts.sort_by_key(|(counter, _)| *counter == Ds);
        let parts: Vec<_> = parts
            .iter()
            .map(|(counter, count)| format!("{}({count})", counter.name(generation)))
            .collect();
        parts.join(" ")
    }
}

impl Index<Counter> for Wait {
    type Output = Option<u8>;
    fn index(&self, counter: Counter) -> &Option<u8> {
        &self.0[counter as usize]
    }
}

impl IndexMut<Counter> for Wait {
    fn index_mut(&mut self, counter: Counter) -> &mut Option<u8> {
        &mut self.0[counter as usize]
    }
}

/// An instruction whose immediate operand is a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WaitOpcode {
    /// `s_waitcnt`
    Combined,
    /// `s_waitcnt_vscnt null, N`
    Vscnt,
    /// `s_wait_loadcnt N` and its kin.
    Single(Counter),
    LoadAndDs,
    StoreAndDs,
    /// `s_waitcnt_depctr`, which gfx12 spells `s_wait_alu`.
    Dependency,
}

/// Bits `shift..shift + width` of the immediate hold the count's bits from `low_bit` up.
struct Field {
    counter: Counter,
    shift: u8,
    width: u8,
    low_bit: u8,
}

const fn field(counter: Counter, shift: u8, width: u8) -> Field {
    Field {
        counter,
        shift,
        width,
        low_bit: 0,
    }
}

const HIGH_VMCNT: Field = Field {
    counter: Load,
    shift: 14,
    width: 2,
    low_bit: 4,
};
const COMBINED_GFX6: &[Field] = &[field(Load, 0, 4), field(Exp, 4, 3), field(Ds, 8, 4)];
const COMBINED_GFX9: &[Field] = &[
    field(Load, 0, 4),
    HIGH_VMCNT,
    field(Exp, 4, 3),
    field(Ds, 8, 4),
];
const COMBINED_GFX10: &[Field] = &[
    field(Load, 0, 4),
    HIGH_VMCNT,
    field(Exp, 4, 3),
    field(Ds, 8, 6),
];
const COMBINED_GFX11: &[Field] = &[field(Exp, 0, 3), field(Ds, 4, 6), field(Load, 10, 6)];
const LOAD_AND_DS: &[Field] = &[field(Load, 8, 6), field(Ds, 0, 6)];
const STORE_AND_DS: &[Field] = &[field(Store, 8, 6), field(Ds, 0, 6)];
const DEPENDENCY: &[Field] = &[field(VaVdst, 12, 4), field(VmVsrc, 2, 3)];

impl WaitOpcode {
    /// Every field of `s_waitcnt_depctr` at "do not wait", unused bits clear.
    pub const IDLE_DEPENDENCY: i64 = 0xff9f;

    fn fields(self, generation: Generation) -> &'static [Field] {
        match self {
            WaitOpcode::Combined if generation >= Generation::Gfx11 => COMBINED_GFX11,
            WaitOpcode::Combined if generation >= Generation::Gfx10 => COMBINED_GFX10,
            WaitOpcode::Combined if generation >= Generation::Gfx9 => COMBINED_GFX9,
            WaitOpcode::Combined => COMBINED_GFX6,
            WaitOpcode::LoadAndDs => LOAD_AND_DS,
            WaitOpcode::StoreAndDs => STORE_AND_DS,
            WaitOpcode::Dependency => DEPENDENCY,
            WaitOpcode::Vscnt | WaitOpcode::Single(_) => &[],
        }
    }

    fn sole_counter(self) -> Option<Counter> {
        match self {
            WaitOpcode::Vscnt => Some(Store),
            WaitOpcode::Single(counter) => Some(counter),
            _ => None,
        }
    }

    /// The counts in an immediate, all-ones ones included.
    pub fn counts(self, generation: Generation, immediate: i64) -> Wait {
        if let Some(counter) = self.sole_counter() {
            return Wait::on(counter, u8::try_from(immediate).unwrap_or(u8::MAX));
        }
        let mut wait = Wait::NONE;
        for field in self.fields(generation) {
            let bits = (immediate >> field.shift) as u8 & ((1 << field.width) - 1);
            *wait[field.counter].get_or_insert(0) |= bits << field.low_bit;
        }
        wait
    }

    /// What an immediate waits for.
    pub fn decode(self, generation: Generation, immediate: i64) -> Wait {
        let mut wait = self.counts(generation, immediate);
        for counter in Counter::ALL {
            wait[counter] = wait[counter].filter(|&count| Some(count) < counter.max(generation));
        }
        wait
    }

    /// The immediate for those counters of `wait` that this instruction has.
    pub fn encode(self, generation: Generation, wait: Wait) -> i64 {
        let blank = if self == WaitOpcode::Dependency {
            Self::IDLE_DEPENDENCY
        } else {
            0
        };
        self.encode_over(generation, wait, blank)
    }

    /// As `encode`, keeping the bits of `immediate` that hold no counter.
    pub fn encode_over(self, generation: Generation, wait: Wait, immediate: i64) -> i64 {
        let count =
            |counter: Counter| i64::from(wait[counter].or(counter.max(generation)).unwrap_or(0));
        if let Some(counter) = self.sole_counter() {
            return count(counter);
        }
        self.fields(generation)
            .iter()
            .fold(immediate, |immediate, field| {
                let mask = ((1 << field.width) - 1) << field.shift;
                immediate & !mask | (count(field.counter) >> field.low_bit << field.shift) & mask
            })
    }
}
