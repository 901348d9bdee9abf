//! The findings and failed jobs that a team has accepted.
//!
//! An entry names no line, register or message, so it survives edits, a new register allocation and
//! our own rewording. It belongs to one job, so each shard can judge its own entries.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::model::JobRecord;
use super::{Report, stored};
use crate::finding::{Finding, Severity};

const SCHEMA: u32 = 1;
const FAILED_JOB: &str = "failed-job";

/// What is accepted. Its order is the file's.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    /// Relative to the baseline's folder.
    pub file: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub flags: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub function: Option<String>,
    /// For compiled code, which may hold several GPUs' code under no flags at all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu: Option<String>,
    pub rule: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass: Option<String>,
    /// Mnemonics only.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub producer: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub consumer: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub key: Key,
    pub count: u64,
}

#[derive(Deserialize)]
struct Stored {
    accepted: Vec<Entry>,
}

/// What a run looked at beyond its own jobs. Entries outside that are neither stale nor dropped.
#[derive(Default)]
pub struct Scope {
    /// Empty for all.
    pub functions: Vec<String>,
    /// Under these, an entry whose file is gone is stale.
    pub paths: Vec<PathBuf>,
    /// The file and flags of every job in every shard, if no flag chose the targets: an entry for
    /// one of those files under other flags is then stale too.
    pub all_jobs: Vec<(String, String)>,
}

pub struct Baseline {
    path: PathBuf,
    folder: PathBuf,
    accepted: BTreeMap<Key, u64>,
}

impl Key {
    pub fn of(finding: &Finding, file: String, flags: &str) -> Key {
        // The encoding's suffix changes with the registers.
        let mnemonic = |text: &Option<String>| {
            let word = text.as_deref()?.split_whitespace().next()?;
            Some(
                word.trim_end_matches("_e32")
                    .trim_end_matches("_e64")
                    .to_owned(),
            )
        };
        Key {
            file,
            flags: flags.to_owned(),
            function: finding.function.clone(),
            cpu: finding.cpu.clone().filter(|_| !flags.contains("-mcpu=")),
            rule: finding.rule.clone(),
            pass: finding.pass.clone(),
            producer: mnemonic(&finding.producer),
            consumer: mnemonic(&finding.consumer),
        }
    }
}

impl Baseline {
    pub fn open(path: &Path, may_be_missing: bool) -> Result<Baseline> {
        let mut accepted = BTreeMap::new();
        if path.exists() || !may_be_missing {
            let hint = || {
                format!(
                    "cannot find the baseline {}: --update-baseline makes one",
                    path.display()
                )
            };
            path.metadata().with_context(hint)?;
            for entry in stored::read::<Stored>(path, "baseline", SCHEMA)?.accepted {
                *accepted.entry(entry.key).or_default() += entry.count;
            }
        }
        let folder = real_path(path)
            .parent()
            .map(Path::to_owned)
            .unwrap_or_default();
        Ok(Baseline {
            path: path.to_owned(),
            folder,
            accepted,
        })
    }

    fn relative(&self, file: impl AsRef<Path>) -> String {
        let file = file.as_ref();
        let relative =
            pathdiff::diff_paths(real_path(file), &self.folder).filter(|_| file != Path::new("-"));
        relative
            .as_deref()
            .unwrap_or(file)
            .to_string_lossy()
            .into_owned()
    }

    /// The key of each finding and of each failed job, in the report's order.
    fn keys(&self, report: &Report) -> (Vec<Key>, Vec<Key>) {
        let flags = |id| report.job(id).map_or("", |job| &job.flags);
        let of_finding =
            |finding: &Finding| Key::of(finding, self.relative(&finding.file), flags(finding.job));
        let failed = report.failed.iter().map(|failed| Key {
            file: self.relative(&failed.file),
            flags: flags(failed.job).to_owned(),
            rule: FAILED_JOB.to_owned(),
            ..Key::default()
        });
        (
            report.findings.iter().map(of_finding).collect(),
            failed.collect(),
        )
    }

