//! The findings and failed jobs that a team has accepted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::key::{Entry, Key};
use super::model::{FailedJob, JobRecord};
use super::{Report, stored};
use crate::driver::FailureKind;
use crate::driver::file::{self, real_path};
use crate::finding::{Finding, LLVM_CRASH, Severity};

const SCHEMA: u32 = 1;
const FAILED_JOB: &str = "failed-job";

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

/// The first line of a message, less the words that change with an edit or with the working folder:
/// paths, numbers and the names of values.
fn gist(message: &str, file: &str) -> String {
    let name = Path::new(file)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let line = message.lines().next().unwrap_or_default();
    let line = line
        .replace(&format!("{file}:"), "")
        .replace(&format!("{name}:"), "");
    let is_stable = |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || "/%$".contains(c));
    let words: Vec<_> = line.split_whitespace().filter(is_stable).collect();
    words.join(" ")
}

pub fn is_baseline(bytes: &[u8]) -> bool {
    serde_json::from_slice::<Stored>(bytes).is_ok()
}

fn read_entries(path: &Path) -> Result<BTreeMap<Key, u64>> {
    let mut accepted = BTreeMap::new();
    for entry in stored::read::<Stored>(path, "baseline", SCHEMA)?.accepted {
        *accepted.entry(entry.key).or_default() += entry.count;
    }
    Ok(accepted)
}

/// One entry a line, so that a diff shows each change alone.
fn file_contents(accepted: &BTreeMap<Key, u64>) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for (key, count) in accepted {
        let entry = Entry {
            key: key.clone(),
            count: *count,
        };
        lines.push(format!("\n{}", serde_json::to_string(&entry)?));
    }
    let entries = lines.join(",");
    Ok(format!("{{\"schema\": {SCHEMA}, \"accepted\": [{entries}\n]}}\n").into_bytes())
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
            accepted = read_entries(path)?;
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
        if file == Path::new("-") {
            return "-".to_owned();
        }
        let relative = pathdiff::diff_paths(real_path(file), &self.folder);
        relative
            .as_deref()
            .unwrap_or(file)
            .to_string_lossy()
            .into_owned()
    }

    /// The key of each finding and of each failed job, in the report's order.
    fn keys(&self, report: &Report) -> (Vec<Key>, Vec<Key>) {
        let flags = |id| report.job(id).map_or("", |job| &job.flags);
        let of_finding = |finding: &Finding| {
            let mut key = Key::of(finding, self.relative(&finding.file), flags(finding.job));
            if finding.rule == LLVM_CRASH.id {
                key.cause = Some(gist(&finding.message, &finding.file));
            }
            key
        };
        let of_failure = |failed: &FailedJob| {
            let mut key = Key {
                file: self.relative(&failed.file),
                flags: flags(failed.job).to_owned(),
                rule: FAILED_JOB.to_owned(),
                kind: failed.kind,
                ..Key::default()
            };
            if failed.kind != Some(FailureKind::TimedOut) {
                key.cause = Some(gist(&failed.message, &failed.file));
            }
            key
        };
        (
            report.findings.iter().map(of_finding).collect(),
            report.failed.iter().map(of_failure).collect(),
        )
    }

    /// Whether this run would have shown an entry's finding if it were still there.
    fn judge(&self, report: &Report, scope: &Scope) -> impl Fn(&Key) -> bool + use<> {
        let name = |job: &JobRecord| (self.relative(&job.file), job.flags.clone());
        let ran: FxHashSet<_> = report.jobs.iter().map(name).collect();
        let crashes = report
            .findings
            .iter()
            .filter(|finding| finding.rule == LLVM_CRASH.id);
        let cut_short = report
            .failed
            .iter()
            .map(|failed| failed.job)
            .chain(crashes.map(|crash| crash.job));
        let cut_short: FxHashSet<_> = cut_short
            .filter_map(|id| report.job(id))
            .map(name)
            .collect();
        // The entries of a library belong to all of its jobs, of which a shard has only some.
        let is_shared = |job: &&JobRecord| job.object.is_some() && report.shard.is_some();
        let shared: FxHashSet<_> = report.jobs.iter().filter(is_shared).map(name).collect();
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
            let is_about_job = key.rule == FAILED_JOB || key.rule == LLVM_CRASH.id;
            (is_about_job || !cut_short.contains(&job))
                && !shared.contains(&job)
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
        let mut is_new = |key: Option<&Key>| !key.is_some_and(|key| self.accepts(key, &mut unused));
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

    /// Uses up one of the results that the entry for `key` accepts, if it has one left.
    fn accepts(&self, key: &Key, unused: &mut BTreeMap<Key, u64>) -> bool {
        let general = key.without_cause();
        for key in [key, &general] {
            if let Some(left @ 1..) = unused.get_mut(key) {
                *left -= 1;
                return true;
            }
        }
        // In the first release a library was one job, so one entry stood for all of its objects.
        key.rule == FAILED_JOB && self.accepted.contains_key(&general)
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
        let failure = || format!("cannot write the baseline {}", self.path.display());
        let empty = file_contents(&BTreeMap::new())?;
        let _lock = file::lock(&self.path, &empty).with_context(failure)?;
        // Another run may have updated the file since this one started.
        self.accepted = read_entries(&self.path)?;
        self.accepted.retain(|key, _| !is_judged(key));
        self.accepted.extend(found);
        file::replace(&self.path, &file_contents(&self.accepted)?).with_context(failure)
    }
}
