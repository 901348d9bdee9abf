//! How each version of `llc` wants to be told the target.

use super::Flags;
use crate::gpu::{Feature, Gpu};

/// The first version to know triples with a sub-architecture, and the first to ask for them.
const KNOWS_SUB_ARCHITECTURES: u32 = 23;
const WANTS_SUB_ARCHITECTURES: u32 = 24;

/// The function attribute that took the place of the feature `tgsplit`, and when.
pub(super) const TG_SPLIT: &str = "amdgpu-tg-split";
pub(super) const TG_SPLIT_IS_ATTRIBUTE: u32 = 23;

/// Features that became options of their own, and when.
pub(super) const FEATURE_OPTIONS: [(Feature, &str, u32); 2] = [
    (Feature::Xnack, "amdgpu-xnack", 24),
    (Feature::SramEcc, "amdgpu-sramecc", 24),
];

/// What one input is compiled for.
pub(super) struct Target {
    /// In the `amdgcn` spelling, which the linked LLVM knows.
    pub triple: String,
    /// Empty for LLVM's default.
    pub cpu: String,
    /// The triple was given with a sub-architecture.
    pub had_sub_architecture: bool,
}

impl Target {
    /// A sub-architecture forbids functions for other GPUs, so `has_one_gpu` tells if there are none.
    pub fn arguments(&self, flags: &Flags, llvm_major: u32, has_one_gpu: bool) -> Vec<String> {
        let mut arguments = vec![format!(
            "-mtriple={}",
            self.triple_for(llvm_major, has_one_gpu)
        )];
        if !self.cpu.is_empty() {
            arguments.push(format!("-mcpu={}", self.cpu));
        }
        let mut features = Vec::new();
        for item in &flags.features {
            let is_moved =
                |feature: Feature, since| feature.name() == &item[1..] && llvm_major >= since;
            if !FEATURE_OPTIONS
                .iter()
                .any(|&(feature, _, since)| is_moved(feature, since))
                && !is_moved(Feature::TgSplit, TG_SPLIT_IS_ATTRIBUTE)
            {
                features.push(item.as_str());
            }
        }
        if !features.is_empty() {
            arguments.push(format!("-mattr={}", features.join(",")));
        }
        for (feature, option, since) in FEATURE_OPTIONS {
            if let Some(is_on) = flags.setting_of(feature)
                && llvm_major >= since
            {
                arguments.push(format!("-{option}={}", u8::from(is_on)));
            }
        }
        arguments
    }

    fn triple_for(&self, llvm_major: u32, has_one_gpu: bool) -> String {
        let since = if self.had_sub_architecture {
            KNOWS_SUB_ARCHITECTURES
        } else {
            WANTS_SUB_ARCHITECTURES
        };
        // LLVM's default GPUs have no sub-architecture.
        let is_named = has_one_gpu && !self.cpu.starts_with("generic");
        match Gpu::named(&self.cpu) {
            Some(gpu) if is_named && llvm_major >= since => {
                let architecture = format!("amdgpu{}", gpu.sub_architecture());
                self.triple.replacen("amdgcn", &architecture, 1)
            }
            _ => self.triple.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn arguments(given: &str, llvm_major: u32) -> String {
        let mut flags = Flags::default();
        for argument in given.split(' ') {
            flags.add(argument);
        }
        let target = flags.resolve(None, None).expect(given);
        target.arguments(&flags, llvm_major, true).join(" ")
    }

    #[test]
    fn each_version_gets_the_spelling_that_it_knows() {
        let new = "-mtriple=amdgpu9.0a-amd-amdhsa -amdgpu-xnack=false";
        let old = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a:xnack-";
        let for_22 = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -mattr=-xnack";
        let for_23 = "-mtriple=amdgpu9.0a-amd-amdhsa -mcpu=gfx90a -mattr=-xnack";
        let for_24 = "-mtriple=amdgpu9.0a-amd-amdhsa -mcpu=gfx90a -amdgpu-xnack=0";
        assert_eq!(
            [22, 23, 24].map(|major| arguments(new, major)),
            [for_22, for_23, for_24]
        );
        assert_eq!(
            [22, 23, 24].map(|major| arguments(old, major)),
            [for_22, for_22, for_24]
        );
    }
}
