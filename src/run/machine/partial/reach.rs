//! Which bytes a memory instruction touches.

use std::hash::Hasher;

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use super::tensor::Tensor;
use super::{Basis, PartialWave, registers};
use crate::code::{Flags, Instruction, Role};
use crate::gpu::{Generation, Half};
use crate::isa::{Action, Class, Effects, Operation, Place, Unit};
use crate::run::launch::lanes_in;
use crate::run::machine::memory::{Addressing, Setting, Spot};
use crate::run::machine::ones;
use crate::run::machine::wave::{Lanes, M0, Register, Vgpr};
use crate::run::memory::Space;

/// Takes the pieces of an access.
pub trait Toucher {
    fn touch(&mut self, space: Space, address: u64, size: u32);

    /// One piece for each lane.
    fn touch_lds(&mut self, addresses: &[u32], size: u32) {
        for address in addresses {
            self.touch(Space::Lds, (*address).into(), size);
        }
    }
}

impl Toucher for FxHasher {
    fn touch(&mut self, _: Space, address: u64, _: u32) {
        self.write_u64(address);
    }
}

/// For a copy between memory and LDS, this is its side in LDS.
pub struct Reach {
    way: Way,
    /// The registers that the addresses come from.
    sources: SmallVec<[Register; 2]>,
    /// These three are in bytes. An access to two places in LDS has a second offset.
    pub(super) size: u32,
    offset: i64,
    second_offset: Option<i64>,
    is_scalar: bool,
}

enum Way {
    /// Each lane has its own address in LDS.
    Lds(Vgpr),
    /// The lanes lie side by side in LDS from M0 on, this many bytes apart.
    FromM0(u32),
    Tensor(Tensor),
    Memory(Addressing),
}

/// The bytes that one lane moves to or from one place.
fn size_of(instruction: &Instruction) -> Option<u32> {
    let slots = || instruction.opcode.slots().iter();
    let data = slots().find(|slot| slot.place == Place::Data);
    let moved = || Some(data.or(slots().find(|slot| slot.is_result()))?.ty);
    let bits = match instruction.opcode.operation {
        Operation::LoadToLds(ty) => ty.total_bits(),
        Operation::CopyToLds(bits) | Operation::CopyFromLds(bits) => bits.into(),
        Operation::CopyTensor | Operation::CopyTensorFromLds => 0,
        Operation::LoadPair => moved()?.bits.into(),
        _ => moved()?.total_bits(),
    };
    Some(bits / 8)
}

impl Reach {
    /// `None` if that is not modelled.
    pub fn new(instruction: &Instruction, generation: Generation) -> Option<Reach> {
        use Operation::*;
        let (Class::Memory(unit, action), modifiers) = (instruction.class, &instruction.modifiers)
        else {
            return None;
        };
        if modifiers.has(Flags::INCOMPLETE) {
            return None;
        }
        let (operation, size) = (instruction.opcode.operation, size_of(instruction)?);
        let own = |role| {
            Register::first_of(instruction.operand(role)?.span()?)
                .vector()
                .ok()
        };
        let way = match (operation, unit) {
            // A direct load gives each lane at least a word.
            _ if action == Action::DirectLoad => Way::FromM0(size.next_power_of_two().max(4)),
            (CopyToLds(_) | CopyFromLds(_), _) => Way::Lds(own(Role::LdsAddress)?),
            (CopyTensor | CopyTensorFromLds, _) => Way::Tensor(Tensor::new(instruction)?),
            (LoadByLane | StoreByLane, Unit::Lds) => Way::FromM0(4),
            (
                Load | Store | LoadPair | StorePair | SwapPair | LoadTransposed(_) | Atomic(_),
                Unit::Lds,
            ) => Way::Lds(own(Role::Address)?),
            (Load | Store | LoadTransposed(_) | Atomic(_), _) => {
                Way::Memory(Addressing::decode(instruction, size as usize, generation).ok()?)
            }
            _ => return None,
        };
        let sources = match way {
            Way::Lds(register) => [Register::Vector(register)].into_iter().collect(),
            Way::FromM0(_) => [Register::Scalar(M0)].into_iter().collect(),
            Way::Tensor(_) => SmallVec::new(),
            Way::Memory(_) => {
                let roles = [Role::Address, Role::Base, Role::Offset, Role::Resource];
                let spans = roles.map(|role| instruction.operand(role)?.span());
                spans.into_iter().flatten().flat_map(registers).collect()
            }
        };
        let is_pair = matches!(operation, LoadPair | StorePair | SwapPair);
        let is_scalar = unit == Unit::Scalar;
        let step = if is_pair && instruction.opcode.has(Effects::WIDE_STRIDE) {
            64 * i64::from(size)
        } else if is_pair {
            size.into()
        } else if is_scalar && generation < Generation::Gfx8 {
            4
        } else {
            1
        };
        Some(Reach {
            way,
            sources,
            size,
            offset: i64::from(modifiers.offset) * step,
            second_offset: is_pair.then_some(i64::from(modifiers.second_offset) * step),
            is_scalar,
        })
    }

