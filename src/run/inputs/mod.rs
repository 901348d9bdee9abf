//! Invents the inputs of a trial, one scalar at a time, as the IR first reads them.
//!
//! Every value follows from a fixed seed, so a run gives the same verdict on every machine.

mod numbers;
pub mod plan;
mod pointers;
pub mod roles;
pub mod steering;

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use self::plan::Style;
use self::roles::Roles;
use self::steering::{Clues, Focus};
use super::ir::format::Format;
use super::ir::program::Program;
use super::ir::registers::{Slot, low_bits};
use super::ir::routine::Promises;
use super::signature::Scalar;
use crate::rng::Rng;

/// The addresses of the functions behind invented pointers. None of them has a body.
pub const INVENTED_FUNCTIONS: Range<u64> = 0x6a00_0000_0000..0x6b00_0000_0000;

/// The slot that an input goes into, in the function at this position among the module's symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub symbol: usize,
    pub slot: Slot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// With the parameter's position.
    Argument(usize),
    /// A load or a call, on this line of the IR.
    Line(u32),
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub site: Site,
    pub source: Source,
    pub scalar: Scalar,
    pub roles: Roles,
    pub promises: Promises,
}

/// A value that was invented. One that work-items share belongs to the first that read it.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    pub site: Site,
    pub source: Source,
    pub scalar: Scalar,
    pub work_item: u32,
    pub bits: u64,
    /// It is a pointer, or part of a buffer resource.
    pub is_address: bool,
}

pub struct Inventor<'p> {
    program: &'p Program,
    clues: &'p Clues,
    seed: u64,
    style: Style,
    /// The lanes that get only harmless values, as others gave undefined behaviour there.
    pub tamed: u64,
    pub focus: Option<Focus>,
    /// Added to each pointer into global memory that is free to be misaligned.
    pub skew: u64,
    /// Values to give before any is invented.
    script: FxHashMap<(Site, u32), VecDeque<u64>>,
    /// For each work-item, its generator, its last number, and whether it gets only extreme ones.
    streams: Vec<(Rng, u64, bool)>,
    /// For each site of pointers, the number of its region and how many it has given.
    regions: FxHashMap<Site, (u64, u64)>,
    /// All values given so far, if they are being kept.
    pub record: Option<Vec<Input>>,
}

impl<'p> Inventor<'p> {
    pub fn new(program: &'p Program, clues: &'p Clues, seed: u64, style: Style) -> Self {
        Inventor {
            program,
            clues,
            seed,
            style,
            tamed: 0,
            focus: None,
            skew: 0,
            script: FxHashMap::default(),
            streams: Vec::new(),
            regions: FxHashMap::default(),
            record: None,
        }
    }

    /// Gives these inputs again, each to its site and work-item.
    pub fn replay(&mut self, inputs: &[Input]) {
        for input in inputs {
            let queue = self
                .script
                .entry((input.site, input.work_item))
                .or_default();
            queue.push_back(input.bits);
        }
    }

    /// Whether no work-item but the first has had an input of its own.
    pub fn has_served_only_first(&self) -> bool {
        self.streams.len() <= 1
    }

    pub fn invent(&mut self, request: &Request, work_item: u32) -> u64 {
        let mut scripted = None;
        if !self.script.is_empty() {
            let queue = self.script.get_mut(&(request.site, work_item));
            scripted = queue.and_then(VecDeque::pop_front);
        }
        let bits = scripted.unwrap_or_else(|| self.new_value(request, work_item));
        if let Some(record) = &mut self.record {
            record.push(Input {
                site: request.site,
                source: request.source,
                scalar: request.scalar,
                work_item,
                bits,
                is_address: pointers::address_kind(request).is_some(),
            });
        }
        bits
    }

    fn new_value(&mut self, request: &Request, work_item: u32) -> u64 {
        const ATTEMPTS: usize = 8;
        let Request {
            scalar, promises, ..
        } = *request;
        // Each work-item has a stream of its own, so that taming one leaves the others alone.
        while self.streams.len() <= work_item as usize {
            let mut rng = Rng::new(self.seed << 10 | self.streams.len() as u64);
            let is_extreme = rng.percent(20);
            self.streams.push((rng, 0, is_extreme));
        }
        if let Some(bits) = self.address(request, work_item) {
            return bits & low_bits(scalar.bits());
        }
        let is_focused = |focus: &&Focus| focus.covers(request.site);
        let (rng, last, is_extreme) = &mut self.streams[work_item as usize];
        let mut numbers = numbers::Numbers {
            rng,
            style: self.style,
            clues: self.clues,
            wanted: self
                .focus
                .as_ref()
                .filter(is_focused)
                .map(|focus| &focus.constants[..]),
            is_tamed: self.tamed >> (work_item % self.program.target.wave_size) & 1 == 1,
            is_extreme: *is_extreme,
            last: *last,
        };
        let mut bits = 0;
        for _ in 0..ATTEMPTS {
            bits = match Format::of(scalar) {
                Some(format) => numbers.float(format),
                None => numbers.integer(scalar.bits(), request.roles),
            };
            if let Some((low, end)) = promises.range
                && !promises.are_kept(scalar, bits)
            {
                let length = end.wrapping_sub(low) & low_bits(scalar.bits());
                bits = low.wrapping_add(bits % length.max(1)) & low_bits(scalar.bits());
            }
            if promises.are_kept(scalar, bits) {
                break;
            }
        }
        *last = bits;
        bits
    }
}
