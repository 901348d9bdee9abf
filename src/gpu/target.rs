//! Triples and target IDs, in the spellings of every version of LLVM.
//!
//! Up to LLVM 22 the architecture is `amdgcn`. From 23 it is also `amdgpu`, followed by a
//! sub-architecture that names a GPU or a family: `amdgpu9.42`, `amdgpu10.3`.

use super::{Feature, Gpu};

/// The families with no generic processor of their name, and the GPU that LLVM takes for each.
const FAMILIES: &[(&str, &str)] = &[
    ("6", "gfx600"),
    ("7", "gfx700"),
    ("8", "gfx801"),
    ("10", "gfx10-1-generic"),
];

impl Gpu {
    /// What follows `amdgpu` in a triple: `9.42` for gfx942, `10.3` for gfx10-3-generic.
    pub fn sub_architecture(&self) -> String {
        let version = self.name.trim_start_matches("gfx");
        if let Some(family) = version.strip_suffix("-generic") {
            return family.replace('-', ".");
        }
        let (version, suffix) = match version.strip_suffix("-strict") {
            Some(version) => (version, "s"),
            None => (version, ""),
        };
        let (major, minor) = version.split_at(version.len() - 2);
        format!("{major}.{minor}{suffix}")
    }

    fn with_sub_architecture(text: &str) -> Option<&'static Gpu> {
        match FAMILIES.iter().find(|(family, _)| *family == text) {
            Some((_, name)) => Gpu::named(name),
            None => Gpu::all().iter().find(|gpu| gpu.sub_architecture() == text),
        }
    }
}

/// A triple for AMD's GCN, CDNA or RDNA GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Triple<'a> {
    /// The GPU that the sub-architecture stands for.
    pub gpu: Option<&'static Gpu>,
    /// All that follows the architecture, from its dash: `-amd-amdhsa`.
    pub rest: &'a str,
}

impl<'a> Triple<'a> {
    /// `None` for another architecture, and for a sub-architecture that we do not know.
    pub fn parse(text: &'a str) -> Option<Triple<'a>> {
        let (architecture, rest) = text.split_at(text.find('-').unwrap_or(text.len()));
        let gpu = match architecture {
            "amdgcn" | "amdgpu" => None,
            _ => Some(Gpu::with_sub_architecture(
                architecture.strip_prefix("amdgpu")?,
            )?),
        };
        Some(Triple { gpu, rest })
    }

    /// Whether the text starts as one of our triples does, even if its GPU is too new for us.
    pub fn is_amdgpu(text: &str) -> bool {
        text.starts_with("amdgcn") || text.starts_with("amdgpu")
    }

    /// `amdhsa`, `amdpal`, `mesa3d` or `unknown`.
    pub fn os(self) -> &'static str {
        let is_named = |os: &&str| self.rest.split('-').any(|part| part == *os);
        ["amdhsa", "amdpal", "mesa3d"]
            .into_iter()
            .find(is_named)
            .unwrap_or("unknown")
    }
}

/// A processor with the modes that its code needs, as `--offload-arch` spells it: `gfx90a:xnack+`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TargetId<'a> {
    /// As written, so perhaps an alias or a GPU that we do not know.
    pub processor: &'a str,
    /// Each as `-mattr` spells it: `+xnack`, `-sramecc`.
    pub features: Vec<String>,
}

/// Each mode of a target ID, and the feature of the GPUs that have it.
const MODES: [(Feature, Feature); 2] = [
    (Feature::SramEcc, Feature::SramEccSupport),
    (Feature::Xnack, Feature::XnackSupport),
];

