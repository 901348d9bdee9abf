//! SARIF 2.1.0, for code-scanning services.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::Report;
use super::grouping::urgency;
use super::key::Key;
use super::plain::details;
use crate::driver;
use crate::finding::{Finding, Rule};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

/// GitHub refuses a run with more.
const MAX_RESULTS: usize = 25_000;
/// GitHub shows no more than this for one result.
const MAX_LOCATIONS: usize = 100;

pub(super) fn document(report: &Report) -> Value {
    let mut occurrences = BTreeMap::new();
    let mut results: Vec<_> = report
        .findings
        .iter()
        .map(|finding| (finding, result(finding, report, &mut occurrences)))
        .collect();
    let mut omission = None;
    if let Some(more @ 1..) = results.len().checked_sub(MAX_RESULTS) {
        results.sort_by_key(|(finding, _)| urgency(finding));
        results.truncate(MAX_RESULTS);
        let text =
            format!("The {more} least urgent findings are left out. The JSON report has all.");
        omission = Some(json!({ "level": "warning", "message": message(&text) }));
    }
    let results: Vec<_> = results.into_iter().map(|(_, result)| result).collect();
    let failures = report.failed.iter().map(|job| {
        json!({ "level": "error", "message": message(&job.message), "locations": [location(&job.file, job.line)] })
    });
    let problems = report
        .problems()
        .into_iter()
        .map(|text| json!({ "level": "error", "message": message(&text) }));
    let notifications: Vec<_> = failures.chain(problems).chain(omission).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "wavediff",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": driver::rules().map(rule).collect::<Vec<_>>(),
            }},
            "invocations": [{
                "executionSuccessful": !report.is_incomplete(),
                "toolExecutionNotifications": notifications,
            }],
            "results": results,
            "properties": {
                "summary": report.summary,
                "passes": report.passes,
                "checks": report.checks,
                "checker": report.checker,
                "not_checked": report.not_checked,
            },
        }],
    })
}

/// The last cell of the rule's row in the manual, which is Markdown.
fn meaning(rule: &Rule) -> &'static str {
    let start = format!("| `{}` |", rule.id);
    let mut rows = include_str!("../../docs/rules.md").lines();
    let cells = rows.find_map(|row| row.strip_prefix(&start)?.split_once('|'));
    cells.map_or(rule.summary, |(_, rest)| rest.trim_matches([' ', '|']))
}

fn rule(rule: &Rule) -> Value {
    let help = format!(
        "{}\n\nEach result ends with a command that shows it again. To accept all such findings, \
         pass `--allow {}`. To accept only today's, pass `--baseline FILE --update-baseline` once.",
        meaning(rule),
        rule.id
    );
    json!({
        "id": rule.id,
        "shortDescription": { "text": rule.summary },
        "fullDescription": { "text": meaning(rule) },
        "help": { "text": help, "markdown": help },
        "defaultConfiguration": { "level": rule.severity.name() },
    })
}

/// In SARIF's plain text, braces are placeholders and `[text](target)` is a link.
fn message(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}").replace("](", "\\](") })
}

fn location(file: &str, line: Option<u32>) -> Value {
    let path = utf8_percent_encode(file.strip_prefix("./").unwrap_or(file), ESCAPED_IN_PATHS);
    let uri = format!(
        "{}{path}",
        if file.starts_with('/') { "file://" } else { "" }
    );
    json!({ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": line.unwrap_or(1).max(1) } } })
}

fn result(finding: &Finding, report: &Report, occurrences: &mut BTreeMap<Key, u32>) -> Value {
    let key = Key::of(
        finding,
        finding.file.clone(),
        report.job(finding.job).map_or("", |job| &job.flags),
    );
    let identity = json!(key).to_string();
    let stable = driver::digest(identity.as_bytes());
    // Services know the alerts of the first release by this hash, and match by the newest version
    // that two results share. A test holds it to what that release gave.
    let first = rustc_hash::FxBuildHasher.hash_one(identity);
    let occurrence = occurrences
        .entry(key)
        .and_modify(|count| *count += 1)
        .or_default();
    let mut place = location(&finding.file, finding.line);
    if let Some(function) = &finding.function {
        place["logicalLocations"] = json!([{ "name": function, "kind": "function" }]);
    }
    let source = finding.source.iter().map(|it| (&it.file, Some(it.line)));
    let others = finding.also.iter().filter(|it| it.line != finding.line);
    let mut related: Vec<_> = source.chain(others.map(|it| (&it.file, it.line))).collect();
    // The format wants no two alike.
    let mut seen = std::collections::BTreeSet::new();
    related.retain(|place| seen.insert(*place));
    let related = related.into_iter().take(MAX_LOCATIONS);
    let sources: Vec<_> = related.map(|(file, line)| location(file, line)).collect();
    json!({
        "ruleId": finding.rule,
        "level": finding.severity.name(),
        "message": message(&details(finding)),
        "locations": [place],
        "relatedLocations": sources,
        "partialFingerprints": {
            "primaryLocationLineHash": format!("{}:{}", &stable[..16], *occurrence + 1),
            "wavediff/v1": format!("{first:016x}:{occurrence}"),
            "wavediff/v2": format!("{stable}:{occurrence}"),
        },
        "properties": { "cpu": finding.cpu, "known_bug": finding.known_bug },
    })
}
