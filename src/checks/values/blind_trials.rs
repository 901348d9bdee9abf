//! The launches of a kernel that has no IR, which follow from its metadata alone.
//!
//! Arguments are small numbers, with which most kernels stay clear of undefined behaviour and of
//! rounding. Equal ones suit the kernels that take a size and a stride; unequal ones show a mix-up.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::run::launch::{Filling, Launch, Values, WorkGroup};
use crate::run::memory::Space;
use crate::run::signature::{
    Convention, Extension, FloatMode, Parameter, Passing, Shape, Signature, Type,
};
use crate::syntax::asm::{Argument, Metadata, Passed};

const DISPATCH_PACKET: u64 = 0x1000;
const GROUPS: [u32; 3] = [4, 5, 6];
/// LDS that a launch adds is taken to start here, above most kernels' own.
const ADDED_LDS: u64 = 0x8000;

#[derive(Clone, Copy)]
pub struct Trial {
    filling: Filling,
    /// The first argument that is a number.
    number: u64,
    /// How much greater each further one is.
    step: u64,
    layout: Layout,
    group_id: [u32; 3],
}

/// How the work-items of the group lie, unless the kernel requires a size.
#[derive(Clone, Copy)]
enum Layout {
    Single,
    Row,
    Plane,
    Block,
}

#[rustfmt::skip]
pub const TRIALS: [Trial; 10] = [
    Trial { filling: Filling::Integers, number: 3, step: 0, layout: Layout::Single, group_id: [0; 3] },
    Trial { filling: Filling::Integers, number: 64, step: 0, layout: Layout::Single, group_id: [0; 3] },
    Trial { filling: Filling::Integers, number: 40, step: 7, layout: Layout::Single, group_id: [1, 2, 3] },
    Trial { filling: Filling::Integers, number: 5, step: 0, layout: Layout::Row, group_id: [0; 3] },
    Trial { filling: Filling::Integers, number: 100, step: 0, layout: Layout::Row, group_id: [0; 3] },
    Trial { filling: Filling::Integers, number: 600, step: 7, layout: Layout::Row, group_id: [1, 2, 3] },
    Trial { filling: Filling::Integers, number: 70, step: 7, layout: Layout::Plane, group_id: [0; 3] },
    Trial { filling: Filling::Integers, number: 70, step: 7, layout: Layout::Block, group_id: [0; 3] },
    Trial { filling: Filling::Floats, number: 64, step: 0, layout: Layout::Row, group_id: [0; 3] },
    Trial { filling: Filling::Halves, number: 64, step: 0, layout: Layout::Row, group_id: [0; 3] },
];

impl Trial {
    pub fn launch(self, metadata: &Metadata, wave_size: u32) -> Launch {
        let size = self.group_size(metadata);
        let mut launch = Launch {
            group: WorkGroup {
                size,
                id: self.group_id,
                count: GROUPS,
                wave_size,
                ..WorkGroup::default()
            },
            arguments: vec![Values::Uniform(self.arguments(metadata, size))],
            filling: Some(self.filling),
            dispatch_packet: DISPATCH_PACKET,
            ..Launch::default()
        };
        for (axis, (side, count)) in (0..).zip(size.into_iter().zip(GROUPS)) {
            let mut write = |offset, bytes: &[u8]| {
                launch
                    .memory
                    .write(Space::Global, DISPATCH_PACKET + offset, bytes)
            };
            write(4 + 2 * axis, &(side as u16).to_le_bytes());
            write(12 + 4 * axis, &(side * count).to_le_bytes());
        }
        launch
    }

    fn group_size(self, metadata: &Metadata) -> [u32; 3] {
        if let Some(size) = metadata.required_size
            && WorkGroup::is_legal_size(size)
        {
            return size;
        }
        let most = metadata.most_work_items.unwrap_or(64).clamp(1, 256);
        match self.layout {
            Layout::Single => [1, 1, 1],
            Layout::Plane if most >= 4 => [most / 4, 4, 1],
            Layout::Block if most >= 4 => [most / 4, 2, 2],
            _ => [most, 1, 1],
        }
    }

    fn arguments(self, metadata: &Metadata, group_size: [u32; 3]) -> Vec<u8> {
        let mut bytes = vec![0; size_of_arguments(metadata)];
        let mut numbers = (0..).map(|index| self.number + index * self.step);
        for (position, argument) in (1_u64..).zip(&metadata.arguments) {
            let start = (argument.offset as usize).min(bytes.len());
            let end = (start + argument.size as usize).min(bytes.len());
            let value = match argument.kind() {
                Passed::Pointer => position << 40,
                Passed::LdsPointer => ADDED_LDS + position % 8 * 0x1000,
                Passed::GroupSize(axis) => group_size[axis].into(),
                Passed::GroupCount(axis) => GROUPS[axis].into(),
                Passed::Leftover | Passed::Other => 0,
                Passed::Number => {
                    let parts = bytes[start..end].chunks_mut(self.size_of_parts(argument));
                    for (part, number) in parts.zip(&mut numbers) {
                        fill(part, number);
                    }
                    continue;
                }
            };
            fill(&mut bytes[start..end], value);
        }
        bytes
    }

    /// The members of a struct are not known, so some trials take them for words and some for pairs.
    fn size_of_parts(self, argument: &Argument) -> usize {
        if argument.size > 8 && self.step > 0 {
            4
        } else {
            8
        }
    }

    /// Covers what the caller chooses: the size of the group, and the arguments that are not hidden.
    pub fn digest(self, metadata: &Metadata) -> u64 {
        let arguments = metadata.arguments.iter().map(|it| (it.kind(), it.size));
        let explicit: Vec<_> = arguments.filter(|(kind, _)| kind.is_explicit()).collect();
        FxBuildHasher.hash_one((self.group_size(metadata), explicit))
    }

    pub fn words(self, [wide, high, deep]: [u32; 3]) -> String {
        let numbers = match self.step {
            0 => format!("each number is {}", self.number),
            step => format!("the numbers go from {} in steps of {step}", self.number),
        };
        let [x, y, z] = self.group_id;
        format!(
            "group ({x}, {y}, {z}) has {wide} by {high} by {deep} work-items; pointer argument N is N << 40, {numbers}, and memory holds {}",
            self.filling.words()
        )
    }
}

fn fill(bytes: &mut [u8], value: u64) {
    for (byte, part) in bytes.iter_mut().zip(value.to_le_bytes()) {
        *byte = part;
    }
}

fn size_of_arguments(metadata: &Metadata) -> usize {
    let ends = metadata
        .arguments
        .iter()
        .map(|it| it.offset.saturating_add(it.size));
    ends.max().unwrap_or(0).min(1 << 16) as usize
}

/// All arguments, the hidden ones too, are passed as one block of bytes.
pub fn signature_of(metadata: &Metadata) -> Signature {
    let ty = Type {
        shape: Shape::Aggregate(Vec::new()),
        size: size_of_arguments(metadata) as u64,
        alignment: 1,
    };
    Signature {
        convention: Convention::Kernel,
        parameters: vec![Parameter {
            name: String::new(),
            ty,
            passing: Passing::Value,
            in_sgprs: true,
            extension: Extension::Junk,
            is_used: true,
        }],
        // A descriptor that does not name these two modes has them on.
        float_mode: FloatMode {
            ieee: true,
            dx10_clamp: true,
            ..FloatMode::default()
        },
        ..Signature::default()
    }
}
