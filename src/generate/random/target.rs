//! What a program is compiled for: the GPU, the selector, the modes and the kind of function.

use super::{Aim, Rng, Series};
use crate::gpu::Generation::{self, *};
use crate::gpu::Gpu;

/// A set of generations.
#[derive(Clone, Copy)]
pub struct On(u16);

impl On {
    pub const ALL: On = On::since(Gfx6);
    /// Those with a graphics pipeline.
    pub const GRAPHICS: On = On::ALL
        .but(On::between(Gfx90a, Gfx942))
        .but(On::only(Gfx1250));
    pub const GDS: On = On::GRAPHICS.but(On::since(Gfx12));

    pub const fn between(first: Generation, last: Generation) -> On {
        On((2 << last as u16) - (1 << first as u16))
    }

    pub const fn since(first: Generation) -> On {
        On::between(first, Gfx13)
    }

    pub const fn until(last: Generation) -> On {
        On::between(Gfx6, last)
    }

    pub const fn only(generation: Generation) -> On {
        On::between(generation, generation)
    }

    pub const fn but(self, other: On) -> On {
        On(self.0 & !other.0)
    }
}

/// With LLVM's numbers for the calling conventions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Function = 0,
    Vertex = 87,
    Pixel = 89,
    Compute = 90,
    Kernel = 91,
}

impl Stage {
    pub fn is_shader(self) -> bool {
        !matches!(self, Stage::Function | Stage::Kernel)
    }

    pub fn has_work_groups(self) -> bool {
        !matches!(self, Stage::Vertex | Stage::Pixel)
    }
}

/// The newer families have more rules and fewer years of testing, so they come round more often.
const ROTATION: [&str; 19] = [
    "gfx942", "gfx1100", "gfx1200", "gfx1250", "gfx900", "gfx1030", "gfx600", "gfx950", "gfx1150",
    "gfx1201", "gfx1250", "gfx90a", "gfx1010", "gfx803", "gfx942", "gfx1102", "gfx1200", "gfx908",
    "gfx700",
];

/// Each with its chance in percent.
const FEATURES: [(&str, On, usize); 9] = [
    ("+wavefrontsize64", On::between(Gfx10, Gfx12), 25),
    ("+cumode", On::between(Gfx10, Gfx12), 25),
    ("+tgsplit", On::between(Gfx90a, Gfx942), 10),
    ("-xnack", On::between(Gfx90a, Gfx942), 40),
    ("+enable-flat-scratch", On::between(Gfx9, Gfx10), 20),
    ("+real-true16", On::between(Gfx11, Gfx12), 30),
    ("-real-true16", On::only(Gfx11), 30),
    ("-back-off-barrier", On::between(Gfx90a, Gfx11), 5),
    ("+precise-memory", On::since(Gfx9), 3),
];

pub struct Target {
    pub generation: Generation,
    pub stage: Stage,
    pub global_isel: bool,
    pub llvm_major: u32,
    /// For `llc`.
    pub flags: Vec<String>,
    pub attributes: Vec<(&'static str, &'static str)>,
    features: Vec<&'static str>,
}

impl Target {
    /// `round` counts the programs with this aim.
    pub fn choose(series: &Series, aim: Aim, round: u64, rng: &mut Rng) -> Target {
        let turn = |count: usize| (round % count as u64) as usize;
        let gpu = match &series.gpus[..] {
            [] => Gpu::named(ROTATION[turn(ROTATION.len())]).expect("a known GPU"),
            gpus => gpus[turn(gpus.len())],
        };
        let mut target = Target {
            generation: gpu.generation,
            stage: Stage::Kernel,
            global_isel: series.global_isel.unwrap_or(rng.percent(35)),
            llvm_major: series.llvm_major,
            flags: vec![format!("-mcpu={}", gpu.name)],
            attributes: Vec::new(),
            features: Vec::new(),
        };
        let shaders = usize::from(aim == Aim::Waits);
        let graphics = shaders * usize::from(target.is(On::GRAPHICS));
        target.stage = rng.weighted(&[
            (5, Stage::Kernel),
            (2, Stage::Function),
            (3 * shaders, Stage::Compute),
            (3 * graphics, Stage::Pixel),
            (graphics, Stage::Vertex),
        ]);
        for (feature, on, chance) in FEATURES {
            let is_settled = target
                .features
                .iter()
                .any(|chosen| chosen[1..] == feature[1..]);
            // GlobalISel cannot select much of true16 code yet.
            let is_selectable = !(target.global_isel && feature == "+real-true16");
            if rng.percent(chance) && target.is(on) && !is_settled && is_selectable {
                target.features.push(feature);
            }
        }
        target.choose_flags(rng);
        target.choose_attributes(rng);
        target
    }

    fn choose_flags(&mut self, rng: &mut Rng) {
        let flags = [
            (
                !self.features.is_empty(),
                format!("-mattr={}", self.features.join(",")),
            ),
            (self.global_isel, "-global-isel".to_owned()),
            (rng.percent(12), format!("-O{}", rng.pick(&[0, 1, 3]))),
            // As graphics drivers do. It leaves uniform loops with exits in their middle.
            (
                rng.percent(35),
                "-structurizecfg-skip-uniform-regions".to_owned(),
            ),
        ];
        self.flags.extend(
            flags
                .into_iter()
                .filter(|(is_on, _)| *is_on)
                .map(|(_, flag)| flag),
        );
    }

    fn choose_attributes(&mut self, rng: &mut Rng) {
        let may_allocate =
            self.is(On::only(Gfx12)) && self.stage == Stage::Compute && !self.is_wave64();
        let attributes = [
            (
                self.stage.has_work_groups(),
                "amdgpu-flat-work-group-size",
                rng.pick(&["1,128", "1,128", "32,32"]),
            ),
            (
                rng.percent(40) && self.is(On::since(Gfx12)),
                "amdgpu-expert-scheduling-mode",
                "true",
            ),
            (
                rng.percent(20) && may_allocate,
                "amdgpu-dynamic-vgpr-block-size",
                "32",
            ),
        ];
        self.attributes.extend(
            attributes
                .iter()
                .filter(|(is_on, ..)| *is_on)
                .map(|(_, key, value)| (*key, *value)),
        );
    }

    pub fn is(&self, set: On) -> bool {
        set.0 & On::only(self.generation).0 != 0
    }

    pub fn is_wave64(&self) -> bool {
        self.is(On::until(Gfx942)) || self.features.contains(&"+wavefrontsize64")
    }

    /// Work-groups that are split over compute units have none.
    pub fn has_lds(&self) -> bool {
        !self.features.contains(&"+tgsplit")
    }

    pub fn triple(&self) -> &'static str {
        if self.stage.is_shader() {
            "amdgcn-amd-amdpal"
        } else if self.is(On::only(Gfx6)) {
            "amdgcn--"
        } else {
            "amdgcn-amd-amdhsa"
        }
    }
}
