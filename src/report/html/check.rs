//! The page for `check` and `verify`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use maud::{Markup, html};

use super::{Switch, code, filters, name, prose, replay, row, skipped, write_page};
use crate::driver::rules;
use crate::finding::{BUGS, DiffLine, Finding, Severity, Side};
use crate::report::coverage::verdicts;
use crate::report::grouping::urgency;
use crate::report::plain::shared_cure;
use crate::report::triage::wording::count;
use crate::report::{Report, bug_title, counted};
use crate::triage::listing::{Cell, Link, Row};

/// Further findings of a group are listed without their code, or a corpus's page would not load.
const MAX_WITH_CODE: usize = 200;
const FAILED: &str = "failed";

pub(in crate::report) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let summary = &report.summary;
    let mut groups: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
    for finding in &report.findings {
        groups
            .entry((Reverse(finding.severity), &finding.rule, &finding.known_bug))
            .or_default()
            .push(finding);
    }
    for findings in groups.values_mut() {
        findings.sort_by_key(|finding| urgency(finding));
    }
    let switch = |kind, label, tone, count: u64| Switch {
        kind,
        label,
        tone,
        count: count as usize,
        is_live: count > 0,
    };
    let severities = [
        (Severity::Error, "errors", summary.errors),
        (Severity::Warning, "warnings", summary.warnings),
        (Severity::Note, "notes", summary.notes),
    ];
    let switches = severities
        .into_iter()
        .map(|(severity, label, count)| switch(severity.name(), label, tone(severity), count));
    let switches = switches
        .chain([switch(FAILED, "failed jobs", "doubtful", summary.failed)])
        .filter(|switch| switch.is_live);
    let cpus = report
        .findings
        .iter()
        .map(|finding| &finding.cpu)
        .chain(report.failed.iter().map(|job| &job.cpu));
    let verdict = verdict(report);
    let left_out = [
        (summary.allowed, "finding", "allowed"),
        (summary.baselined, "result", "in the baseline"),
        (summary.omitted_notes, "note", "beyond --max-notes"),
        (report.stale.len() as u64, "stale line", "in the baseline"),
    ];
    let body = html! {
        h1.bad[summary.errors > 0 || report.is_incomplete()] { (verdict) }
        p {
            "Checked " (counted(summary.functions, "function")) " in " (counted(summary.jobs, "job")) " from " (counted(summary.files, "file")) "."
            @if let Some(shard) = &report.shard { " This is shard " (shard.index) " of " (shard.count) "." }
            @for (count, noun, fate) in left_out.into_iter().filter(|(count, ..)| *count > 0) { " " (counted(count, noun)) " " (fate) "." }
        }
        (coverage(report))
        @for sentence in report.problems().iter().chain(&report.not_checked) { p { (prose(sentence)) } }
        (filters(switches, cpus.flatten()))
        section { @for (index, findings) in groups.values().enumerate() { (group(findings, index)) } }
        (failed_jobs(report))
        (skipped(&report.skipped))
    };
    write_page(&verdict, body, out)
}

fn verdict(report: &Report) -> String {
    let summary = &report.summary;
    if report.checked_nothing() && summary.errors == 0 {
        return "Nothing was checked.".to_owned();
    }
    let (errors, warnings) = (
        counted(summary.errors, "error"),
        counted(summary.warnings, "warning"),
    );
    let limit = if report.is_incomplete() {
        " in what could be checked"
    } else {
        ""
    };
    format!("{errors}, {warnings}{limit}.")
}

fn tone(severity: Severity) -> &'static str {
    match severity {
        Severity::Error => "bad",
        Severity::Warning => "doubtful",
        Severity::Note => "plain",
    }
}

fn coverage(report: &Report) -> Markup {
    html! {
        .wide { table.figures {
            @for (pass, counts) in &report.passes {
                (row(pass.name(), [(counts.matching, "match"), (counts.differs, "differ"), (counts.equivalent, "equivalent"), (counts.unchecked, "unchecked")]))
            }
            @for (check, counts) in &report.checks { (row(check.name(), verdicts(counts))) }
        } }
    }
}

fn group(findings: &[&Finding], group_index: usize) -> Markup {
    let first = findings[0];
    let bug = BUGS
        .iter()
        .find(|bug| Some(bug.name) == first.known_bug.as_deref());
    let about = bug.map(|bug| bug.summary).or(rules()
        .find(|rule| rule.id == first.rule)
        .map(|rule| rule.summary));
    html! {
        details class={ "group " (tone(first.severity)) } data-kind=(first.severity.name()) open[group_index == 0] {
            summary {
                span.title { (first.severity.name()) "[" (first.rule) "]" @if let Some(bug) = &first.known_bug { ", " (bug_title(bug)) " " (bug) } }
                " " span.extent { (count(findings.len(), "finding")) }
            }
            p { (prose(about.unwrap_or_default())) @if let Some(url) = bug.and_then(|bug| bug.report) { " " a href=(url) { "Report" } } }
            @for (index, each) in findings.iter().enumerate() {
                details.example.item data-cpu=[&each.cpu] open[index == 0] {
                    summary.place { (place(each)) ": " (prose(&each.message)) }
                    @if index < MAX_WITH_CODE { (details(each, &format!("f{group_index}-{index}"))) }
                    (replay(&each.replay))
                }
            }
        }
    }
}

