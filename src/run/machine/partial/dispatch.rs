//! Starts a kernel's waves from its descriptor and its metadata.
//!
//! Source: "Initial Kernel Execution State" in AMDGPUUsage.

use rustc_hash::FxHashMap;

use super::{Basis, Input, PartialWave, Shade, World};
use crate::gpu::{Feature, Generation, Subtarget};
use crate::run::launch::{MACHINE_ADDRESSES, WorkGroup, lanes_in};
use crate::run::machine::memory::layout::{self, KERNEL_ARGUMENTS};
use crate::run::machine::wave::{EXEC, Junk, Mode, Register, TTMP0, Vgpr, Wave};
use crate::syntax::asm::{Argument, Descriptor, Passed, UserValue};

const PACKET: u64 = KERNEL_ARGUMENTS + (1 << 32);

/// Each pointer among the arguments gets the middle of a region of its own.
const POINTER_SPACING: u64 = 1 << 36;
const POINTER_OFFSET: u64 = 1 << 31;
const LDS_POINTER_SPACING: u32 = 16 << 10;

/// The registers in which a caller may pass something.
const ARGUMENT_SGPRS: usize = 32;
const ARGUMENT_VGPRS: usize = 32;

/// The position of the argument whose region has this address, and the distance from the pointer.
pub fn pointer_and_offset(address: u64) -> Option<(usize, i64)> {
    let position = (address / POINTER_SPACING).checked_sub(1)?;
    if address >= MACHINE_ADDRESSES.start {
        return None;
    }
    Some((
        position as usize,
        (address % POINTER_SPACING) as i64 - POINTER_OFFSET as i64,
    ))
}

/// All that is fixed about one launch of one function.
#[derive(Clone, Debug)]
pub struct Dispatch {
    pub(super) generation: Generation,
    pub group: WorkGroup,
    /// With none, the SGPRs are invented.
    descriptor: Option<Descriptor>,
    /// Without, the VGPRs are invented too.
    has_ids: bool,
    packs_ids: bool,
    has_architected_ids: bool,
    /// Every work-item is put in the second row, to learn whether the kernel asks.
    pub is_shifted: bool,
    /// The words of the arguments and of the dispatch packet that are not invented, by address.
    exact: FxHashMap<u64, u32>,
}

impl Dispatch {
    pub fn new(
        subtarget: &Subtarget,
        size: [u32; 3],
        descriptor: Option<Descriptor>,
        has_ids: bool,
    ) -> Dispatch {
        let generation = subtarget.generation();
        let mut dispatch = Dispatch {
            generation,
            group: WorkGroup {
                size,
                count: [1; 3],
                wave_size: subtarget.wave_size(),
                ..WorkGroup::default()
            },
            descriptor,
            has_ids,
            packs_ids: subtarget.has(Feature::Gfx90aInsts) || generation >= Generation::Gfx11,
            has_architected_ids: subtarget.has(Feature::ArchitectedSgprs),
            is_shifted: false,
            exact: FxHashMap::default(),
        };
        for (axis, size) in (0..).zip(size) {
            dispatch.fix(PACKET + 4 + 2 * axis, 2, size.into());
            dispatch.fix(PACKET + 12 + 4 * axis, 4, size.into());
        }
        dispatch
    }

    fn fix(&mut self, address: u64, size: u32, value: u64) {
        for (address, byte) in (address..).zip(value.to_le_bytes()).take(size as usize) {
            let (word, shift) = (self.exact.entry(address & !3).or_default(), address % 4 * 8);
            *word = *word & !(0xff << shift) | u32::from(byte) << shift;
        }
    }

    /// Gives an argument a value that is not invented.
    pub fn pass(&mut self, argument: &Argument, value: u64) {
        self.fix(
            KERNEL_ARGUMENTS + u64::from(argument.offset),
            argument.size,
            value,
        );
    }

    /// Passes the pointers, and the arguments that the runtime adds.
    pub fn pass_all_but_numbers(&mut self, arguments: &[Argument]) {
        let own_lds = self.descriptor.as_ref().map_or(0, |it| it.lds_size);
        let mut next_lds = own_lds.min(1 << 20).next_multiple_of(256);
        for (position, argument) in (1..).zip(arguments) {
            let value = match argument.kind() {
                Passed::GroupSize(axis) => self.group.size[axis].into(),
                Passed::GroupCount(_) => 1,
                Passed::Leftover => 0,
                Passed::Pointer => position * POINTER_SPACING + POINTER_OFFSET,
                Passed::LdsPointer => {
                    next_lds += LDS_POINTER_SPACING;
                    (next_lds - LDS_POINTER_SPACING).into()
                }
                Passed::Number | Passed::Other => continue,
            };
            self.pass(argument, value);
        }
    }
}

