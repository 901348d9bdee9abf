//! One run of the IR on invented inputs, which gives a launch and what it is allowed to do.

pub(super) mod access;
pub(super) mod wave;

use self::access::Location;
use self::wave::{Frame, Pause, Wave};
use super::addresses::{Contents, HIDDEN_ADDRESSES, HIDDEN_OFFSETS, Objects};
use super::dispatch;
use super::format::Format;
use super::layout::Part;
use super::memory::{Race, Store};
use super::program::Program;
use super::registers::{Datum, Registers, lanes_in};
use super::routine::Promises;
use crate::run::inputs::{Inventor, Request, Site, Source};
use crate::run::launch::{Launch, Values, WorkGroup};
use crate::run::memory::Space;
use crate::run::signature::{Convention, Passing};

/// Why a trial gives nothing to compare.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Halt {
    /// The behaviour is undefined, or depends on an unknown value, in these lanes of some wave.
    Undefined {
        lanes: u64,
        why: &'static str,
    },
    /// The only lane's address is so many bytes short of the alignment that its access claims, or of
    /// any memory at all.
    Misplaced(u64),
    Race,
    OutOfSteps,
    /// With a short noun phrase for what is not modelled.
    Unsupported(String),
}

impl Halt {
    pub const BAD_ADDRESS: &str = "an access at an undefined or invalid address";
    pub const CONSTANT_WRITTEN: &str = "a write to constant memory";

    pub fn everywhere(why: &'static str) -> Halt {
        let lanes = u64::MAX;
        Halt::Undefined { lanes, why }
    }

    pub fn if_any(lanes: u64, why: &'static str) -> Result<(), Halt> {
        if lanes == 0 {
            Ok(())
        } else {
            Err(Halt::Undefined { lanes, why })
        }
    }
}

impl From<Race> for Halt {
    fn from(_: Race) -> Halt {
        Halt::Race
    }
}

/// Values that leave the function in registers. Slot `n` of `values` holds part `n`.
pub struct Output {
    pub line: u32,
    pub wave: u32,
    pub lanes: u64,
    pub parts: Vec<Part>,
    pub values: Registers,
}

impl Output {
    pub fn has_integers(&self) -> bool {
        self.parts
            .iter()
            .any(|part| Format::of(part.scalar).is_none())
    }
}

pub struct Trial<'p> {
    pub program: &'p Program,
    pub inventor: Inventor<'p>,
    pub launch: Launch,
    pub store: Store,
    /// One for each time that some lanes returned.
    pub returns: Vec<Output>,
    /// Each after its target. A part's first bit is 32 times its channel.
    pub exports: Vec<(u32, Output)>,
    pub calls: Vec<MissingCall>,
    /// The lanes of a pixel shader that were killed.
    pub killed: u64,
    /// For each block of the function, whether some lane ran it.
    pub reached: Vec<bool>,
    /// The steps run, over all waves.
    pub steps: u64,
    /// Whether lanes that meet at one atomic are taken to be served from the lowest, so that their
    /// results are known. LLVM and the GPU need not keep to that order.
    pub orders_atomics: bool,
    /// Whether a result has come of that.
    pub has_ordered_atomics: bool,
    /// Collects each value that one work-item computes.
    pub watch: Option<(u32, Vec<u64>)>,
    step_budget: u64,
    pub(super) global_objects: Objects,
    pub(super) stack_objects: Objects,
    pub(super) hidden_arguments: u64,
}

pub struct MissingCall {
    /// A position in `Launch::missing_callees`.
    pub callee: usize,
    /// LLVM may drop or merge such calls.
    pub is_pure: bool,
    pub line: u32,
    pub wave: u32,
    pub lanes: u64,
    pub arguments: Vec<Output>,
}

fn constant(bytes: &[u8]) -> Contents {
    Contents::Constant(bytes.iter().copied().map(Some).collect())
}

