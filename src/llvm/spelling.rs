//! The target of a compile, and how each version of `llc` wants to be told it.

use inkwell::targets::{TargetMachine, TargetTriple};

use super::Error;
use super::flags::{FEATURE_OPTIONS, Flags};
use crate::gpu::{Feature, Gpu, Triple};

const DEFAULT_TRIPLE: &str = "amdgcn--";

/// The first version to know triples with a sub-architecture, and the first to ask for them.
const KNOWS_SUB_ARCHITECTURES: u32 = 23;
const WANTS_SUB_ARCHITECTURES: u32 = 24;

/// The function attribute that took the place of the feature `tgsplit`, and when.
pub(super) const TG_SPLIT: &str = "amdgpu-tg-split";
pub(super) const TG_SPLIT_IS_ATTRIBUTE: u32 = 23;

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
    /// The triple and the GPU, given what the file itself names.
    pub fn resolve(
        flags: &Flags,
        file_triple: Option<&str>,
        file_cpu: Option<&str>,
    ) -> Result<Target, Error> {
        let own_triple = file_triple.filter(|triple| flags.triple.is_none() && !triple.is_empty());
        let given = own_triple
            .or(flags.triple.as_deref())
            .unwrap_or(DEFAULT_TRIPLE);
        let Some(parsed) = Triple::parse(given) else {
            return Err(Error::Rejected(if Triple::is_amdgpu(given) {
                format!("the triple {given} names no GPU that wavediff knows")
            } else {
                format!("the target is {given}, but wavediff checks only amdgcn code")
            }));
        };
        let mut triple = format!("amdgcn{}", parsed.rest);
        // `llc` fills in the triple of its flag, and takes a file's as it stands.
        if own_triple.is_none() {
            let normal = TargetMachine::normalize_triple(&TargetTriple::create(&triple));
            triple = normal.as_str().to_string_lossy().into_owned();
        }
        // Where the flags replace the file's triple, its GPU is still better than none.
        let of_file_triple = file_triple.and_then(Triple::parse).and_then(|own| own.gpu);
        let of_file_triple = of_file_triple.map(|gpu| gpu.name);
        let cpu = match (flags.named_cpu(), &flags.cpu) {
            (Some(cpu), _) => Some(cpu),
            (None, Some(_)) => Some(parsed.gpu.map_or("", |gpu| gpu.name)),
            (None, None) => file_cpu.or(of_file_triple),
        };
        let Some(cpu) = cpu else {
            return Err(Error::Rejected(
                "the input names no GPU: pass --mcpu, such as --mcpu gfx942".to_owned(),
            ));
        };
        Ok(Target {
            triple,
            cpu: cpu.to_owned(),
            had_sub_architecture: parsed.gpu.is_some(),
        })
    }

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
        let target = Target::resolve(&flags, None, None).expect(given);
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
