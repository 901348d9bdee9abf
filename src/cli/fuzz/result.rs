//! The report of a hunt: that of `check`, with one finding for each group, and what was reached.

use std::io::{self, Write};

use serde::Serialize;

use crate::driver::{Job, Outcome, Plan, Settings};
use crate::fuzz::{Group, Programs, Reach};
use crate::llvm::isolate::is_interrupted;
use crate::report::{self, Format, Presentation, Report, counted, one_line};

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
    pub fn new(programs: &Programs, settings: &Settings) -> Hunt {
        Hunt {
            report: Report::new(&Plan::default(), settings),
            seed: programs.series.seed,
            next: programs.indices.start,
            interrupted: false,
            groups: Vec::new(),
            reached: Reach::new(),
        }
    }

    /// Keeps only totals, so that memory does not grow with the length of the run.
    pub fn count(&mut self, job: &Job, outcome: &Outcome) {
        self.next += 1;
        self.reached.add(job, outcome);
        self.report.count(outcome);
        let summary = &mut self.report.summary;
        summary.files += 1;
        summary.jobs += 1;
        summary.functions += outcome.functions;
        summary.failed += u64::from(outcome.failure.is_some());
    }

    pub fn finish(&mut self, groups: Vec<Group>, settings: &Settings) {
        let totals = self.report.summary.clone();
        for (job, outcome) in groups.iter().map(|group| group.as_job(self.seed, settings)) {
            self.report.add(&job, settings, outcome);
        }
        self.report.recount();
        let summary = &mut self.report.summary;
        (summary.jobs, summary.functions, summary.failed) =
            (totals.jobs, totals.functions, totals.failed);
        self.report.describe_coverage();
        (self.groups, self.interrupted) = (groups, is_interrupted());
    }

    pub fn write(&self, presentation: Presentation, out: &mut dyn Write) -> io::Result<()> {
        if presentation.format == Format::Json {
            return report::write_json(self, out);
        }
        report::write(&self.report, presentation, out)?;
        if presentation.format == Format::Text {
            self.write_reach(presentation.verbose, out)?;
            self.write_groups(out)?;
        }
        Ok(())
    }

    fn write_reach(&self, verbose: bool, out: &mut dyn Write) -> io::Result<()> {
        let Reach {
            targets,
            rules,
            hardware_rules,
            pairs,
        } = &self.reached;
        let pair_count = pairs.values().map(|consumers| consumers.len() as u64).sum();
        let (gpus, pair_count) = (
            counted(targets.len() as u64, "GPU"),
            counted(pair_count, "pair"),
        );
        writeln!(
            out,
            "\nReached {gpus}, and {pair_count} of producer and consumer kinds."
        )?;
        if verbose {
            for (producer, consumers) in pairs {
                let consumers = Vec::from_iter(consumers.keys().cloned()).join(", ");
                writeln!(out, "  {producer} -> {consumers}")?;
            }
        }
        writeln!(
            out,
            "Hardware rules reached: {}.",
            Vec::from_iter(hardware_rules.keys().cloned()).join(", ")
        )?;
        for (title, is_reached) in [("Rules reported", true), ("Rules not reported", false)] {
            let listed: Vec<_> = rules
                .iter()
                .filter(|(_, count)| (**count > 0) == is_reached)
                .map(|(rule, _)| *rule)
                .collect();
            writeln!(
                out,
                "{title}: {}.",
                if listed.is_empty() {
                    "none".to_owned()
                } else {
                    listed.join(", ")
                }
            )?;
        }
        Ok(())
    }

    fn write_groups(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "\nSeed {} gave {}.",
            self.seed,
            counted(self.groups.len() as u64, "group")
        )?;
        for group in &self.groups {
            let state = match (&group.cut_short, group.reduced) {
                (Some(reason), _) => format!(" (partly reduced: {reason})"),
                (None, false) => " (not reduced)".to_owned(),
                (None, true) => String::new(),
            };
            let (programs, gpus) = (
                counted(group.programs, "program"),
                counted(group.gpus.len() as u64, "GPU"),
            );
            writeln!(
                out,
                "{programs:>16} on {gpus:7}  {}",
                one_line(&format!("{}{state}", group.test.display()))
            )?;
        }
        if self.interrupted {
            writeln!(
                out,
                "Interrupted; --seed {} --first {} goes on from here.",
                self.seed, self.next
            )?;
        }
        Ok(())
    }
}
