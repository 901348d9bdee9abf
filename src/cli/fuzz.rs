//! `fuzz`.

mod result;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::args::{ScopeArgs, TargetArgs, WorkerArgs, seconds};
use super::guard::{Product, protect};
use super::output::{deliver, write_code, write_to};
use super::reduce::is_named;
use super::report::allowed_names;
use crate::driver::{Settings, Task};
use crate::finding::Severity;
use crate::fuzz::{Groups, Programs};
use crate::generate::random::{Aim, Series};
use crate::gpu::Gpu;
use crate::llvm::{Compiler, isolate};
use crate::reduce::{self, Reducer};
use crate::report::{self, Format, Presentation};
use result::Hunt;

const DEFAULT_COUNT: u64 = 1000;

#[derive(Args)]
pub struct Arguments {
    /// The same seed gives the same programs, on any machine and for any --jobs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many programs to check [default: 1000, unless there is --time]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Start no program after this long, such as 90, 30m or 8h
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time: Option<Duration>,
    /// The number of the first program, to repeat one or to go on from an earlier run
    #[arg(long, value_name = "N", default_value_t = 0)]
    first: u64,
    /// Which kinds of program to write, in turn
    #[arg(
        long,
        value_enum,
        value_delimiter = ',',
        default_value = "waits,values"
    )]
    aim: Vec<Aim>,
    /// The folder for the tests and report.json; it is made if need be
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Keep each group's shortest program as it is
    #[arg(long)]
    no_reduce: bool,
    /// The most to spend on reducing one group
    #[arg(long, value_name = "TIME", default_value = "60", value_parser = duration)]
    reduce_time: Duration,
    /// Also write every program to DIR/programs
    #[arg(long)]
    keep_programs: bool,
    #[arg(long, value_enum, default_value_t, help = "The report's format")]
    format: Format,
    /// Exit with 1 on a finding of this severity or worse; with `note`, notes get groups too
    #[arg(long, value_enum, value_name = "SEVERITY", default_value = "error")]
    fail_on: Severity,
    /// Silence a rule or a known LLVM bug; `known` stands for all known bugs, and `failed` for jobs that fail
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    allow: Vec<String>,
    /// List every group's finding, and every pair of producer and consumer that was reached
    #[arg(short, long)]
    verbose: bool,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    scope: ScopeArgs,
    #[command(flatten)]
    workers: WorkerArgs,
}

fn duration(text: &str) -> Result<Duration, String> {
    let units = [('s', 1), ('m', 60), ('h', 3600)].into_iter();
    let mut with_unit = units.filter_map(|(unit, factor)| Some((text.strip_suffix(unit)?, factor)));
    let (number, factor) = with_unit.next().unwrap_or((text, 1));
    seconds(number)
        .map(|time| time * factor)
        .map_err(|_| "expected a time such as 90, 30m or 8h".to_owned())
}

impl Arguments {
    fn programs(&self, compiler: &Compiler) -> Result<Programs> {
        ensure!(
            self.target.mtriple.is_none(),
            "`fuzz` takes the triple from each program's kind, not --mtriple"
        );
        ensure!(
            self.scope.function.is_empty(),
            "`fuzz` makes one function a program, so it takes no --function"
        );
        let gpu = |name: &String| Gpu::named(name).with_context(|| Gpu::unknown_message(name));
        let count = self.count.unwrap_or(if self.time.is_some() {
            u64::MAX
        } else {
            DEFAULT_COUNT
        });
        Ok(Programs {
            series: Series {
                seed: self.seed,
                aims: self.aim.clone(),
                gpus: self.target.mcpu.iter().map(gpu).collect::<Result<_>>()?,
                global_isel: self.target.global_isel,
                llvm_major: compiler.major()?,
            },
            indices: self.first..self.first.saturating_add(count),
            deadline: self.time.map(|time| Instant::now() + time),
            arguments: self.target.choice().arguments,
        })
    }
}

