//! The kinds of trial: how large a work-group, and what sort of numbers.

use super::steering::Clues;
use crate::rng::Rng;
use crate::run::ir::program::Program;
use crate::run::launch::WorkGroup;
use crate::run::signature::Convention;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Plan {
    pub crowd: Crowd,
    pub integers: Integers,
    pub floats: Floats,
}

/// How many work-items run, as far as the function's attributes allow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Crowd {
    One,
    /// Two in each dimension, so that no id is zero throughout.
    Cube,
    /// A wave in which some lanes are off.
    PartOfWave,
    Wave,
    /// More than one wave, the last of them partial.
    Waves,
    /// The size that the kernel was most likely written for.
    Group,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Integers {
    /// Edge values, but mostly small ones for indices and the bounds of loops.
    Edges,
    Small,
    /// Indices and bounds are small multiples of this, as tiled kernels assume of sizes and strides.
    Multiples(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Floats {
    Edges,
    /// Small and round, so that results are exact however they are computed.
    Small,
    /// Mostly zeros, and otherwise ones.
    Sparse,
}

#[derive(Clone, Copy, Debug)]
pub struct Style {
    pub integers: Integers,
    pub floats: Floats,
    /// Offsets in bytes are multiples of 16.
    pub aligns_offsets: bool,
    /// Buffers have no records.
    pub empties_buffers: bool,
}

/// The lowest and the highest number of work-items that a kernel may have, and whether it says so.
fn size_limits(program: &Program) -> (u32, u32, bool) {
    let stated = program
        .entry()
        .signature
        .attributes
        .get("amdgpu-flat-work-group-size");
    let limits = stated.and_then(|text| {
        let (lowest, highest) = text.split_once(',')?;
        Some((lowest.trim().parse().ok()?, highest.trim().parse().ok()?))
    });
    match limits {
        Some((lowest @ 1.., highest @ ..=1024)) if lowest <= highest => {
            (lowest, highest, highest < 1024)
        }
        _ => (1, 1024, false),
    }
}

/// The fewest work-items that the function can have, in the same place in the grid.
pub fn smallest_group(program: &Program, group: WorkGroup) -> WorkGroup {
    let count = match program.entry().signature.convention {
        Convention::Kernel if program.required_size.is_some() => return group,
        Convention::Kernel => size_limits(program).0,
        // The lanes of a pixel shader come in quads.
        Convention::PixelShader => 4,
        _ => 1,
    };
    WorkGroup {
        size: [count, 1, 1],
        idle_lanes: 0,
        ..group
    }
}

impl Plan {
    /// The plans that suit a function, from the one most likely to show a bug.
    pub fn all_for(program: &Program, clues: &Clues) -> Vec<Plan> {
        use Crowd::*;
        let is_kernel = program.entry().signature.convention == Convention::Kernel;
        let (_, _, states_size) = size_limits(program);
        let crowds: &[Crowd] = match (is_kernel, clues.tells_lanes_apart) {
            (false, _) => &[Wave, PartOfWave, One],
            (true, false) => &[One],
            (true, true) if program.required_size.is_some() => &[Group],
            (true, true) if clues.has_barrier || states_size => &[Group, Wave, PartOfWave, One],
            (true, true) => &[Wave, One, Waves, PartOfWave],
        };
        let mut numbers = vec![(Integers::Edges, Floats::Edges)];
        if clues.has_floats {
            numbers.push((Integers::Edges, Floats::Small));
        }
        numbers.extend([
            (Integers::Multiples(64), Floats::Small),
            (Integers::Small, Floats::Small),
            (Integers::Multiples(256), Floats::Sparse),
        ]);
        let mut plans = Vec::new();
        for (integers, floats) in numbers {
            plans.extend(crowds.iter().map(|&crowd| Plan {
                crowd,
                integers,
                floats,
            }));
        }
        // Right code does not tell these work-items apart either.
        if is_kernel && !clues.tells_lanes_apart && program.required_size.is_none() {
            plans.push(Plan {
                crowd: Cube,
                ..plans[0]
            });
        }
        plans
    }

    pub fn style(self, rng: &mut Rng) -> Style {
        Style {
            integers: self.integers,
            floats: self.floats,
            aligns_offsets: rng.percent(75),
            empties_buffers: rng.percent(8),
        }
    }

    pub fn group(self, program: &Program, clues: &Clues, rng: &mut Rng) -> WorkGroup {
        let (signature, wave_size) = (&program.entry().signature, program.target.wave_size);
        let (lowest, highest, states_size) = size_limits(program);
        let is_kernel = signature.convention == Convention::Kernel;
        let wanted = match self.crowd {
            Crowd::One => smallest_group(program, WorkGroup::default())
                .work_items()
                .max(1),
            Crowd::Cube => 8,
            Crowd::PartOfWave if is_kernel => rng.within(2..=wave_size as usize - 1) as u32,
            Crowd::PartOfWave | Crowd::Wave => wave_size,
            Crowd::Waves => wave_size + rng.within(1..=wave_size as usize / 2) as u32,
            Crowd::Group if states_size => highest,
            Crowd::Group => 256,
        };
        let mut size = [
            wanted.clamp(if is_kernel { lowest } else { 1 }, highest),
            1,
            1,
        ];
        for axis in [1, 2] {
            let factor = rng.pick(&[2, 4]);
            let factor = if self.crowd == Crowd::Cube { 2 } else { factor };
            if (clues.uses_axis[axis] || self.crowd == Crowd::Cube) && size[0] % factor == 0 {
                (size[0], size[axis]) = (size[0] / factor, factor);
            }
        }
        let mut idle_lanes = 0;
        if self.crowd == Crowd::PartOfWave && !is_kernel {
            idle_lanes = rng.draw() & !(1 << rng.below(size.iter().product::<u32>() as usize));
            if signature.convention == Convention::PixelShader {
                let whole = idle_lanes & idle_lanes >> 1 & idle_lanes >> 2 & idle_lanes >> 3;
                idle_lanes = (whole & 0x1111_1111_1111_1111) * 0xf;
            }
        }

        // The number of groups may be limited by this attribute. Tiled kernels get no far tiles.
        let is_first = signature
            .attributes
            .contains_key("amdgpu-max-num-workgroups")
            || self.integers != Integers::Edges;
        let id = [0; 3].map(|_| if is_first { 0 } else { rng.below(4) as u32 });
        if let Some(required) = program.required_size
            && is_kernel
            && WorkGroup::is_legal_size(required)
        {
            size = required;
        }
        WorkGroup {
            size,
            id,
            count: id.map(|id| id + 1 + u32::from(!is_first)),
            wave_size,
            idle_lanes,
        }
    }
}
