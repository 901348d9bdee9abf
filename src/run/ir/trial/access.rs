//! Loads, stores and atomics. Memory that nothing has written is invented when it is first read.

use super::{Halt, Trial};
use crate::run::inputs::{Request, Site, Source};
use crate::run::ir::addresses::{self, Contents, INVENTED, UPPER_HALF};
use crate::run::ir::memory::{BYTE, Cell, Origin};
use crate::run::ir::registers::{Certainty, Datum, Registers, Slot, lanes_in, low_bits};
use crate::run::ir::routine::{Access, Atomic, Promises, Routine, Step, Update};
use crate::run::memory::Space;
use crate::run::signature::Scalar;
use crate::syntax::ir::Flags;

/// A wave at a step.
pub struct At<'a> {
    pub routine: &'a Routine,
    pub step: &'a Step,
    pub registers: &'a mut Registers,
    pub active: u64,
    pub first_work_item: u32,
}

/// An address that one work-item may access.
#[derive(Clone, Copy)]
pub struct Location {
    pub space: Space,
    pub address: u64,
    pub work_item: u32,
}

impl Location {
    pub fn plus(self, offset: u64) -> Location {
        let address = self.address + offset;
        Location { address, ..self }
    }
}

/// Stands for an operation that commutes, where lanes are taken to be served from the lowest.
const IN_ORDER: &str = "in order";

impl Update {
    /// LLVM may add up the floats of a wave before it adds them to memory.
    fn regrouped(mut self) -> Update {
        if let Update::Float(step) = &mut self {
            step.flags |= Flags::REASSOC;
        }
        self
    }

    /// The new value, or `None` if it is unknown.
    fn apply(self, old: Datum, operand: Datum, bits: u32) -> Option<Datum> {
        let integers = || Some((old.exact_bits()?, operand.exact_bits()?));
        let value = match self {
            Update::Exchange | Update::CompareExchange => return Some(operand),
            Update::Float(step) => return Some(step.evaluate(&[old, operand])),
            Update::Integer(step) => {
                let (a, b) = integers()?;
                step.evaluate(a.into(), b.into(), 0)? as u64
            }
            Update::Nand => integers().map(|(a, b)| !(a & b) & low_bits(bits))?,
            Update::IncrementWrapping => integers().map(|(a, b)| if a >= b { 0 } else { a + 1 })?,
            Update::DecrementWrapping => {
                integers().map(|(a, b)| if a == 0 || a > b { b } else { a - 1 })?
            }
            Update::SubtractIfFits => integers().map(|(a, b)| a.checked_sub(b).unwrap_or(a))?,
        };
        Some(Datum::exact(value))
    }
}

impl At<'_> {
    /// What to ask of the inventor if a read into `slot` finds nothing.
    pub fn request(&self, slot: Slot, scalar: Scalar, promises: Promises) -> Request {
        let (symbol, line) = (self.routine.symbol, self.step.line);
        Request {
            site: Site { symbol, slot },
            source: Source::Line(line),
            scalar,
            roles: self.routine.roles[slot as usize],
            promises,
        }
    }

    /// The lanes in which an access happens, and its sources after the address and the guard.
    fn guarded(&self, access: &Access) -> Result<(u64, usize), Halt> {
        if !access.is_guarded {
            return Ok((self.active, 1));
        }
        let guard = self.step.sources[1];
        Halt::if_any(
            self.registers.inexact(&[guard]) & self.active,
            Halt::BAD_ADDRESS,
        )?;
        Ok((self.active & self.registers.lanes_equal(guard, 1), 2))
    }
}

