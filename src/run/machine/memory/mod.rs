//! Loads, stores and atomics.

mod addressing;
mod atomic;
mod decode;
pub mod layout;
mod store;

pub use addressing::{Addressing, Setting, Spot};
pub use store::Store;

use super::alu::operands::{Destination, Source};
use super::wave::{M0, Register, Vgpr, Wave};
use super::{Problem, Result, ones, unsupported};
use crate::isa::{Atomic, Type};
use crate::run::effects::{Contract, Touch};
use crate::run::launch::lanes_in;
use crate::run::memory::Space;

/// What one memory instruction does in each lane.
#[derive(Clone, Debug)]
pub struct Transfer {
    mnemonic: &'static str,
    direction: Direction,
    addressing: Addressing,
    /// These three are in bytes. An access to two places in LDS has a second offset.
    size: usize,
    offset: i64,
    second_offset: Option<i64>,
    is_scalar: bool,
}

#[derive(Clone, Debug)]
enum Direction {
    Load(Register),
    /// With whether it extends the sign.
    LoadNarrow(Destination, bool),
    /// Each 16 lanes load a matrix of 16-bit elements by rows, and get it by columns.
    LoadTransposed(Vgpr),
    /// These two move the registers, of 32, for which M0 has a bit.
    LoadBlock(Register),
    StoreBlock(Register),
    /// With the data for each place, and the byte of its register at which it starts.
    Store([Register; 2], usize),
    /// To each lane's own address, or else side by side from M0.
    ToLds(Option<Source>),
    Atomic {
        atomic: Atomic,
        ty: Type,
        operands: [Register; 2],
        result: Option<Register>,
    },
}

/// The widest access has 16 words.
type Bytes = [u8; 64];

/// All memory, behind the limits that a descriptor sets.
pub struct Memories<'a> {
    pub store: Store<'a>,
    pub setting: Setting,
    /// The bytes that may be written, if there is a limit.
    pub lds_size: Option<u64>,
    pub scratch_size: Option<u64>,
    /// PAL has a table in the same 4 GiB as the code, from which a shader reads its scratch.
    pub has_driver_table: bool,
    /// A work-item, and its accesses since they were last taken.
    pub watched: Option<(u32, Vec<Touch>)>,
}

fn gather(wave: &Wave, first: Register, lane: usize, size: usize) -> Bytes {
    let mut bytes = [0; 64];
    for (index, word) in bytes.chunks_exact_mut(4).take(size.div_ceil(4)).enumerate() {
        word.copy_from_slice(&wave.get(first.plus(index), lane).to_le_bytes());
    }
    bytes
}

fn scatter(wave: &mut Wave, first: Register, lane: usize, bytes: &[u8]) {
    for (index, word) in bytes.as_chunks::<4>().0.iter().enumerate() {
        wave.set(first.plus(index), lane, u32::from_le_bytes(*word));
    }
}

/// The first `size` bytes as a number.
fn number(bytes: &Bytes, size: usize) -> u64 {
    u64::from_le_bytes(bytes.as_chunks::<8>().0[0]) & ones(8 * size as u32)
}

/// The bytes of an access that are in range. Each word is checked on its own.
fn in_range(spot: Spot, size: usize) -> usize {
    if spot.room >= size as u64 {
        size
    } else {
        spot.room as usize & !3
    }
}