    pub(super) fn lanes(&self, wave: &PartialWave) -> u64 {
        if self.is_scalar { 1 } else { wave.lanes().0 }
    }

    /// What the addresses rest on.
    pub fn basis(&self, wave: &PartialWave) -> Basis {
        match &self.way {
            Way::Tensor(tensor) => tensor.basis(wave),
            _ => wave.shade_of(&self.sources, self.lanes(wave)).basis,
        }
    }

    /// Where a lane's access goes, unless it is known to be to LDS.
    pub(super) fn spot(&self, wave: &PartialWave, lane: usize) -> Option<Spot> {
        let Way::Memory(addressing) = &self.way else {
            return None;
        };
        addressing
            .locate(&wave.wave, lane, self.offset, Setting::default())
            .ok()
    }

    /// Digests of where a store goes and of what it sends, and what the latter rests on.
    pub fn digests(&self, wave: &PartialWave, store: &Instruction) -> (u64, u64, Basis) {
        let (mut addresses, mut values) = (FxHasher::default(), FxHasher::default());
        self.visit(wave, &mut addresses);
        let data = store
            .operands
            .iter()
            .filter(|it| matches!(it.role, Role::Data(_)));
        let (mut basis, lanes) = (Basis::EXACT, self.lanes(wave));
        for span in data.filter_map(|operand| operand.span()) {
            let shift = if span.range().half == Some(Half::High) {
                16
            } else {
                0
            };
            for register in registers(span) {
                basis |= wave.shade_of(&[register], lanes).basis;
                for lane in lanes_in(lanes) {
                    let word = wave.wave.get(register, lane) >> shift;
                    values.write_u64(u64::from(word) & ones(8 * self.size.min(4)));
                }
            }
        }
        (addresses.finish(), values.finish(), basis)
    }

    pub fn visit(&self, wave: &PartialWave, toucher: &mut impl Toucher) {
        let lanes = self.lanes(wave);
        let mut in_lds = |starts: &Lanes, offset: i64| {
            let mut addresses = starts.map(|start| start.wrapping_add(offset as u32));
            let count = lanes.count_ones();
            if lanes != ones(count) {
                for (position, lane) in lanes_in(lanes).enumerate() {
                    addresses[position] = addresses[lane];
                }
            }
            toucher.touch_lds(&addresses[..count as usize], self.size);
        };
        match &self.way {
            Way::Lds(register) => {
                for offset in [Some(self.offset), self.second_offset]
                    .into_iter()
                    .flatten()
                {
                    in_lds(wave.wave.lanes(*register), offset);
                }
            }
            Way::FromM0(stride) => {
                let start = wave.wave.scalars[M0];
                in_lds(
                    &std::array::from_fn(|lane| start.wrapping_add(lane as u32 * stride)),
                    self.offset,
                );
            }
            Way::Tensor(tensor) => {
                tensor.visit(wave, |start, size| toucher.touch(Space::Lds, start, size))
            }
            Way::Memory(_) => {
                let spots = lanes_in(lanes).filter_map(|lane| self.spot(wave, lane));
                for spot in spots.filter(|spot| spot.room >= self.size.into()) {
                    toucher.touch(spot.space, spot.address, self.size);
                }
            }
        }
    }
}