impl<'a> TargetId<'a> {
    /// Reads what a user wrote. `None` unless the GPU is known and has each of the modes.
    pub fn parse(text: &'a str) -> Option<TargetId<'a>> {
        let id = TargetId::split(text);
        let gpu = Gpu::named(id.processor)?;
        let is_a_mode = |feature: &String| {
            MODES.iter().any(|(mode, support)| {
                feature[1..] == *mode.name() && support.is_default_on(gpu, u32::MAX)
            })
        };
        let is_whole = id.features.len() == text.matches(':').count();
        (is_whole && id.features.iter().all(is_a_mode)).then_some(id)
    }

    /// Reads what a compiler wrote: the operand of `.amdgcn_target` or `.amd_amdgpu_isa`, or the id
    /// of a bundle's entry, such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`. `None` if it is not for
    /// an AMD GPU, or names none.
    pub fn after_triple(text: &'a str) -> Option<TargetId<'a>> {
        let start = text.find("amdgcn").or_else(|| text.find("amdgpu"))?;
        let triple = &text[start..];
        // The triple has three or four parts, and a processor's name may hold dashes too.
        for (dash, _) in triple.match_indices('-') {
            let id = TargetId::split(&triple[dash + 1..]);
            if id.processor.starts_with("gfx") || Gpu::named(id.processor).is_some() {
                return Some(id);
            }
        }
        Some(TargetId::split(Triple::parse(triple)?.gpu?.name))
    }

    fn split(text: &'a str) -> TargetId<'a> {
        let (processor, modes) = text.split_at(text.find([':', '+']).unwrap_or(text.len()));
        let mut features = Vec::new();
        if modes.starts_with('+') {
            // Before code object version 4, only the modes that are on were listed: `+xnack+sram-ecc`.
            for mode in modes.split('+').skip(1) {
                features.push(format!("+{}", mode.replace('-', "")));
            }
        } else {
            for mode in modes.split(':').skip(1) {
                if let Some(name) = mode.strip_suffix(['+', '-']) {
                    features.push(format!("{}{name}", &mode[name.len()..]));
                }
            }
        }
        TargetId {
            processor,
            features,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sub_architecture_names_its_gpu() {
        for (triple, gpu, os) in [
            ("amdgcn-amd-amdhsa", None, "amdhsa"),
            ("amdgpu--amdpal", None, "amdpal"),
            ("amdgpu9.42-amd-amdhsa", Some("gfx942"), "amdhsa"),
            ("amdgpu9.0a", Some("gfx90a"), "unknown"),
            ("amdgpu9.4-mesa-mesa3d", Some("gfx9-4-generic"), "mesa3d"),
            ("amdgpu12.00--", Some("gfx1200"), "unknown"),
            ("amdgpu12.50s", Some("gfx1250-strict"), "unknown"),
            ("amdgpu11", Some("gfx11-generic"), "unknown"),
            ("amdgpu8", Some("gfx801"), "unknown"),
        ] {
            let parsed = Triple::parse(triple).expect(triple);
            assert_eq!((parsed.gpu.map(|gpu| gpu.name), parsed.os()), (gpu, os));
        }
        for triple in ["r600--", "amdgpu99.99", "x86_64-pc-linux", ""] {
            assert_eq!(Triple::parse(triple), None);
        }
    }

    #[test]
    fn a_target_id_is_found_after_any_triple() {
        for (text, processor, features) in [
            (
                "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-",
                "gfx90a",
                "+sramecc,-xnack",
            ),
            (
                "amdgcn-amd-amdhsa--gfx906+xnack+sram-ecc",
                "gfx906",
                "+xnack,+sramecc",
            ),
            (
                "amdgpu9.4-amd-amdhsa-unknown-gfx9-4-generic",
                "gfx9-4-generic",
                "",
            ),
            ("amdgcn-amd-amdhsa-unknown-generic-hsa", "generic-hsa", ""),
            ("hip-amdgcn-amd-amdhsa-gfx9999", "gfx9999", ""),
            ("hipv4-amdgpu12.50-amd-amdhsa--", "gfx1250", ""),
        ] {
            let id = TargetId::after_triple(text).expect(text);
            assert_eq!(
                (id.processor, &*id.features.join(",")),
                (processor, features)
            );
        }
        assert_eq!(
            TargetId::after_triple("host-x86_64-unknown-linux-gnu-"),
            None
        );
    }

    #[test]
    fn a_users_target_id_must_be_one_that_exists() {
        assert!(TargetId::parse("gfx90a:sramecc-:xnack+").is_some());
        for text in [
            "gfx1100:xnack+",
            "gfx90a:xnack",
            "gfx90a:cumode+",
            "gfx90a:",
            "gfx9:xnack+",
        ] {
            assert_eq!(TargetId::parse(text), None, "{text}");
        }
    }
}