impl Memories<'_> {
    fn note(&mut self, work_item: u32, spot: Spot, size: usize, is_write: bool) {
        if let Some((watched, touches)) = &mut self.watched
            && *watched == work_item
        {
            touches.push(Touch {
                space: spot.space,
                address: spot.address,
                size: size as u64,
                is_write,
            });
        }
    }

    #[inline]
    fn read(&mut self, work_item: u32, spot: Spot, size: usize) -> Bytes {
        let mut bytes = [0; 64];
        self.store
            .read(spot.space, spot.address, &mut bytes[..in_range(spot, size)]);
        self.note(work_item, spot, size, false);
        bytes
    }

    #[inline]
    fn write(&mut self, work_item: u32, spot: Spot, bytes: &[u8]) -> Result<()> {
        let bytes = &bytes[..in_range(spot, bytes.len())];
        let (name, limit) = match spot.space {
            Space::Global => ("", None),
            Space::Lds => ("LDS", self.lds_size),
            Space::Scratch { .. } => ("scratch", self.scratch_size),
        };
        if let Some(limit) =
            limit.filter(|limit| !bytes.is_empty() && spot.address + bytes.len() as u64 > *limit)
        {
            let what = format!(
                "it writes {name} at offset {}, but the descriptor declares {limit} bytes",
                spot.address
            );
            return Err(Problem::Broke(Contract::Descriptor, what));
        }
        self.store.write(spot.space, spot.address, bytes);
        self.note(work_item, spot, bytes.len(), true);
        Ok(())
    }

    pub fn run(&mut self, wave: &mut Wave, transfer: &Transfer) -> Result<()> {
        if let Direction::LoadTransposed(result) = transfer.direction {
            return self.load_transposed(wave, transfer, result);
        }
        for lane in lanes_in(if transfer.is_scalar { 1 } else { wave.exec() }) {
            let mut spot = transfer
                .addressing
                .locate(wave, lane, transfer.offset, self.setting)?;
            if let (true, Direction::Load(first)) = (transfer.is_scalar, &transfer.direction) {
                spot.address &= !3;
                if self.has_driver_table && spot.address >> 32 == layout::CODE >> 32 {
                    let words = layout::scratch_resource(layout::SCRATCH).map(u32::to_le_bytes);
                    scatter(
                        wave,
                        *first,
                        lane,
                        &words.as_flattened()[..transfer.size.min(16)],
                    );
                    continue;
                }
            }
            self.in_lane(wave, transfer, lane, spot)?;
        }
        Ok(())
    }

    #[inline]
    fn in_lane(
        &mut self,
        wave: &mut Wave,
        transfer: &Transfer,
        lane: usize,
        spot: Spot,
    ) -> Result<()> {
        let (size, work_item) = (transfer.size, wave.work_item(lane));
        let second = match transfer.second_offset {
            Some(offset) => Some(
                transfer
                    .addressing
                    .locate(wave, lane, offset, self.setting)?,
            ),
            None => None,
        };
        let word_at = |index: usize| Spot {
            address: spot.address.wrapping_add(4 * index as u64),
            ..spot
        };
        match transfer.direction {
            Direction::Load(first) => {
                scatter(wave, first, lane, &self.read(work_item, spot, size)[..size]);
                if let Some(second) = second {
                    scatter(
                        wave,
                        first.plus(size / 4),
                        lane,
                        &self.read(work_item, second, size)[..size],
                    );
                }
            }
            Direction::LoadNarrow(destination, is_signed) => {
                let value = number(&self.read(work_item, spot, size), size);
                let sign = u64::from(is_signed) << (8 * size - 1);
                destination.write(wave, lane, (value ^ sign).wrapping_sub(sign));
            }
            Direction::Store(data, first_byte) => {
                self.write(
                    work_item,
                    spot,
                    &gather(wave, data[0], lane, size)[first_byte..][..size],
                )?;
                if let Some(second) = second {
                    self.write(
                        work_item,
                        second,
                        &gather(wave, data[1], lane, size)[..size],
                    )?;
                }
            }
            Direction::LoadBlock(first) => {
                for index in lanes_in(wave.scalars[M0].into()) {
                    scatter(
                        wave,
                        first.plus(index),
                        lane,
                        &self.read(work_item, word_at(index), 4)[..4],
                    );
                }
            }
            Direction::StoreBlock(first) => {
                for index in lanes_in(wave.scalars[M0].into()) {
                    self.write(
                        work_item,
                        word_at(index),
                        &wave.get(first.plus(index), lane).to_le_bytes(),
                    )?;
                }
            }
            Direction::ToLds(own) => {
                let start = match own {
                    Some(own) => own.read(wave, lane),
                    None => u64::from(wave.scalars[M0]) + (lane * size.next_power_of_two()) as u64,
                };
                let target = Spot {
                    space: Space::Lds,
                    address: start.wrapping_add_signed(transfer.offset) & ones(32),
                    room: u64::MAX,
                };
                let bytes = self.read(work_item, spot, size);
                self.write(work_item, target, &bytes[..size])?;
            }
            Direction::Atomic {
                atomic,
                ty,
                operands,
                result,
            } => {
                let old = self.read(work_item, spot, size);
                let [data, second] =
                    operands.map(|first| number(&gather(wave, first, lane, size), size));
                let Some(new) = atomic::updated(atomic, ty, number(&old, size), data, second)
                else {
                    return unsupported(format!("`{}`", transfer.mnemonic));
                };
                self.write(work_item, spot, &new.to_le_bytes()[..size])?;
                if let Some(result) = result {
                    scatter(wave, result, lane, &old[..size]);
                }
            }
            Direction::LoadTransposed(_) => unreachable!("`run` loads for the whole wave"),
        }
        Ok(())
    }

    fn load_transposed(
        &mut self,
        wave: &mut Wave,
        transfer: &Transfer,
        result: Vgpr,
    ) -> Result<()> {
        // Element `n` of a group of lanes is in row `n / 16` and column `n % 16`.
        let mut elements = [[0; 2]; 256];
        for lane in lanes_in(wave.exec()) {
            let spot = transfer
                .addressing
                .locate(wave, lane, transfer.offset, self.setting)?;
            let bytes = self.read(wave.work_item(lane), spot, 8);
            elements[4 * lane..][..4].copy_from_slice(&bytes.as_chunks().0[..4]);
        }
        for lane in lanes_in(wave.exec()) {
            let column = [0, 1, 2, 3].map(|row| elements[lane / 16 * 64 + 16 * row + lane % 16]);
            scatter(wave, Register::Vector(result), lane, column.as_flattened());
        }
        Ok(())
    }
}