    /// Whether this run would have shown an entry's finding if it were still there.
    fn judge(&self, report: &Report, scope: &Scope) -> impl Fn(&Key) -> bool + use<> {
        let name = |job: &JobRecord| (self.relative(&job.file), job.flags.clone());
        let ran: FxHashSet<_> = report.jobs.iter().map(name).collect();
        let failed: FxHashSet<_> = report
            .failed
            .iter()
            .filter_map(|failed| report.job(failed.job))
            .map(name)
            .collect();
        let planned: FxHashSet<_> = scope
            .all_jobs
            .iter()
            .map(|(file, flags)| (self.relative(file), flags.clone()))
            .collect();
        let planned_files: FxHashSet<_> = planned.iter().map(|(file, _)| file.clone()).collect();
        let paths: Vec<_> = scope.paths.iter().map(|path| self.relative(path)).collect();
        let passes: Vec<_> = report.passes.keys().map(|pass| pass.name()).collect();
        let (functions, folder) = (scope.functions.clone(), self.folder.clone());
        let speaks_for_whole = report.shard.as_ref().is_none_or(|shard| shard.index == 1);
        move |key| {
            let job = (key.file.clone(), key.flags.clone());
            let is_deleted = || {
                paths
                    .iter()
                    .any(|path| Path::new(&key.file).starts_with(path))
                    && !folder.join(&key.file).exists()
            };
            let is_retired = || planned_files.contains(&key.file) && !planned.contains(&job);
            if !ran.contains(&job) {
                return speaks_for_whole && functions.is_empty() && (is_deleted() || is_retired());
            }
            (key.rule == FAILED_JOB || !failed.contains(&job))
                && key
                    .pass
                    .as_ref()
                    .is_none_or(|pass| passes.contains(&pass.as_str()))
                && (functions.is_empty()
                    || key
                        .function
                        .as_ref()
                        .is_some_and(|function| functions.contains(function)))
        }
    }

    /// Takes out of `report` what is accepted, and lists the entries that are stale.
    pub fn apply(&self, report: &mut Report, scope: &Scope) {
        let (is_judged, (finding_keys, failed_keys)) =
            (self.judge(report, scope), self.keys(report));
        let mut unused = self.accepted.clone();
        let mut is_new = |key: Option<&Key>| {
            let left = key
                .and_then(|key| unused.get_mut(key))
                .filter(|left| **left > 0);
            left.map(|left| *left -= 1).is_none()
        };
        let before = report.findings.len() + report.failed.len();
        let (mut finding_keys, mut failed_keys) = (finding_keys.iter(), failed_keys.iter());
        report.findings.retain(|_| is_new(finding_keys.next()));
        report.failed.retain(|_| is_new(failed_keys.next()));
        report.summary.baselined += (before - report.findings.len() - report.failed.len()) as u64;
        let stale = unused
            .into_iter()
            .filter(|(key, left)| *left > 0 && is_judged(key));
        report.stale = stale.map(|(key, count)| Entry { key, count }).collect();
    }

    /// Accepts all that `report` has at or above `least`, and replaces the file in one step.
    pub fn update(&mut self, report: &Report, scope: &Scope, least: Severity) -> Result<()> {
        let (is_judged, (finding_keys, failed_keys)) =
            (self.judge(report, scope), self.keys(report));
        let mut found = BTreeMap::new();
        let grave = finding_keys
            .into_iter()
            .zip(&report.findings)
            .filter(|(_, finding)| finding.severity >= least);
        for key in grave.map(|(key, _)| key).chain(failed_keys) {
            *found.entry(key).or_default() += 1;
        }
        self.accepted.retain(|key, _| !is_judged(key));
        self.accepted.extend(found);
        self.save()
            .with_context(|| format!("cannot write the baseline {}", self.path.display()))
    }

    /// One entry a line, so that a diff shows each change alone.
    fn save(&self) -> Result<()> {
        let line = |(key, count): (&Key, &u64)| {
            serde_json::to_string(&Entry {
                key: key.clone(),
                count: *count,
            })
        };
        let lines: Vec<_> = self
            .accepted
            .iter()
            .map(|entry| Ok(format!("\n{}", line(entry)?)))
            .collect::<Result<_>>()?;
        let ordinary = std::fs::Permissions::from_mode(0o666);
        let mut file = tempfile::Builder::new()
            .permissions(ordinary)
            .tempfile_in(&self.folder)?;
        file.write_all(
            format!(
                "{{\"schema\": {SCHEMA}, \"accepted\": [{}\n]}}\n",
                lines.join(",")
            )
            .as_bytes(),
        )?;
        file.as_file().sync_all()?;
        file.persist(real_path(&self.path))?;
        Ok(())
    }
}

/// Resolves the folder but not the file, which may be a link or be gone.
fn real_path(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let in_real_folder = path
        .parent()
        .zip(path.file_name())
        .and_then(|(folder, name)| Some(folder.canonicalize().ok()?.join(name)));
    in_real_folder
        .or_else(|| path.canonicalize().ok())
        .unwrap_or(path)
}