fn place(finding: &Finding) -> Markup {
    html! {
        (name(&finding.file))
        @if let Some(member) = &finding.member { "(" (name(member)) ")" }
        @if let Some(line) = finding.line { ":" (line) }
        @if let Some(function) = &finding.function { " in " (name(function)) }
        @if let Some(cpu) = &finding.cpu { " (" (cpu) ")" }
    }
}

fn details(finding: &Finding, id: &str) -> Markup {
    html! {
        @if !finding.excerpt.is_empty() { (excerpt(finding, id)) }
        @if !finding.diff.is_empty() { (code::side_by_side(id, ["wavediff", "LLVM"], &diff_rows(&finding.diff))) }
        @for note in finding.notes.iter().chain(&shared_cure(finding, usize::MAX)) { p.note { (prose(note)) } }
        @if let Some(source) = &finding.source { p.note { "source: " (name(&source.file)) ":" (source.line) ":" (source.column) } }
    }
}

fn excerpt(finding: &Finding, id: &str) -> Markup {
    let lines = &finding.excerpt;
    let number_of = |text: &Option<String>, is_primary: bool| {
        let marked = lines
            .iter()
            .filter(|line| line.label.is_some() && Some(line.text.trim()) == text.as_deref());
        marked
            .max_by_key(|line| line.primary == is_primary)
            .map(|line| line.number as usize)
    };
    let link = number_of(&finding.consumer, true).map(|consumer| Link {
        wait: finding
            .needs
            .clone()
            .unwrap_or_else(|| finding.rule.clone()),
        is_missing: finding.severity > Severity::Note,
        producer: number_of(&finding.producer, false),
        consumer: Some(consumer),
    });
    html! {
        .code { table {
            colgroup { col.number; col; col; }
            @for (index, line) in lines.iter().enumerate() {
                @if index > 0 && lines[index - 1].number.checked_add(1) != Some(line.number) { tr.gap { td colspan="3" { "⋯" } } }
                tr.focus[line.primary] {
                    td.number { (line.number) }
                    td id={ (id) "-" (line.number) } {
                        (line.text.trim())
                        @if let (true, Some(link)) = (line.primary, &link) { (code::link(id, link)) }
                    }
                    td.label { (line.label.as_deref().unwrap_or_default()) }
                }
            }
        } }
    }
}

/// Sets each run of wavediff's lines beside the run of LLVM's that stands in its place.
fn diff_rows(diff: &[DiffLine]) -> Vec<Row> {
    let mut numbers = [0; 2];
    let mut rows = Vec::new();
    for run in diff.chunk_by(|one, next| (one.side == Side::Both) == (next.side == Side::Both)) {
        let [ours, theirs] = [(0, Side::Llvm), (1, Side::Wavediff)].map(|(side, other)| {
            let cell = |line: &DiffLine| {
                numbers[side] += 1;
                Cell {
                    number: numbers[side],
                    text: line.text.trim().to_owned(),
                    links: Vec::new(),
                }
            };
            run.iter()
                .filter(|line| line.side != other)
                .map(cell)
                .collect::<Vec<_>>()
        });
        let length = ours.len().max(theirs.len());
        let (mut ours, mut theirs) = (ours.into_iter(), theirs.into_iter());
        rows.extend((0..length).map(|_| Row {
            old: ours.next(),
            new: theirs.next(),
            ..Row::default()
        }));
    }
    rows
}

fn failed_jobs(report: &Report) -> Markup {
    html! {
        @if !report.failed.is_empty() {
            section { details.group.doubtful data-kind=(FAILED) open[report.findings.is_empty()] {
                summary { span.title { "failed" } " " span.extent { (count(report.failed.len(), "job")) } }
                @for job in &report.failed {
                    details.example.item data-cpu=[&job.cpu] {
                        summary.place {
                            (name(&job.file))
                            @if let Some(line) = job.line { ":" (line) }
                            @if let Some(cpu) = &job.cpu { " (" (cpu) ")" }
                            ": " (job.message.lines().next().unwrap_or_default())
                        }
                        pre { (job.message) }
                        (replay(job.replay.as_deref().unwrap_or_default()))
                    }
                }
            } }
        }
    }
}
