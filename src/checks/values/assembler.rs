//! Hands the instructions that a compiler printed back to an assembler.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::Checker;
use super::findings::Describer;
use crate::finding::Finding;
use crate::gpu::{Feature, Gpu};

/// Takes a GPU, its features and one instruction a line. Gives the number of each line that it
/// refuses, from 1, and why.
pub type Assembler<'a> = &'a dyn Fn(&str, &str, &str) -> Vec<(usize, String)>;

impl Checker<'_> {
    /// For each name, a finding on the first of its instructions that is refused.
    pub(super) fn refusals(&self, names: &[&str], assembler: Assembler) -> Vec<Option<Finding>> {
        let mut by_target: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        for (position, name) in names.iter().enumerate() {
            if let Some(target) = self.assembler_target(name) {
                by_target.entry(target).or_default().push(position);
            }
        }
        let mut findings = vec![None; names.len()];
        for ((cpu, features), positions) in by_target {
            // Most instructions come many times, and the assembler is slow.
            let (mut text, mut numbers) = (String::new(), FxHashMap::default());
            for statement in positions
                .iter()
                .flat_map(|position| self.listing.own_instructions(names[*position]))
            {
                let next = numbers.len() + 1;
                if *numbers.entry(&*statement.text).or_insert(next) == next {
                    text.extend([&statement.text, "\n"]);
                }
            }
            let reasons: FxHashMap<_, _> = assembler(&cpu, &features, &text).into_iter().collect();
            if reasons.is_empty() {
                continue;
            }
            let Some(gpu) = Gpu::named(&cpu) else {
                continue;
            };
            for position in positions {
                let describer = Describer {
                    listing: &self.listing,
                    name: names[position],
                    gpu,
                };
                let refused =
                    self.listing
                        .own_instructions(names[position])
                        .filter_map(|statement| {
                            Some(
                                describer
                                    .refused(statement, reasons.get(&numbers[&*statement.text])?),
                            )
                        });
                findings[position] =
                    refused.min_by_key(|finding| std::cmp::Reverse(finding.severity));
            }
        }
        findings
    }

    /// `None` where no GPU is named, as LLVM's default one has no encodings.
    fn assembler_target(&self, name: &str) -> Option<(String, String)> {
        let attributes = self.attributes(name);
        let (cpu, features) = self.build.cpu_and_features(&attributes);
        if cpu.is_empty() || cpu.starts_with("generic") {
            return None;
        }
        // The assembler does not settle these as the compiler does.
        let (_, target) = self.build.targets(&attributes)?;
        let wave_size = format!("+wavefrontsize{}", target.wave_size());
        let mut features: Vec<_> = features
            .split(',')
            .filter(|feature| !feature.is_empty() && !feature.contains("wavefrontsize"))
            .collect();
        features.push(&wave_size);
        if target.subtarget.has(Feature::RealTrue16) {
            features.push("+real-true16");
        }
        Some((cpu.to_owned(), features.join(",")))
    }
}
