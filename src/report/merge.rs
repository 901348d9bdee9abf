//! Joining reports.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::model::SCHEMA;
use super::{Report, grouping, stored};
use crate::checks::{Check, CheckCounts};

/// The shards of one run give exactly that run's report. Whole reports are put one after another.
pub fn merge(paths: &[PathBuf]) -> Result<Report> {
    let reports: Vec<Report> = paths.iter().map(|path| read(path)).collect::<Result<_>>()?;
    let named: Vec<_> = paths.iter().map(PathBuf::as_path).zip(&reports).collect();
    let are_shards = reports.iter().any(|report| report.shard.is_some());
    if are_shards {
        require_all_shards(&named)?
    } else {
        require_distinct(&named)?
    }

    let limits: Option<Vec<_>> = reports.iter().map(|report| report.max_notes).collect();
    let mut whole = Report {
        schema: SCHEMA,
        max_notes: limits.and_then(|limits| limits.into_iter().max()),
        unmatched_functions: unmatched_functions(&reports, are_shards),
        ..Report::default()
    };
    for mut part in reports {
        if are_shards {
            whole.summary.files = part.summary.files;
        } else {
            whole.summary.files += part.summary.files;
            shift_ids(&mut part, whole.jobs.last().map_or(0, |last| last.id + 1));
        }
        whole.summary.allowed += part.summary.allowed;
        whole.summary.baselined += part.summary.baselined;
        whole.summary.omitted_notes += part.summary.omitted_notes;
        whole.summary.not_run += part.summary.not_run;
        whole.summary.without_ir += part.summary.without_ir;
        whole.fail_on = whole.fail_on.min(part.fail_on);
        for (pass, counts) in part.passes {
            whole.passes.entry(pass).or_default().add(counts);
        }
        for (check, counts) in part.checks {
            whole.checks.entry(check).or_default().add(counts);
        }
        whole.passed_over.extend(part.passed_over);
        whole.repeats.extend(part.repeats);
        whole.checker.add(part.checker);
        whole.runs.add(&part.runs);
        whole.findings.extend(part.findings);
        whole.failed.extend(part.failed);
        whole.skipped.extend(part.skipped);
        whole.stale.extend(part.stale);
        whole.jobs.extend(part.jobs);
    }
    whole.findings.sort_by_key(|finding| finding.job);
    whole.failed.sort_by_key(|failed| failed.job);
    whole.jobs.sort_by_key(|job| job.id);
    whole.stale.sort();
    Ok(whole)
}

fn read(path: &Path) -> Result<Report> {
    let mut report: Report = stored::read(path, "report", SCHEMA)?;
    report.findings = grouping::unfold(report.findings);
    // In the first release the checker was the only check, and it checked waits.
    if report.checks.is_empty() {
        let counts = CheckCounts {
            passed: report.checker.safe,
            failed: report.checker.hazardous,
            unproved: report.checker.unproved,
            unchecked: report.checker.unchecked,
        };
        report.checks.insert(Check::Waits, counts);
    }
    Ok(report)
}

/// A name needs a match in one shard of its run, not in each.
fn unmatched_functions(reports: &[Report], are_shards: bool) -> Vec<String> {
    let mut names = Vec::new();
    for name in reports
        .iter()
        .flat_map(|report| &report.unmatched_functions)
    {
        let lacks = |report: &Report| report.unmatched_functions.contains(name);
        if !names.contains(name) && (!are_shards || reports.iter().all(lacks)) {
            names.push(name.clone());
        }
    }
    names
}

fn shift_ids(report: &mut Report, by: u64) {
    let ids = report.jobs.iter_mut().map(|job| &mut job.id);
    let ids = ids.chain(report.findings.iter_mut().map(|finding| &mut finding.job));
    for id in ids.chain(report.failed.iter_mut().map(|failed| &mut failed.job)) {
        *id = id.saturating_add(by);
    }
}

fn require_distinct(reports: &[(&Path, &Report)]) -> Result<()> {
    for (index, (path, report)) in reports.iter().enumerate() {
        if let Some((earlier, _)) = reports[..index].iter().find(|(_, other)| other == report) {
            bail!(
                "{} and {} are the same report",
                earlier.display(),
                path.display()
            );
        }
    }
    Ok(())
}

fn require_all_shards(reports: &[(&Path, &Report)]) -> Result<()> {
    let mut shards = Vec::new();
    for (path, report) in reports {
        let Some(shard) = &report.shard else {
            bail!(
                "{} is a whole run, and the others are shards",
                path.display()
            )
        };
        shards.push((path.display(), shard));
    }
    shards.sort_by_key(|(_, shard)| shard.index);
    for pair in shards.windows(2) {
        let ((first_path, first), (second_path, second)) = (&pair[0], &pair[1]);
        let is_same_run = first.run == second.run && first.count == second.count;
        ensure!(
            is_same_run,
            "{first_path} and {second_path} are shards of different runs: their inputs, flags or versions differ"
        );
        ensure!(
            first.inputs == second.inputs,
            "{first_path} or {second_path} is stale: an input, the baseline or the compiler changed between the two shards"
        );
        ensure!(
            first.index != second.index,
            "shard {}/{} is there twice: {first_path} and {second_path}",
            first.index,
            first.count
        );
    }
    let count = shards.first().map_or(0, |(_, shard)| shard.count);
    let missing =
        (1..=count).filter(|index| !shards.iter().any(|(_, shard)| shard.index == *index));
    let missing: Vec<_> = missing
        .take(20)
        .map(|index| format!("{index}/{count}"))
        .collect();
    ensure!(missing.is_empty(), "missing shard {}", missing.join(", "));
    Ok(())
}
