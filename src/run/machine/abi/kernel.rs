//! The start of a kernel. Its registers follow from the descriptor alone, and its arguments from
//! the IR alone, so that a mismatch between them shows.

use super::descriptor::Descriptor;
use super::packed_ids;
use crate::gpu::{Feature, Generation};
use crate::run::launch::{Launch, lanes_in};
use crate::run::machine::Target;
use crate::run::machine::memory::Store;
use crate::run::machine::memory::layout::{self, KERNEL_ARGUMENTS};
use crate::run::machine::wave::{Vgpr, Wave};
use crate::run::memory::Space;
use crate::run::signature::{Passing, Signature};
use crate::syntax::asm::UserValue;

pub fn write_arguments(store: &mut Store, launch: &Launch, signature: &Signature, target: &Target) {
    let mut start = KERNEL_ARGUMENTS;
    // With no operating system, the sizes of the grid and the group come first.
    if target.subtarget.os == "unknown" {
        let group = launch.group;
        let sizes = [
            group.count,
            [0, 1, 2].map(|axis| group.count[axis] * group.size[axis]),
            group.size,
        ];
        for size in sizes.as_flattened() {
            store.write(Space::Global, start, &size.to_le_bytes());
            start += 4;
        }
    }
    let mut offset = 0u64;
    for (parameter, value) in signature.parameters.iter().zip(&launch.arguments) {
        offset = offset.next_multiple_of(match parameter.passing {
            Passing::Value => parameter.ty.alignment,
            Passing::InMemory { alignment } => alignment,
        });
        store.write(Space::Global, start + offset, value.of(0));
        offset += parameter.ty.size;
    }
    let hidden_alignment = if target.subtarget.os == "amdhsa" {
        8
    } else {
        4
    };
    store.write(
        Space::Global,
        start + offset.next_multiple_of(hidden_alignment),
        &launch.hidden_arguments,
    );
}

pub fn enter(
    descriptor: &Descriptor,
    wave: &mut Wave,
    store: &mut Store,
    launch: &Launch,
    target: &Target,
) {
    let (group, generation) = (&launch.group, target.generation());
    wave.mode = descriptor.mode;
    let (registers, mut next) = (&descriptor.registers, 0);
    for (value, count) in &registers.user_values {
        match value {
            UserValue::ScratchBuffer => wave.scalars[next..][..4]
                .copy_from_slice(&layout::scratch_resource(layout::SCRATCH)),
            UserValue::DispatchPacket => wave.set_pair(next, launch.dispatch_packet),
            UserValue::Queue => wave.set_pair(next, launch.queue),
            UserValue::Arguments => wave.set_pair(next, KERNEL_ARGUMENTS),
            UserValue::DispatchId => wave.set_pair(next, launch.dispatch_id),
            UserValue::FlatScratch => {
                wave.set_pair(next, layout::flat_scratch_at_launch(generation))
            }
            UserValue::ScratchSize => {}
        }
        next += count;
    }
    for (word, register) in registers.preloaded.clone().zip(&mut wave.scalars[next..]) {
        let mut bytes = [0; 4];
        store.read(
            Space::Global,
            KERNEL_ARGUMENTS + 4 * u64::from(word),
            &mut bytes,
        );
        *register = u32::from_le_bytes(bytes);
    }
    let has_id_registers = !target.subtarget.has(Feature::ArchitectedSgprs);
    let ids = (0..3)
        .filter(|axis| registers.has_group_id[*axis] && has_id_registers)
        .map(|axis| group.id[axis]);
    let info = registers
        .has_group_info
        .then_some(u32::from(wave.id == 0) << 31 | group.waves());
    let offset = descriptor
        .has_scratch_offset
        .then_some(layout::scratch_offset(wave.id));
    for (value, register) in ids
        .chain(info)
        .chain(offset)
        .zip(&mut wave.scalars[registers.user_sgprs..])
    {
        *register = value;
    }
    let packs_ids = target.subtarget.has(Feature::Gfx90aInsts) || generation >= Generation::Gfx11;
    for lane in lanes_in(wave.exec()) {
        let work_item = wave.work_item(lane);
        if packs_ids {
            wave.lanes_mut(Vgpr::new(0))[lane] =
                packed_ids(group, work_item, registers.id_dimensions);
            continue;
        }
        for (axis, id) in group
            .position(work_item)
            .into_iter()
            .enumerate()
            .take(registers.id_dimensions)
        {
            wave.lanes_mut(Vgpr::new(axis))[lane] = id;
        }
    }
}
