//! What a memory instruction does to registers. Only scratch remembers what was stored.

use super::{Basis, Input, PartialWave, Reach, Shade, World};
use crate::code::{Instruction, Role};
use crate::gpu::Subtarget;
use crate::isa::{Action, Class, Operation, Unit};
use crate::run::launch::lanes_in;
use crate::run::machine::ones;
use crate::run::machine::wave::Register;
use crate::run::memory::Space;

pub struct Load {
    /// `None` for LDS, and for what is not modelled.
    reach: Option<Reach>,
    /// The first register that a store sends.
    stored: Option<Register>,
    /// What its result rests on, besides the address and the memory.
    basis: Basis,
}

impl Load {
    pub fn new(instruction: &Instruction, subtarget: &Subtarget, may_poll: bool) -> Load {
        let is_plain = matches!(
            instruction.opcode.operation,
            Operation::Load | Operation::Store
        );
        let (has_address, is_store) = match instruction.class {
            Class::Memory(Unit::Lds, _) => (false, false),
            Class::Memory(_, action) => (is_plain, action == Action::Store),
            _ => (false, false),
        };
        let data = instruction
            .operand(Role::Data(0))
            .and_then(|data| data.span());
        Load {
            reach: if has_address {
                Reach::new(instruction, subtarget.generation())
            } else {
                None
            },
            stored: if is_store {
                data.map(Register::first_of)
            } else {
                None
            },
            basis: if may_poll {
                Basis::POLLED
            } else {
                Basis::EXACT
            },
        }
    }

    pub fn run(&self, wave: &mut PartialWave, results: &[Register], world: &mut World) {
        let Some(reach) = &self.reach else {
            let (value, basis) = world.invent(Input::Lds);
            for result in results {
                wave.fill(*result, wave.wave.exec(), (value, basis | self.basis));
            }
            return;
        };
        if let Some(first) = self.stored {
            return store(wave, reach, first);
        }
        let (lanes, by_address) = (reach.lanes(wave), reach.basis(wave));
        // A result may take the place of the address.
        let spots: Vec<_> = lanes_in(lanes)
            .map(|lane| (lane, reach.spot(wave, lane)))
            .collect();
        for (index, result) in (0..).zip(results) {
            let mut shade = Shade {
                lanes: 0,
                basis: Basis::EXACT,
            };
            for &(lane, spot) in &spots {
                let address = spot.map_or(0, |spot| spot.address.wrapping_add(4 * index));
                let (word, basis) = match spot.map(|spot| spot.space) {
                    Some(Space::Global) => world.global_word(address),
                    Some(Space::Scratch { .. }) => match wave.scratch.get(&(lane, address / 4)) {
                        Some(stored) => *stored,
                        None => world.invent(Input::Computed),
                    },
                    Some(Space::Lds) | None => world.invent(Input::Lds),
                };
                let polled = if basis.has(Basis::DATA) {
                    self.basis
                } else {
                    Basis::EXACT
                };
                let value = word >> (address % 4 * 8) & ones(8 * reach.size.min(4)) as u32;
                let basis = basis | by_address | polled;
                wave.wave.set(*result, lane, value);
                shade.lanes |= u64::from(basis != Basis::EXACT) << lane;
                shade.basis |= basis;
            }
            wave.paint(*result, lanes, shade);
        }
    }
}

fn store(wave: &mut PartialWave, reach: &Reach, first: Register) {
    let by_address = reach.basis(wave);
    for lane in lanes_in(reach.lanes(wave)) {
        let Some(spot) = reach.spot(wave, lane) else {
            continue;
        };
        if !matches!(spot.space, Space::Scratch { .. }) {
            continue;
        }
        for index in 0..reach.size.div_ceil(4) {
            let register = first.plus(index as usize);
            let mut basis = wave.shade_of(&[register], 1 << lane).basis | by_address;
            if reach.size < 4 {
                basis |= Basis::INVENTED | Basis::DATA;
            }
            let place = (lane, spot.address / 4 + u64::from(index));
            wave.scratch
                .insert(place, (wave.wave.get(register, lane), basis));
        }
    }
}
