//! The `llc` flags of one compile.

use serde::{Deserialize, Serialize};

use crate::gpu::{Feature, TargetId, Triple};
use crate::syntax::mir::{BackendOptions, switch_value};

const DEFAULT_OPT_LEVEL: u8 = 2;

/// Features that became options of their own, and when.
pub(super) const FEATURE_OPTIONS: [(Feature, &str, u32); 2] = [
    (Feature::Xnack, "amdgpu-xnack", 24),
    (Feature::SramEcc, "amdgpu-sramecc", 24),
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Flags {
    /// `None` takes the file's.
    pub triple: Option<String>,
    /// `None` takes the file's. Empty asks for LLVM's default.
    pub cpu: Option<String>,
    /// `cpu` also replaces a function's own `"target-cpu"`, which in `llc` would win.
    pub overrides_functions: bool,
    /// Each as `+name` or `-name`.
    pub features: Vec<String>,
    pub opt_level: Option<u8>,
    pub global_isel: bool,
    /// `-global-isel` was given, on or off. Some of LLVM's IR passes go by that alone.
    pub names_selector: bool,
    /// From `-run-pass`: these passes alone run, on MIR.
    pub only_passes: Vec<String>,
    /// LLVM's own options, which are global to a process.
    pub arguments: Vec<String>,
}

impl Flags {
    /// Takes in one of `llc`'s arguments, spelt `-name` or `-name=value`. One with a value that LLVM
    /// would refuse is passed on as it is, so that the job fails with LLVM's own message.
    pub fn add(&mut self, argument: &str) {
        let option = argument.trim_start_matches('-');
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let items = value.split(',').filter(|item| !item.is_empty());
        if let Some(is_on) = switch_value(value) {
            if name == "global-isel" {
                (self.global_isel, self.names_selector) = (is_on, true);
                return;
            }
            if let Some((feature, ..)) = FEATURE_OPTIONS.iter().find(|row| row.1 == name) {
                let sign = if is_on { '+' } else { '-' };
                self.features.push(format!("{sign}{}", feature.name()));
                return;
            }
        }
        match (name, value) {
            ("mtriple", _) => self.triple = Some(value.to_owned()),
            ("march", _) => {
                self.triple.get_or_insert_with(|| value.to_owned());
            }
            ("mcpu", _) => self.set_cpu(value),
            ("mattr", _) => {
                for item in items {
                    let sign = if item.starts_with(['+', '-']) {
                        ""
                    } else {
                        "+"
                    };
                    self.features.push(format!("{sign}{item}"));
                }
            }
            ("run-pass", _) => self.only_passes.extend(items.map(str::to_owned)),
            ("O0" | "O1" | "O2" | "O3", "") => self.opt_level = name[1..].parse().ok(),
            ("O", "0" | "1" | "2" | "3") => self.opt_level = value.parse().ok(),
            _ => self.arguments.push(argument.to_owned()),
        }
    }

    /// Takes a GPU's name, or a target ID such as `gfx90a:xnack+`, whose modes become features.
    pub fn set_cpu(&mut self, name: &str) {
        match TargetId::parse(name) {
            Some(id) => {
                self.cpu = Some(id.processor.to_owned());
                self.features.extend(id.features);
            }
            None => self.cpu = Some(name.to_owned()),
        }
    }

    /// The GPU that the flags name, by `-mcpu` or else by the triple's sub-architecture.
    pub fn named_cpu(&self) -> Option<&str> {
        let implied = || Some(Triple::parse(self.triple.as_deref()?)?.gpu?.name);
        self.cpu
            .as_deref()
            .filter(|cpu| !cpu.is_empty())
            .or_else(implied)
    }

    /// Whether `-mattr` turns the feature on or off, if it names it.
    pub(super) fn setting_of(&self, feature: Feature) -> Option<bool> {
        let last = self
            .features
            .iter()
            .rfind(|item| item.get(1..) == Some(feature.name()));
        last.map(|item| item.starts_with('+'))
    }

    pub fn selector_option(&self) -> Option<&'static str> {
        if self.global_isel {
            Some("-global-isel")
        } else {
            self.names_selector.then_some("-global-isel=0")
        }
    }

    pub fn opt_level(&self) -> u8 {
        self.opt_level.unwrap_or(DEFAULT_OPT_LEVEL)
    }

    pub fn backend_options(&self, llvm_major: u32) -> BackendOptions {
        BackendOptions {
            llvm_major,
            opt_level: self.opt_level(),
            arguments: self.arguments.clone(),
        }
    }
}

/// In `llc`'s spelling. Baselines store this text, so it must stay as it is.
impl std::fmt::Display for Flags {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let (features, passes) = (self.features.join(","), self.only_passes.join(","));
        let valued = [
            ("mtriple", self.triple.as_deref()),
            ("mcpu", self.cpu.as_deref()),
            ("mattr", Some(&features)),
            ("run-pass", Some(&passes)),
        ];
        let valued = valued.into_iter().filter_map(|(name, value)| {
            Some(format!(
                "-{name}={}",
                value.filter(|value| !value.is_empty())?
            ))
        });
        let mut words: Vec<_> = valued.collect();
        words.extend(self.opt_level.map(|level| format!("-O{level}")));
        words.extend(self.selector_option().map(str::to_owned));
        words.extend(self.arguments.iter().cloned());
        f.write_str(&words.join(" "))
    }
}