pub fn run(arguments: &Arguments) -> Result<u8> {
    let settings = arguments.scope.settings(Task::Check)?;
    let programs = arguments.programs(&settings.compiler)?;
    // Only here is a failed job a symptom like any other.
    let (failed, names): (Vec<_>, Vec<_>) = arguments
        .allow
        .iter()
        .cloned()
        .partition(|name| name == reduce::FAILED.id);
    let allowed = [allowed_names(&names)?, failed].concat();
    let llvm_reduce = (!arguments.no_reduce)
        .then(|| reduce::find_llvm_reduce(&settings.compiler))
        .transpose()?;
    let report_file = arguments.output.join("report.json");
    protect(Some(&report_file), Product::Report, [])?;
    let mut groups = Groups::new(&arguments.output, arguments.seed, &settings)?;
    isolate::catch_interrupt();
    let mut hunt = Hunt::new(&programs, &settings);
    check(
        arguments,
        &programs,
        &allowed,
        &settings,
        &mut groups,
        &mut hunt,
    )?;
    if let Some(llvm_reduce) = llvm_reduce {
        let (limits, budget) = (arguments.workers.limits(), arguments.reduce_time);
        let reducer = Reducer {
            llvm_reduce,
            settings: &settings,
            timeout: limits.timeout,
            budget,
        };
        let progress = progress(Some(groups.count() as u64), "groups reduced");
        groups.reduce(&reducer, limits.workers, || progress.inc(1))?;
        groups.merge_alike()?;
    }
    hunt.finish(groups.into_list(), &settings);
    hunt.report.fail_on = arguments.fail_on;
    let presentation = Presentation {
        format: arguments.format,
        verbose: arguments.verbose || arguments.fail_on == Severity::Note,
    };
    // The results are printed in any case.
    let write = |out: &mut dyn std::io::Write| report::write_json(&hunt, out);
    let status = deliver(Some(&report_file), hunt.report.exit_status(), write, |_| {
        Ok(())
    });
    write_to(None, |out| hunt.write(presentation, out))?;
    Ok(status)
}

fn check(
    arguments: &Arguments,
    programs: &Programs,
    allowed: &[String],
    settings: &Settings,
    groups: &mut Groups,
    hunt: &mut Hunt,
) -> Result<()> {
    let kept = arguments
        .keep_programs
        .then(|| arguments.output.join("programs"));
    kept.iter()
        .try_for_each(std::fs::create_dir_all)
        .context("cannot make the folder for the programs")?;
    let progress = progress(
        arguments
            .time
            .is_none()
            .then(|| programs.indices.end - programs.indices.start),
        "programs",
    );
    programs.check(
        settings,
        arguments.workers.limits(),
        |index, job, mut outcome| {
            if let Some(folder) = &kept {
                let text = job.input.read().map_err(anyhow::Error::msg)?;
                let (path, text) = (
                    folder.join(job.input.name()),
                    String::from_utf8_lossy(&text),
                );
                protect(Some(&path), Product::Generated(&text), [])?;
                write_code(Some(&path), &text)?;
            }
            hunt.count(job, &outcome);
            let mut found = reduce::take_symptoms(&mut outcome);
            found.retain(|symptom| {
                symptom.finding.severity >= arguments.fail_on.min(Severity::Warning)
            });
            hunt.report.summary.allowed += found
                .extract_if(.., |symptom| {
                    allowed.iter().any(|name| is_named(&symptom.finding, name))
                })
                .count() as u64;
            groups.add(index, job, found)?;
            progress.set_message(report::counted(groups.count() as u64, "group"));
            progress.inc(1);
            Ok(())
        },
    )
}

fn progress(total: Option<u64>, noun: &str) -> ProgressBar {
    let template = match total {
        Some(_) => format!("{{bar:30}} {{pos}}/{{len}} {noun}, {{elapsed}} {{wide_msg}}"),
        None => format!("{{human_pos}} {noun}, {{elapsed}} {{wide_msg}}"),
    };
    let style = ProgressStyle::with_template(&template).expect("valid template");
    total
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear)
}
