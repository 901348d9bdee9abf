//! The `llc` flags of one compile.

use inkwell::targets::{TargetMachine, TargetTriple};
use serde::{Deserialize, Serialize};

use super::Error;
use crate::syntax::mir::BackendOptions;

const DEFAULT_TRIPLE: &str = "amdgcn--";
const DEFAULT_OPT_LEVEL: u8 = 2;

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
    /// Takes in one of `llc`'s arguments, spelt `-name` or `-name=value`.
    pub fn add(&mut self, argument: &str) {
        let option = argument.trim_start_matches('-');
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let list = || {
            value
                .split(',')
                .filter(|item| !item.is_empty())
                .map(str::to_owned)
        };
        match (name, value) {
            ("mtriple", _) => self.triple = Some(value.to_owned()),
            ("march", _) => drop(self.triple.get_or_insert_with(|| value.to_owned())),
            ("mcpu", _) => self.cpu = Some(value.to_owned()),
            ("mattr", _) => {
                self.features
                    .extend(list().map(|feature| match feature.starts_with(['+', '-']) {
                        true => feature,
                        false => format!("+{feature}"),
                    }))
            }
            ("run-pass", _) => self.only_passes.extend(list()),
            ("global-isel", _) => {
                (self.global_isel, self.names_selector) = (!matches!(value, "0" | "false"), true)
            }
            ("O0" | "O1" | "O2" | "O3", "") => self.opt_level = name[1..].parse().ok(),
            ("O", "0" | "1" | "2" | "3") => self.opt_level = value.parse().ok(),
            _ => self.arguments.push(argument.to_owned()),
        }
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

    /// The triple and the GPU, given what the file itself names.
    pub(super) fn resolve(
        &self,
        file_triple: Option<&str>,
        file_cpu: Option<&str>,
    ) -> Result<(String, String), Error> {
        let own_triple = file_triple.filter(|triple| self.triple.is_none() && !triple.is_empty());
        let triple = own_triple
            .or(self.triple.as_deref())
            .unwrap_or(DEFAULT_TRIPLE);
        if !triple.starts_with("amdgcn") {
            return Err(Error::Rejected(format!(
                "the target is {triple}, but wavediff checks only amdgcn code"
            )));
        }
        // `llc` fills in the triple of its flag, and takes a file's as it stands.
        let normal = || TargetMachine::normalize_triple(&TargetTriple::create(triple));
        let triple = own_triple.map_or_else(
            || normal().as_str().to_string_lossy().into_owned(),
            str::to_owned,
        );
        match self.cpu.as_deref().or(file_cpu) {
            Some(cpu) => Ok((triple, cpu.to_owned())),
            None => Err(Error::Rejected(
                "the input names no GPU: pass --mcpu, such as --mcpu gfx942".to_owned(),
            )),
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