/// Puts a part into the bytes of a value, where zeros stand so far.
pub fn insert_part(bytes: &mut [u8], part: Part, bits: u64) {
    let shifted = (u128::from(bits) << (part.first_bit % 8)).to_le_bytes();
    let covered = &mut bytes[part.first_bit as usize / 8..part.end_bit().div_ceil(8) as usize];
    for (byte, new) in covered.iter_mut().zip(shifted) {
        *byte |= new;
    }
}

pub fn extract_part(bytes: &[u8], part: Part) -> u64 {
    let covered = &bytes[part.first_bit as usize / 8..part.end_bit().div_ceil(8) as usize];
    let bits = covered
        .iter()
        .rfold(0u128, |bits, byte| bits << 8 | u128::from(*byte));
    (bits >> (part.first_bit % 8)) as u64 & super::registers::low_bits(part.scalar.bits())
}

impl<'p> Trial<'p> {
    pub fn new(
        program: &'p Program,
        group: WorkGroup,
        inventor: Inventor<'p>,
        step_budget: u64,
    ) -> Self {
        let mut launch = Launch {
            group,
            lent_lds: program.lent_lds.clone(),
            lent_scratch: program.lent_scratch.clone(),
            has_dynamic_lds: program.has_dynamic_lds,

            dispatch_packet: dispatch::PACKET,
            queue: dispatch::QUEUE,
            dispatch_id: dispatch::DISPATCH_ID,
            hidden_arguments: dispatch::hidden_arguments(&group),
            ..Launch::default()
        };
        let mut global_objects = program.global_objects.clone();
        for (address, bytes) in [
            (launch.dispatch_packet, dispatch::packet(&group)),
            (launch.queue, dispatch::queue()),
        ] {
            launch.memory.write(Space::Global, address, &bytes);
            global_objects.set_contents(address, constant(&bytes));
        }
        let (size, contents) = (
            launch.hidden_arguments.len(),
            constant(&launch.hidden_arguments),
        );
        let hidden_arguments = global_objects.add(HIDDEN_ADDRESSES, size as u64, 1, contents);
        let mut stack_objects = Objects::default();
        let lent = &program.lent_scratch;
        stack_objects.push(lent.start.into()..lent.end.into(), Contents::Invented);
        Trial {
            program,
            inventor,
            launch,
            store: Store::new(group.work_items(), group.wave_size),
            returns: Vec::new(),
            exports: Vec::new(),
            calls: Vec::new(),
            killed: 0,
            reached: vec![false; program.entry().blocks.len()],
            steps: 0,
            orders_atomics: false,
            has_ordered_atomics: false,
            watch: None,
            step_budget,
            global_objects,
            stack_objects,
            hidden_arguments,
        }
    }

    pub(super) fn spend(&mut self, steps: u64) -> Result<(), Halt> {
        self.steps += steps;
        if self.steps > self.step_budget {
            Err(Halt::OutOfSteps)
        } else {
            Ok(())
        }
    }

    /// Runs the waves in turn, each up to the next barrier.
    pub fn run(&mut self) -> Result<(), Halt> {
        let group = self.launch.group;
        let width = if self.program.crosses_lanes {
            group.wave_size
        } else {
            group.wave_size.min(group.work_items())
        };
        let frame = |wave| Frame::new(self.program, 0, width as usize, group.active_lanes(wave));
        let mut frames: Vec<Frame> = (0..group.waves()).map(frame).collect();
        for position in 0..self.program.entry().parameters.len() {
            self.pass_argument(position, &mut frames)?;
        }
        let mut waves: Vec<Wave> = (0..)
            .zip(frames)
            .map(|(id, frame)| Wave::new(id, frame))
            .collect();
        while !waves.is_empty() {
            let mut waiting = Vec::new();
            for mut wave in waves {
                if self.resume(&mut wave)? == Pause::AtBarrier {
                    waiting.push(wave);
                }
            }
            waves = waiting;
            self.store.clock.pass_group_barrier();
        }
        // Lent LDS lies beyond what a kernel's descriptor declares.
        let mut pages = self.launch.memory.pages();
        self.launch.has_dynamic_lds |= pages.any(|(space, ..)| space == Space::Lds)
            || self.store.has_written_below(Space::Lds, HIDDEN_OFFSETS);
        Ok(())
    }

