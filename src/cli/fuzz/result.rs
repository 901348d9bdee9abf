//! The report of a hunt: that of `check`, with one finding for each group, and what was reached.

use std::io::{self, Write};

use serde::Serialize;

use crate::finding::Finding;
use crate::fuzz::{Group, Programs, Reach};
use crate::reduce::FAILED;
use crate::report::{self, FailedJob, Format, Report, counted, printable};

#[derive(Serialize)]
pub struct Hunt {
    #[serde(flatten)]
    pub report: Report,
    seed: u64,
    /// The `--first` of a run that goes on from this one.
    next: u64,
    interrupted: bool,
    groups: Vec<Group>,
    reached: Reach,
}

impl Hunt {
    pub fn new(mut report: Report, programs: &Programs, found: Vec<(Group, Finding)>, reached: Reach, interrupted: bool) -> Hunt {
        let (groups, findings): (_, Vec<_>) = found.into_iter().unzip();
        let (failures, findings): (Vec<_>, _) = findings.into_iter().partition(|finding| finding.rule == FAILED.id);
        let failed_job = |Finding { file, cpu, message, replay, .. }| FailedJob { file, line: None, cpu, message, replay: Some(replay) };
        report.findings = findings;
        report.failed = failures.into_iter().map(failed_job).collect();
        let failed = report.summary.failed;
        report.recount();
        report.summary.failed = failed;
        let next = programs.indices.start + report.summary.jobs;
        Hunt { report, seed: programs.seed, next, interrupted, groups, reached }
    }

    pub fn write(&self, format: Format, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
        if format == Format::Json {
            serde_json::to_writer_pretty(&mut *out, self)?;
            return writeln!(out);
        }
        report::write(&self.report, format, verbose, out)?;
        if format == Format::Text {
            self.write_reach(verbose, out)?;
            self.write_groups(out)?;
        }
        Ok(())
    }

    fn write_reach(&self, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
        let Reach { targets, rules, pairs } = &self.reached;
        let pair_count = pairs.values().map(|consumers| consumers.len() as u64).sum();
        let (gpus, pair_count) = (counted(targets.len() as u64, "GPU"), counted(pair_count, "pair"));
        writeln!(out, "\nReached {gpus}, and {pair_count} of producer and consumer kinds.")?;
        for (producer, consumers) in pairs.iter().filter(|_| verbose) {
            writeln!(out, "  {producer} -> {}", Vec::from_iter(consumers.keys().cloned()).join(", "))?;
        }
        for (title, is_reached) in [("Rules reported", true), ("Rules not reported", false)] {
            let listed: Vec<_> = rules.iter().filter(|(_, count)| (**count > 0) == is_reached).map(|(rule, _)| *rule).collect();
            writeln!(out, "{title}: {}.", if listed.is_empty() { "none".to_owned() } else { listed.join(", ") })?;
        }
        Ok(())
    }

    fn write_groups(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "\nSeed {} gave {}.", self.seed, counted(self.groups.len() as u64, "group"))?;
        for group in &self.groups {
            let state = match (&group.cut_short, group.reduced) {
                (Some(reason), _) => format!(" (partly reduced: {reason})"),
                (None, false) => " (not reduced)".to_owned(),
                (None, true) => String::new(),
            };
            let (programs, gpus) = (counted(group.programs, "program"), counted(group.gpus.len() as u64, "GPU"));
            writeln!(out, "{programs:>16} on {gpus:7}  {}", printable(&format!("{}{state}", group.test.display())))?;
        }
        if self.interrupted {
            writeln!(out, "Interrupted; --seed {} --first {} goes on from here.", self.seed, self.next)?;
        }
        Ok(())
    }
}
