//! How the compiler was run, as far as that changes what IR or code means.

use crate::gpu::{Feature, Gpu, Subtarget};
use crate::run::{ir, machine};
use crate::syntax::ir::{Attributes, Flags};
use crate::syntax::mir::BackendOptions;

#[derive(Clone, Debug, Default)]
pub struct Build {
    /// As `Triple::os` names it.
    pub os: String,
    /// For functions that name none.
    pub cpu: String,
    /// `cpu` also replaces a function's own.
    pub overrides_functions: bool,
    /// Each as `+name` or `-name`.
    pub features: Vec<String>,
    pub uses_global_isel: bool,
    pub options: BackendOptions,
}

/// `llc`'s switches that put fast-math flags on every instruction.
const FLOAT_SWITCHES: [(&str, Flags); 6] = [
    ("enable-unsafe-fp-math", Flags::FAST),
    ("enable-no-nans-fp-math", Flags::NNAN),
    ("enable-no-infs-fp-math", Flags::NINF),
    ("enable-no-signed-zeros-fp-math", Flags::NSZ),
    ("enable-approx-func-fp-math", Flags::AFN),
    ("enable-fp-mad", Flags::CONTRACT),
];

impl Build {
    /// The GPU of a function with these attributes, and the features that are set for it.
    pub(super) fn cpu_and_features<'a>(&'a self, attributes: &'a Attributes) -> (&'a str, String) {
        let (cpu, own_features) = match attributes
            .string("target-cpu")
            .filter(|cpu| !cpu.is_empty())
        {
            Some(own) if self.overrides_functions && own != self.cpu => (&*self.cpu, None),
            own => (
                own.unwrap_or(&self.cpu),
                attributes.string("target-features"),
            ),
        };
        (
            cpu,
            format!("{},{}", own_features.unwrap_or(""), self.features.join(",")),
        )
    }

    /// For a function with these attributes. `None` if its GPU is unknown.
    pub fn targets(
        &self,
        attributes: &Attributes,
    ) -> Option<(ir::target::Target, machine::Target)> {
        let (cpu, features) = self.cpu_and_features(attributes);
        let default = if self.os == "amdhsa" {
            "generic-hsa"
        } else {
            "generic"
        };
        let gpu = Gpu::named(if cpu.is_empty() { default } else { cpu })?;

        let mut subtarget = Subtarget::with_defaults(gpu, &self.os, self.options.llvm_major);
        subtarget.apply(&features);
        let flat_scratch = features
            .split(',')
            .rfind(|feature| feature.get(1..) == Some("enable-flat-scratch"));
        // These say how to use the GPU. Any other feature may bring instructions.
        let modes = [
            Feature::CuMode,
            Feature::Xnack,
            Feature::SramEcc,
            Feature::TgSplit,
            Feature::Wave32,
            Feature::RealTrue16,
        ];
        let is_mode =
            |name: &str| name == "wavefrontsize64" || modes.iter().any(|mode| mode.name() == name);
        let machine = machine::Target {
            may_fill_granules: false,
            subtarget,
            llvm_major: self.options.llvm_major,
            uses_global_isel: self.uses_global_isel,
            has_foreign_descriptor: Gpu::named(&self.cpu) != Some(gpu),
            may_fall_back: self
                .options
                .value("global-isel-abort")
                .is_some_and(|mode| mode != "1"),
            asks_for_flat_scratch: flat_scratch.is_some_and(|feature| feature.starts_with('+')),
            has_added_instructions: features
                .split(',')
                .filter_map(|feature| feature.strip_prefix('+'))
                .any(|name| !is_mode(name))
                || cpu.is_empty()
                || cpu.starts_with("generic"),
        };
        let flushes = |option| {
            self.options
                .value(option)
                .is_some_and(|mode| mode != "ieee")
        };
        let ir = ir::target::Target {
            gpu: machine.subtarget.gpu,
            generation: machine.generation(),
            wave_size: machine.wave_size(),
            is_hsa: self.os == "amdhsa",
            has_ocp_floats: machine.has_ocp_floats(),
            widens_halves: machine.widens_halves(),
            float_flags: self.float_flags(),
            flushes_denormals: flushes("denormal-fp-math") || flushes("denormal-fp-math-f32"),
            heeds_quoted_denormal_modes: self.options.llvm_major < 23,
        };
        Some((ir, machine))
    }

    fn float_flags(&self) -> Flags {
        let switched = FLOAT_SWITCHES
            .iter()
            .filter(|(name, _)| self.options.switch(name) == Some(true));
        let mut flags: Flags = switched.map(|(_, flags)| *flags).collect();
        if self.options.value("fp-contract") == Some("fast") {
            flags |= Flags::CONTRACT;
        }
        flags
    }
}