    /// Invents a value of these parts, for all work-items together or for each.
    pub(super) fn invent_values(
        &mut self,
        parts: &[Part],
        size: usize,
        is_uniform: bool,
        request: impl Fn(usize) -> Request,
    ) -> Values {
        let count = if is_uniform {
            1
        } else {
            self.launch.group.work_items() as usize
        };
        let mut bytes = vec![0; size * count];
        for (position, part) in parts.iter().enumerate() {
            let request = request(position);
            for work_item in 0..count {
                let bits = self.inventor.invent(&request, work_item as u32);
                insert_part(&mut bytes[work_item * size..], *part, bits);
            }
        }
        if is_uniform {
            Values::Uniform(bytes)
        } else {
            Values::PerWorkItem { size, bytes }
        }
    }

    fn pass_argument(&mut self, position: usize, frames: &mut [Frame]) -> Result<(), Halt> {
        let (entry, group) = (self.program.entry(), self.launch.group);
        let (declared, lowered) = (
            &entry.signature.parameters[position],
            &entry.parameters[position],
        );
        let is_kernel = entry.signature.convention == Convention::Kernel;
        let is_value = declared.passing == Passing::Value;
        let request = |part: usize| {
            let (symbol, slot) = (entry.symbol, lowered.slots[if is_value { part } else { 0 }]);
            Request {
                site: Site { symbol, slot },
                source: Source::Argument(position),
                scalar: lowered.parts[part].scalar,
                roles: entry.roles[slot as usize],
                promises: if is_value {
                    lowered.promises
                } else {
                    Promises::default()
                },
            }
        };
        let size = declared.ty.size;
        let values = self.invent_values(
            &lowered.parts,
            size as usize,
            is_kernel || declared.in_sgprs,
            request,
        );

        let address = match declared.passing {
            Passing::Value => None,
            Passing::InMemory { alignment } if is_kernel => {
                let contents = constant(values.of(0));
                Some(
                    self.global_objects
                        .add(HIDDEN_ADDRESSES, size, alignment, contents),
                )
            }
            Passing::InMemory { alignment } => {
                let address =
                    self.stack_objects
                        .add(HIDDEN_OFFSETS, size, alignment, Contents::Undefined);
                self.copy_to_stack(address, &lowered.parts, &values)?;
                Some(address)
            }
        };
        for (wave, frame) in (0..).zip(frames) {
            if let Some(address) = address {
                frame
                    .registers
                    .fill(lowered.slots[0], Datum::loose(address));
                continue;
            }
            for (slot, part) in lowered.slots.iter().zip(&lowered.parts) {
                let datum = |work_item| {
                    let bits = extract_part(values.of(work_item), *part);
                    let is_kept = lowered.promises.are_kept(part.scalar, bits);
                    if is_kept {
                        Datum::exact(bits)
                    } else {
                        Datum::UNKNOWN
                    }
                };
                if matches!(values, Values::Uniform(_)) {
                    frame.registers.fill(*slot, datum(0));
                    continue;
                }
                for lane in lanes_in(group.active_lanes(wave)) {
                    frame
                        .registers
                        .set(*slot, lane, datum(wave * group.wave_size + lane as u32));
                }
            }
        }
        self.launch.arguments.push(values);
        Ok(())
    }

    fn copy_to_stack(&mut self, address: u64, parts: &[Part], values: &Values) -> Result<(), Halt> {
        for part in parts {
            let origin = self.origin(0, part.scalar);
            for work_item in 0..self.launch.group.work_items() {
                let at = Location {
                    space: Space::Scratch { work_item },
                    address: address + part.first_bit / 8,
                    work_item,
                };
                let value = Datum::exact(extract_part(values.of(work_item), *part));
                self.write(at, part.scalar, value, (origin, 0))?;
            }
        }
        Ok(())
    }
}