impl Trial<'_> {
    /// The start of the object that holds the bytes, and what it first contains.
    fn object(&self, space: Space, address: u64, size: u64) -> Option<(u64, &Contents)> {
        let objects = match space {
            Space::Global
                if INVENTED.contains(&address)
                    || (UPPER_HALF..UPPER_HALF + INVENTED.end).contains(&address) =>
            {
                return Some((0, &Contents::Invented));
            }
            Space::Global => &self.global_objects,
            Space::Lds => &self.program.lds_objects,
            Space::Scratch { .. } => &self.stack_objects,
        };
        let object = objects.holding(address, size)?;
        Some((object.addresses.start, &object.contents))
    }

    fn locate(&self, space: u32, pointer: Datum, size: u64, work_item: u32) -> Option<Location> {
        if pointer.certainty == Certainty::Unknown {
            return None;
        }
        let (space, address) = addresses::resolve(space, pointer.bits, work_item)?;
        self.object(space, address, size)?;
        Some(Location {
            space,
            address,
            work_item,
        })
    }

    /// Where each of `lanes` accesses memory.
    fn locations(&self, at: &At, access: &Access, lanes: u64) -> Result<Vec<Location>, Halt> {
        let mut locations = Vec::with_capacity(lanes.count_ones() as usize);
        let mut invalid = 0;
        for lane in lanes_in(lanes) {
            let pointer = at.registers.get(at.step.sources[0], lane);
            let work_item = at.first_work_item + lane as u32;
            match self.locate(access.address_space, pointer, access.size, work_item) {
                Some(found) if found.address & (access.alignment - 1) == 0 => locations.push(found),
                Some(found) if lanes.is_power_of_two() => {
                    return Err(Halt::Misplaced(
                        found.address.wrapping_neg() & (access.alignment - 1),
                    ));
                }
                None if lanes.is_power_of_two()
                    && pointer.bits >> 48 != 0
                    && pointer.certainty == Certainty::Exact =>
                {
                    return Err(Halt::Misplaced(
                        (pointer.bits & !low_bits(32))
                            .wrapping_neg()
                            .wrapping_add(INVENTED.end / 2),
                    ));
                }
                _ => invalid |= 1 << lane,
            }
        }
        Halt::if_any(invalid, Halt::BAD_ADDRESS)?;
        Ok(locations)
    }

    /// Gives the absent bytes of a cell their first values, which the launch then has too.
    fn fill(&mut self, cell: Cell, at: Location, request: &Request) {
        let absent = self.store.absent(cell);
        let mut bytes = [None; 8];
        match self.object(at.space, at.address, 1) {
            Some((start, Contents::Constant(contents))) => {
                let contents = &contents[(at.address - start) as usize..];
                for (byte, constant) in bytes.iter_mut().zip(contents) {
                    *byte = *constant;
                }
            }
            Some((_, Contents::Invented)) => {
                bytes = self
                    .inventor
                    .invent(request, at.work_item)
                    .to_le_bytes()
                    .map(Some);
            }
            Some((_, Contents::Undefined)) | None => {}
        }
        for index in lanes_in(absent) {
            self.store.initialize(cell, index, bytes[index]);
        }
        if self.program.is_visible(at.space, at.address) {
            let offset = at.address as usize % crate::run::memory::PAGE_SIZE;
            let page = self
                .launch
                .memory
                .page_mut(at.space, at.address - offset as u64);
            for index in lanes_in(absent) {
                page.bytes[offset + index] = bytes[index].unwrap_or(0);
            }
            page.present |= absent << offset;
        }
    }

    fn filled_cell(&mut self, at: Location, request: &Request) -> Option<Cell> {
        let size = request.scalar.bits().div_ceil(8) as usize;
        let cell = self.store.cell(at.space, at.address, size)?;
        if self.store.absent(cell) != 0 {
            self.fill(cell, at, request);
        }
        Some(cell)
    }

    fn read(&mut self, at: Location, request: &Request, is_constant: bool) -> Result<Datum, Halt> {
        if let Some(cell) = self.filled_cell(at, request) {
            if is_constant && !self.store.take_as_constant(cell) {
                return Err(Halt::everywhere(Halt::CONSTANT_WRITTEN));
            }
            return Ok(self.store.read(cell, request.scalar, at.work_item));
        }
        let (mut whole, bits) = (Datum::exact(0), request.scalar.bits());
        let scalar = BYTE;
        for index in 0..u64::from(bits.div_ceil(8)) {
            let byte = self.read(at.plus(index), &Request { scalar, ..*request }, is_constant)?;
            whole.bits |= byte.bits << (8 * index);
            whole.certainty = whole.certainty.max(byte.certainty);
        }
        let has_clear_padding = whole.bits & !low_bits(bits) == 0;
        Ok(if has_clear_padding {
            whole
        } else {
            Datum::UNKNOWN
        })
    }

    pub fn origin(&mut self, line: u32, scalar: Scalar) -> u32 {
        let commuting = None;
        self.store.add_origin(Origin {
            line,
            scalar,
            commuting,
        })
    }

    pub fn write(
        &mut self,
        at: Location,
        scalar: Scalar,
        value: Datum,
        (origin, line): (u32, u32),
    ) -> Result<(), Halt> {
        let size = scalar.bits().div_ceil(8);
        if let Some(cell) = self.store.cell(at.space, at.address, size as usize) {
            if self.store.is_constant(cell) {
                return Err(Halt::everywhere(Halt::CONSTANT_WRITTEN));
            }
            return Ok(self.store.write(cell, value, origin, at.work_item)?);
        }
        let origin = self.origin(line, BYTE);
        for index in 0..u64::from(size) {
            let byte = match value.exact_bits() {
                Some(bits) if scalar.bits().is_multiple_of(8) => {
                    Datum::exact(bits >> (8 * index) & 0xff)
                }
                _ => Datum::UNKNOWN,
            };
            self.write(at.plus(index), BYTE, byte, (origin, line))?;
        }
        Ok(())
    }

    fn check_writable(&self, at: Location) -> Result<(), Halt> {
        match self.object(at.space, at.address, 1) {
            Some((_, Contents::Constant(_))) => Err(Halt::everywhere(Halt::CONSTANT_WRITTEN)),
            _ => Ok(()),
        }
    }

    pub fn load(&mut self, at: &mut At, access: &Access) -> Result<(), Halt> {
        let (lanes, _) = at.guarded(access)?;
        let locations = self.locations(at, access, lanes)?;
        let results = at.step.results.clone().zip(&access.parts);
        let requests = results.map(|(slot, part)| at.request(slot, part.scalar, access.promises));
        let requests: smallvec::SmallVec<[Request; 4]> = requests.collect();
        for (lane, location) in lanes_in(lanes).zip(locations) {
            for (request, part) in requests.iter().zip(&access.parts) {
                let location = location.plus(part.first_bit / 8);
                let value = self.read(location, request, access.is_constant)?;
                at.registers.set(request.site.slot, lane, value);
            }
        }
        fill_results(at, at.active & !lanes, Datum::exact(0));
        Ok(())
    }

    pub fn store(&mut self, at: &mut At, access: &Access) -> Result<(), Halt> {
        let (lanes, first_value) = at.guarded(access)?;
        let locations = self.locations(at, access, lanes)?;
        let (line, values) = (at.step.line, &at.step.sources[first_value..]);
        let origins = access
            .parts
            .iter()
            .map(|part| self.origin(line, part.scalar));
        let origins: smallvec::SmallVec<[u32; 8]> = origins.collect();
        for (lane, location) in lanes_in(lanes).zip(locations) {
            self.check_writable(location)?;
            for ((part, slot), origin) in access.parts.iter().zip(values).zip(&origins) {
                let (location, value) = (
                    location.plus(part.first_bit / 8),
                    at.registers.get(*slot, lane),
                );
                self.write(location, part.scalar, value, (*origin, line))?;
            }
        }
        Ok(())
    }

    pub fn atomic(&mut self, at: &mut At, access: &Access, atomic: Atomic) -> Result<(), Halt> {
        let (lanes, first_operand) = at.guarded(access)?;
        let locations = self.locations(at, access, lanes)?;
        let operands = &at.step.sources[first_operand..];
        let replacements = &operands[operands.len() - access.parts.len()..];
        for (position, (slot, part)) in at.step.results.clone().zip(&access.parts).enumerate() {
            let (line, scalar) = (at.step.line, part.scalar);
            let request = at.request(slot, scalar, access.promises);
            let [alone, commuting, in_order] =
                [None, atomic.commuting, Some(IN_ORDER)].map(|commuting| {
                    self.store.add_origin(Origin {
                        line,
                        scalar,
                        commuting,
                    })
                });
            for (lane, location) in lanes_in(lanes).zip(&locations) {
                self.check_writable(*location)?;
                let is_same = |other: &&Location| {
                    (other.space, other.address) == (location.space, location.address)
                };
                let is_alone = locations.iter().filter(is_same).count() == 1;
                let (location, work_item) = (location.plus(part.first_bit / 8), location.work_item);
                let Some(cell) = self.filled_cell(location, &request) else {
                    return Err(Halt::everywhere(Halt::BAD_ADDRESS));
                };
                let is_ordered = is_alone && !self.store.is_contended(cell, work_item);
                let commutes = atomic
                    .commuting
                    .is_some_and(|name| self.store.has_only(cell, name, work_item));
                let takes_turn = !is_ordered
                    && (atomic.is_used || !commutes)
                    && self.orders_atomics
                    && self.store.is_only_from(cell, line, work_item);
                self.has_ordered_atomics |= takes_turn;
                let update = if takes_turn {
                    atomic.update.regrouped()
                } else {
                    atomic.update
                };
                let old = self.store.peek(cell, scalar);
                let operand = at.registers.get(replacements[position], lane);
                let mut new = update.apply(old, operand, scalar.bits());
                if matches!(atomic.update, Update::CompareExchange) {
                    let expected = at.registers.get(operands[position], lane).exact_bits();
                    let both = old.exact_bits().zip(expected);
                    new =
                        both.map(|(found, expected)| if found == expected { operand } else { old });
                }
                let mut seen = Datum::UNKNOWN;
                if is_ordered && atomic.is_used {
                    seen = self.store.read(cell, scalar, work_item);
                } else if takes_turn {
                    seen = old;
                }
                at.registers.set(slot, lane, seen);
                let new = match new {
                    Some(new) if is_ordered || commutes || takes_turn => new,
                    _ => Datum::UNKNOWN,
                };
                let origin = match (commutes, takes_turn) {
                    (true, _) => commuting,
                    (false, true) => in_order,
                    (false, false) => alone,
                };
                self.write(location, scalar, new, (origin, line))?;
            }
        }
        // Out of bounds the GPU gives zero, to which LLVM may add what earlier lanes would have.
        fill_results(at, at.active & !lanes, Datum::UNKNOWN);
        Ok(())
    }

    /// `memcpy`, `memmove` and `memset`. The step has a result only to name what it invents.
    pub fn copy_bytes(&mut self, at: &mut At, to: u32, from: Option<u32>) -> Result<(), Halt> {
        const LONGEST: u64 = 8192;
        let line = at.step.line;
        let origin = self.origin(line, BYTE);
        let request = at.request(at.step.results.start, BYTE, Promises::default());
        for lane in lanes_in(at.active) {
            let [target, source, length] =
                [0, 1, 2].map(|n| at.registers.get(at.step.sources[n], lane));
            let invalid = || Halt::Undefined {
                lanes: 1 << lane,
                why: Halt::BAD_ADDRESS,
            };
            let length = length.exact_bits().filter(|length| *length <= LONGEST);
            let length = length.ok_or_else(invalid)?;
            if length == 0 {
                continue;
            }
            self.spend(length / 16)?;
            let work_item = at.first_work_item + lane as u32;
            let target = self
                .locate(to, target, length, work_item)
                .ok_or_else(invalid)?;
            self.check_writable(target)?;
            let mut bytes = vec![source; length as usize];
            if let Some(from) = from {
                let source = self
                    .locate(from, source, length, work_item)
                    .ok_or_else(invalid)?;
                for (offset, byte) in (0..).zip(&mut bytes) {
                    *byte = self.read(source.plus(offset), &request, false)?;
                }
            }
            for (offset, byte) in (0..).zip(bytes) {
                self.write(target.plus(offset), BYTE, byte, (origin, line))?;
            }
        }
        Ok(())
    }
}

fn fill_results(at: &mut At, lanes: u64, value: Datum) {
    for lane in lanes_in(lanes) {
        for slot in at.step.results.clone() {
            at.registers.set(slot, lane, value);
        }
    }
}