impl World<'_> {
    /// The word of global memory at an address. Words side by side differ, as offsets and indices do.
    pub(super) fn global_word(&mut self, address: u64) -> (u32, Basis) {
        let offset = address.wrapping_sub(KERNEL_ARGUMENTS);
        if offset < 2 << 32
            && let Some(word) = self.dispatch.exact.get(&(address & !3))
        {
            return (*word, Basis::EXACT);
        }
        if let Ok(offset) = u32::try_from(offset) {
            return self.invent(Input::Argument(offset & !3));
        }
        let (unit, basis) = self.invent(Input::Memory((address >> 32) as u32));
        (unit.wrapping_mul(1 + (address / 4 % 1024) as u32), basis)
    }
}

impl PartialWave {
    pub fn new(id: u32, world: &mut World) -> PartialWave {
        let dispatch = world.dispatch;
        let all_lanes = dispatch.group.active_lanes(id);
        let mut own = PartialWave {
            wave: Wave::new(id, dispatch.group.wave_size, [1, 0], Junk(0)),
            scalars: [Basis::UNKNOWN; 192],
            vectors: Default::default(),
            scratch: FxHashMap::default(),
            all_lanes,
            skipping: (false, Basis::EXACT),
        };
        own.wave.mode = Mode(0xf << Mode::DENORMALS_AT | Mode::IEEE | Mode::DX10_CLAMP);
        own.give_pair(EXEC, all_lanes);
        match &dispatch.descriptor {
            Some(descriptor) => own.give_sgprs(descriptor, world),
            None => {
                for index in 0..ARGUMENT_SGPRS {
                    own.give(index, world.invent(Input::Register(index)));
                }
            }
        }
        if dispatch.has_architected_ids {
            let [x, y, z] = [0, 1, 2].map(|axis| world.invent(Input::GroupId(axis)));
            own.give(TTMP0 + 6, (0, Basis::EXACT));
            own.give(TTMP0 + 7, (y.0 & 0xffff | z.0 << 16, y.1 | z.1));
            own.give(TTMP0 + 8, (id << 25, Basis::EXACT));
            own.give(TTMP0 + 9, x);
        }
        if dispatch.has_ids {
            own.give_ids(dispatch);
        } else {
            for index in 0..ARGUMENT_VGPRS {
                let value = world.invent(Input::Register(ARGUMENT_SGPRS + index));
                own.fill(Register::Vector(Vgpr::new(index)), all_lanes, value);
            }
        }
        own
    }

    fn give(&mut self, index: usize, value: (u32, Basis)) {
        self.fill(Register::Scalar(index), 1, value);
    }

    fn give_pair(&mut self, first: usize, value: u64) {
        self.wave.set_pair(first, value);
        self.scalars[first..=first + 1].fill(Basis::EXACT);
    }

    fn give_sgprs(&mut self, descriptor: &Descriptor, world: &mut World) {
        let mut next = 0;
        for (value, count) in &descriptor.user_values {
            match value {
                UserValue::ScratchBuffer => {
                    for (index, word) in (next..).zip(layout::scratch_resource(layout::SCRATCH)) {
                        self.give(index, (word, Basis::EXACT));
                    }
                }
                UserValue::DispatchPacket => self.give_pair(next, PACKET),
                UserValue::Arguments => self.give_pair(next, KERNEL_ARGUMENTS),
                _ => {}
            }
            next += count;
        }
        for (index, word) in (next..).zip(descriptor.preloaded.clone()) {
            self.give(
                index,
                world.global_word(KERNEL_ARGUMENTS + 4 * u64::from(word)),
            );
        }

        let (id, dispatch) = (self.wave.id, world.dispatch);
        let axes =
            (0..3).filter(|axis| descriptor.has_group_id[*axis] && !dispatch.has_architected_ids);
        let mut system: Vec<_> = axes
            .map(|axis| world.invent(Input::GroupId(axis)))
            .collect();
        if descriptor.has_group_info {
            system.push((
                u32::from(id == 0) << 31 | dispatch.group.waves(),
                Basis::EXACT,
            ));
        }
        if descriptor.has_scratch {
            system.push((layout::scratch_offset(id), Basis::EXACT));
        }
        for (index, value) in (descriptor.user_sgprs..).zip(system) {
            self.give(index, value);
        }
    }

    fn give_ids(&mut self, dispatch: &Dispatch) {
        let dimensions = dispatch
            .descriptor
            .as_ref()
            .map_or(3, |it| it.id_dimensions);
        for axis in 0..dimensions {
            let (register, shift) = if dispatch.packs_ids {
                (0, 10 * axis)
            } else {
                (axis, 0)
            };
            let register = Vgpr::new(register);
            for lane in lanes_in(self.all_lanes) {
                let id = dispatch.group.position(self.wave.work_item(lane))[axis]
                    + u32::from(dispatch.is_shifted && axis > 0);
                let word = &mut self.wave.lanes_mut(register)[lane];
                *word = if shift == 0 { id } else { *word | id << shift };
            }
            let exact = Shade {
                lanes: 0,
                basis: Basis::EXACT,
            };
            self.paint(Register::Vector(register), u64::MAX, exact);
        }
    }
}
